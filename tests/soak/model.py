"""Who wrote what, kept apart from remit's own records.

Every edit adds a line that is like no other, and every commit's subject is its session's name.
"""

import itertools
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress

from remit.checkpoints import history, objects


class Model:
    def __init__(self, scratch, owners):
        self.scratch, self.owners = scratch, owners
        self.runs = scratch.root.parent / "runs"
        self.runs.touch()
        self.faults = []
        self.fates = defaultdict(int)
        self.loans = []
        self._authors = {}
        self._open = {}
        """The path of each line that was written, and that has not yet met its fate."""
        self._overwritten, self._committed = set(), set()
        self._base = scratch.git("rev-parse", "HEAD")
        self._numbers = itertools.count()
        self._in_flight = defaultdict(set)
        self._turns = defaultdict(threading.Lock)

    def begin_edit(self, session, path):
        with self._turns[path]:
            self._in_flight[path].add(session)

    def new_line(self, session):
        line = f"{session}-{next(self._numbers)}"
        self._authors[line] = session
        return line

    def wrote(self, line, path):
        self._open[line] = path

    def moved_on(self, session):
        """Its next call has been answered, so the checkpoint of the last one is due."""
        for sessions in list(self._in_flight.values()):
            sessions.discard(session)

    def discarded(self, session, folder):
        """A session may throw away its own lines, and nobody else's."""
        for line, path in list(self._open.items()):
            meant = self._authors[line] == session and path.startswith(folder)
            if meant and line not in self._overwritten and line not in self.lines_in(path):
                self._settle(line, "discarded by their author")

    @contextmanager
    def overwriting(self, path):
        """False in the middle of an edit, of which no checkpoint can exist yet."""
        with self._turns[path]:
            if free := not self._in_flight[path]:
                self._overwritten |= self.lines_in(path)
            yield free

    def audit(self):
        """Call this while no session acts."""
        self._read_commits()
        apart = set(self.scratch.git("log", "--branches", "--not", "main", "-p").split("\n+"))
        apart = {text.partition("\n")[0] for text in apart}
        for line, path in list(self._open.items()):
            if line in self._committed:
                self._settle(line, "committed")
            elif line in self.lines_in(path) or line in apart:
                continue
            elif line in self._overwritten and self._is_restorable(line, path):
                self._settle(line, "overwritten and restorable")
            else:
                self.faults.append(f"lost edit: {line} in {path}")
                self._settle(line, "lost")

    def close(self):
        self.fates["on disk"] = len(self._open)
        latest = None
        for event, run in map(str.split, self.runs.read_text().splitlines()):
            if event == "end" and run != latest:  # A killed run never ends.
                self.faults.append(f"overlapping run: {run} and {latest}")
            latest = run
        if (fsck := self.scratch.run("git", "fsck", "--no-dangling")).returncode:
            self.faults.append(f"git fsck: {fsck.stdout}{fsck.stderr}")

    def _read_commits(self):
        head = self.scratch.git("rev-parse", "HEAD")
        options = ["--reverse", "-p", "--no-renames", "--format=%x00%h %s"]
        for commit in self.scratch.git("log", *options, f"{self._base}..{head}").split("\0")[1:]:
            title, *rows = commit.splitlines()
            session = title.split()[1]
            for row in rows:
                if row.startswith("diff --git"):
                    path = row.rpartition(" b/")[2]
                    owner = self.owners.get(path.rpartition("/")[0], session)
                    if owner != session and (path, session) not in self.loans:
                        self.faults.append(f"foreign file: {title} has {path}")
                elif row[:1] == "+" and (line := row[1:]) in self._authors:
                    if self._authors[line] != session and line not in self._committed:
                        self.faults.append(f"foreign file: {title} has {line} in {path}")
                    self._committed.add(line)
        self._base = head

    def _settle(self, line, fate):
        del self._open[line]
        self.fates[fate] += 1

    def lines_in(self, path):
        with suppress(FileNotFoundError):
            return set(self.scratch.read(path).split())
        return set()

    def _is_restorable(self, line, path):
        repo = self.scratch.repo
        oids = [version.oid for version in history.beneath(repo, path) if version.oid]
        return any(line.encode() in (it or b"").split() for it in oids and objects.read(repo, oids))
