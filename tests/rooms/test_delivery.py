import os
import shutil
import subprocess
import time

import psutil
import pytest

from remit.errors import BusyError
from remit.rooms import sandboxes, seating, talking
from remit.sessions import embargoes
from tests.rooms.helpers import Member, until


def test_a_watcher_sleeps_until_a_peer_speaks(app, tool, start):
    watcher = start(tool, "wait", "talk")
    tool.send("My own")
    time.sleep(0.2)
    process = psutil.Process(watcher.pid)
    until(lambda: process.status() == psutil.STATUS_SLEEPING)
    switches = process.num_ctx_switches()
    time.sleep(0.2)
    assert process.num_ctx_switches() == switches
    app.send("Yours")
    delivered = watcher.communicate(timeout=30)[0]
    assert ("| Yours" in delivered, "My own" in delivered) == (True, False)
    with pytest.raises(BusyError):
        tool.receive()


def test_a_time_out_says_how_to_go_on(tool):
    result = tool.run("wait", "talk", "--timeout", "0.05")
    assert (result.returncode, result.stdout) == (75, "")
    assert result.stderr.endswith("\nremit room wait talk --as tool\n")
    assert tool.run("wait", "talk", "--timeout", "nan").returncode == 2


def test_both_of_two_watchers_deliver(app, tool, start):
    both = [start(tool, "wait", "talk") for _ in range(2)]
    until((tool.room.records / "bell-1").exists)
    app.send("Once")
    assert all("| Once" in watcher.communicate(timeout=30)[0] for watcher in both)


def test_a_killed_watcher_is_not_armed_and_the_next_takes_its_pipe(app, tool, start):
    first = start(tool, "wait", "talk")
    first.kill()
    first.wait()
    assert not tool.is_armed
    second = start(tool, "wait", "talk")
    assert len(list(tool.room.records.glob("bell-*"))) == 1
    app.send()
    assert second.wait(30) == 0


def test_a_closed_output_loses_nothing(app, tool, start):
    app.send("Keep me")
    reader, writer = os.pipe()
    os.close(reader)
    assert start(tool, "wait", "talk", armed=False, stdout=writer).wait(30) != 0
    os.close(writer)
    assert tool.terminal.sh("remit room wait talk >&-").returncode != 0
    assert "| Keep me" in tool.receive()


def test_a_kill_half_way_through_the_output_repeats_it_under_embargo(app, tool, start):
    for _ in range(3):
        app.send("x" * 60_000)
    watcher = start(tool, "wait", "talk", armed=False)
    watcher.stdout.read(1)
    watcher.kill()
    watcher.wait()
    assert tool.embargoes == ["talk"]
    assert tool.receive().count("x" * 60_000) == 3


def test_a_sender_that_dies_after_writing_has_woken_the_watcher_and_used_a_round(
    app, tool, start, monkeypatch
):
    watcher, write = start(tool, "wait", "talk"), embargoes.write_privately

    def write_and_die(*arguments):
        write(*arguments)
        raise SystemExit

    with monkeypatch.context() as patched:
        patched.setattr(embargoes, "write_privately", write_and_die)
        with pytest.raises(SystemExit):
            app.send("Last gasp")
    assert "| Last gasp" in watcher.communicate(timeout=30)[0]
    head = app.send()
    assert (head.last, head.spent) == (3, 2)


def test_leaving_ends_the_watcher(tool, start):
    watcher = start(tool, "wait", "talk")
    seating.leave(tool.room, tool.session, None)
    assert "given up" in watcher.communicate(timeout=30)[1]


def test_following_ends_with_the_room(app, person, start):
    follower = start(person, "read", "talk", "--follow")
    app.send("Live")
    talking.conclude(app.room, person.session, None, "Done")
    shown = follower.communicate(timeout=30)[0]
    assert (shown.count("| Live"), "conclusion, from the person" in shown) == (1, True)
    assert follower.returncode == 0


def test_sending_and_delivering_list_no_folder(app, tool, monkeypatch):
    for name in "listdir", "scandir":
        monkeypatch.setattr(os, name, None)
    app.send("Hi")
    delivered = tool.receive()
    monkeypatch.undo()
    assert "| Hi" in delivered


@pytest.fixture
def sandbox():
    prefix = ["bwrap", "--unshare-all", "--die-with-parent", "--ro-bind", "/", "/", "--dev", "/dev"]
    if not shutil.which("bwrap") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("needs bubblewrap")
    return prefix


def test_sandboxes_need_only_the_folder(app, tool, start, sandbox):
    folder = str(embargoes.rooms_folder(app.terminal.env))
    opened = [*sandbox, "--bind", folder, folder]
    watcher = start(tool, "wait", "talk", prefix=opened)
    app.terminal.ok(*opened, "remit", "room", "send", "talk", "Across")
    assert "| Across" in watcher.communicate(timeout=30)[0]


@pytest.mark.parametrize("command", [("wait",), ("read",), ("send", "Hi")])
def test_a_closed_sandbox_shows_nothing_and_says_what_to_allow(app, tool, sandbox, command):
    app.send("Secret")
    terminal = tool.terminal.with_env(CLAUDECODE="1")
    result = terminal.run(*sandbox, "remit", "room", command[0], "talk", *command[1:])
    assert (result.returncode, result.stdout) == (1, "")
    assert f'"allowWrite": ["{embargoes.rooms_folder(terminal.env)}"]' in result.stderr


@pytest.mark.parametrize(
    ("marker", "setting"),
    [("CODEX_THREAD_ID", "--add-dir /s/remit/rooms"), ("GEMINI_CLI", "--include-directories /s/")],
)
def test_each_runtime_has_its_own_setting(marker, setting):
    error = PermissionError(13, "Permission denied")
    assert setting in sandboxes.advice(error, {"XDG_STATE_HOME": "/s", marker: "1"})


def test_nudges_come_once_for_each_state_and_hold_no_text(app, tool, start):
    for stopping in False, True:
        assert "No watcher is armed" in tool.nudges(stopping)[0]
        assert tool.nudges(stopping) == []
    app.send("Secret")
    unread = ["Room talk has 1 unread message for you. Run: remit room wait talk --as tool"]
    assert (tool.nudges(), tool.nudges(), tool.nudges(stopping=True)) == (unread, [], unread)
    tool.receive()
    watcher = start(tool, "wait", "talk")
    assert tool.nudges() == []
    watcher.kill()
    watcher.wait()
    assert len(tool.nudges()) == 1


def test_a_watcher_that_times_out_never_keeps_an_agent_from_stopping(tool):
    assert len(tool.nudges()) == len(tool.nudges(stopping=True)) == 1
    with pytest.raises(BusyError):
        tool.receive()
    assert (len(tool.nudges()), tool.nudges(stopping=True)) == (1, [])


def test_nobody_else_is_nudged(app, tool):
    assert Member(app.terminal.session("other")).nudges() == []
    seating.leave(tool.room, tool.session, None)
    talking.conclude(app.room, app.session, None, None)
    assert tool.nudges() == app.nudges() == []
