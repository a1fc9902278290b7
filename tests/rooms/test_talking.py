import json
import os
import pty
import stat
import subprocess

import pytest

from remit.errors import RemitError, UsageError
from remit.identity import Caller, Kind
from remit.rooms import messages, names, overview, seating, talking
from remit.sessions import embargoes, presence
from tests.rooms.helpers import CHARTER, Member


def test_a_person_tries_both_seats_outside_any_repository(person, tmp_path):
    opened = person.run("open", "talk", "--charter", CHARTER, "--as", "app", cwd=tmp_path)
    assert opened.stdout == "remit room join talk --as SEAT\n"
    assert "remit room approve talk" in opened.stderr
    assert "remit room approve talk" in person.ok("join", "talk", "--as", "tool", cwd=tmp_path)
    unclear = person.run("send", "talk", "Hello")
    assert (unclear.returncode, "--as SEAT" in unclear.stderr) == (2, True)
    assert person.ok("send", "talk", "--as", "app", "Hello") == "Sent #2. Rounds left: 11 of 12.\n"
    delivered = person.ok("wait", "talk", "--as", "tool")
    for part in f"| {CHARTER}", "Build nothing", "#2 message, from seat app", "| Hello", "11 of 12":
        assert part in delivered
    assert delivered.endswith("\nremit room wait talk --as tool\n")
    assert person.terminal.git("status", "--porcelain", "--ignored") == ""


def test_the_cap_refuses_until_the_person_has_seen_the_talk_and_spoken(app, tool, person):
    for text in "one", "two", "three":
        app.send(text)
    refused = tool.run("send", "talk", "four")
    assert (refused.returncode, "summarize for your person" in refused.stderr) == (1, True)
    assert "Send no more" in tool.receive()
    assert "| three" in person.ok("say", "talk", "Go on")
    assert tool.send("four").rounds_left == 2
    shown = person.ok("say", "talk", stdin="More")
    assert ("| four" in shown, "| three" in shown) == (True, False)
    assert "message, from the person" in app.receive()


def test_an_approval_gives_no_rounds(app):
    app.send()
    app.approve()
    assert app.room.head().rounds_left == 2


@pytest.mark.parametrize("command", [("say", "talk", "Yes"), ("approve", "talk")])
def test_no_agent_speaks_or_approves_for_the_person(app, command):
    refused = app.run(*command)
    assert (refused.returncode, "another terminal" in refused.stderr) == (1, True)
    assert app.room.head().last == 1


def test_last_words_are_a_round_but_concluding_is_always_possible(app, tool):
    for _ in range(3):
        app.send()
    with pytest.raises(talking.CapError):
        talking.conclude(app.room, app.session, None, "One more thing")
    app.ok("conclude", "talk")
    assert "wait no more" in tool.receive().splitlines()[-1]
    for late in tool.receive, tool.send, tool.join:
        with pytest.raises(RemitError, match="concluded"):
            late()


def test_a_question_stands_until_the_person_answers(app, person):
    app.ok("send", "talk", "--for-person", "Which?", "--vouch", "3 fail", "--vouch", "9 pass")
    (seen,), (hidden,) = overview(person.terminal.env), overview(app.terminal.env)
    assert [(it.seat, it.text) for it in seen.questions] == [("app", "Which?")]
    assert (hidden.questions[0].text, hidden.charter) == (None, None)
    assert "answer #2" in person.ok("list")
    assert json.loads(person.ok("read", "talk", "--json"))[1]["vouches"] == ["3 fail", "9 pass"]
    talking.say(app.room, "The first", 2)
    assert json.loads(person.ok("list", "--json"))[0]["questions"] == []


def test_text_comes_from_stdin_up_to_the_limit(app):
    app.ok("send", "talk", "-", stdin="\ufeffcafé\r\n\r\n\tindented\r\n")
    assert app.room.message(2).text == "café\n\n\tindented"
    for text, cause in (" \n", "empty"), ("é" * messages.MOST_BYTES, "65,536 bytes"):
        refused = app.run("send", "talk", stdin=text)
        assert (refused.returncode, cause in refused.stderr) == (2, True)
    assert app.room.head().last == 2


