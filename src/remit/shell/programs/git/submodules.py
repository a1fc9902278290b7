"""`git submodule`. A submodule belongs to whoever owns its folder."""

import os

from remit.effects import Action, Pool
from remit.shell import targets
from remit.shell.invocation import Outcome
from remit.shell.options import Syntax
from remit.shell.programs.git.call import GitCall
from remit.shell.programs.git.pathspecs import sweep
from remit.shell.values import Value

_LEADING = Syntax(in_order=True)
_OPTIONS = Syntax("f|force remote all b|branch= name= reference= depth= j|jobs= filter=")


def submodule(git: GitCall) -> Outcome:
    if not (root := git.root) or not git.shared_directory:
        return Outcome()
    verb, *rest = _LEADING.parse(git.arguments).operands or [""]
    arguments = _OPTIONS.parse(rest)

    def is_checked_out(path: str) -> bool:
        return os.path.exists(f"{root}/{path}/.git")

    if verb == "update":
        pool = Pool.TRACKED if arguments.has("remote") else Pool.UNSTAGED
        sweep(git, Action.DISCARD, pool, arguments.operands, accepts=is_checked_out)
    elif verb == "deinit":
        sweep(git, Action.DELETE, Pool.TRACKED, arguments.operands, accepts=is_checked_out)
    elif verb in ("add", "set-url", "set-branch"):
        targets.write(git.call, git.reading, f"{root}/.gitmodules")
    elif verb == "foreach":
        entries = git.ask("ls-files", "-z", "--stage", "--full-name", ":/").split("\0")
        paths = (entry.partition("\t")[2] for entry in entries if entry.startswith("160000"))
        for path in filter(is_checked_out, paths):
            _run_in(git, f"{root}/{path}", _LEADING.parse(rest).operands)
    return Outcome()


def _run_in(git: GitCall, folder: str, words: list[Value]) -> None:
    call = git.call._replace(directory=folder, words=words)
    if len(words) == 1:
        git.reading.script(words[0], call, ["sh"])
    else:
        git.reading.invoke(call)
