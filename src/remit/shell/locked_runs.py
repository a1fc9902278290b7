"""Recognising the commands that need the test environment, however they are dressed."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import dropwhile, pairwise, takewhile

from remit.effects import Effect, Scoped, UseEnvironment
from remit.shell.invocation import Invocation, Outcome, Reader
from remit.shell.options import Syntax
from remit.shell.programs import READERS
from remit.shell.state import State
from remit.shell.syntax.nodes import Node, Subshell
from remit.shell.values import UNKNOWN, Value, absolute, known_start
from remit.shell.walker import Walker

_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_INTERPRETERS = re.compile(r"(ba|z|da)?sh|python[\d.]*|node|ruby|perl")
_INTERPRETER_FLAG = re.compile(r"-[euxvBO]+")
_PACKAGE_COMMANDS = {"install", "i", "add", "remove", "uninstall", "ls", "info", "view", "why"}
_PYTEST_MANNER = re.compile(r"-[xqvs]+|--(exitfirst|quiet|verbose)|--(tb|color|maxfail)=.*")
_PLUMBING = {"", "echo", "printf", "tee", "cat", "head", "tail", "grep", "sleep", "mkdir"}
_RUNS_NO_TEST = {
    *("-h", "--help", "--version", "--collect-only", "--co", "--fixtures", "--list", "--dry-run")
}
_NAMES_NO_TEST = ("-C", "--directory", "--cov", "--rootdir", "--junitxml", "--basetemp")
_LEAVES_OUT = ("--ignore", "--ignore-glob", "--deselect", "--exclude", "--testPathIgnorePatterns")
_SELECTORS = ("-m", "-k", "-t", "-g", "-run", "-tags", "--grep", "--project", "--tags")
_LOCK_RUN = Syntax("name= wait=", in_order=True)
_PLAIN_TEXT = re.compile(r"(?!\w+=|(time|command|builtin|exec|eval|noglob) )[\w@%+=:,./ '\"-]+")


@dataclass(frozen=True)
class Run:
    program: str
    words: tuple[str, ...]
    directory: str
    variables: frozenset[str]
    """Those that the command sets. `E2E=1 pytest` is not every run of pytest."""

    @classmethod
    def of(cls, call: Invocation) -> "Run":
        program, words = call.program, [known_start(word) for word in call.arguments]
        if program in _PACKAGE_MANAGERS:
            # They all run the same scripts, with or without the word.
            program, words = "npm", [word for word in words if word not in ("run", "run-script")]
            words = ["test", *words[1:]] if words[:1] == ["t"] else words
        elif _INTERPRETERS.fullmatch(program):
            script = list(dropwhile(_INTERPRETER_FLAG.fullmatch, words))
            if script and not script[0].startswith("-"):
                program, words = os.path.basename(script[0]), script[1:]
        elif program == "coverage" and words[:1] == ["run"] and "-m" in words[:-1]:
            program, *words = words[words.index("-m") + 1 :]
        program = "pytest" if program == "py.test" else program
        if program == "pytest":
            words = [word for word in words if not _PYTEST_MANNER.fullmatch(word)]
        variables = frozenset(name for name, value in call.assignments.items() if value) - {
            "PWD",
            "OLDPWD",
        }
        return cls(program, tuple(words), known_start(call.directory), variables)

    @property
    def only_looks(self) -> bool:
        is_dry_make = self.program == "make" and "-n" in self.words
        return is_dry_make or not _RUNS_NO_TEST.isdisjoint(self.words)

    @property
    def manages_packages(self) -> bool:
        return self.program == "npm" and not _PACKAGE_COMMANDS.isdisjoint(self.words[:1])


class LockedRunWalker(Walker):
    """A walker that also reports each listed command that runs outside the run lock."""

    def __init__(
        self, env: Mapping[str, str], readers: Mapping[str, Reader], listed: Sequence[str]
    ) -> None:
        super().__init__(env, readers)
        self._listed = [run for text in listed for run in runs_in(text)]
        self.watched_programs = {run.program for run in self._listed}
        self._locks_held = 0
        self.leaves_a_run_behind = False

    def _step(self, node: Node, state: State) -> list[State]:
        start = len(self.effects)
        ends = super()._step(node, state)
        if isinstance(node, Subshell) and node.background:
            started = self.effects[start:]
            self.leaves_a_run_behind |= any(isinstance(it, UseEnvironment) for it in started)
        return ends

    def invoke(self, call: Invocation) -> Outcome:
        if self._listed and not self._locks_held and self._is_listed(Run.of(call)):
            self.effects.append(UseEnvironment(known_start(call.directory), source=call.source))
        locks = _takes_the_lock(call)
        self._locks_held += locks
        try:
            return super().invoke(call)
        finally:
            self._locks_held -= locks

    def _understands(self, name: Value, state: State) -> bool:
        if self.watched_programs:
            program = Run.of(Invocation([name], "", {}, UNKNOWN, "")).program
            if program in self.watched_programs or program == "coverage":
                return True
        return super()._understands(name, state)

    def _is_listed(self, run: Run) -> bool:
        candidates = [listed for listed in self._listed if listed.program == run.program]
        if not candidates or not run.directory or run.only_looks:
            return False
        root = self.disk.repository_root(run.directory)
        return root is not None and any(_is_instance(run, listed, root) for listed in candidates)


def with_whole_command(effect: Effect, text: str, must_wait: bool) -> Effect:
    """The lock goes around all of the text, so that its `cd` and its variables still apply."""
    if not isinstance(effect, UseEnvironment):
        return effect
    if must_wait:  # Or the lock would end with the shell, while the run goes on.
        text += " wait" if text.rstrip(" ").endswith(" &") and "#" not in text else "\nwait"
    is_plain = effect.source == text.strip() and _PLAIN_TEXT.fullmatch(effect.source)
    words = shlex.split(text) if is_plain else ["bash", "-c", text]
    return replace(effect, instead=Scoped(tuple(words)))


def _takes_the_lock(call: Invocation) -> bool:
    if call.program != "remit" or list(call.arguments[:2]) != ["lock", "run"]:
        return False
    return _LOCK_RUN.parse(call.arguments[2:]).value("name") in (None, "default")


def _is_instance(run: Run, listed: Run, root: str) -> bool:
    """Each word of the listed command is in the run, among whatever others."""
    if run.manages_packages and not listed.manages_packages:
        return False
    given = [word for at, word in enumerate(run.words) if not _is_left_out(run.words, at)]
    if "--" not in listed.words and run.program == "npm":
        given = list(takewhile(lambda word: word != "--", given))
    # Where an entry has words of its own, its variables are mere settings.
    if not listed.words and not listed.variables <= run.variables:
        return False
    for at, word in enumerate(listed.words):
        path = os.path.realpath(os.path.join(root, listed.directory.lstrip("/"), word))
        option = listed.words[at - 1] if at else ""
        if option in _NAMES_NO_TEST:
            found = word in run.words
        elif word.startswith("-"):
            found = any(it.partition("=")[0].startswith(word.partition("=")[0]) for it in given)
            found = found and ("=" not in word or _selects(given, *word.split("=", 1)))
        elif option in _SELECTORS:
            found = _selects(given, option, word)
        elif "/" in word or (os.path.exists(path) and run.program not in ("npm", "make")):
            found = any(_lies_within(it, path) for it in _paths_of(given, run.directory))
        else:
            found = word in given or (option.startswith("-") and _selects(given, option, word))
        if not found:
            return False
    return True


def _is_left_out(words: Sequence[str], at: int) -> bool:
    option = words[at - 1] if at else ""
    return words[at].startswith(_LEAVES_OUT) or option in (*_LEAVES_OUT, *_NAMES_NO_TEST)


def _selects(given: Sequence[str], option: str, value: str) -> bool:
    """Whether an option has this value, or an expression such as `e2e and slow` that takes it."""
    values = (
        word[len(option) :].lstrip("=") or "".join(given[at + 1 : at + 2])
        for at, word in enumerate(given)
        if word.startswith(option)
    )
    wanted = re.compile(rf"(?<!not )(?<![\w-]){re.escape(value)}(?![\w-])")
    return any(wanted.search(re.sub(r"not\s*\([^)]*\)", "", text)) for text in values)


def _paths_of(given: Sequence[str], directory: str) -> list[str]:
    """With no path, a test runner works on the folder that it is in."""
    operands = (
        word
        for before, word in pairwise(["", *given])
        if word[:1] != "-" and before not in _SELECTORS
    )
    names = (word.partition("::")[0].removesuffix("/...") for word in operands)
    paths = {name: os.path.realpath(os.path.join(directory, name)) for name in names}
    named = [path for name, path in paths.items() if "/" in name or os.path.exists(path)]
    return named or [os.path.realpath(directory)]


def _lies_within(path: str, listed: str) -> bool:
    return f"{path}/".startswith(listed.removesuffix("/...") + "/")


class _Recorder(Walker):
    def __init__(self) -> None:
        super().__init__({}, READERS)
        self.runs: list[Run] = []

    def _understands(self, name: Value, state: State) -> bool:
        return True

    def _dispatch(self, words: list[Value], state: State, source: str) -> list[State]:
        if words[:1] == ["cd"] and words[1:]:  # "/" stands for any root, so the disk cannot say.
            return [state._replace(directory=absolute(state.directory, words[-1]), ok=True)]
        return super()._dispatch(words, state, source)

    def invoke(self, call: Invocation) -> Outcome:
        run, start = Run.of(call), len(self.runs)
        outcome = super().invoke(call)
        is_wrapper = any(it.program or run.program == call.program for it in self.runs[start:])
        if run.program == "npm" or not is_wrapper:
            self.runs.append(run)
        return outcome


@lru_cache(maxsize=256)
def runs_in(listed: str) -> list[Run]:
    """What a listed command comes to without its own wrappers, such as `uv run` or `npx`."""
    recorder = _Recorder()
    recorder.script(listed, Invocation((), "/", {}, UNKNOWN, ""), ["bash"])
    return [run for run in recorder.runs if run.program not in _PLUMBING]
