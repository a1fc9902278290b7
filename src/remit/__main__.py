"""The `remit` command, before anything slow is imported."""

import atexit
import gc
import sys

HOOKED = ("claude", "codex", "gemini", "copilot", "opencode", "cursor")
_ALLOCATIONS_PER_COLLECTION = 100_000


def main() -> None:
    match sys.argv[1:]:
        case ["hook", runtime] if runtime in HOOKED:
            from remit.warm import client

            client.main(client.HOOK, runtime)
        case _:
            # Imports make many objects and no garbage. To search them takes a tenth of the time.
            gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
            atexit.register(gc.freeze)
            from remit import cli

            cli.main()


if __name__ == "__main__":
    main()
