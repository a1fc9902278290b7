"""The example that docs/plans.md walks through, run as its reader would."""

import json
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.scratch import Scratch, clean_environment

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLE = DOCS / "examples/checkout"
STEPS = "checkout-api-compatible", "order-worker-compatible", "web-checkout-producer"


def processes_of(home):
    found = []
    for environ in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            found += [environ.parent.name] * (f"HOME={home}\0".encode() in environ.read_bytes())
    return found


def test_the_checkout_example(tmp_path):
    env = clean_environment(tmp_path)
    command = [sys.executable, EXAMPLE / "run.py", "--keep"]
    done = subprocess.run(command, env=env, input="", capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    root = Path(done.stdout.rpartition("Kept in ")[2].strip())
    assert processes_of(root) == []

    _, naive, stopped, _, early, _, locked, unlocked, end = done.stdout.split("\n== ")
    for step in STEPS:
        assert f"{step} is locally verified" in naive
        assert f"{step} is not verified" in stopped
    assert "HTTP Error 422" in stopped
    assert "KeyError: 'address'" in stopped
    assert "only a person or the coordinator (platform-payments) may approve" in early
    assert re.search(r"producer cannot be merged yet.*\n.*the merge of order-worker", early)
    assert "2 of the last 3 orders" in locked
    assert "checkout-api-cleanup waits for clean-up to be unlocked" in locked
    assert "no-old-orders holds" in unlocked
    assert "The change is complete." in end

    for name, patch, subjects in [
        ("checkout-api", "naive/orders.py", ["Drop address_line", "Take and send both forms"]),
        ("order-worker", "compatible/labels.py", ["Read both forms"]),
        ("web-checkout", "naive/form.py", []),
    ]:
        repo, wanted = Scratch(root / name, env), EXAMPLE / name / patch
        log = repo.git("log", "--format=%s", "main").splitlines()
        assert log == [*subjects, "Use address.lines", "Begin"]
        assert repo.git("status", "--porcelain") == ""
        for folder in root, root / "production":
            assert (folder / name / wanted.name).read_text() == wanted.read_text()

    shown = Scratch(root / "plans", env).remit("plan", "status", "plan.yaml", "--json")
    status = json.loads(shown.stdout)
    assert [step["state"] for step in status["steps"]] == ["observed"] * 4
    assert status["signals"]["locally_green_invalidated"] == 3

    quoted = "".join(re.findall(r"```text\n(.*?)```", (DOCS / "plans.md").read_text(), re.S))
    assert quoted
    for line in quoted.splitlines():
        assert line.removesuffix("…").strip() in done.stdout
