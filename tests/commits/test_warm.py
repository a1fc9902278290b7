"""Commits whose thinking a warm process does, and what happens when that is lost."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from remit import githooks
from remit.launch import quick_git_command
from remit.sessions import authors
from tests.clients.namespace import require_namespaces
from tests.commits.support import OTHER, OWN, PAUSE, PEERS, STAGE, assert_landed, do, paused, routed
from tests.githooks.support import hook
from tests.warm.support import allowing_warm, eventually, folder_of, processes_of, signal_all, warm

# Each call of the real git is logged with its parent, and may be stopped at.
WRAPPER = f"""echo "$PPID $*" >> "$HOME/calls"
case "$*" in ${{STOP:-never}}) [ -e "$HOME/paused$ALWAYS" ] || {{ {PAUSE}; }} ;; esac
exec {shutil.which("git")} "$@"
"""


@pytest.fixture
def billing(shop):
    githooks.install(shop.repo)
    do(shop, f"echo staged > {PEERS}; git add {PEERS}")
    wrapper = hook(shop, "../bin/git", WRAPPER)
    with warm(shop.with_env(PATH=f"{wrapper.parent}{os.pathsep}{shop.env['PATH']}")) as terminal:
        yield routed(terminal, "billing")


def parents_of(terminal, words):
    lines = Path(terminal.env["HOME"], "calls").read_text().splitlines()
    return [int(line.split()[0]) for line in lines if line.partition(" ")[2].startswith(words)]


def assert_nothing_is_left(terminal):
    git_dir = terminal.repo.git_dir
    assert not [*git_dir.glob("*.lock"), *git_dir.glob("remit/commits.v1/*-*")]


def test_the_worker_thinks_and_git_is_the_callers_child(billing):
    do(billing, f"{STAGE}; git commit -F <(echo Done)")
    workers = {process.pid for process in processes_of(billing)}
    assert workers >= set(parents_of(billing, "diff-index")) != set()
    (adder,), (committer,) = parents_of(billing, f"add {OWN}"), parents_of(billing, "commit")
    assert not workers & {adder, committer}
    assert_landed(billing, OWN)


def test_input_reaches_git_and_the_users_hook_is_gits_descendant(billing):
    hook(billing, ".git/hooks.kept/pre-commit", 'echo "said" >&7')
    script = f"echo new > {OWN}; echo {OWN} | git commit -qm Done --pathspec-from-file=- 7>&1"
    assert do(billing, script) == "said\n"
    assert_landed(billing, OWN)


def test_the_git_hooks_alone_refuse_as_they_do_cold(billing):
    warm_one, cold_one = (
        billing.with_env(REMIT_WARM=switch).run(shutil.which("git"), "commit", "-m", "Sweep")
        for switch in ("", "0")
    )
    assert (warm_one.returncode, warm_one.stderr) == (1, cold_one.stderr)
    assert "orders" in warm_one.stderr


@pytest.mark.parametrize("stop", ["update-index*", "commit*", "rev-list --first*", "*--refresh"])
def test_a_commit_lands_once_though_the_warm_process_is_killed(billing, stop):
    do(billing, f"echo new > {OTHER}; git add {OTHER}; echo newer > {OTHER}")
    paths = [] if stop == "update-index*" else [OTHER]
    with paused(billing.with_env(STOP=stop), "git", "commit", "-m", "Once", *paths) as commit:
        signal_all(billing, signal.SIGKILL)
        billing.write("../home/go")
        assert commit.wait() == 0
    assert len(parents_of(billing, "commit")) == 1
    assert billing.committed() == [OTHER]
    assert billing.git("diff", "--cached", "--name-only") == PEERS
    assert authors.author_of(billing.repo, billing.git("rev-parse", "HEAD")).name == "billing"
    assert_nothing_is_left(billing)


def test_a_commit_that_was_taken_back_still_fails_if_the_worker_is_killed(billing):
    sweep = f'[ "$3" != Race ] || echo x > {PEERS}\nexec {billing.root}/../bin/git "$@"'
    wrapper = hook(billing, "../racing/git", sweep).parent
    billing.git("config", "core.hooksPath", os.devnull)
    billing.git("reset", "-q", "--hard")
    billing.write(OWN)
    path = billing.env["PATH"].replace(os.pathsep, f":{wrapper}:", 1)
    racing = billing.with_env(PATH=path, STOP="diff-index*-z*")
    hook(
        billing,
        "../bin/git",
        WRAPPER.replace("case", 'grep -q update-ref "$HOME/calls" && case'),
    )
    with paused(racing, "git", "commit", "-am", "Race") as commit:
        signal_all(billing, signal.SIGKILL)
        billing.write("../home/go")
        assert commit.wait() == 1
    assert billing.git("log", "--format=%s") == "Start"


def test_an_add_keeps_its_lock_and_its_result_when_the_worker_is_killed(billing):
    billing.write(OWN)
    with paused(billing.with_env(STOP="add*"), "git", "add", OWN) as add:
        signal_all(billing, signal.SIGKILL)
        assert billing.with_env(REMIT_COMMIT_WAIT="0.1").run("git", "add", OTHER).returncode == 75
        billing.write("../home/go")
        assert add.wait() == 0
    assert billing.git("diff", "--cached", "--name-only").split() == [OWN, PEERS]
    assert_nothing_is_left(billing)


def test_a_worker_that_hangs_with_the_lock_is_passed_over(billing):
    do(billing, STAGE)
    with paused(billing.with_env(STOP="update-index*"), "git", "commit", "-m", "Hung") as commit:
        signal_all(billing, signal.SIGSTOP)
        billing.write("../home/go")
        assert commit.wait(30) == 0
    assert_landed(billing, OWN)


@pytest.mark.parametrize("stop", ["update-index*", "rev-list --first*"])
def test_a_killed_caller_frees_its_turn_though_the_workers_git_hangs(billing, stop):
    do(billing, STAGE)
    with paused(billing.with_env(STOP=stop, ALWAYS="1"), "git", "commit", "-m", "Killed"):
        pass
    do(billing.with_env(REMIT_COMMIT_WAIT="10"), "git commit --allow-empty -m Next")
    assert billing.git("log", "--format=", "--name-only", "-2").split()[0] == OWN
    assert billing.git("status", "--short") == f"M  {PEERS}"


def test_a_long_wait_is_no_hang_and_an_interrupt_ends_it(billing):
    do(billing, STAGE)
    with paused(billing.with_env(STOP="commit*"), "git", "commit", "-m", "Slow") as slow:
        command = ["git", "commit", "--allow-empty", "-m", "Waiting"]
        with subprocess.Popen(command, cwd=billing.root, env=billing.env) as waiting:
            time.sleep(3.5)
            is_cold = any("sqlite" in it.path for it in psutil.Process(waiting.pid).memory_maps())
            waiting.send_signal(signal.SIGINT)
        billing.write("../home/go")
        assert (is_cold, waiting.returncode, slow.wait()) == (False, 130, 0)
    do(billing, "git commit --allow-empty -m Next")
    assert billing.git("log", "--format=%s") == "Next\nSlow\nStart"


def test_a_git_hook_starts_one_but_not_in_a_probe_or_a_commands_sandbox(shop):
    require_namespaces()
    if time.time() - psutil.Process(1).create_time() < 60:
        pytest.skip("this container is too new to be told from a sandbox")
    command = [*quick_git_command("remit.githooks.calls"), "1", "prepare", "pre-commit"]
    with allowing_warm(shop) as person:
        person.with_env(REMIT_PROBE="1").ok(*command)
        person.ok("unshare", "-Urpf", "--mount-proc", *command)
        assert not folder_of(person).exists()
        person.ok(*command)
        eventually(lambda: any(folder_of(person).glob("*.socket")))
