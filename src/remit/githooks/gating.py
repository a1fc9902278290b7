"""Git's hooks asking whether a commit has had the green gate that the settings require."""

from remit.errors import RemitError
from remit.identity import Caller
from remit.ownership.partition import load_settings
from remit.repo import Repo


def refusal_of_index(repo: Repo, caller: Caller) -> str | None:
    if not load_settings(repo).options.gate.required:
        return None
    git = repo.committing_git.without_hooks()
    return refusal_of(repo, caller, git.resolve("HEAD"), git.run("write-tree"))


def refusal_of(repo: Repo, caller: Caller, base: str | None, tree: str) -> str | None:
    if load_settings(repo).options.gate.required:
        # Imported here because most commits need no gate, and should not wait for it.
        from remit.gate import require_green

        try:
            require_green(repo, caller, base, tree)
        except RemitError as error:
            return f"remit: {error}"
    return None
