import json
import time

import pytest

from remit import checkpoints
from remit.git import Git
from remit.identity import Caller, Kind
from tests.checkpoints.conftest import API, NEW, Agent, kept

CLOBBERINGS = ["git reset -q --hard", f"rm {API}", f"echo formatted > {API}", f"chmod +x {API}"]


@pytest.mark.parametrize("damage", CLOBBERINGS)
def test_a_change_between_calls_is_told_once_and_displaces_nothing(shop, billing, damage):
    shop.sh(damage)
    damaged = shop.git("diff")
    for command in "ls", "env true", "ls":
        billing.sh(command)
    (notice,) = billing.told
    assert shop.git("diff") == damaged
    billing.sh(notice.partition("back: ")[2])
    assert shop.read(API) == "good\n"
    assert not (shop.root / API).stat().st_mode & 0o100
    billing.sh("ls")
    assert billing.told == [notice]


def test_a_reset_in_the_middle_of_a_script_is_suspect(shop, billing):
    with billing.running_a_script():
        shop.sh("git reset --hard; git clean -fd")
    assert f"({API}, {NEW})" in billing.told[0]
    shop.ok("remit", "restore", "src")
    assert (shop.read(API), shop.read(NEW)) == ("good\n", "fresh\n")


def test_a_call_does_not_account_for_a_file_that_it_provably_leaves_alone(shop, billing):
    with billing.calling("Bash", command=f"echo more >> {NEW}"):
        shop.write(API, "formatted\n")
    billing.sh("ls")
    assert f"({API})" in billing.told[0]


def test_editing_the_clobbered_file_keeps_the_good_version(shop, billing):
    shop.git("reset", "--hard")
    for number in range(60):
        billing.write(API, f"on top {number}\n")
    assert len(kept(shop, API)) == 51
    shop.ok("remit", "restore", API)
    assert shop.read(API) == "good\n"
    shop.ok("remit", "restore", "--undo", API)
    assert shop.read(API) == "on top 59\n"


@pytest.mark.parametrize(
    "command",
    [
        f"git restore {API}",
        "cd src/billing && git checkout -- . && git clean -fq .",
        f"rm {API} {NEW}",
        "rm -r src/billing",
        f"git rm -qf {API}",
        f"git mv {API} src/billing/moved.py",
        f"mv {NEW} src/billing/moved.py",
        f"git show HEAD:{API} > {API}",
        f"git add {API} {NEW} && git commit -qm Work",
        f"echo more >> {API} && git add {API} && git commit -qm Work && rm {NEW}",
        f"sed -i s/good/better/ {API}",
    ],
)
def test_its_own_doing_is_no_alarm(billing, command):
    billing.sh(command)
    billing.sh("env true")
    assert billing.told == []


def test_a_git_hooks_formatter_is_no_alarm(shop, billing):
    shop.write(".git/hooks/pre-commit", f"#!/bin/sh\necho neat > {API}; git add {API}", True)
    billing.sh(f"git add {API} && git commit -qm Work")
    billing.sh("ls")
    assert (shop.read(API), billing.told) == ("neat\n", [])


def test_the_clients_own_formatter_is_no_alarm(shop, billing):
    hooks = {"PostToolUse": [{"hooks": [{"type": "command", "command": "prettier"}]}]}
    shop.write(".claude/settings.json", json.dumps({"hooks": hooks}))
    shop.write(API, "neat\n")
    billing.sh("ls")
    assert (kept(shop, API), billing.told) == ([(API, "good"), (API, "overtaken")], [])


def test_a_background_command_may_write_but_not_revert(shop, billing):
    billing.sh("env true &")
    shop.write(API, "generated\n")
    billing.sh("ls")
    assert billing.told == []
    shop.ok("remit", "restore", API)
    assert shop.read(API) == "good\n"
    shop.git("reset", "--hard")
    billing.sh("ls")
    assert len(billing.told) == 1


def test_work_that_a_person_committed_is_not_lost(shop, billing):
    shop.write(".gitattributes", "*.py text\n")
    billing.write(API, "good\r\n")
    shop.commit_all()
    shop.write(API, "later\n")
    shop.commit_all()
    billing.sh("ls")
    assert billing.told == []


def test_a_script_is_kept_but_not_ignored_or_foreign_files(shop, billing):
    with billing.running_a_script():
        for path in "src/billing/gen.py", "src/billing/build/out", "src/orders/api.py":
            shop.write(path)
    billing.write("src/billing/build/secret", "key")
    shop.write(".git/info/exclude", "new.py\n")
    billing.write(NEW, "now secret")
    assert sorted(path for path, _ in kept(shop)) == [API, "src/billing/gen.py", NEW]
    assert billing.told == []


def test_an_unnamed_session_has_only_what_its_calls_wrote(shop):
    shop.write("notes.md")
    one, two = Agent(shop), Agent(shop, "two")
    one.write("one.md", "one")
    time.sleep(0.02)  # Past the tick of the clock that files' times come from.
    with one.running_a_script():
        shop.write("made.md")
        two.write("two.md", "two")
    shop.git("clean", "-fd")
    one.sh("ls")
    two.sh("ls")
    assert "(made.md, one.md)" in one.told[0]
    assert "(two.md)" in two.told[0]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("ls -l | grep x 2>/dev/null; cat $(echo README.md) 2>&1", []),
        ("git status && git -C src diff", []),
        ("sed -n 1p README.md; find . -name '*.py'", []),
        (f"echo x > {API}", [f":(top,literal){API}"]),
        ("make all", [":(top,literal)src/billing"]),
    ],
)
def test_a_call_costs_at_most_one_limited_status(billing, monkeypatch, command, expected):
    ran, attempt = [], Git.attempt
    billing.hook("PreToolUse", "Bash", command=command)
    monkeypatch.setattr(Git, "attempt", lambda git, *a, **k: ran.append(a) or attempt(git, *a, **k))
    billing.hook("PostToolUse", "Bash", command=command)
    assert [(words[0], words[-1]) for words in ran] == [("status", it) for it in expected]


def test_a_file_that_is_handed_over_is_kept_and_no_longer_watched(shop, billing):
    fees = "src/billing/fees.py"
    shop.write(fees, "unseen\n")
    checkpoints.save(shop.repo, Caller(Kind.NAMED, "billing"), [API, fees], "lent")
    shop.git("reset", "--hard")
    billing.sh("ls")
    shop.ok("remit", "restore", ".")
    assert (shop.read(API), shop.read(fees), billing.told) == ("good\n", "unseen\n", [])
