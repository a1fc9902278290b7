import json
import re
import shutil

import pytest

from remit import processes
from remit.errors import RemitError
from remit.hook import answer
from remit.runtimes import RUNTIMES, Event
from tests.node_tools import unavailable

OPENCODE = RUNTIMES["opencode"]
PLUGIN = ".opencode/plugins/remit.js"
MOVE = "*** Begin Patch\n*** Update File: a\n*** Move to: sub/b\n*** Delete File: /c\n*** End Patch"

# Calls the handlers as OpenCode does, and prints what became of each one's output.
HOST = """
const [source, calls] = process.argv.slice(1);
const { Remit } = await import("data:text/javascript," + encodeURIComponent(source));
const handlers = await Remit({ directory: process.cwd(), worktree: process.cwd() });
const results = [];
for (const [name, input, output] of JSON.parse(calls)) {
  const thrown = (error) => ({ thrown: error.message });
  results.push(await handlers[name](input, output).then(() => output, thrown));
}
console.log(JSON.stringify(results));
"""


def before(tool, session="s1", **args):
    return "tool.execute.before", {"tool": tool, "sessionID": session}, {"args": args}


def after(tool, output, **args):
    return "tool.execute.after", {"tool": tool, "sessionID": "s1", "args": args}, output


def event(name, session="s1", **properties):
    return "event", {"event": {"type": name, "properties": {"sessionID": session, **properties}}}, 0


def shell_env(**input):
    return "shell.env", input, {"env": {}}


def read(handler_call, **context):
    name, input, output = handler_call
    payload = input["event"] if name == "event" else {"input": input, "output": output}
    wrapped = {**payload, "context": {"directory": "/repo", **context}}
    return OPENCODE.read(json.dumps(wrapped).encode(), {})


def host(scratch, *calls):
    if not shutil.which("node"):
        unavailable("the plugin needs node on PATH")
    command = ["node", "--input-type=module", "-e", HOST, "--", scratch.read(PLUGIN)]
    return json.loads(scratch.ok(*command, json.dumps(calls)))


def set_constant(scratch, name, value):
    line = f"const {name} = {json.dumps(value)};"
    scratch.write(PLUGIN, re.sub(f"const {name} = .*", lambda _: line, scratch.read(PLUGIN)))


@pytest.fixture
def wired(shop):
    shop.ok("remit", "init", "--runtime", "opencode")
    return shop


@pytest.mark.parametrize(
    ("tool", "args", "writes"),
    [
        ("write", {"filePath": "link/../a", "content": ""}, ("/repo/a",)),
        ("edit", {"filePath": "/b", "oldString": "x", "newString": "y"}, ("/b",)),
        ("apply_patch", {"patchText": MOVE}, ("/repo/a", "/repo/sub/b", "/c")),
        ("filesystem_write_file", {"path": "a", "content": ""}, ("a",)),
        ("read", {"filePath": "a"}, ()),
        ("task", {"prompt": "Write a", "subagent_type": "general"}, ()),
    ],
)
def test_the_paths_of_a_tool_are_read_before_and_after_it(tool, args, writes):
    calls = read(before(tool, **args)), read(after(tool, {"output": ""}, **args))
    assert [call.event for call in calls] == [Event.BEFORE_TOOL, Event.AFTER_TOOL]
    assert [call.writes for call in calls] == [writes, writes]


@pytest.mark.parametrize(
    ("workdir", "directory"), [(None, "/repo"), ("a", "/repo/a"), ("/b", "/b")]
)
def test_a_command_runs_in_its_own_directory(workdir, directory):
    call = read(before("bash", command="ls", workdir=workdir))
    assert (call.command, call.directory) == ("ls", directory)


def test_only_a_subagent_ends_when_it_is_idle():
    assert read(event("session.idle")).event is Event.STOP
    assert read(event("session.idle"), parentID="s0").event is Event.END


@pytest.mark.parametrize(
    ("arguments", "pid", "shared"), [(["opencode", "serve"], None, True), (["opencode"], 8, False)]
)
def test_a_server_is_never_taken_for_the_client(monkeypatch, arguments, pid, shared):
    monkeypatch.setattr(processes, "ancestors", lambda: iter([processes.Ancestor(8, 0, arguments)]))
    origin = read(event("session.created")).origin
    assert (origin.client_pid, origin.shares_environment) == (pid, shared)


