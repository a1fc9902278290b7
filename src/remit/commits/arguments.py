"""As much of `git commit`'s command line as decides what the commit takes."""

from collections.abc import Sequence
from dataclasses import dataclass

_LETTERS = {"a": "all", "i": "include", "o": "only", "p": "patch", "h": "help"}
_LETTERS_WITH_VALUE = "mFCctU"
_LETTERS_WITH_ATTACHED_VALUE = "Su"
_WITH_VALUE = (
    *("message", "file", "reuse-message", "reedit-message", "template", "author", "date"),
    *("cleanup", "fixup", "squash", "trailer", "pathspec-from-file", "unified"),
    "inter-hunk-context",
)
_ONLY_LOOKING = frozenset({"dry-run", "short", "porcelain", "long", "null", "help"})
_NAMES = (*_WITH_VALUE, *_LETTERS.values(), *_ONLY_LOOKING, "amend", "interactive")


@dataclass(frozen=True)
class CommitArguments:
    options: dict[str, str]
    """By their full names."""
    has_paths: bool

    @classmethod
    def read(cls, arguments: Sequence[str]) -> "CommitArguments":
        options: dict[str, str] = {}
        words, has_paths = iter(arguments), False
        for word in words:
            if word in ("--", "--end-of-options"):
                has_paths |= bool(list(words))
            elif word.startswith("--"):
                given, equals, value = word[2:].partition("=")
                name = _full_name(given.removeprefix("no-"))
                if given.startswith("no-"):
                    options.pop(name, None)
                else:
                    options[name] = next(words, "") if name in _WITH_VALUE and not equals else value
            elif word.startswith("-") and word != "-":
                for at, letter in enumerate(word[1:], 2):
                    if letter in _LETTERS_WITH_VALUE and at == len(word):
                        next(words, "")
                    if letter in _LETTERS_WITH_VALUE + _LETTERS_WITH_ATTACHED_VALUE:
                        break
                    options[_LETTERS.get(letter, letter)] = ""
            else:
                has_paths = True
        return cls(options, has_paths or "pathspec-from-file" in options)

    @property
    def only_looks(self) -> bool:
        return not _ONLY_LOOKING.isdisjoint(self.options)

    @property
    def amends(self) -> bool:
        return "amend" in self.options

    @property
    def asks(self) -> bool:
        return "patch" in self.options or "interactive" in self.options

    @property
    def reads_working_tree(self) -> bool:
        return self.has_paths or self.asks or "all" in self.options

    @property
    def reads_paths_from_stdin(self) -> bool:
        return self.options.get("pathspec-from-file") == "-"


def _full_name(given: str) -> str:
    """Git takes any abbreviation that is not ambiguous."""
    matches = [name for name in _NAMES if name.startswith(given)]
    return matches[0] if len(matches) == 1 else given
