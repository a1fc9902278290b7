import pytest

from remit.git import Git
from remit.shell import read_command

STAGING = {
    "git add -A": ".:",
    "git stage --al": ".:",
    "git add --no-ignore-removal": ".:",
    "git add -vfA a": ".: -f a",
    "git add a --upd": ".: -u a",
    "git add -- -A": ".: -A",
    "git add --chmod +x a": ".: a",
    "git add -n --no-dry-run .": ".: .",
    "yes | git add -p": ".: -u",
    "git add '*.py' :/": ".: *.py :/",
    "git add a $(unknown)": ".: a",
    "git add --pathspec-from-file list": ".: a/x.py b/x.py",
    "printf 'a\\0b' | git add --pathspec-from-file=- --pathspec-file-nul": ".: a b",
    "git commit -am fee": ".: -u",
    "git commit -m fee --all": ".: -u",
    'git commit -am"$(date)"': ".: -u",
    "git commit -S --mess fee a/x.py": ".: -u a/x.py",
    "git -C a -C sub --no-pager -c x.y=z add .": "a/sub: .",
    "git --literal-pathspecs add '*'": ".: :(literal)*",
    "r=$PWD; cd /; git --git-dir=$r/.git --work-tree $r add a": ".: a",
    "cd a; GIT_DIR=../.git git add .": ".: .",
    "git aa": ".:",
    "git again a": ".: a",
    "git -c alias.x='commit -a' x": ".: -u",
    "git config alias.new 'add -u' && git new": ".: -u",
    "cd a; git save b": ".: b",
    "git -c alias.add=status add .": ".: .",
    "git init; git add -A": ".:",
    "/usr/bin/git add .": ".: .",
}
NOT_STAGING = [
    "git add",
    "git add -An",
    "git add --dry .",
    "git add -A --no-all",
    "git add -A -h",
    'git add -A ""',
    "git add -A $(unknown)",
    "git add $(unknown) ':!a'",
    "git commit -m -a",
    "git commit -ma",
    "git commit -m 'git add -A'",
    "git commit -a --dry-run",
    "git --help add .",
    "git loop",
    "git unheard-of -A",
    "git --git-dir=/nowhere/bare.git add -A",
    "GIT_INDEX_FILE=/tmp/index git add -A",
    "mkdir new && cd new && git init && git add -A",
    "git clone ../x.git && cd x && git add -A",
]


def without_commits(effects):
    return [effect for effect in effects if not effect.startswith("CommitIndex")]


@pytest.mark.parametrize(("command", "stage"), STAGING.items())
def test_what_git_stages(read, command, stage):
    assert without_commits(read(command)) == [stage]


@pytest.mark.parametrize("command", NOT_STAGING)
def test_git_commands_that_stage_nothing_shared(read, command):
    assert without_commits(read(command)) == []


def test_the_source_is_the_simple_command_as_typed(tree):
    effects = read_command("ls; sudo git  add '.' >é # x\ngit save a", str(tree.root), tree.env)
    assert [effect.source for effect in effects] == ["sudo git  add '.' >é"] * 2 + [
        "git save a"
    ] * 3


def test_looking_up_an_alias_runs_nothing_of_the_command(empty):
    empty.write("bin/git", f"#!/bin/sh\n: > {empty.root}/ran\n", executable=True)
    command = "PATH=$PWD/bin GIT_TRACE=$PWD/ran git -c alias.y='!touch ran' x; git y $(touch ran)"
    effects = read_command(command, str(empty.root), empty.env)
    assert [effect.path for effect in effects] == [f"{empty.root}/ran"]
    assert not (empty.root / "ran").exists()


def test_everyday_git_commands_ask_git_nothing(tree, monkeypatch):
    asked = []
    monkeypatch.setattr(Git, "attempt", lambda _, *question, **__: asked.append(question))
    command = (
        "git status; git log -p; git diff; git show; git branch --show-current; git stash list;"
        " git fetch; git add a && git commit -m fee && git push -u origin HEAD"
    )
    assert len(read_command(command, str(tree.root), tree.env)) == 4
    assert asked == []


def test_format_patch_writes_where_it_runs(empty):
    for name in ("one", "two"):
        empty.write(name)
        empty.git("add", name)
        empty.git("commit", "-m", f"Add {name}")
    (effect,) = read_command("git format-patch -1", str(empty.root), empty.env)
    empty.git("format-patch", "-1")
    assert [effect.path] == [str(path) for path in empty.root.glob("*.patch")]