@pytest.mark.parametrize("payload", [b"", b"{}", b'{"input": {"tool": "write"}, "context": {}}'])
def test_a_payload_that_cannot_be_read_is_refused(shop, payload):
    assert "remit: " in json.loads(answer(OPENCODE, payload, str(shop.root), shop.env))["refuse"]


def test_the_start_is_told_once_with_the_first_result(wired):
    first, second = host(
        wired.session("billing"),
        after("docs_find", {"content": []}),
        after("read", {"output": "x"}),
    )
    assert "/src/billing/" in first["content"][0]["text"]
    assert second == {"output": "x"}


def test_subagents_are_told_apart(wired):
    *_, inherited, typed, foreign, shell, terminal = host(
        wired.session("billing"),
        event("session.created", "s2", info={"parentID": "s1", "agent": "general"}),
        event("session.created", "s3", info={"parentID": "s1", "agent": "orders"}),
        before("write", "s2", filePath="src/billing/new.py"),
        before("write", "s3", filePath="src/orders/new.py"),
        before("write", "s3", filePath="src/billing/new.py"),
        shell_env(sessionID="s3"),
        shell_env(),
    )
    assert [inherited.get("thrown"), typed.get("thrown")] == [None, None]
    assert "belongs to billing" in foreign["thrown"]
    wired.session("billing").with_env(**shell["env"]).ok("check-file-ownership", "src/orders/b.py")
    assert shell["env"]["PATH"].startswith(f"{wired.root}/.git/")
    assert terminal == {"env": {}}


@pytest.mark.parametrize(("status", "refused"), [("idle", False), ("busy", True)])
def test_a_new_conversation_carries_on_unless_the_old_one_is_at_work(wired, status, refused):
    *_, write = host(
        wired,
        before("write", filePath="README.md"),
        event("session.status", status={"type": status}),
        event("session.created", "s2", info={}),
        before("write", "s2", filePath="README.md"),
    )
    assert ("thrown" in write) == refused


@pytest.mark.parametrize(
    "command", [["/no/such/python"], ["false"], ["echo", "not JSON"], ["sleep", "60"]]
)
def test_a_failing_hook_stops_writing_but_not_reading(wired, command):
    set_constant(wired, "COMMAND", command)
    set_constant(wired, "TIMEOUT_SECONDS", 0.1)

    write, shell, *harmless, result = host(
        wired,
        before("write", filePath="new.py"),
        before("bash", command="ls"),
        before("read", filePath="README.md"),
        before("todowrite"),
        after("bash", {"output": "x"}, command="ls"),
    )

    assert "remit doctor" in write["thrown"]
    assert "remit doctor" in shell["thrown"]
    assert [it for it in harmless if "thrown" in it] == []
    assert result == {"output": "x"}


def test_the_plugin_is_untracked_and_leaves_no_trace(wired):
    assert wired.git("status", "--short") == ""
    assert OPENCODE.uninstall(wired.repo)
    assert not (wired.root / ".opencode").exists()
    assert OPENCODE.probe(wired.repo, "a") is None


def test_the_probe_is_refused(wired):
    command, payload = OPENCODE.probe(wired.repo, f"{wired.root}/ownership/probe")
    assert "remit: " in wired.ok("sh", "-c", command, stdin=payload.decode())


def test_a_plugin_that_would_not_load_is_found(wired):
    assert OPENCODE.findings(wired.repo) == []
    (off,) = OPENCODE.findings(wired.with_env(OPENCODE_PURE="1").repo)
    assert off.fix == "unset OPENCODE_PURE"

    wired.write(PLUGIN, wired.read(PLUGIN) + "}")
    (edited,) = OPENCODE.findings(wired.repo)
    wired.ok("sh", "-c", edited.fix)
    assert OPENCODE.findings(wired.repo) == []


def test_a_users_own_file_is_kept(shop):
    shop.write(PLUGIN, "mine")
    with pytest.raises(RemitError, match="not remit's plugin"):
        OPENCODE.install(shop.repo)
    assert OPENCODE.uninstall(shop.repo) is None
    assert shop.read(PLUGIN) == "mine"


def test_nothing_is_written_outside_the_repository(shop, tmp_path):
    (shop.root / ".opencode").symlink_to(tmp_path)
    with pytest.raises(RemitError, match="outside the repository"):
        OPENCODE.install(shop.repo)
    assert not (tmp_path / "plugins").exists()
