import json
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from remit.checkpoints import history, objects
from tests.checkpoints.conftest import API, NEW, Agent, kept

STORE = ".git/remit/checkpoints"
# The hook, killed just before its n-th step that changes a file.
KILLED = """
import os, sys
from remit import hook
left = int(sys.argv[1])
def count(event, _):
    global left
    left -= event in ("os.rename", "os.remove", "sqlite3.connect")
    if not left and event != "os.kill":
        os.kill(os.getpid(), 9)
sys.addaudithook(count)
hook.respond(hook.Request(["claude"], sys.stdin.buffer.read()))
"""


def test_the_users_repository_is_untouched(shop):
    for name in "reference-transaction", "post-index-change":
        shop.write(f".git/hooks/{name}", "#!/bin/sh\ntouch .git/hook-ran\n", executable=True)
    look = "git for-each-ref; git count-objects; cksum .git/index; ls .git/hook-ran"
    before = shop.sh(look).stdout
    Agent(shop.session("billing")).write(API, "good\n")
    assert shop.sh(look).stdout == before
    shop.git(f"--git-dir={STORE}", "fsck", "--strict")
    ref = shop.git(f"--git-dir={STORE}", "for-each-ref", "--format=%(refname)")
    assert shop.git(f"--git-dir={STORE}", "show", ref) == "good"


def test_a_kill_at_any_step_loses_nothing(shop, billing):
    call = {
        "hook_event_name": "PostToolUse",
        "tool_name": "Write",
        "tool_input": {"file_path": NEW},
    }
    for step in range(1, 50):
        shop.write(NEW, f"{step}\n")
        status = billing.scratch.run("python", "-c", KILLED, str(step), stdin=json.dumps(call))
        oids = [version.oid for version in history.beneath(shop.repo, "")]
        contents = objects.read(shop.repo, oids)
        assert None not in contents
        assert contents[-2:] == [b"fresh\n", b"good\n"]
        if status.returncode != -signal.SIGKILL:
            break
    assert step > 5
    assert (status.stdout, contents[0]) == ("", b"%d\n" % step)


def test_many_sessions_checkpoint_at_once(shop):
    def work(name):
        agent = Agent(shop, name)
        for number in range(5):
            agent.write(name, f"{number}\n")
        return agent.told

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, "abcdefgh")) == [[]] * 8
    assert len(kept(shop)) == 40


def test_what_cannot_be_kept_is_said_once(shop, billing):
    for extra in "a", "b":
        billing.write(NEW, "x" * objects.MAX_FILE_BYTES + extra)
    assert billing.told == [f"remit: no checkpoint was made: {NEW} is over 10 MiB."]
    with closing(sqlite3.connect(shop.root / STORE / "index.db")) as database:
        database.execute("PRAGMA user_version = 99")
    for content in "a", "b":
        billing.write(API, content)
    assert ["upgrade remit" in text for text in billing.told] == [False, True]


def test_size_and_age_are_bounded(shop, billing, monkeypatch):
    monkeypatch.setattr(history, "MAX_TOTAL_BYTES", 30)
    for number in range(5):
        billing.write(API, f"version {number}\n")
    assert kept(shop) == [(API, "good"), (API, "earlier"), (NEW, "good")]
    later = time.time() + history.MAX_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    billing.write(API, "last\n")
    assert kept(shop) == [(API, "good")]
    assert len(list((shop.root / STORE).glob("objects/*/*"))) == 1


def test_uninstall_leaves_the_checkpoints_and_says_so(shop, billing):
    shop.ok("remit", "init")
    said = shop.ok("remit", "uninstall")
    assert ("kept the checkpoints" in said, "hooks of yours" in said) == (True, False)
    shop.git("reset", "--hard")
    shop.ok("remit", "restore", API)
    assert shop.read(API) == "good\n"
