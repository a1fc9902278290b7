"""Reading the small JSON files in which remit notes things."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from remit.errors import DamagedError, NewerError


@contextmanager
def reading(file: Path, version: int | None = None) -> Iterator[Any]:
    """The file's content. If the block cannot make sense of it, that is the file's fault.

    A format that has its version in its path needs none here.
    """
    content = file.read_bytes()
    try:
        stored = json.loads(content)
        if version and stored["version"] > version:
            raise NewerError(file)
        yield stored
    except json.JSONDecodeError:
        raise DamagedError(file, "it is not valid JSON") from None
    except (ValueError, TypeError, KeyError, AttributeError):
        raise DamagedError(file, "it is not what remit wrote") from None
