"""The form in which remit, and users in remit.toml, say what a program writes.

docs/programs.md explains each key.
"""

import re
from typing import Annotated, Literal

import msgspec

_OPTION = re.compile(r"\w[\w.-]*(\|\w[\w.-]*)*(=\??)?")
_NAMED_OPTION = re.compile(r"\w[\w.-]*(=.+)?")
_NAMING_OPTIONS = ("only_with", "not_with", "skip_unless", "recursive_with")
_NAMING_VALUES = ("outputs", "output_folders", "chdir", "exclude")


class Program(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    subcommands: "dict[str, Program]" = {}

    options: str = ""
    """As `shell.options.Syntax` takes them."""
    style: Literal["plain", "gnu", "in-order", "single-dash"] = "plain"
    chdir: list[str] = []

    writes: Literal["none", "all", "first", "second", "last"] = "none"
    """Which operands it changes."""
    how: Literal["write", "rewrite", "edit", "delete"] = "rewrite"
    replaces_links: bool = False
    skip: Annotated[int, msgspec.Meta(ge=0)] = 0
    """How many operands come before the paths, like the script of `sed`."""
    skip_unless: list[str] = []
    only_with: list[str] = []
    not_with: list[str] = []
    default: str = ""
    """The path that it takes when given none."""
    outputs: list[str] = []
    output_folders: list[str] = []

    kinds: list[str] = []
    """Patterns for the names of the files that it changes in a folder."""
    recursive_with: list[str] = []
    depth: Literal["any", "top"] = "any"
    ignored: bool = False
    hidden: bool = True
    follows_links: bool = False
    exclude: list[str] = []
    globs: bool = False
    """It expands patterns that the shell left alone."""
    scoped: list[str] = []
    """The command to suggest, if this one cannot be given paths."""

    def __post_init__(self) -> None:
        for option in self.options.split():
            if not _OPTION.fullmatch(option):
                raise ValueError(f'write options without dashes, like "o|output=", not {option!r}')
        for key in (*_NAMING_OPTIONS, *_NAMING_VALUES):
            for name in getattr(self, key):
                if not _NAMED_OPTION.fullmatch(name):
                    raise ValueError(f"write {key.replace('_', '-')} without dashes, not {name!r}")
        if self.writes == "none" and (self.default or self.kinds):
            raise ValueError('say which operands it changes, such as writes = "all"')

    def syntax(self) -> str:
        """`options`, and those that other keys name."""
        flags = (name for key in _NAMING_OPTIONS for name in getattr(self, key))
        valued = (f"{name}=" for key in _NAMING_VALUES for name in getattr(self, key))
        return " ".join([*(re.sub("=.*", "=", name) for name in flags), *valued, self.options])
