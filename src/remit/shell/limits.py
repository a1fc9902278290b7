"""How much the reader takes on for one command."""

MAX_CHARACTERS = 2_000_000
MAX_DEPTH = 64
MAX_WORK = 250_000
"""In steps. A word, a folder's entry or a thousand characters is one; a command is a few."""


class LimitError(Exception):
    """The command is past a limit. The message says which."""


class Budget:
    """What one command has used. `with budget:` goes one level of nesting deeper."""

    def __init__(self) -> None:
        self._work = self._depth = 0

    def spend(self, steps: int = 1) -> None:
        self._work += steps
        if self._work > MAX_WORK:
            raise LimitError(f"it takes more than {MAX_WORK:,} steps to follow")

    def handle(self, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise LimitError(f"it is, or expands to, more than {MAX_CHARACTERS:,} characters")
        self.spend(1 + len(text) // 1000)

    def __enter__(self) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise LimitError(f"it is nested more than {MAX_DEPTH} levels deep")

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
