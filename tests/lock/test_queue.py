import json
import os
import shutil
import signal
import sys

import psutil
import pytest

from remit import lock
from remit.errors import BusyError, UsageError
from remit.lock import Request, bells
from tests.lock.test_lock import SENTINEL, until

WAIT = ("--wait", "600")
LOSE_THE_LOCK = """
import os, sys
from remit.cli import main
from remit.lock import local, stopping
local.Turn.lost = lambda self: "the server went away" if os.path.exists("lose") else None
stopping.GRACE_SECONDS = 1
main(sys.argv[2:])
"""


def leftovers(scratch):
    return {file.name for file in scratch.repo.agent_work_dir.iterdir()} - {".gitignore"}


@pytest.fixture(params=["outside", "sandboxed"])
def prefix(request, empty):
    """What starts a run: nothing, or a sandbox with a read-only .git and PIDs of its own."""
    if request.param == "outside":
        return ()
    git = str(empty.root / ".git")
    words = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", git, git, "--unshare-pid"]
    if not shutil.which("bwrap") or empty.run(*words, "true").returncode:
        pytest.skip("bubblewrap does not work here")
    lock.prepare(empty.repo)
    return words


def test_first_come_first_served_despite_git_clean_and_a_killed_waiter(empty, start, prefix):
    named = ("--name", "db")
    first = start(options=named, prefix=prefix)
    line = [
        start(f"echo {n} >> .order", options=(*named, *WAIT), prefix=prefix, waits=True)
        for n in range(4)
    ]
    for place, waiter in enumerate(line, 1):
        assert waiter.first_line.startswith(
            f"remit: waiting, number {place} in line: the run lock db is held by billing, running"
        )
    empty.run("git", "clean", "-fdx")
    with pytest.raises(BusyError, match="the resource db is in use"):
        lock.acquire(empty.repo, Request("orders", ("true",), "db"))
    os.killpg(line.pop(1).pid, signal.SIGKILL)
    assert any("number 2 in line" in said for said in line[1].stderr)
    assert not (empty.root / ".order").exists()
    first.communicate("\n")
    assert [waiter.wait() for waiter in line] == [0, 0, 0]
    assert empty.read(".order").split() == ["0", "2", "3"]
    assert leftovers(empty) == set()


def test_a_nested_run_proceeds_without_the_sentinel(start, prefix):
    script = "git clean -qfdx; remit lock run -- echo inner"
    assert start(script, prefix=prefix).first_line == "inner\n"


@pytest.mark.parametrize("prefix", ["sandboxed"], indirect=True)
def test_a_sandbox_before_init_says_what_to_do(empty, prefix):
    shutil.rmtree(empty.repo.state_dir)
    result = empty.run(*prefix, "remit", "lock", "run", "echo", "ran")
    assert (result.returncode, result.stdout) == (1, "")
    assert "remit init" in result.stderr


def test_a_run_that_does_not_wait_never_jumps_the_queue(empty):
    turn = lock.acquire(empty.repo, Request("orders", ("true",)))

    def be_overtaken(*_):
        turn.release()
        with pytest.raises(BusyError, match="waiting first"):
            lock.acquire(empty.repo, Request("late", ("true",)))

    lock.acquire(
        empty.repo, Request("patient", ("true",), wait=60, progress=be_overtaken)
    ).release()


def test_the_hand_over_does_not_poll(empty, monkeypatch):
    turn = lock.acquire(empty.repo, Request("orders", ("true",)))
    monkeypatch.setattr("remit.lock.local._PROGRESS_SECONDS", 600)
    monkeypatch.setattr(bells.time, "sleep", lambda _: pytest.fail("polled"))
    request = Request("next", ("true",), wait=60, progress=lambda *_: turn.release())
    lock.acquire(empty.repo, request).release()


def test_a_time_out_runs_nothing(empty, start):
    start()
    before = leftovers(empty)
    result = empty.remit("lock", "run", "--wait", "0.1", "echo", "ran")
    assert (result.returncode, result.stdout) == (75, "")
    assert "gave up after 0.1 s: the test environment is in use by billing" in result.stderr
    assert result.stderr.endswith("Nothing ran.\n")
    assert leftovers(empty) == before


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)],
)
def test_a_signal_while_waiting_leaves_nothing(empty, start, send, number):
    turn = lock.acquire(empty.repo, Request("orders", ("true",)))
    before = leftovers(empty)
    waiter = start("echo ran", options=WAIT, waits=True)
    send(waiter.pid, number)
    assert waiter.communicate() == ("", "")
    assert waiter.returncode == -number
    assert leftovers(empty) == before
    turn.release()


def test_a_waiter_follows_a_script(empty, start):
    sentinel = empty.write(SENTINEL, "")
    waiter = start("echo ran", options=WAIT, waits=True)
    assert "number 1 in line" in waiter.first_line
    sentinel.unlink()
    assert waiter.communicate()[0] == "ran\n"


def test_names_are_separate_resources(empty, start):
    start(options=("--name", "db"))
    assert not (empty.root / SENTINEL).exists()
    free, db = empty.ok("remit", "lock", "status").splitlines()
    assert free == "The run lock is free."
    assert db.startswith("The run lock db is held by billing")
    status = json.loads(empty.ok("remit", "lock", "status", "--name", "db", "--json"))
    assert status["holder"]["name"] == "db"
    start()
    assert [holder.name for holder in lock.held(empty.repo)] == ["db", "default"]


@pytest.mark.parametrize("name", ["", "../x", "DB", "a b", "-a", "a.b", "a\n", "é", "a" * 65])
def test_a_bad_name_is_refused(empty, name):
    with pytest.raises(UsageError, match="cannot name a lock"):
        Request("orders", ("true",), name)
    with pytest.raises(UsageError, match="cannot name a lock"):
        lock.holder(empty.repo, name)


@pytest.mark.parametrize("wait", [-1, float("nan")])
def test_a_bad_wait_is_refused(wait):
    with pytest.raises(UsageError, match="0 or more seconds"):
        Request("orders", ("true",), wait=wait)


def test_any_command_clears_what_killed_runs_left(empty, start):
    for run in start(), start(options=("--name", "db")):
        processes = [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]
        os.killpg(run.pid, signal.SIGKILL)
        run.communicate()
        until(lambda processes=processes: all(map(has_ended, processes)))
    assert {".run-lock", ".run-lock-db"} <= leftovers(empty)
    empty.ok("remit", "--version")
    assert leftovers(empty) == set()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_run_that_loses_the_lock_is_stopped_with_all_it_started(empty, start):
    orphan = "(sleep 600 &);" if sys.platform == "linux" else ""
    script = f"{orphan} (trap '' TERM; echo; sleep 600) & wait"
    run = start(
        f"trap 'echo term; exit' TERM; {script}", prefix=(sys.executable, "-c", LOSE_THE_LOCK)
    )
    empty.write("lose")
    output, errors = run.communicate(timeout=60)  # Any survivor would keep the pipes open.
    assert (run.returncode, output) == (1, "term\n")
    assert "the run is being stopped: the server went away" in errors
