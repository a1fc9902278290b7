"""The lock across machines. Two repositories that share only a server stand for two machines."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from urllib.parse import quote

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from remit import lock
from remit.errors import BusyError, RemitError
from remit.lock import Holder, Request, postgres_connection, postgres_label
from tests.lock import postgres_server
from tests.lock.contention import contend
from tests.lock.postgres_server import PASSWORD
from tests.scratch import Scratch

SENTINEL = ".agent-work/.run-lock"
HOLDING = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted"
WAITING = "SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"


@pytest.fixture(scope="module")
def server():
    with postgres_server.running() as server:
        yield server


@pytest.fixture
def laptop(empty, server):
    yield empty.session("billing").with_env(REMIT_LOCK_URL=server.url())
    until(lambda: not server.sql(HOLDING))


@pytest.fixture
def ci(empty, server, tmp_path):
    clone = Scratch.create(tmp_path / "ci", empty.env)
    return clone.session("orders").with_env(REMIT_LOCK_URL=server.url("ci"))


@pytest.fixture
def launch(laptop):
    runs = []

    def launch(machine, script, *options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = ["remit", "lock", "run", *options, "--", "sh", "-c", script]
        run = subprocess.Popen(
            command, cwd=machine.root, env=machine.env, text=True, start_new_session=True, **pipes
        )
        runs.append(run)
        return run

    yield launch
    for run in runs:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(run.pid, signal.SIGKILL)
        with run:
            pass


@pytest.fixture
def hold(launch):
    def hold(machine, script="echo; read line"):
        run = launch(machine, script)
        assert run.stdout.readline(), run.stderr.read()
        return run

    return hold


def until(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def take(machine, **options):
    return lock.acquire(machine.repo, Request("billing", ("make", "e2e"), **options))


def test_another_machine_is_refused_and_told_who_and_where(laptop, ci, hold):
    run = hold(laptop)
    refused = ci.remit("lock", "run", "--", "touch", "ran")
    assert refused.returncode == 75
    assert "billing" in refused.stderr
    assert socket.gethostname().partition(".")[0][:10] in refused.stderr
    assert not (ci.root / "ran").exists()
    assert json.loads(laptop.read(SENTINEL))["who"] == "billing"
    assert lock.holder(laptop.repo).command == ("sh", "-c", "echo; read line")
    assert not (ci.root / SENTINEL).exists()
    run.communicate("\n")
    assert not (laptop.root / SENTINEL).exists()
    assert ci.remit("lock", "run", "--", "sh", "-c", "exit 3").returncode == 3


def test_waiters_are_served_in_order_and_see_their_place(laptop, ci, launch, tmp_path):
    turn, waiters = take(laptop), []
    for place, machine in enumerate([ci, laptop, ci], 1):
        waiters.append(launch(machine, f"echo {place} >> {tmp_path}/order", "--wait", "60"))
        assert "billing" in waiters[-1].stderr.readline()
    seen = []
    with pytest.raises(BusyError, match="Nothing ran"):
        take(ci, wait=0.3, progress=lambda holder, place: seen.append((holder.who, place)))
    assert seen[0] == ("billing", 4)
    turn.release()
    assert [waiter.wait(60) for waiter in waiters] == [0, 0, 0]
    assert (tmp_path / "order").read_text() == "1\n2\n3\n"


def test_a_killed_waiter_leaves_the_line(laptop, ci, launch, server):
    turn = take(laptop)
    waiter = launch(ci, "touch ran", "--wait", "60")
    until(lambda: server.sql(WAITING))
    os.killpg(waiter.pid, signal.SIGKILL)
    until(lambda: not server.sql(WAITING))
    turn.release()
    assert not (ci.root / "ran").exists()


def test_no_two_runs_overlap_while_some_are_killed(laptop, tmp_path):
    # In a single clone, the local lock alone would keep them apart.
    clones = [Scratch.create(tmp_path / str(number), laptop.env).root for number in range(7)]
    print(contend(laptop.root, laptop.env, clones=clones))
    until(lambda: lock.held(laptop.repo) == [])


def test_names_are_separate_locks(laptop, ci):
    turns = [take(laptop), take(laptop, name="db"), take(ci, name="browser")]
    assert sorted(holder.name for holder in lock.held(ci.repo)) == ["browser", "db", "default"]
    with pytest.raises(BusyError):
        take(ci, name="db")
    for turn in turns:
        turn.release()
    assert lock.held(ci.repo) == []


def test_a_nested_run_proceeds_even_in_another_clone(laptop, ci):
    inner = f"remit lock run -- true && cd {ci.root} && remit lock run -- check-run-lock"
    laptop.ok("remit", "lock", "run", "--", "sh", "-c", inner)


def test_a_scripts_sentinel_counts(laptop, ci):
    sentinel = laptop.write(SENTINEL, "")
    assert "whoever made" in lock.holder(laptop.repo).who
    with pytest.raises(BusyError, match="whoever made"):
        take(laptop)
    take(laptop, wait=30, progress=lambda *_: sentinel.unlink(missing_ok=True)).release()
    assert lock.holder(ci.repo) is None


def test_a_killed_run_frees_the_lock(laptop, ci, hold):
    os.killpg(hold(laptop).pid, signal.SIGKILL)
    take(ci, wait=30).release()
    assert lock.holder(laptop.repo) is None
    assert not (laptop.root / SENTINEL).exists()


@pytest.mark.parametrize("keeper_too", [False, True])
def test_a_killed_wrapper_leaves_the_command_locked(laptop, ci, hold, keeper_too):
    run = hold(laptop)
    for process in psutil.Process(run.pid).children() if keeper_too else []:
        process.kill()
    run.kill()
    run.wait()
    with pytest.raises(BusyError):
        take(ci, wait=0.3)
    run.stdin.close()
    take(ci, wait=30).release()


def test_the_children_of_a_terminated_command_keep_the_lock(laptop, ci, hold):
    run = hold(laptop, "sh -c 'echo; read line'; true")
    run.terminate()
    run.wait()
    with pytest.raises(BusyError):
        take(ci, wait=0.3)
    run.stdin.close()
    take(ci, wait=30).release()


def test_a_daemon_does_not_keep_the_lock(laptop, ci, hold):
    assert hold(laptop, "sleep 600 & echo").wait(60) == 0
    take(ci).release()


def test_a_terminated_session_stops_the_run_and_its_children(laptop, hold, server):
    run = hold(laptop, "sleep 600 & echo; wait")
    server.sql(f"SELECT pg_terminate_backend(pid) FROM ({HOLDING}) AS holding")
    _, said = run.communicate(timeout=60)  # The pipes stay open as long as `sleep` lives.
    assert run.returncode != 0
    assert "administrator command" in said
    assert not (laptop.root / SENTINEL).exists()


def test_a_terminated_session_stops_a_run_of_the_pytest_plugin(laptop, server):
    laptop.write("pytest.ini", "[pytest]\nremit_lock = true\n")
    test = "import time\ndef test_slow():\n    open('begun', 'w').close()\n    time.sleep(100)\n"
    laptop.write("test_slow.py", test)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(["pytest"], cwd=laptop.root, env=laptop.env, **pipes) as run:
        until((laptop.root / "begun").exists)
        server.sql(f"SELECT pg_terminate_backend(pid) FROM ({HOLDING}) AS holding")
        said, _ = run.communicate()
    assert run.returncode != 0
    assert "so the run was stopped" in said


def test_a_stopped_server_stops_the_run_and_the_wait_and_starts_nothing(empty, hold, launch):
    with postgres_server.running() as own:
        machine = empty.with_env(REMIT_LOCK_URL=own.url())
        run = hold(machine, "echo; exec sleep 600")
        waiter = launch(machine, "touch ran", "--wait", "60")
        waiter.stderr.readline()
        own.stop()
        assert "lock server" in run.communicate(timeout=60)[1]
        assert run.returncode != 0
        assert waiter.wait(60) == 69
        late = machine.remit("lock", "run", "--", "touch", "ran")
    assert late.returncode == 69
    assert "Nothing ran" in late.stderr
    assert not (empty.root / "ran").exists()


def test_a_silent_server_loses_the_lock(laptop, server, monkeypatch):
    turn = take(laptop)
    assert turn.lost() is None
    [(backend,)] = server.sql(HOLDING)
    monkeypatch.setattr(postgres_connection, "ANSWER_SECONDS", 0.2)
    os.kill(backend, signal.SIGSTOP)
    try:
        assert "no answer" in until(turn.lost)
        turn.release()
    finally:
        os.kill(backend, signal.SIGCONT)


def test_the_roles_time_limits_end_neither_a_turn_nor_a_wait(laptop, ci, server):
    limits = "-c statement_timeout=300 -c lock_timeout=300 -c idle_session_timeout=300"
    strict = ci.with_env(REMIT_LOCK_URL=f"{server.url()}?options={quote(limits)}")
    turn = take(strict)
    with pytest.raises(BusyError):
        take(strict, wait=1.2)
    assert turn.lost() is None
    turn.release()


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://laptop:hunter2@{host}/postgres",
        "postgresql://laptop:hunter2@{host}/hunter2",
        "postgresql://laptop@{host}/postgres?password=hunter2",
        "postgresql://laptop@{host}/postgres?password=a&hunter2",
        "postgresql://{host}?password=hunter2@{host}",
        "postgresql://laptop:a@hunter2@{host}/postgres",
        "postgresql://laptop:hunter2/a@{host}/postgres",
        "postgresql://laptop:hunter2%zz@{host}/postgres",
        "postgresql://laptop:hunter2%ff@{host}/postgres",
        "postgresql://laptop:hunter2@[::1/postgres",
        "postgresql://{host}:hunter2",
        "postgresql:/laptop:hunter2@{host}",
        "mysql://laptop:hunter2@{host}/postgres",
        "laptop:hunter2@{host}",
        "host={host} password=hunter2",
    ],
)
def test_a_bad_url_is_refused_without_its_password(empty, server, url):
    url = url.format(host=quote(str(server.folder), safe=""))
    with pytest.raises(RemitError, match="REMIT_LOCK_URL") as refusal:
        take(empty.with_env(REMIT_LOCK_URL=url))
    assert "hunter2" not in str(refusal.value)
    assert not (empty.root / SENTINEL).exists()


def test_a_password_in_the_command_is_not_stored(laptop, server):
    turn = lock.acquire(laptop.repo, Request("a", ("x", PASSWORD, f"--db={server.url()}")))
    stored = [file.read_bytes() for file in laptop.root.rglob("*") if file.is_file()]
    shown = server.sql("SELECT application_name, query FROM pg_stat_activity")
    turn.release()
    assert "laptop:***@" in str(stored)
    assert "s3cr" not in f"{stored}{shown}"


def test_without_psycopg_nothing_runs(laptop):
    script = "import sys; sys.modules['psycopg'] = None; from remit.cli import main; main()"
    result = laptop.run(sys.executable, "-c", script, "lock", "run", "--", "touch", "ran")
    assert result.returncode != 0
    assert "remit[postgres]" in result.stderr
    assert not (laptop.root / "ran").exists()


@given(st.text(min_size=1), st.text(), st.text(), st.lists(st.text(max_size=9)))
def test_any_holder_fits_a_label(name, host, who, command):
    holder = Holder(who, tuple(command), 1_800_000_000, "0123456789abcdef", name=name, host=host)
    label = postgres_label.encode(holder)
    assert len(label) <= 63
    assert label.isascii()
    assert label.isprintable()
    read = postgres_label.decode(label, {"REMIT_LOCK_RUNS": holder.run}, 5)
    assert (read.run, read.since) == (holder.run, holder.since + 5)
    assert who.startswith(read.who.removesuffix("..."))
    assert host.startswith(read.host.removesuffix("..."))
