import json
import sys

import pytest

from remit import processes
from remit.hook import answer
from remit.patch_format import paths_in
from remit.runtimes import RUNTIMES
from tests.runtimes.wired import call, read

CODEX = RUNTIMES["codex"]
SERVER = ["/opt/codex", "app-server", "--listen", "unix://", "--managed-daemon"]


def start_hooks_from(monkeypatch, arguments):
    line = [processes.Ancestor(7, 0, ["bash", "-c", "hook"]), processes.Ancestor(8, 0, arguments)]
    monkeypatch.setattr(processes, "ancestors", lambda: iter(line))


def adding(path):
    patch = f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"
    return {"tool_name": "apply_patch", "tool_input": {"command": patch}}


@pytest.mark.parametrize(
    ("body", "paths"),
    [
        ("*** Add File: a b.py\n+x\n*** Delete File: /c", ("a b.py", "/c")),
        ("*** Update File: a\n*** Move to: sub/b\n@@\n-x\n+y", ("a", "sub/b")),
        ("  *** Add File: a  \r\n+x\r", ("a",)),
        ("*** Add File: a\n+*** Delete File: quoted", ("a",)),
    ],
)
def test_every_path_of_a_patch_is_found(body, paths):
    assert paths_in(f"*** Begin Patch\n{body}\n*** End Patch\n") == paths


def test_a_patch_is_judged_in_the_calls_own_directory(shop):
    shop.ok("remit", "init", "--runtime", "codex")
    billing = shop.session("billing")

    assert call(billing, "codex", "PreToolUse", "src/billing", **adding("new.py")) == {}
    refusal = call(billing, "codex", "PreToolUse", "src/orders", **adding("new.py"))
    assert "belongs to orders" in refusal["reason"]
    # With any other key, Codex lets the call run.
    assert refusal.keys() == {"decision", "reason", "hookSpecificOutput"}


def test_a_subagents_shell_shows_its_own_id():
    assert read("codex").origin.id_in_shell == "s1"
    assert read("codex", agent_id="a1").origin.id_in_shell == "a1"


@pytest.mark.parametrize(
    ("starter", "pid", "shared"), [(SERVER, None, True), (["codex", "--no-daemon"], 8, False)]
)
def test_the_shared_server_is_never_taken_for_the_client(monkeypatch, starter, pid, shared):
    start_hooks_from(monkeypatch, starter)
    origin = read("codex", hook_event_name="SessionStart").origin
    assert (origin.client_pid, origin.shares_environment) == (pid, shared)


def test_a_second_terminal_does_not_get_the_first_ones_name(shop, monkeypatch):
    start_hooks_from(monkeypatch, SERVER)

    def write(session_id):
        payload = json.dumps({"session_id": session_id, **adding("src/billing/new.py")}).encode()
        return answer(CODEX, payload, str(shop.root), shop.session("billing").env)

    assert write("first") == ""
    assert "belongs to billing" in write("second")


@pytest.mark.parametrize(
    ("given", "started"),
    [
        ("codex", "codex --no-daemon"),
        ("/opt/codex resume --last", "/opt/codex --no-daemon resume --last"),
        ("codex --no-daemon", "codex --no-daemon"),
        ("codex --remote=unix://", "codex --remote=unix://"),
        ("echo codex", "echo codex"),
    ],
)
def test_a_launch_keeps_clear_of_the_shared_server(given, started):
    assert CODEX.launch_command(given.split()) == started.split()


@pytest.mark.parametrize(("path", "advised"), [("{}/.git/index.lock", True), ("/etc/x", False)])
def test_only_a_read_only_git_folder_brings_advice(shop, path, advised):
    output = f"fatal: Unable to create '{path.format(shop.root)}': Read-only file system\n"
    tool = {"tool_name": "Bash", "tool_input": {"command": "git add a"}, "tool_response": output}
    assert ("--add-dir" in read("codex", shop.env, cwd=str(shop.root), **tool).advice) is advised


@pytest.mark.parametrize("name", ["codex", "gemini"])
def test_wiring_is_untracked_answers_its_probe_and_leaves_no_trace(shop, name):
    shop.ok("remit", "init", "--runtime", name)
    assert shop.git("status", "--short") == ""
    command, payload = RUNTIMES[name].probe(shop.repo, "src/orders/api.py")
    output = shop.session("billing").ok("sh", "-c", command, stdin=payload.decode())
    assert "belongs to orders" in output

    shop.ok("remit", "uninstall")
    assert not (shop.root / f".{name}").exists()


@pytest.mark.parametrize("name", ["codex", "gemini"])
def test_a_tracked_line_has_no_local_path_and_does_nothing_for_a_teammate(shop, name):
    settings = shop.write(RUNTIMES[name].settings_name, "{}\n")
    shop.commit_all()
    shop.ok("remit", "init", "--runtime", name)
    command, payload = RUNTIMES[name].probe(shop.repo, "src/orders/api.py")

    assert [path for path in (sys.prefix, str(shop.root)) if path in settings.read_text()] == []
    assert "orders" in shop.ok("sh", "-c", command, stdin=payload.decode())
    (shop.root / ".git/remit").rename(shop.root / ".git/elsewhere")
    assert shop.ok("sh", "-c", command, stdin=payload.decode()) == ""
