"""The commands of GitHub's `gh` that have git change the working tree's branch, or publish one."""

from remit.shell.invocation import Invocation, Outcome, Reading
from remit.shell.options import Syntax
from remit.shell.programs.git import publishing, refs
from remit.shell.programs.git.call import GitCall

_GH = Syntax("R|repo= b|branch= t|subject= h|help c|checkout d|delete-branch", abbreviated=False)
_PUBLISHING = (["pr", "create"], ["pr", "new"], ["pr", "merge"], ["pr", "update-branch"])


def read_gh(call: Invocation, reading: Reading) -> Outcome:
    arguments, git = _GH.parse(call.arguments), GitCall(call, reading, {})
    reading.disk.disturbed = True
    if arguments.operands[:2] in _PUBLISHING and not arguments.has("help", "disable-auto"):
        publishing.report(call, reading)
    match [] if arguments.has("help") else arguments.operands:
        case ["pr", "checkout" | "co", *_] | ["co", *_]:
            refs.move(git)
        case ["issue", "develop", *_] if arguments.has("checkout"):
            refs.move(git)
        case ["pr", "merge" | "close"] if arguments.has("delete-branch"):
            # With no number it is the current branch's, which gh leaves in order to delete it.
            refs.move(git)
    return Outcome()
