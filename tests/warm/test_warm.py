import json
import os
import random
import shutil
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import remit
from remit import hook
from remit.launch import Request, quick_command
from remit.sessions import heard
from tests.clients.namespace import require_namespaces
from tests.commits.support import OWN, PAUSE, PEERS
from tests.warm.support import allowing_warm, eventually, folder_of, processes_of, signal_all, warm

HOOK = quick_command("remit.hook", "claude")
# With this, Python says on stderr what it imports, and so whether the call was decided in process.
TRACED = [HOOK[0], "-X", "importtime", *HOOK[1:]]


@pytest.fixture
def billing(shop):
    with warm(shop.session("billing")) as terminal:
        yield terminal


def payload(terminal, tool, **tool_input):
    session = f"id-of-{terminal.env.get('REMIT_SESSION')}"
    return json.dumps({"session_id": session, "tool_name": tool, "tool_input": tool_input})


def ask(terminal, stdin, command=TRACED, **options):
    """The refusal, if any, and whether the warm process gave it."""
    result = terminal.run(*command, stdin=stdin, **options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout or "{}").get("reason"), "pathspec" not in result.stderr


def write(terminal, path, **options):
    return ask(terminal, payload(terminal, "Write", file_path=path), **options)


def shell(terminal, text, **options):
    return ask(terminal, payload(terminal, "Bash", command=text), **options)


def test_it_starts_by_itself_and_answers_as_the_cold_path_does(billing):
    cold = billing.with_env(REMIT_WARM="0")
    for call, argument in [
        (write, OWN),
        (write, PEERS),
        (write, "src/orders/né\udcffw\n.py"),
        (shell, "git add -A"),
        (shell, f"echo {'x' * 300_000} > {PEERS}"),
        (ask, "not JSON"),
    ]:
        refusal, was_warm = call(cold, argument)
        assert not was_warm
        assert call(billing, argument) == (refusal, True)


def test_an_allowlist_edited_in_place_counts_on_the_very_next_call(billing):
    for folder in ["aaaa", "core"] * 3:
        billing.write("ownership/billing.allow", f"/src/{folder}/\n")
        refusal, was_warm = write(billing, "src/core/types.py")
        assert (refusal is None, was_warm) == (folder == "core", True)


def test_one_callers_environment_and_directory_never_reach_another(billing):
    orders, aimed = billing.session("orders"), billing.with_env(TARGET=PEERS)
    for _ in range(2):
        assert write(billing, "api.py", cwd="src/billing") == (None, True)
        assert "belongs to orders" in write(billing, "api.py", cwd="src/orders")[0]
        assert write(orders, PEERS) == (None, True)
        assert "belongs to orders" in shell(aimed, f'echo > "${{TARGET:-{OWN}}}"')[0]
        assert shell(billing, f'echo > "${{TARGET:-{OWN}}}"') == (None, True)


def test_the_entry_points_use_it_too(billing):
    result = billing.with_env(PYTHONPROFILEIMPORTTIME="1").run("check-file-ownership", PEERS)
    assert result.returncode == 2
    assert "belongs to orders" in result.stderr
    assert "pathspec" not in result.stderr


def test_an_entry_point_starts_it_outside_a_sandbox(shop):
    script = (
        "from remit.warm import cold, scripts\n"
        "cold._is_sandboxed = lambda: False; scripts.check_run_lock()"
    )
    with allowing_warm(shop) as terminal:
        terminal.ok(sys.executable, "-c", script)
        eventually(lambda: any(folder_of(shop).glob("*.socket")))


@pytest.mark.parametrize("closing", [">&-", "2>&-"])
def test_a_closed_stream_changes_no_exit_status(billing, closing):
    for path, status in (OWN, 0), (PEERS, 2):
        assert (
            billing.run("sh", "-c", f"check-file-ownership {path} {closing}").returncode == status
        )


def test_a_variable_with_no_name_does_not_end_it(billing):
    assert write(billing, OWN, command=["env", "=odd", *TRACED]) == (None, True)


