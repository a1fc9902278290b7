import json
import os
import pty
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from remit import lock
from remit.errors import BusyError
from remit.lock import Request, acquire

SENTINEL = ".agent-work/.run-lock"
COUNT_INTERRUPTS = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGUSR1])
print(flush=True)
while signal.sigwait([signal.SIGINT, signal.SIGUSR1]) == signal.SIGINT:
    print("interrupted", flush=True)
"""


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def locked(scratch, *command, **options):
    return scratch.remit("lock", "run", "--", *command, **options)


def test_a_run_passes_its_streams_and_status_through_and_leaves_nothing(empty):
    script = (
        f"cat; test -f {SENTINEL} && git status --short -uall; yes | head -1; echo e >&2; exit 3"
    )
    result = locked(empty, "sh", "-c", script, stdin="in\n")
    assert (result.returncode, result.stdout, result.stderr) == (3, "in\ny\n", "e\n")
    assert not (empty.root / SENTINEL).exists()
    assert empty.ok("remit", "lock", "status") == "The run lock is free.\n"


@pytest.mark.parametrize(("command", "status"), [("no-such", 127), ("", 127), ("./plain", 126)])
def test_a_command_that_cannot_start(empty, command, status):
    empty.write("plain")
    result = locked(empty, command)
    assert result.returncode == status
    assert result.stderr.startswith("remit: cannot run")
    assert not (empty.root / SENTINEL).exists()


def test_a_second_run_in_any_worktree_is_refused(empty, start):
    empty.git("commit", "--allow-empty", "-m", "Start")
    empty.git("worktree", "add", "../other")
    start()
    result = locked(empty, "echo", "ran", cwd="../other")
    assert (result.returncode, result.stdout) == (75, "")
    assert "billing, running `sh -c 'echo; read line'` for " in result.stderr
    assert "Nothing ran" in result.stderr
    status = json.loads(empty.ok("remit", "lock", "status", "--json"))
    assert status["held"]
    assert status["holder"].items() < json.loads(empty.read(SENTINEL)).items()


def test_the_holder_as_a_phrase():
    holder = lock.Holder("billing", ("pytest", "tests/e2e"), time.time() - 121)
    assert str(holder) == "billing, running `pytest tests/e2e` for 2 min"


@pytest.mark.parametrize("text", ["", "mine\n", "\udcff", "[]", '{"version": 1}'])
def test_a_scripts_sentinel_holds_the_lock_and_stays(empty, text):
    empty.write(SENTINEL, text)
    assert SENTINEL in str(lock.blocker(empty.repo))
    with pytest.raises(BusyError, match=SENTINEL):
        acquire(empty.repo, Request("orders", ("true",)))
    assert SENTINEL in str(lock.holder(empty.repo))
    assert empty.read(SENTINEL) == text


def test_a_sentinel_that_a_script_rewrote_during_a_run_stays(empty):
    locked(empty, "sh", "-c", f"echo mine > {SENTINEL}")
    assert empty.read(SENTINEL) == "mine\n"


def test_a_file_in_place_of_the_folder_is_named(empty):
    empty.write(".agent-work")
    result = locked(empty, "echo", "ran")
    assert (result.returncode, result.stdout) == (1, "")
    assert ".agent-work must be a folder" in result.stderr


def test_looking_creates_nothing(empty):
    assert lock.holder(empty.repo) is None
    assert not empty.repo.state_dir.exists()
    assert not empty.repo.agent_work_dir.exists()


def test_a_killed_run_frees_the_lock_and_its_sentinel_is_cleared(empty, start):
    run = start()
    os.killpg(run.pid, signal.SIGKILL)
    run.wait()
    assert (empty.root / SENTINEL).exists()
    until(lambda: lock.holder(empty.repo) is None)
    assert not (empty.root / SENTINEL).exists()


def test_a_killed_wrapper_leaves_the_command_locked_until_it_ends(empty, start):
    run = start("sleep 600 & echo; read line")
    run.kill()
    run.wait()
    assert lock.holder(empty.repo).who == "billing"
    run.stdin.close()
    until(lambda: not (empty.root / SENTINEL).exists())
    assert lock.holder(empty.repo) is None


def test_the_command_holds_the_lock_when_wrapper_and_keeper_are_both_killed(empty, start):
    run = start("exec 3>&- 4>&- 5>&- 6>&-; echo $PPID; read line")
    os.kill(int(run.first_line), signal.SIGKILL)
    assert run.wait() == -signal.SIGKILL
    assert lock.holder(empty.repo).who == "billing"
    run.stdin.close()
    until(lambda: lock.holder(empty.repo) is None)


def test_tests_that_outlive_their_terminated_shell_stay_locked(empty, start):
    run = start("sh -c 'echo; read line'; true")
    run.terminate()
    assert run.wait() == -signal.SIGTERM
    assert "keep the run lock" in run.stderr.readline()
    assert lock.holder(empty.repo).who == "billing"
    run.stdin.close()
    until(lambda: lock.holder(empty.repo) is None)


def test_a_daemon_does_not_keep_the_lock(empty, start):
    run = start("sleep 600 & echo $!")
    assert run.wait() == 0
    os.kill(int(run.first_line), 0)
    assert lock.holder(empty.repo) is None


def test_git_clean_neither_frees_the_lock_nor_loses_the_sentinel(empty, start):
    start()
    empty.run("git", "clean", "-fdx")
    with pytest.raises(BusyError, match="billing"):
        acquire(empty.repo, Request("orders", ("true",)))
    until((empty.root / SENTINEL).exists)
    assert empty.git("status", "--short", "-uall") == ""


def test_a_nested_run_proceeds_and_leaves_the_lock_held(empty):
    script = f"remit lock run -- sh -c 'exit 4'; echo $?; test -f {SENTINEL}"
    result = locked(empty, "sh", "-c", script)
    assert (result.returncode, result.stdout) == (0, "4\n")


def test_only_the_holders_own_run_is_not_blocked(empty, start):
    inside = empty.with_env(REMIT_LOCK_RUNS=(run := start("echo $REMIT_LOCK_RUNS; cat")).first_line)
    assert lock.blocker(inside.repo) is None
    assert lock.blocker(empty.session("billing").repo).who == "billing"
    run.communicate()
    start()
    assert lock.blocker(inside.repo).who == "billing"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_reaches_the_command_and_ends_the_wrapper_the_same_way(empty, start, number):
    run = start("echo; exec cat")
    run.send_signal(number)
    assert run.wait() == -number
    assert not (empty.root / SENTINEL).exists()


def test_an_interrupt_of_the_whole_group_arrives_once(start):
    run = start(command=[sys.executable, "-c", COUNT_INTERRUPTS])
    os.killpg(run.pid, signal.SIGINT)
    assert run.stdout.readline() == "interrupted\n"
    run.send_signal(signal.SIGUSR1)
    assert run.communicate() == ("", "")
    assert run.returncode == 0


def test_the_command_has_the_terminal(empty):
    ours, theirs = pty.openpty()
    command = ["remit", "lock", "run", "sh", "-c", "test -t 0 && read line </dev/tty && exit $line"]
    login = "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"
    os.write(ours, b"7\n")
    try:
        result = subprocess.run(
            [sys.executable, "-c", login, *command],
            stdin=theirs,
            cwd=empty.root,
            env=empty.env,
            timeout=60,
        )
    finally:
        os.close(ours)
        os.close(theirs)
    assert result.returncode == 7


def test_looking_never_fails_a_starting_run(empty):
    repo, done = empty.repo, threading.Event()

    def look():
        seen = set()
        while not done.is_set():
            seen.add(getattr(lock.holder(repo), "who", "billing"))
        return seen

    with ThreadPoolExecutor() as pool:
        looks = [pool.submit(look) for _ in range(2)]
        try:
            for _ in range(200):
                acquire(repo, Request("billing", ("true",))).release()
        finally:
            done.set()
    assert all(each.result() <= {"billing"} for each in looks)


def test_contending_runs_never_overlap(empty):
    script = "mkdir inside || exit 9; rm -rf .agent-work; sleep 0.1; rmdir inside"
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda _: locked(empty, "sh", "-c", script), range(12)))
    assert {0} <= {result.returncode for result in results} <= {0, 75}
    assert not (empty.root / SENTINEL).exists()
