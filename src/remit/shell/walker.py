"""Simple commands: redirections, assignments, functions, and handing programs to their readers."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from remit.effects import Effect, Write
from remit.shell.builtins import BUILTINS, declare
from remit.shell.expansion import Expander
from remit.shell.flow import Flow
from remit.shell.invocation import Invocation, Outcome, Reader, program_name
from remit.shell.programs.own import identity_changes
from remit.shell.state import State, Variable
from remit.shell.syntax import parse
from remit.shell.syntax.nodes import Redirect, Redirected, Simple
from remit.shell.targets import write
from remit.shell.values import (
    UNKNOWN,
    Unknown,
    Value,
    absolute,
    each_line,
    either,
    join,
    known_start,
)

_DEVICE = re.compile(r"/dev/(null|zero|full|std(in|out|err)|tty\w*|(fd|pts|tcp|udp)/.*)")
_DESCRIPTOR = re.compile(r"\d+-?|-")
_PREFIXES = ("command", "builtin", "noglob", "nocorrect")
_EVALUATORS = ("eval", "source", ".", "exec")
_ONLY_READ = ("ls", "grep", "egrep", "fgrep", "rg", "head", "tail", "cut")
_MAX_RECURSION = 2


class Walker(Flow):
    """Follows one command, and collects its effects."""

    def __init__(self, env: Mapping[str, str], readers: Mapping[str, Reader]) -> None:
        super().__init__()
        self.env, self._readers = env, readers
        self.effects: list[Effect] = []
        self._calls: list[str] = []

    def script(
        self, text: Value, call: Invocation, arguments: Sequence[Value], options: Sequence[str] = ()
    ) -> Outcome:
        changes = call.assignments.items()
        state = State(
            call.directory,
            self.env,
            {name: None if value is None else [value] for name, value in changes if name != "PWD"},
            frozenset(call.assignments),
            tuple(arguments),
            options=frozenset(options),
            stdin=call.stdin,
        )
        return self.capture(parse(_complete_commands(text), self.budget), _with_rest(text, state))

    def invoke(self, call: Invocation) -> Outcome:
        with self.budget:
            self.budget.spend(3 + len(call.words) // 8)
            self.effects += identity_changes(call.assignments, call.program, call.source, self.env)
            if reader := self._readers.get(call.program):
                return reader(call, self)
            if call.words and "/" in known_start(call.words[0]):
                text = self.disk.written(call.path(call.words[0]))
                if isinstance(text, str) and re.match(r"(?!#!)|#!.*sh\b", text):
                    return self.script(text, call, call.words)
            self.disk.disturbed = True
            return Outcome()

    def redirected(self, command: Redirected, state: State) -> list[State]:
        def body(inside: State) -> list[State]:
            return self.run(command.body, [inside])

        return self._with_redirects(command.redirects, command.source, state, body)

    def simple(self, command: Simple, state: State) -> list[State]:
        expander = self.expander(state)
        words = expander.fields(command.words[:1])
        if not words or self._understands(words[0], state):
            lazily = bool(words) and words[0] in _ONLY_READ and words[0] not in state.functions
            words += expander.fields(command.words[1:], lazily)
        else:
            expander.evaluate(command.words[1:])  # Its globs could take long, and nobody asks.
        if expander.state.jump:
            return [expander.state]
        body = partial(self._with_assignments, command, words)
        return self._with_redirects(command.redirects, command.source, expander.state, body)

    def _understands(self, name: Value, state: State) -> bool:
        return (
            program_name(name) in self._readers
            or name in BUILTINS
            or name in state.functions
            or name in _PREFIXES + _EVALUATORS
            or "/" in known_start(name)
        )

    def _with_redirects(
        self,
        redirects: Sequence[Redirect],
        source: str,
        state: State,
        body: Callable[[State], list[State]],
    ) -> list[State]:
        if not redirects:
            return body(state)
        expander = self.expander(state)
        stdin: Value | None = None
        stdout: tuple[Value, bool] | None = None
        opened: range = range(0)
        for descriptor, operator, word in redirects:
            if operator.startswith("<<"):
                text = join([expander.value(word), "\n" * (operator == "<<<")])
                stdin = text if descriptor in ("", "0") else stdin
                continue
            start = len(self.effects)
            path = self._open(operator, expander.fields([word]), expander, source)
            if operator.startswith("<") and descriptor in ("", "0"):
                stdin = self.disk.content(path)
            elif not operator.startswith("<") and descriptor in ("", "1"):
                stdout = path, operator.endswith(">>")
                opened = range(start, len(self.effects))
        inside = expander.state._replace(
            stdin=state.stdin if stdin is None else stdin, output="" if stdout else state.output
        )
        ends = body(inside)
        if stdout:
            content = either(end.output or "" for end in ends)
            # Text that the command spells out is the agent's own, unlike a generator's output.
            if known_start(content) and (isinstance(content, str) or content == stdin):
                for index in opened:
                    if isinstance(effect := self.effects[index], Write):
                        self.effects[index] = replace(effect, by_hand=True)
            if isinstance(stdout[0], str):
                self.disk.write(stdout[0], content, stdout[1])
            ends = [end._replace(output=state.output) for end in ends]
        return ends if stdin is None else [end._replace(stdin=state.stdin) for end in ends]

    def _open(self, operator: str, targets: list[Value], expander: Expander, source: str) -> Value:
        """Report what a redirection writes, and give its file's path."""
        path: Value = UNKNOWN
        # Given several targets bash refuses, but zsh writes to all of them.
        for target in filter(None, targets):
            if operator.endswith("&") and _DESCRIPTOR.fullmatch(known_start(target)):
                continue
            path = absolute(expander.state.directory, target)
            if ">" in operator and isinstance(path, str):
                if _DEVICE.fullmatch(os.path.normpath(path)):
                    return UNKNOWN
                self.effects.append(self.disk.settled(Write(path, source=source)))
                self.disk.disturbed = True
            elif ">" in operator:
                write(Invocation((), expander.state.directory, {}, UNKNOWN, source), self, path)
        return path

    def _with_assignments(self, command: Simple, words: list[Value], state: State) -> list[State]:
        if not command.assignments and not command.declared:
            return self._dispatch(words, state, command.source)
        expander = self.expander(state)
        for assignment in (*command.assignments, *command.declared):
            expander.assign(assignment)
        assigned = expander.state
        names = {assignment.name for assignment in command.assignments}
        if not words:
            if "allexport" in state.options:
                assigned = assigned._replace(exported=assigned.exported | names)
            return [assigned.with_status(expander.ok)]
        if command.declared:
            declared = declare(words, [assignment.name for assignment in command.declared], state)
            inside = declared._replace(variables=assigned.variables)
            return self._dispatch(words, inside, command.source)
        inside = assigned._replace(exported=assigned.exported | names)
        before = {name: state.get(name) for name in names}
        return [
            _restored(end, before)._replace(exported=end.exported - (names - state.exported))
            for end in self._dispatch(words, inside, command.source)
        ]

    def _dispatch(self, words: list[Value], state: State, source: str) -> list[State]:
        if words and words[0] in state.functions:
            return self._call_function(words, state)
        while words and words[0] in _PREFIXES:
            if words[1:2] in (["-v"], ["-V"]):
                return [self.finish(state, Outcome())]
            self.budget.spend(len(words) // 32)
            words = words[2:] if words[1:2] in (["-p"], ["--"]) else words[1:]
        if not words:
            # `$(<file)` prints the file.
            return [self.finish(state, Outcome(True, state.stdin if source[:1] == "<" else ""))]
        if builtin := BUILTINS.get(words[0]):
            self.budget.spend(len(words) * (len(words) + len(state.variables)) // 64)
            ends = builtin(words, state.with_status(True), self.disk)
            # Some runtimes keep one shell, so that the next command would inherit the change.
            for end in ends if words[0] in ("export", "unset") else ():
                self.effects += identity_changes(end.environment_changes(), "", source, self.env)
            return ends
        if words[0] in ("eval", "source", "."):
            return self._evaluate(words, state)
        self.budget.spend(len(state.variables) // 16)
        call = Invocation(words, state.directory, state.environment_changes(), state.stdin, source)
        if words[:2] == ["printf", "-v"] and words[2:]:
            printed = self.invoke(call._replace(words=["printf", *words[3:]])).output
            return [state.set(known_start(words[2]), [printed]).with_status(True)]
        end = self.finish(state, self.invoke(call))
        return [end._replace(jump=("exit", 1)) if words[0] == "exec" and words[1:] else end]

    def _evaluate(self, words: list[Value], state: State) -> list[State]:
        if words[0] == "eval":
            text = join(words[2:] if words[1:2] == ["--"] else words[1:], " ")
        elif words[1:2] == ["/dev/stdin"]:
            text = state.stdin
        else:
            text = self.disk.written(absolute(state.directory, words[1])) if words[1:] else ""
        with self.budget:
            ends = self.run(parse(_complete_commands(text), self.budget), [_with_rest(text, state)])
        if isinstance(text, Unknown):
            self.disk.disturbed = True
            return [self.finish(end._replace(sourced=True), Outcome()) for end in ends]
        return ends if words[0] == "eval" else [_returned(end) for end in ends]

    def _call_function(self, words: list[Value], state: State) -> list[State]:
        name = known_start(words[0])
        if self._calls.count(name) >= _MAX_RECURSION:
            return [self.finish(state, Outcome())]
        inside = state._replace(arguments=(state.arguments[0], *words[1:]), shadowed={})
        self._calls.append(name)
        with self.budget:
            ends = self.run(state.functions[name], [inside])
        self._calls.pop()
        ends = [_restored(_returned(end), end.shadowed) for end in ends]
        return [end._replace(arguments=state.arguments, shadowed=state.shadowed) for end in ends]


def _restored(state: State, variables: Mapping[str, Variable]) -> State:
    return state._replace(variables={**state.variables, **variables})


def _returned(state: State) -> State:
    return state._replace(jump=None) if state.jump == ("return", 1) else state


def _complete_commands(script: Value) -> str:
    """A script's text. Of one that is only partly known, the rest stands as an unknown word."""
    return script if isinstance(script, str) else script.prefix and script.prefix + "${_rest}"


def _with_rest(script: Value, state: State) -> State:
    """That word may be a listed name, as in `eval "rm $name"`."""
    if isinstance(script, str):
        return state
    head = script.prefix.rpartition("\n")[2]
    rest = each_line(script, lambda line: [line.removeprefix(head).rstrip("'\"")])
    return state.set("_rest", [rest])