def test_its_starters_signal_settings_reach_no_other_caller(shop):
    script = (
        "import os, signal, sys; signal.signal(signal.SIGCHLD, signal.SIG_IGN)\n"
        "signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGALRM})\n"
        "os.execv(sys.argv[1], sys.argv[1:])"
    )
    shop.write("ownership/remit.toml", '[gate]\nfile-check = { "*.py" = "! echo faulty {path}" }\n')
    with allowing_warm(shop.session("billing")) as billing:
        write(billing, OWN, command=[sys.executable, "-c", script, *HOOK])
        eventually(lambda: write(billing, OWN)[1])
        done = json.loads(payload(billing, "Write", file_path=OWN))
        done["hook_event_name"] = "PostToolUse"
        assert "faulty" in billing.ok(*HOOK, stdin=json.dumps(done))
        signal_all(billing, signal.SIGALRM)
        eventually(lambda: not processes_of(billing))


@pytest.mark.skipif(sys.platform != "linux", reason="only /proc shows a deleted file")
def test_it_lets_go_of_a_deleted_repository_and_leaves_with_the_last(billing, tmp_path):
    def open_files():
        folders = [Path(f"/proc/{it.pid}/fd") for it in processes_of(billing)]
        return {os.path.realpath(it) for folder in folders for it in folder.iterdir()}

    other = shutil.copytree(billing.root, tmp_path / "other")
    for root in [billing.root, other] * 3:
        write(billing, OWN, cwd=root)
    assert f"{other}/.git/remit/state.db" in open_files()
    shutil.rmtree(other)
    eventually(lambda: not any(it.startswith(f"{other}/") for it in open_files()))
    assert write(billing, OWN) == (None, True)
    billing.with_env(REMIT_SESSION="").ok("remit", "uninstall")
    eventually(lambda: not processes_of(billing))
    assert os.listdir(folder_of(billing)) == []


def test_a_slow_call_holds_up_nobody(billing):
    script = f'#!/bin/sh\n{PAUSE}\nexec {shutil.which("git")} "$@"\n'
    slow_git = billing.write("../bin/git", script, executable=True).parent
    slow = billing.session("orders").with_env(PATH=f"{slow_git}:{billing.env['PATH']}")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(shell, slow, "git add -A")
        eventually(Path(billing.env["HOME"], "paused").exists)
        assert write(billing, OWN) == (None, True)
        billing.write("../home/go")
        assert "would stage" in waiting.result()[0]


def test_deferred_work_that_fails_costs_no_checkpoint_and_no_worker(shop, monkeypatch):
    billing, deferred = shop.session("billing"), []
    monkeypatch.chdir(shop.root)
    monkeypatch.setattr(os, "environ", billing.env)
    monkeypatch.setattr(heard, "note", lambda *_: 1 / 0)
    stdin = payload(billing, "Write", file_path=OWN).encode()
    hook.respond(Request(["claude"], stdin, deferred.append))
    for work in deferred:
        work()
    (calls,) = (shop.root / ".git/remit/calls").iterdir()
    assert OWN in calls.read_text()


def test_one_caller_in_a_hurry_does_not_make_the_pool_grow(billing):
    script = (
        "import sys; from remit.warm import client\n"
        "assert all(client.ask(client.HOOK, ('claude',), sys.argv[1].encode()) for _ in range(500))"
    )
    billing.ok(sys.executable, "-c", script, payload(billing, "Write", file_path=OWN))
    assert len(processes_of(billing)) <= 6


def test_a_hung_one_is_passed_over_and_replaced(billing):
    hung = processes_of(billing)
    signal_all(billing, signal.SIGSTOP)
    refusal, was_warm = write(billing, PEERS)
    assert ("belongs to orders" in refusal, was_warm) == (True, False)
    eventually(lambda: write(billing, PEERS) == (refusal, True))
    signal_all(billing, signal.SIGCONT)
    eventually(lambda: not set(hung) & set(processes_of(billing)))
    assert write(billing, PEERS) == (refusal, True)


