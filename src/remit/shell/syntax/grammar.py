"""How commands combine. tree-sitter-bash parses an outline, such as `if c ; then c | c ; fi`."""

from collections.abc import Sequence
from itertools import pairwise

import tree_sitter
import tree_sitter_bash

from remit.shell.limits import Budget
from remit.shell.syntax.nodes import (
    NOTHING,
    AndOr,
    Block,
    Branch,
    Case,
    For,
    Function,
    If,
    Node,
    Not,
    Pipeline,
    Redirect,
    Redirected,
    Simple,
    Subshell,
    Test,
    While,
)

_BASH = tree_sitter.Language(tree_sitter_bash.language())
_ENDS_A_COMMAND = frozenset(["c", ")", "}", "fi", "done", "esac"])
_BRACED_LOOP = "for {"


class Outline:
    """Keywords and operators, with what each placeholder stands for kept by its offset."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._tokens: list[str] = []
        self._offset = 0
        self._lifted: dict[int, Node | Branch] = {}
        self._negated: set[int] = set()
        self._fall_throughs: set[int] = set()
        self._redirects: dict[int, tuple[Sequence[Redirect], str]] = {}
        self._opened: list[tuple[str, int]] = []

    def add(self, token: str, lifted: Node | Branch | None = None) -> None:
        if lifted is not None:
            self._lifted[self._offset] = lifted
        self._tokens.append(token)
        self._offset += len(token) + 1

    def separate(self) -> None:
        if self._tokens and self._tokens[-1] in _ENDS_A_COMMAND:
            self.add(";")

    def begin(self, token: str, lifted: Node | None = None) -> None:
        self.separate()
        self.add(token, lifted)

    def command(self, command: Simple | Test) -> None:
        self.begin("c", command)

    def negate_next(self) -> None:
        self._negated ^= {self._offset}

    def open(self, token: str, position: int, header: Node | None = None) -> None:
        self._opened.append((token, position))
        self.begin(token, header)

    def is_open(self, token: str) -> bool:
        return bool(self._opened) and self._opened[-1][0] == token

    def braced_loop_body(self) -> None:
        self._opened[-1] = _BRACED_LOOP, self._opened[-1][1]
        self.add("do")

    def close(self, token: str) -> int:
        """End a compound command, and give the position in the text at which it was opened."""
        opener, position = self._opened.pop() if self._opened else ("", 0)
        if token == "esac" and self._tokens[-1:] not in ([";;"], ["case w in"]):
            self.add(";;")
        self.begin("done" if opener == _BRACED_LOOP else token)
        return position

    def end_branch(self, falls_through: bool) -> None:
        self.add(";;")
        if falls_through:
            self._fall_throughs.add(self._offset - 1)

    def redirect_last(self, redirects: Sequence[Redirect], source: str) -> None:
        self._redirects[self._offset - 1] = redirects, source

    def parse(self) -> Node:
        text = " ".join(self._tokens) + "\n"
        root = tree_sitter.Parser(_BASH).parse(text.encode()).root_node
        tree = self._block(root.children)
        # Whatever a syntax error kept out of the tree may still run, in this shell or another.
        return Block([tree, *self._left_over()]) if self._lifted or self._redirects else tree

    def _left_over(self) -> list[Node]:
        nodes = [node for node in self._lifted.values() if not isinstance(node, Branch)]
        return nodes + [Redirected(NOTHING, *found) for found in self._redirects.values()]

    def _block(self, children: Sequence[tree_sitter.Node]) -> Node:
        commands: list[Node] = []
        for child in children:
            if child.type == "&" and commands:
                commands[-1] = Subshell(commands[-1], background=True)
            elif child.is_named and (command := self._command(child)) is not NOTHING:
                commands.append(command)
        return commands[0] if len(commands) == 1 else Block(commands) if commands else NOTHING

    def _command(self, node: tree_sitter.Node) -> Node:
        if node.type == "list" and not node.has_error:
            return self._and_or(node)
        if node.start_byte in self._negated:
            self._negated.remove(node.start_byte)
            return Not(self._command(node))
        if node.child_count == 0 or (node.type == "command" and node.child_count == 1):
            return self._leaf(node)
        with self._budget:
            if node.has_error:
                body = self._block(node.children)
                return Subshell(body) if node.type == "subshell" else body
            command = self._compound(node)
        # A loop's body ends where the loop does, but the redirections are the loop's.
        redirects = None if node.type == "do_group" else self._redirects.pop(node.end_byte, None)
        return Redirected(command, *redirects) if redirects else command

    def _leaf(self, node: tree_sitter.Node) -> Node:
        lifted = None if node.is_missing else self._lifted.pop(node.start_byte, None)
        return lifted if isinstance(lifted, Simple | Test) else NOTHING

    def _and_or(self, node: tree_sitter.Node) -> Node:
        rest = []
        while node.type == "list":
            node, operator, right = node.children
            rest.append((operator.type == "&&", right))
        first = self._command(node)
        return AndOr(first, [(needs, self._command(right)) for needs, right in reversed(rest)])

    def _compound(self, node: tree_sitter.Node) -> Node:
        children = node.children
        if node.type == "pipeline":
            return Pipeline([self._command(stage) for stage in _stages(node)])
        match node.type, self._lifted.get(node.start_byte):
            case "subshell", _:
                return Subshell(self._block(children))
            case "if_statement", _:
                return self._if(children)
            case "while_statement", _:
                condition, body = self._block(children[:-1]), self._command(children[-1])
                return While(condition, body, runs_on=children[0].type == "while")
            case "for_statement" | "function_definition", For() | While() | Function() as header:
                del self._lifted[node.start_byte]
                return header._replace(body=self._command(children[-1]))
            case "case_statement", Case(subject):
                del self._lifted[node.start_byte]
                items = [child for child in children if child.type == "case_item"]
                return Case(subject, [self._branch(item) for item in items])
        return self._block(children)

    def _if(self, children: Sequence[tree_sitter.Node]) -> Node:
        flat: list[tree_sitter.Node] = []
        for child in children:
            flat += child.children if child.type in ("elif_clause", "else_clause") else [child]
        keywords = ("if", "then", "elif", "else", "fi")
        marks = [index for index, child in enumerate(flat) if child.type in keywords]
        blocks = [self._block(flat[start:end]) for start, end in pairwise(marks)]
        otherwise = blocks.pop() if len(blocks) % 2 else NOTHING
        return If(list(zip(blocks[::2], blocks[1::2], strict=True)), otherwise)

    def _branch(self, item: tree_sitter.Node) -> Branch:
        header = self._lifted.pop(item.start_byte, None)
        patterns = header.patterns if isinstance(header, Branch) else ()
        return Branch(patterns, self._block(item.children), item.end_byte in self._fall_throughs)


def _stages(pipeline: tree_sitter.Node) -> list[tree_sitter.Node]:
    stages, pending = [], [pipeline]
    while pending:
        node = pending.pop()
        if node.type == "pipeline":
            pending += reversed(node.named_children)
        else:
            stages.append(node)
    return stages
