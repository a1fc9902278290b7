"""What `git status` says during one call, which should not have to ask twice."""

from remit.git import Change
from remit.repo import Repo


class Changes:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._answers: dict[tuple[str, tuple[str, ...], bool], list[Change]] = {}
        self.seen: set[str] = set()
        """The paths that any answer so far has shown to be uncommitted."""

    def of(self, *pathspecs: str, directory: str = "", ignored: bool = False) -> list[Change]:
        """Pathspecs are read from the resolved `directory`, or else from the root."""
        root = str(self._repo.root)
        directory = directory if directory and pathspecs else root
        if pathspecs == (":/",) or (pathspecs == (".",) and directory == root):
            directory, pathspecs = root, ()
        answer = self._answers.get((directory, pathspecs, True))
        if answer is None:
            key = directory, pathspecs, ignored
            if key not in self._answers:
                git = self._repo.git.at(directory)
                self._answers[key] = git.status(*pathspecs, ignored=ignored)
            answer = self._answers[key]
        unignored = [change for change in answer if change.index != "!"]
        self.seen.update(change.path for change in unignored)
        return answer if ignored else unignored
