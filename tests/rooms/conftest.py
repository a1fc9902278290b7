import subprocess

import pytest

from tests.rooms.helpers import Member, until
from tests.scratch import Scratch


@pytest.fixture
def person(empty):
    return Member(empty)


@pytest.fixture
def app(empty):
    """A session that has opened the room `talk`, for three rounds."""
    return Member(empty.session("dev"), "app").open(rounds=3)


@pytest.fixture
def tool(app, empty, tmp_path):
    """A session of the same name in another repository, which has joined."""
    return Member(Scratch.create(tmp_path / "tool", empty.env).session("dev"), "tool").join()


@pytest.fixture
def start():
    """Starts `remit room …` in the background, and leaves no process behind."""
    started = []

    def start(member, *arguments, armed=True, prefix=(), stdout=subprocess.PIPE):
        process = subprocess.Popen(
            [*prefix, "remit", "room", *arguments],
            cwd=member.terminal.root,
            env=member.terminal.env,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
        )
        started.append(process)
        if armed:
            until(lambda: member.is_armed)
        return process

    yield start
    for process in started:
        with process:
            process.kill()
