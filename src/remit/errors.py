"""Failures that remit expects. Each has a message for the user and an exit code."""

from pathlib import Path


class RemitError(Exception):
    """A check failed, or remit refused."""

    exit_code = 1


class UsageError(RemitError):
    """The command was called wrongly."""

    exit_code = 2


class BusyError(RemitError):
    """Something was held by someone else, and nothing ran."""

    exit_code = 75


class BrokenFileError(RemitError):
    """A file that the user wrote cannot be understood."""

    def __init__(self, file: Path | str, line: int | None, problem: str) -> None:
        self.file, self.line, self.problem = file, line, problem
        super().__init__(f"{file}:{line}: {problem}" if line else f"{file}: {problem}")


class StateError(RemitError):
    """Remit's own state cannot be read or written."""


class DamagedError(StateError):
    """A file of remit's own is corrupt or cut short."""

    def __init__(self, file: Path | str, cause: str) -> None:
        self.file, self.problem = Path(file), f"{file} is damaged: {cause}"
        super().__init__(f"{self.problem}. `remit doctor` shows the way out")


class NewerError(StateError):
    """A file of remit's own has a format that this version does not know."""

    def __init__(self, file: Path | str) -> None:
        super().__init__(f"{file}: a newer remit wrote this; upgrade remit")