def test_a_list_is_text_and_a_mistyped_option_is_not(app):
    app.ok("send", "talk", "--vouch", "-h is taken", "- this\n- that", "--as", "app")
    sent = app.room.message(2)
    assert (sent.text, sent.vouches) == ("- this\n- that", ("-h is taken",))
    assert app.run("send", "talk", "--for-persn").returncode == 2


def test_send_does_not_wait_on_a_terminal(app):
    ends = pty.openpty()
    place = {"cwd": app.terminal.root, "env": app.terminal.env}
    result = subprocess.run(["remit", "room", "send", "talk"], stdin=ends[1], timeout=30, **place)
    for end in ends:
        os.close(end)
    assert result.returncode == 2


def test_send_imports_neither_the_rules_nor_the_database(app):
    traced = Member(app.terminal.with_env(PYTHONPROFILEIMPORTTIME="1")).run("send", "talk", "Hi")
    assert "remit.rooms.store" in traced.stderr
    assert [name for name in ("remit.rules", "sqlite3", "pathspec") if name in traced.stderr] == []


@pytest.mark.parametrize(
    "name", ["", "../x", "a/b", ".x", "-x", "A", "a b", "a\n", "é", "a@b", "x" * 41]
)
def test_bad_names(name):
    with pytest.raises(UsageError):
        names.check(name, "room")


@pytest.mark.parametrize(
    "name",
    ["person", "the-person", "theperson", "pers0n", "p.erson", "person2", "user", "the_user",
     "human", "remit", "rernit", "remit-says", "charter", "system"],
)  # fmt: skip
def test_no_seat_passes_for_the_person_or_remit(name):
    with pytest.raises(UsageError, match="could pass for"):
        names.check_seat(name)


@pytest.mark.parametrize("name", ["user-service", "personas", "design-system", "a", "7", "api.v2"])
def test_ordinary_seats(app, name):
    assert Member(app.terminal, name).join().send().last == 2


def test_an_unknown_room_is_named_with_the_nearest(app):
    assert "Did you mean talk?" in app.run("join", "tlak", "--as", "x").stderr


def test_an_open_name_is_not_opened_again(tool):
    with pytest.raises(RemitError, match="remit room join talk --as tool"):
        tool.open()


def test_a_seat_is_its_sessions_until_a_person_frees_it(app, tool, person):
    app.send("Before")
    namesake = Member(tool.terminal, "app")
    for attempt in namesake.send, namesake.join, namesake.receive:
        with pytest.raises(RemitError, match="belongs to dev in"):
            attempt()
    assert namesake.run("leave", "talk", "--as", "app").returncode == 1
    person.ok("leave", "talk", "--as", "app")
    assert "| Before" in namesake.join().receive()


def test_a_seat_is_held_in_every_worktree(app, tmp_path):
    app.terminal.git("commit", "-qm", "Start", "--allow-empty")
    app.terminal.git("worktree", "add", "-q", str(tmp_path / "linked"))
    assert "Sent #2" in app.ok("send", "talk", "Hi", cwd=tmp_path / "linked")


def test_a_restarted_unnamed_session_takes_over_once_the_old_has_ended(empty):
    old, new = (Member(empty.with_env(CODEX_THREAD_ID=id), "app") for id in ("old", "new"))
    old.open().send("Before")
    with pytest.raises(RemitError, match="belongs to"):
        new.join()  # No hook runs here, so nothing says that the old one has ended.
    for id in "old", "new":
        presence.note(empty.repo, Caller(Kind.UNNAMED, id))
    with pytest.raises(RemitError, match="belongs to"):
        new.join()
    presence.end(empty.repo, old.session.caller)
    assert "| Before" in new.join().receive()
    assert seating.held(old.room, old.session) == []


@pytest.mark.parametrize("umask", [0, 0o277])
def test_everything_is_private_whatever_the_umask(person, start, umask):
    shell = ("sh", "-c", f'umask {umask:o}; PYTHONDONTWRITEBYTECODE=1 exec "$@"', "-")
    app = Member(person.terminal, "app")
    app.terminal.ok(*shell, "remit", "room", "open", "talk", "--charter", "C", "--as", "app")
    start(app, "wait", "talk", prefix=shell)
    folder = embargoes.rooms_folder(app.terminal.env)
    modes = {(it.is_dir(), stat.S_IMODE(it.stat().st_mode)) for it in [folder, *folder.rglob("*")]}
    assert modes == {(True, 0o700), (False, 0o600)}
