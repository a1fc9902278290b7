"""Running the user's commands over clean checkouts of pinned commits, and noting how that went."""

import os
import platform
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from remit import files
from remit.errors import RemitError
from remit.gate import dependencies
from remit.gate.checkout import Checkout, private_checkout
from remit.gate.environment import Redirection
from remit.gate.process import run_logged
from remit.plans.ledger import Environment, Ledger, Run
from remit.plans.manifest import repo_of
from remit.plans.model import Plan, Step
from remit.repo import Repo
from remit.text import Say, printable, quote

ENVIRONMENT_VARIABLE = "REMIT_ENVIRONMENT"
_OURS = re.compile(r"REMIT_(CHECKOUT_.*|COMMIT_(?!WAIT$).*|PLAN_DIR|RELEASE.*|PROOF)")
_SECRET = re.compile(r"TOKEN|SECRET|PASSW|CREDENTIAL|(^|_)(API)?KEY$", re.IGNORECASE)
_SHORTEST_SECRET = 8


@dataclass(frozen=True)
class _Place:
    folder: Path
    env: Mapping[str, str]
    commits: dict[str, str]


def variable_for(prefix: str, repository: str) -> str:
    return f"REMIT_{prefix}_{re.sub(r'[^A-Z0-9]', '_', repository.upper())}"


@dataclass(frozen=True)
class Runner:
    plan: Plan
    env: Mapping[str, str]
    say: Say
    plan_commit: str

    def accept(self, step: Step, commit: str) -> tuple[Run, ...]:
        """A step's `accept` commands in one checkout of `commit`, as far as the first failure."""
        runs: list[Run] = []
        with self._in_repository(step, commit, with_plan=False) as place:
            for command in step.accept:
                runs.append(self._run(command, place))
                if not runs[-1].passed:
                    break
        return tuple(runs)

    def in_plan_folder(
        self, command: str, step: Step | None, commits: Mapping[str, str], **variables: str
    ) -> Run:
        """A command about several repositories, each checked out at its commit."""
        with ExitStack() as stack:
            checkouts = self._check_out(stack, commits)
            folder, env = self._plan_folder(stack)
            env = self._told(env, step, checkouts, commits) | variables
            where = {"PWD": str(folder), "REMIT_PLAN_DIR": str(folder)}
            return self._run(command, _Place(folder, env | where, dict(commits)))

    def in_repository(self, command: str, step: Step, commit: str, **variables: str) -> Run:
        with self._in_repository(step, commit, with_plan=True, **variables) as place:
            return self._run(command, place)

    def for_last_line(self, command: str, step: Step, commit: str) -> tuple[Run, str]:
        """The same, with the last line of its standard output: a warning is no result."""
        with self._in_repository(step, commit, with_plan=True) as place:
            output = place.folder / ".git/remit-output"
            run = self._run(command, place, output)
            lines = self._masked(output.read_bytes()).decode(errors="replace").strip().splitlines()
            return run, lines[-1].strip() if lines else ""

    @cached_property
    def environment(self) -> Environment:
        from importlib import metadata  # It is slow to import.

        git = Repo.find(self.plan.file.parent, self.env).git.run("--version").split()[2]
        versions = {"remit": metadata.version("remit"), "git": git}
        return Environment(
            name=self.env.get(ENVIRONMENT_VARIABLE, ""),
            platform=f"{platform.system()} {platform.release()} {platform.machine()}",
            versions=versions | {"python": platform.python_version()},
        )

    @property
    def _ledger(self) -> Ledger:
        return Ledger.beside(self.plan.file, self.plan.change_id)

    @contextmanager
    def _in_repository(
        self, step: Step, commit: str, *, with_plan: bool, **variables: str
    ) -> Iterator[_Place]:
        with ExitStack() as stack:
            commits = {step.repository: commit}
            checkouts = self._check_out(stack, commits)
            own = checkouts[step.repository]
            env = self._told(own.env, step, checkouts, commits) | variables
            if with_plan:
                env["REMIT_PLAN_DIR"] = str(self._plan_folder(stack)[0])
            yield _Place(own.folder, env, commits)

    def _check_out(self, stack: ExitStack, commits: Mapping[str, str]) -> dict[str, Checkout]:
        checkouts = {}
        for name, commit in sorted(commits.items()):
            repo = repo_of(self.plan, name, self.env)
            if not repo.git.resolve(f"{commit}^{{commit}}"):
                raise RemitError(
                    f"{printable(name)} lacks the commit {commit[:12]}. "
                    f"Fetch it: git -C {quote(str(repo.root))} fetch --all"
                )
            checkouts[name] = stack.enter_context(self._clean(repo, commit, "candidates"))
        return checkouts

    def _plan_folder(self, stack: ExitStack) -> tuple[Path, dict[str, str]]:
        repo = Repo.find(self.plan.file.parent, self.env)
        checkout = stack.enter_context(self._clean(repo, self.plan_commit, "plans"))
        return checkout.folder / self.plan.file.parent.resolve().relative_to(
            repo.root
        ), checkout.env

    @contextmanager
    def _clean(self, repo: Repo, commit: str, use: str) -> Iterator[Checkout]:
        with private_checkout(repo, commit, self.say, use) as checkout:
            # What an earlier run built, even if git ignores it, is no part of this commit.
            checkout.git.run("clean", "-ffdxq", "--exclude=node_modules")
            dependencies.provide(checkout, "", Path(os.devnull), self.say)
            yield checkout

    def _told(
        self,
        env: Mapping[str, str],
        step: Step | None,
        checkouts: Mapping[str, Checkout],
        commits: Mapping[str, str],
    ) -> dict[str, str]:
        told = {name: value for name, value in env.items() if not _OURS.fullmatch(name)}
        for name, checkout in checkouts.items():
            redirect = Redirection.of(checkout.source, checkout.folder)
            for search in told.keys() & {"PYTHONPATH", "NODE_PATH"}:
                told[search] = os.pathsep.join(map(redirect, told[search].split(os.pathsep)))
            told[variable_for("CHECKOUT", name)] = str(checkout.folder)
            told[variable_for("COMMIT", name)] = commits[name]
        return told | {
            "REMIT_CHANGE_ID": self.plan.change_id,
            "REMIT_CONTRACT_REVISION": self.plan.contract_revision,
            "REMIT_STEP": step.name if step else "",
            "REMIT_REPOSITORY": step.repository if step else "",
        }

    def _run(self, command: str, place: _Place, output: Path | None = None) -> Run:
        log, began = self._ledger.new_log(), time.monotonic()
        # Until its secrets are masked, a log stays out of the folder that gets committed.
        raw = Repo.find(place.folder, self.env).git_dir / "remit-log"
        script = f"exec >{quote(str(output))}; {command}" if output else command
        self.say(f"remit: running: {printable(command)}")
        status = run_logged(script, place.folder, place.env, raw, self.say)
        printed = output.read_bytes() if output else b""
        for line in printed.decode(errors="replace").splitlines():
            self.say(line)
        files.replace(log, self._masked(raw.read_bytes() + printed))
        return Run(
            command=command,
            commits=place.commits,
            environment=self.environment,
            status=status,
            seconds=round(time.monotonic() - began, 2),
            log=str(log.relative_to(self._ledger.folder)),
        )

    def _masked(self, text: bytes) -> bytes:
        for name, value in sorted(self.env.items(), key=lambda item: -len(item[1])):
            if _SECRET.search(name) and len(value) >= _SHORTEST_SECRET:
                text = text.replace(os.fsencode(value), os.fsencode(f"[{name}]"))
        return text
