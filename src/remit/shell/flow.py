"""Control flow: which commands may run, and in which states."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from fnmatch import fnmatchcase

from remit.shell.conditions import holds
from remit.shell.disk import Disk
from remit.shell.expansion import Expander
from remit.shell.invocation import Outcome
from remit.shell.limits import Budget
from remit.shell.state import State, common_status, distinct
from remit.shell.syntax import nodes, parse
from remit.shell.syntax.nodes import Node
from remit.shell.values import Unknown, Value, each_line, either, known_start, listings_of, printed

# How often a `while` loop is followed when it is not working through known input.
_UNCERTAIN_ROUNDS = 2
_CERTAIN_ROUNDS = 8


class Flow(ABC):
    def __init__(self) -> None:
        self.budget = Budget()
        self.disk = Disk(self.budget)
        self._testing = False
        """Inside a condition, where `set -e` lets a command fail."""

    @abstractmethod
    def simple(self, command: nodes.Simple, state: State) -> list[State]: ...

    @abstractmethod
    def redirected(self, command: nodes.Redirected, state: State) -> list[State]: ...

    def expander(self, state: State) -> Expander:
        return Expander(state, self.capture, self.disk, self.budget)

    def run(self, node: Node, states: Iterable[State]) -> list[State]:
        """The states that running `node` may end in. One that is jumping passes by."""
        ends: list[State] = []
        for state in states:
            self.budget.spend(5 + len(ends))
            ends += [state] if state.jump else self._step(node, state)
        if not self._testing and isinstance(node, nodes.Simple | nodes.Subshell | nodes.Pipeline):
            ends = [_after_errexit(end) for end in ends]
        return distinct(ends)

    def capture(self, node: Node, state: State) -> Outcome:
        """Run `node` in a subshell, and keep what it prints."""
        with self.budget:
            ends = self.run(node, [state._replace(output="", traps=(), jump=None)])
            for end in ends:
                for trap in end.traps:
                    self.capture(parse(trap, self.budget), end)
        return Outcome(common_status(ends), either(end.output or "" for end in ends))

    def finish(self, state: State, outcome: Outcome) -> State:
        """The state after a command with this outcome."""
        if state.output is None:
            return state.with_status(outcome.ok)
        output = printed([state.output, outcome.output])
        self.budget.handle(known_start(output))
        return state._replace(ok=outcome.ok, output=output)

    def _step(self, node: Node, state: State) -> list[State]:
        match node:
            case nodes.Simple():
                return self.simple(node, state)
            case nodes.Block(commands):
                states = [state]
                for command in commands:
                    states = self.run(command, states)
                return states
            case nodes.AndOr():
                return self._and_or(node, state)
            case nodes.Pipeline(stages):
                outcome = Outcome(output=state.stdin)
                for stage in stages:
                    outcome = self.capture(stage, state._replace(stdin=outcome.output))
                ok = None if "pipefail" in state.options else outcome.ok
                return [self.finish(state, Outcome(ok, outcome.output))]
            case nodes.Subshell(body, background):
                outcome = self.capture(body, state)
                return [self.finish(state, Outcome(background or outcome.ok, outcome.output))]
            case nodes.Function(name, body):
                self.budget.spend(len(state.functions) // 32)
                return [state._replace(functions={**state.functions, name: body}, ok=True)]
            case nodes.Test(words):
                expander = self.expander(state)
                values = [expander.value(word) for word in words]
                if (
                    values[1:2] in (["=="], ["="], ["!="])
                    and len(values) == 3
                    and listings_of(values[0])
                ):
                    patterns = [expander.pattern(words[2])]
                    return [
                        _narrowed(expander.state, words[0], patterns, fits).with_status(
                            fits != (values[1] == "!=")
                        )
                        for fits in (True, False)
                    ]
                return [expander.state.with_status(holds(values, state.directory, self.disk))]
        with self.budget:
            return self._nested(node, state)

    def _nested(self, node: Node, state: State) -> list[State]:
        match node:
            case nodes.Not(body):
                ends = self._test(body, [state])
                return [e if e.ok is None or e.jump else e.with_status(not e.ok) for e in ends]
            case nodes.If():
                return self._if(node, state)
            case nodes.While():
                return self._while(node, state)
            case nodes.For():
                return self._for(node, state)
            case nodes.Case():
                return self._case(node, state)
        assert isinstance(node, nodes.Redirected)
        return self.redirected(node, state)

    def _test(self, condition: Node, states: list[State]) -> list[State]:
        outer, self._testing = self._testing, True
        ends = self.run(condition, states)
        self._testing = outer
        return ends

    def _and_or(self, node: nodes.AndOr, state: State) -> list[State]:
        states = self._test(node.first, [state])
        for number, (needed, command) in enumerate(node.rest, start=1):
            running, skipping = _fork(states, needed)
            run = self.run if number == len(node.rest) else self._test
            states = distinct(run(command, running) + skipping)
        return states

    def _if(self, node: nodes.If, state: State) -> list[State]:
        ends, untaken = [], [state]
        for condition, body in node.branches:
            taken, untaken = _fork(self._test(condition, untaken), True)
            ends += self.run(body, taken)
        return ends + self.run(node.otherwise, map(_succeeded, untaken))

    def _round(self, body: Node, states: list[State], ends: list[State]) -> list[State]:
        """Run a loop's body once. States that leave the loop go to `ends`; the rest go on."""
        looping = []
        for state in self.run(body, states):
            match state.jump:
                case None | ("continue", 1):
                    looping.append(state._replace(jump=None))
                case ("break" | "continue" as kind, levels):
                    ends.append(state._replace(jump=(kind, levels - 1) if levels > 1 else None))
                case _:
                    ends.append(state)
        ends[:] = distinct(ends)
        return looping

    def _for(self, node: nodes.For, state: State) -> list[State]:
        expander = self.expander(state)
        values = expander.fields(node.words)
        states: list[State] = [expander.state]
        ends: list[State] = []
        for value in values:
            skipped = states if isinstance(value, Unknown) and not value.prefix else []
            entering = [state.set(node.name, [value]) for state in states]
            states = self._round(node.body, entering, ends) + skipped
        return states + ends

    def _while(self, node: nodes.While, state: State) -> list[State]:
        states, rounds = [state], 0
        ends: list[State] = []
        while states:
            inputs = [_unread(state) for state in states]
            tested = self._test(node.condition, states)
            running, leaving = _fork(tested, node.runs_on)
            ends += map(_succeeded, leaving)
            states = self._round(node.body, running, ends)
            rounds += not any(_unread(state) < min(inputs) for state in states)
            if rounds >= (_UNCERTAIN_ROUNDS if leaving else _CERTAIN_ROUNDS):
                break
        return ends + states

    def _case(self, node: nodes.Case, state: State) -> list[State]:
        expander = self.expander(state)
        subject = expander.value(node.subject)
        untaken = [expander.state.with_status(True)]
        ends: list[State] = []
        falling: list[State] = []
        for branch in node.branches:
            patterns = [expander.pattern(word) for word in branch.patterns]
            answers = {_matches(subject, pattern) for pattern in patterns}
            entering = [] if answers == {False} else untaken
            finished = self.run(
                branch.body,
                falling + [_narrowed(it, node.subject, patterns, True) for it in entering],
            )
            falling = finished if branch.falls_through else []
            ends += finished
            untaken = [] if True in answers else untaken
            untaken = [_narrowed(it, node.subject, patterns, False) for it in untaken]
        return ends + untaken


