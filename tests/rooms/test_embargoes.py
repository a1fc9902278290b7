import os
import pty
import shutil
import subprocess

import pytest

from remit.identity import Caller, Kind
from remit.rooms import delivery, overview, seating, talking
from remit.sessions import embargoes
from tests.rooms.helpers import CHARTER, Member


def test_only_hearing_brings_an_embargo_and_only_approval_lifts_it(app, tool, person):
    app.send("Rename it")
    assert app.embargoes == tool.embargoes == []
    tool.receive()
    assert (app.embargoes, tool.embargoes) == ([], ["talk"])
    assert overview(person.terminal.env)[0].awaiting_approval == [f"dev in {tool.terminal.root}"]
    assert "| Rename it" in person.ok("approve", "talk")
    assert "approval, from the person" in tool.receive()
    assert tool.embargoes == []
    app.send()
    tool.receive()
    talking.say(app.room, "Go on", 4)
    assert tool.embargoes == ["talk"]


def test_an_approval_covers_what_was_shown_whenever_that_is_delivered(app, tool):
    app.send("Shown")
    app.approve()
    tool.receive()
    assert tool.embargoes == []
    shown = delivery.show_person(app.room, lambda _: app.send("Slipped in"))
    talking.approve(app.room, shown)
    tool.receive()
    assert tool.embargoes == ["talk"]
    next_time = []
    delivery.show_person(app.room, next_time.append)
    assert "| Slipped in" in next_time[0]


@pytest.mark.parametrize(("answer", "left"), [(b"n\n", ["talk"]), (b"y\n", [])])
def test_at_a_terminal_the_person_may_decline(app, tool, person, answer, left):
    app.send()
    tool.receive()
    keyboard, screen = pty.openpty()
    os.write(keyboard, answer)
    place = {"cwd": person.terminal.root, "env": person.terminal.env, "timeout": 30}
    subprocess.run(["remit", "room", "approve", "talk"], stdin=screen, stdout=screen, **place)
    os.close(keyboard)
    os.close(screen)
    assert tool.embargoes == left


def test_leaving_concluding_reopening_and_deleting_lift_nothing(app, tool, person):
    app.send()
    tool.receive()
    seating.leave(tool.room, tool.session, None)
    talking.conclude(app.room, app.session, None, None)
    app.open()
    shutil.rmtree(app.room.folder)
    assert tool.embargoes == ["talk"]
    person.ok("approve", "talk")
    assert (tool.embargoes, overview(person.terminal.env, settled_too=True)) == ([], [])
    app.open().send()
    tool.join().receive()
    assert tool.embargoes == ["talk"]


@pytest.mark.parametrize("options", [(), ("--json",), ("--follow",)])
def test_reading_without_a_seat_and_outside_the_repository_counts(app, tmp_path, options):
    talking.conclude(app.room, app.session, None, "Ship it")
    stranger = Member(app.terminal.session("other"))
    assert "Ship it" in stranger.ok("read", "talk", *options, cwd=tmp_path)
    assert stranger.embargoes == ["talk"]


def test_an_agents_charter_and_last_words_are_a_peers_text(app, tool):
    assert CHARTER not in tool.ok("join", "talk", "--as", "tool") + tool.ok("list", "--json")
    assert CHARTER in app.ok("read", "talk")
    assert app.embargoes == tool.embargoes == []
    talking.say(app.room, "Begin", 1)
    tool.receive()
    assert tool.embargoes == ["talk"]
    app.approve()
    talking.conclude(app.room, app.session, None, "Now push")
    tool.receive()
    assert tool.embargoes == ["talk"]


def test_a_persons_own_words_bring_none(empty):
    host = Member(empty, "host").open()
    guest = Member(empty.session("dev"), "guest").join()
    talking.say(host.room, "Begin", 1)
    guest.receive()
    assert guest.embargoes == []


def test_taking_a_name_keeps_the_embargo_and_the_seat(app, shop):
    unnamed = Member(shop.with_env(CODEX_THREAD_ID="thread"), "guest").join()
    app.send()
    unnamed.receive()
    unnamed.terminal.ok("remit", "join", "billing")
    assert embargoes.awaiting_approval(shop.repo, Caller(Kind.NAMED, "billing")) == ["talk"]
    assert embargoes.awaiting_approval(shop.repo, Caller(Kind.NAMED, "orders")) == []
    assert "Sent #3" in unnamed.ok("send", "talk", "Still me")


def test_the_folder_follows_xdg():
    for state, expected in ("/s", "/s"), ("relative", "/h/.local/state"), ("", "/h/.local/state"):
        folder = embargoes.rooms_folder({"HOME": "/h", "XDG_STATE_HOME": state})
        assert str(folder) == f"{expected}/remit/rooms"
