import os
import signal
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from remit.demo import Step, replay
from remit.errors import RemitError
from tests.scratch import PROJECT, TOOLS

DEMO = [sys.executable, "-m", "remit", "demo"]


def leftovers(scratch):
    return os.listdir(scratch.env["TMPDIR"])


def test_the_demo_tells_its_story_on_one_screen_whoever_calls_it(shop):
    Path(shop.env["HOME"], ".gitconfig").write_text("[commit]\ngpgSign = true\n")
    path = [folder for folder in shop.env["PATH"].split(os.pathsep) if folder != str(TOOLS)]
    caller = shop.session("orders").with_env(
        PATH=os.pathsep.join(path),
        CLAUDECODE="1",
        GIT_DIR=str(shop.root / ".git"),
        GIT_INDEX_FILE=str(shop.root / ".git/index"),
    )
    files = {file: file.read_bytes() for file in shop.root.rglob("*") if file.is_file()}

    output = caller.ok(*DEMO)

    without, guarded = output.split("With remit\n")
    assert "src/orders/model.py" in without
    assert "AttributeError" in without
    assert "`git add -A` would stage 1 file that belongs to orders" in guarded
    assert "this commit would take 1 file that belongs to orders" in guarded
    assert "$ git add src/billing/fees.py && git commit" in guarded
    assert " OK\n" in guarded
    assert len(output.splitlines()) <= 24
    assert "\x1b" not in output
    rows = ElementTree.parse(PROJECT / "docs/demo.svg").iterfind("{*}text")
    pictured = ["".join(row.itertext()) for row in rows]
    assert pictured == output.splitlines(), "Run: python docs/generate.py"
    assert leftovers(shop) == []
    assert {file: file.read_bytes() for file in shop.root.rglob("*") if file.is_file()} == files


@pytest.mark.parametrize(
    ("sabotage", "command"),
    [
        ("rm .claude/settings.local.json", "git add -A"),
        # `remit run` writes its `git` anew, so the script has to miss that as well.
        ("rm -r .git/hooks .git/remit; echo 'command -p git commit -amx' >ship.sh", "sh ship.sh"),
    ],
)
def test_the_demo_fails_if_a_hook_does_not(empty, tmp_path, sabotage, command):
    folder = tmp_path / "demo"
    scenes = replay(folder, empty.env["PATH"])
    next(scene for scene in scenes if isinstance(scene, Step) and "assign" in scene.command)
    empty.ok("sh", "-c", sabotage, cwd=folder / "with")

    with pytest.raises(RemitError, match=f"the demo went wrong: `{command}"):
        list(scenes)


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_demo_leaves_no_file_and_no_process(empty, interrupt):
    # Once the demo has closed its input, this git holds a pipe open for as long as it lives.
    pipe = empty.root / "pipe"
    os.mkfifo(pipe)
    empty.write("git", f"#!/bin/sh\nread _\nexec sleep 600 >'{pipe}'\n", executable=True)
    env = {**empty.env, "PATH": f"{empty.root}{os.pathsep}{empty.env['PATH']}"}

    with subprocess.Popen(DEMO, env=env, stdout=subprocess.DEVNULL) as demo, pipe.open() as held:
        assert leftovers(empty)
        demo.send_signal(interrupt)
        assert demo.wait(timeout=60) == 128 + interrupt
        assert held.read() == ""
    assert leftovers(empty) == []


def test_without_git_the_demo_says_so(empty):
    result = empty.with_env(PATH=str(empty.root)).run(*DEMO)

    assert result.returncode == 1
    assert result.stderr.startswith("remit: cannot set up the demo:")
    assert "git" in result.stderr
    assert leftovers(empty) == []
