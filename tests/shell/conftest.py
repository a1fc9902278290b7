import os

import pytest

from remit.effects import Action, CommitIndex, Matching, Pool, Publish, RunRemit, Sweep, Write
from remit.shell import read_command
from tests.scratch import Scratch, clean_environment


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """One repository for a whole table of commands, since reading them changes nothing."""
    base = tmp_path_factory.mktemp("shell")
    scratch = Scratch.create(base / "repo", clean_environment(base / "home"))
    for path in ("a/x.py", "a/y.py", "a/sub/z.py", "b/x.py", "b/two words.txt", ".hidden"):
        scratch.write(path)
    scratch.write("list", "a/x.py\nb/x.py\n")
    scratch.git("config", "alias.aa", "add -A")
    scratch.git("config", "alias.again", "aa")
    scratch.git("config", "alias.loop", "loop")
    scratch.git("config", "alias.save", '!f() { git add "$@" && git commit -m wip; }; f')
    return scratch


@pytest.fixture
def read(tree):
    """A command's effects in short: `> FILE`, or `DIRECTORY: [-u] [-f] PATHSPEC…`."""

    def short(effect):
        match effect:
            case Write(path):
                return f"> {os.path.relpath(path, tree.root)}"
            case Sweep(Action.STAGE, Matching(directory, pathspecs, pool)):
                tracked_only, forced = Pool.UNTRACKED not in pool, Pool.IGNORED in pool
                place = os.path.relpath(directory, tree.root)
                return " ".join([f"{place}:", *["-u"] * tracked_only, *["-f"] * forced, *pathspecs])
        return repr(effect)

    def in_short(text):
        effects = read_command(text, str(tree.root), tree.env)
        return sorted(
            short(it) for it in effects if not isinstance(it, RunRemit | CommitIndex | Publish)
        )

    return in_short