def test_no_verdict_changes_when_it_is_killed_under_load(billing):
    stop, chance = threading.Event(), random.Random(8)

    def kill_at_random():
        while not stop.wait(chance.uniform(0.005, 0.1)):
            for victim in processes_of(billing):
                if chance.random() < 0.15 and victim.is_running():
                    os.kill(victim.pid, signal.SIGKILL)

    def call(number):
        name, path = ("billing", "orders")[number % 2], (OWN, PEERS)[number // 2 % 2]
        refusal, _ = shell(billing.session(name), f"git add {path}", command=HOOK)
        return refusal is None if name in path else "belongs to" in refusal

    with ThreadPoolExecutor(5) as pool:
        pool.submit(kill_at_random)
        try:
            assert all(pool.map(call, range(120)))
        finally:
            stop.set()


def test_a_worker_that_dies_in_the_middle_of_a_call_leaves_it_to_the_caller(billing):
    once = '[ -e "$HOME/killed" ] || { touch "$HOME/killed"; kill -9 $PPID; }'
    script = f'#!/bin/sh\n{once}\nexec {shutil.which("git")} "$@"\n'
    deadly = billing.write("../bin/git", script, executable=True).parent
    billing.write(PEERS)
    refusal, was_warm = shell(billing.with_env(PATH=f"{deadly}:/usr/bin:/bin"), "git add -A")
    assert ("belongs to orders" in refusal, was_warm) == (True, False)


def test_it_leaves_when_idle_and_takes_its_socket_along(empty):
    script = (
        "import socket, sys; from remit.warm.server import serve\n"
        "listener = socket.create_server('socket', family=socket.AF_UNIX)\n"
        "serve(listener, 'socket', 0.1)"
    )
    empty.ok(sys.executable, "-c", script)  # This also waits for the worker, which has its stdout.
    assert not (empty.root / "socket").exists()


def test_after_an_upgrade_the_old_one_is_not_asked_and_leaves(shop, tmp_path):
    prefix = tmp_path / "venv"
    shop.ok(sys.executable, "-m", "venv", "--without-pip", str(prefix))
    (packages,) = prefix.glob("lib/*/site-packages")
    shutil.copytree(Path(remit.__file__).parent, packages / "remit")
    (packages / "libraries.pth").write_text("\n".join(it for it in sys.path if "-packages" in it))
    command = [prefix / "bin/python", *TRACED[1:-3], packages / "remit/warm", *HOOK[-2:]]
    with allowing_warm(shop.session("billing")) as billing:
        eventually(lambda: write(billing, PEERS, command=command)[1])
        old = processes_of(billing)
        for file in packages / "remit/rules/refusal.py", packages / "remit/warm/client.py":
            text = file.read_text()
            file.unlink()
            file.write_text(text.replace("Leave this to", "Upgraded"))
        assert "Upgraded" in write(billing, PEERS, command=command)[0]
        eventually(lambda: not set(old) & set(processes_of(billing)))


def test_the_switch_and_a_folder_that_others_can_enter_both_keep_it_off(shop):
    assert write(shop.session("billing"), OWN) == (None, False)
    assert not folder_of(shop).exists()
    folder_of(shop).mkdir()
    folder_of(shop).chmod(0o777)
    with allowing_warm(shop.session("billing")) as billing:
        assert "belongs to orders" in write(billing, PEERS)[0]
        assert (processes_of(billing), os.listdir(folder_of(shop))) == ([], [])


def test_it_keeps_nothing_of_the_environment_that_started_it(shop):
    with warm(shop.with_env(API_KEY="dummy")) as terminal:
        assert [it for it in processes_of(terminal) if "API_KEY" in it.environ()] == []
        assert folder_of(terminal).stat().st_mode & 0o777 == 0o700


def test_it_does_not_serve_a_caller_in_a_sandbox(billing):
    require_namespaces()
    (name,) = os.listdir(folder_of(billing))
    script = (
        f"from remit.warm import client; client.socket_name = lambda: {name!r}\n"
        "print(client.ask('remit.entry_points', ('check-run-lock',), b''))"
    )
    assert billing.ok(sys.executable, "-c", script) == "(0, b'', b'')\n"
    assert billing.ok("unshare", "-Urn", sys.executable, "-c", script) == "None\n"


@pytest.mark.parametrize("sent", [b"", b"\0" * 7 + b"\3abc", b"\xff" * 64])
def test_a_connection_that_makes_no_sense_does_no_harm(billing, monkeypatch, sent):
    monkeypatch.chdir(folder_of(billing))
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(*os.listdir())
        connection.sendall(sent)
    eventually(lambda: write(billing, OWN) == (None, True))
