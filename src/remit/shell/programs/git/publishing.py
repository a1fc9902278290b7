"""Which commands make a commit, bring commits in, or send them out."""

from remit.effects import Publish, RunRemit
from remit.shell.invocation import Invocation, Reading
from remit.shell.options import Syntax
from remit.shell.programs.git import branches, replaying, staging

_GIVING_UP = ("abort", "quit", "edit-todo", "show-current-patch")
_PICK = Syntax("abort quit n|no-commit m|mainline= strategy= X|strategy-option= S|gpg-sign=?")
# With the options that make each of them harmless.
_SUBCOMMANDS = {
    "commit": (staging.COMMIT, ("dry-run", "short", "porcelain", "long", "null", "help")),
    "push": (branches.PUSH, ("dry-run",)),
    "send-pack": (Syntax("n|dry-run"), ("dry-run",)),
    "merge": (replaying.MERGE, _GIVING_UP),
    "pull": (replaying.PULL, ("dry-run",)),
    "rebase": (replaying.REBASE, _GIVING_UP),
    "am": (replaying.AM, _GIVING_UP),
    "cherry-pick": (_PICK, (*_GIVING_UP, "no-commit")),
    "revert": (_PICK, (*_GIVING_UP, "no-commit")),
}


def read_subcommand(call: Invocation, reading: Reading) -> None:
    if call.program in _SUBCOMMANDS:
        syntax, harmless = _SUBCOMMANDS[call.program]
        if not syntax.parse(call.arguments).has(*harmless):
            report(call, reading)
    elif call.program == "subtree" and {"add", "merge", "pull", "push"} & set(call.arguments[:3]):
        report(call, reading)


def report(call: Invocation, reading: Reading) -> None:
    earlier = (it for it in reading.effects if isinstance(it, RunRemit))
    heard = next((it.room for it in earlier if it.room_verb in ("wait", "read")), None)
    reading.effects.append(Publish(heard, source=call.source))
