"""`ownership/remit.toml`: the optional settings."""

import re
import tomllib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Annotated

import msgspec
import msgspec.inspect

from remit import files
from remit.errors import BrokenFileError
from remit.ownership.allowlist import Allowlist, literal_pattern, split_lines
from remit.ownership.roles import ROLES, Role
from remit.program_table import Program
from remit.repo import OWNERSHIP
from remit.text import did_you_mean, pasting_fault, printable

FILE_NAME = "remit.toml"
FILE = f"{OWNERSHIP}/{FILE_NAME}"

_USUAL_TESTS = (
    *("tests/", "test/", "__tests__/", "/spec/", "e2e/", "testdata/", "conftest.py"),
    *("test_*.py", "*_test.*", "*_spec.rb", "*.test.*", "*.spec.*"),
)


class LockOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    commands: tuple[str, ...] = ()


class GateOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    check: str = ""
    setup: str = ""
    file_check: dict[str, str] = {}
    fix_passes: Annotated[int, msgspec.Meta(ge=0)] = 1
    required: bool = False


class ContractOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    tickets: str = "tickets/"
    tests: tuple[str, ...] = _USUAL_TESTS


class Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """The file, key for key."""

    version: int = 1
    shared: list[str] = []
    generated: list[str] = []
    roles: dict[str, Role] = {}
    lock: LockOptions = LockOptions()
    gate: GateOptions = GateOptions()
    contract: ContractOptions = ContractOptions()
    fence: bool = False
    wrappers: list[str] = []
    programs: dict[str, Program] = {}


@dataclass(frozen=True)
class Settings:
    options: Options
    shared: Allowlist
    generated: Allowlist
    file_checks: list[tuple[Allowlist, str]]
    tickets: Allowlist
    own_tests: Allowlist | None

    @cached_property
    def tests(self) -> Allowlist:
        """The usual patterns are compiled only for a repository that needs them."""
        usual = enumerate(_USUAL_TESTS)
        return self.own_tests or Allowlist.of("", FILE, usual, folds_case=self.shared.folds_case)


@lru_cache(maxsize=64)
def parse_settings(content: bytes, folds_case: bool) -> Settings:
    lines = split_lines(files.decode(content, FILE))
    try:
        options = msgspec.convert(tomllib.loads("\n".join(lines)), Options)
    except tomllib.TOMLDecodeError as error:
        found = re.search(r" \(at line (\d+).*", str(error))
        problem = str(error)[: found.start()] if found else str(error)
        line = int(found[1]) if found else len(lines)
        raise BrokenFileError(FILE, line, pasting_fault(lines[line - 1]) or problem) from None
    except msgspec.ValidationError as error:
        raise _explained(error, lines) from None
    if options.version != 1:
        problem = f"version {options.version} is not one that this remit reads; upgrade remit"
        raise BrokenFileError(FILE, _line_of("version", lines), problem)
    if options.gate.required and not options.gate.check.strip():
        raise BrokenFileError(FILE, _line_of("required", lines), "gate.required needs a gate.check")
    for pattern, command in options.gate.file_check.items():
        if "{path}" not in command:
            problem = f"the file-check for {printable(pattern)} has no {{path}} in it"
            raise BrokenFileError(FILE, _line_of(pattern, lines), problem)

    def patterns(texts: list[str]) -> Allowlist:
        numbered = [(_line_of(text, lines) or 1, text) for text in texts]
        return Allowlist.of("", FILE, numbered, folds_case=folds_case)

    file_checks = [(patterns([key]), command) for key, command in options.gate.file_check.items()]
    folder = options.contract.tickets.strip().removeprefix("./").strip("/")
    if {"", ".", ".."} & set(folder.split("/")):
        problem = "contract.tickets must name a folder inside the repository"
        raise BrokenFileError(FILE, _line_of("tickets", lines), problem)
    tests = options.contract.tests
    return Settings(
        options,
        patterns(options.shared),
        patterns(options.generated),
        file_checks,
        tickets=patterns([f"{literal_pattern(folder)}/"]),
        own_tests=None if tests == _USUAL_TESTS else patterns(list(tests)),
    )


def _explained(error: msgspec.ValidationError, lines: list[str]) -> BrokenFileError:
    problem, _, place = str(error).partition(" - at `$")
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        key = unknown[1]
        hint = did_you_mean(key, _keys(msgspec.inspect.type_info(Options)))
        hint = "" if f" {key}?" in hint else hint
        return BrokenFileError(FILE, _line_of(key, lines), f"unknown key {printable(key)}.{hint}")
    keys = re.findall(r"[\w-]*[a-z][\w-]*", place)
    line = _line_of(keys[-1], lines) if keys else None
    if keys == ["roles"] and (role := re.fullmatch(r"Invalid enum value '(.*)'", problem)):
        line = _line_of(role[1], lines) or line
        problem = f"{role[1]} is not one of {', '.join(ROLES)}"
    return BrokenFileError(FILE, line, f"{'.'.join(keys)}: {printable(problem)}")


def _keys(kind: msgspec.inspect.Type, depth: int = 4) -> set[str]:
    """Every key that the file knows, in any table."""
    if isinstance(kind, msgspec.inspect.DictType) and depth:
        return _keys(kind.value_type, depth - 1)
    if isinstance(kind, msgspec.inspect.StructType) and depth:
        inner = (_keys(field.type, depth - 1) for field in kind.fields)
        return {field.encode_name for field in kind.fields}.union(*inner)
    return set()


def _line_of(word: str, lines: list[str]) -> int | None:
    """Where a key or a string first stands. TOML's parser does not say."""
    pattern = re.compile(rf"[^#]*(?<![\w-]){re.escape(word)}(?![\w-])")
    return next((number for number, line in enumerate(lines, 1) if pattern.match(line)), None)
