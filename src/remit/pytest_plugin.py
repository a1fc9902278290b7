"""Taking the run lock for a pytest run. It does nothing until it is configured.

Pytest loads this wherever remit is installed, so the rest of remit is imported only on use.
"""

import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from remit.lock import Holder, Turn

_FOLDER = "remit_lock_folder"
_UPKEEP_SECONDS = 0.5


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("remit_lock", "Take remit's run lock for every run.", "bool", False)
    parser.addini("remit_lock_markers", "Take it if a selected test has one of these.", "args")
    parser.addini("remit_lock_name", "The lock's name.", default="default")
    parser.addini("remit_lock_wait", "Seconds to wait for it.", default="600")


def pytest_configure(config: pytest.Config) -> None:
    if config.getini("remit_lock") or config.getini("remit_lock_markers"):
        role = _Worker if hasattr(config, "workerinput") else _Holder
        if not (config.option.collectonly or config.option.help):
            config.pluginmanager.register(role(config))


def _needs_lock(session: pytest.Session) -> bool:
    markers = session.config.getini("remit_lock_markers")
    marked = (item.get_closest_marker(name) for item in session.items for name in markers)
    return session.config.getini("remit_lock") or any(marked)


class _Holder:
    """The process that the user started. Under xdist it holds the lock for all of its workers."""

    def __init__(self, config: pytest.Config) -> None:
        self._config, self._asked = config, False
        self._turn: Turn | None = None
        self._folder: Path | None = None
        self._finished = threading.Event()
        self._upkeep = threading.Thread(target=self._keep_up, daemon=True)
        self._marks_before: dict[str, str | None] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        if self._config.getini("remit_lock"):
            self._take()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        if _needs_lock(session):
            self._take()

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self._folder = self._folder or Path(tempfile.mkdtemp(prefix="remit-lock-"))
        node.workerinput[_FOLDER] = str(self._folder)

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        """Only workers collect. No test is handed out before this has returned."""
        if self._folder and (self._folder / "needed").exists():
            self._take()

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        self._finished.set()
        if self._turn:
            self._upkeep.join()
            self._turn.release()
        for name, value in self._marks_before.items():
            os.environ.pop(name) if value is None else os.environ.update({name: value})
        if self._folder:
            shutil.rmtree(self._folder)

    def _take(self) -> None:
        from remit import lock
        from remit.errors import RemitError
        from remit.lock.record import RUNS_VARIABLE
        from remit.repo import Repo
        from remit.sessions import callers

        if self._asked:
            return
        self._asked, config = True, self._config
        try:
            wait = float(config.getini("remit_lock_wait"))
        except ValueError:
            raise pytest.UsageError("remit_lock_wait must be a number of seconds") from None
        try:
            repo = Repo.governing(config.rootpath, dict(os.environ))
            who, command = callers.of_process(repo.env, repo), config.invocation_params.args
            name = config.getini("remit_lock_name")
            request = lock.Request(str(who), ("pytest", *command), name, wait, _show_waiting)
            self._turn = lock.acquire(repo, request)
        except RemitError as error:
            pytest.exit(f"remit: {error}", returncode=error.exit_code)
        if self._turn:
            self._marks_before = {RUNS_VARIABLE: os.environ.get(RUNS_VARIABLE)}
            os.environ.update(lock.environment(self._turn, os.environ))
            # A shell starts background jobs with SIGINT ignored, and it is how we stop the run.
            if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
                signal.signal(signal.SIGINT, signal.default_int_handler)
            self._upkeep.start()
            if self._folder:
                (self._folder / "runs").write_text(os.environ[RUNS_VARIABLE])

    def _keep_up(self) -> None:
        while self._turn and not self._finished.wait(_UPKEEP_SECONDS):
            if reason := self._turn.lost():
                self._config.add_cleanup(lambda: _say(f"{reason}, so the run was stopped."))
                os.kill(os.getpid(), signal.SIGINT)
                return


class _Worker:
    """An xdist worker, which tells the holder what was selected."""

    def __init__(self, config: Any) -> None:
        self._folder = Path(config.workerinput[_FOLDER])
        self._holder = os.getppid()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if _needs_lock(session):
            (self._folder / "needed").touch()
            threading.Thread(target=self._end_with_holder, daemon=True).start()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self) -> None:
        from remit.lock.record import RUNS_VARIABLE

        if (runs := self._folder / "runs").exists():
            os.environ[RUNS_VARIABLE] = runs.read_text()

    def _end_with_holder(self) -> None:
        """A killed holder frees the lock, and a test must not go on without it."""
        while os.getppid() == self._holder:
            time.sleep(0.02)
        os._exit(1)


def _show_waiting(holder: "Holder", place: int) -> None:
    _say(f"waiting for the test environment, in use by {holder}. Place in line: {place}.")


def _say(message: str) -> None:
    print(f"remit: {message}", file=sys.stderr, flush=True)