def _fork(states: list[State], needed: bool) -> tuple[list[State], list[State]]:
    """The states in which the last command may have ended as `needed`, and those where not."""
    taken = [s.with_status(needed) for s in states if not s.jump and s.ok in (needed, None)]
    others = [
        s if s.jump else s.with_status(not needed) for s in states if s.jump or s.ok != needed
    ]
    return taken, others


def _succeeded(state: State) -> State:
    return state if state.jump else state.with_status(True)


def _after_errexit(state: State) -> State:
    if "errexit" in state.options and state.ok is False and not state.jump:
        return state._replace(jump=("exit", 1))
    return state


def _unread(state: State) -> int:
    return len(known_start(state.stdin)) + len(state.arguments)


def _narrowed(state: State, word: nodes.Word, patterns: list[str | None], fits: bool) -> State:
    """The state where a listed name is known to fit one of the patterns, or to fit none."""
    if None in patterns:
        return state

    def step(line: str) -> list[str]:
        return [line] if any(_matches(line, pattern) for pattern in patterns) == fits else []

    match [part for part in word if part != nodes.Text("", True)]:
        case [nodes.Parameter() as it] if not (it.operator or it.sigil or it.subscript):
            if len(items := state.get(it.name) or []) == 1 and listings_of(*items):
                return state.set(it.name, [each_line(items[0], step)])
    return state


def _matches(subject: Value, pattern: str | None) -> bool | None:
    if pattern is None or isinstance(subject, Unknown):
        return True if pattern == "*" else None
    return fnmatchcase(subject, pattern)
