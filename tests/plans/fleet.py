"""Two tiny repositories and a plan for them. Each command leaves a line in a trace."""

import contextlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from click.testing import CliRunner

from remit.cli import plan as plan_commands
from remit.errors import RemitError
from tests.scratch import Scratch, clean_environment

PLAN = """\
change_id: v2
contract_revision: rev1
coordinator: lead
repositories:
  - name: api
    base: "{api}"
    accept: ['echo "accept $REMIT_STEP $(git rev-parse HEAD)" >> "$TRACE"; ! test -e broken']
    deploy: 'echo "deploy $REMIT_STEP" >> "$TRACE"; echo "api-$(cat value)"; echo warning >&2'
    observe: 'test "$REMIT_RELEASE" = "api-$(cat value)"'
  - name: web
    base: "{web}"
    accept: ['true']
    deploy: 'echo "deploy $REMIT_STEP" >> "$TRACE"; echo web-1'
    observe: 'true'
sequence: {sequence}
remove_after: {{name: drained, run: sh drained.sh}}
proof:
  - {{name: seam, run: sh seam.sh}}
"""
SEAM = """\
state="$(cat "$REMIT_CHECKOUT_API/value") $(cat "$REMIT_CHECKOUT_WEB/value")"
echo "seam $REMIT_STEP $state" >> "$TRACE"
. ./helper.sh
case "$state" in *bad*) echo no good; exit 3;; esac
"""
IN_ORDER = "[api-expand, web-switch, {name: api-remove, cleanup: true}]"
UNORDERED = "[api-expand, {name: web-switch, needs: []}]"


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str


class Fleet:
    def __init__(self, root: Path, sequence=IN_ORDER):
        self.root = root
        self.env = clean_environment(root / "home") | {"TRACE": str(root / "trace")}
        self.api, self.web, self.home = (
            Scratch.create(root / name, self.env) for name in ("api", "web", "the plans")
        )
        for repo in self.api, self.web:
            repo.write("value", "old\n")
            repo.commit_all()
        self.bases = {name: getattr(self, name).git("rev-parse", "HEAD") for name in ("api", "web")}
        self.home.write("plan.yaml", PLAN.format(sequence=sequence, **self.bases))
        self.home.write("seam.sh", SEAM)
        self.home.write("helper.sh", "true\n")
        self.home.write("drained.sh", 'test -e "$TRACE.drained"\n')
        self.home.commit_all()
        self.evidence = self.home.root / "v2.remit-evidence"

    def run(self, verb, *words, **variables):
        """In this process, which is several times quicker."""
        with (
            mock.patch.dict(os.environ, self.env | variables, clear=True),
            contextlib.chdir(self.home.root),
        ):
            result = CliRunner().invoke(plan_commands.plan, [verb, "plan.yaml", *words])
        if isinstance(error := result.exception, RemitError):
            return Result(error.exit_code, result.stdout, f"{result.stderr}{error}")
        if error and not isinstance(error, SystemExit):
            raise error
        return Result(result.exit_code, result.stdout, result.stderr)

    def ok(self, verb, *words, **variables):
        result = self.run(verb, *words, **variables)
        assert result.status == 0, result
        return result.out

    def refused(self, verb, *words, **variables):
        result = self.run(verb, *words, **variables)
        assert result.status == 1, result
        return result.err

    def hand_off(self, step, value, on=None, path="value", **variables):
        name = step.partition("-")[0]
        repo = getattr(self, name)
        branch = repo.git("branch", "--show-current")
        repo.git("switch", "-qC", step, on or self.bases[name])
        repo.write(path, f"{value}\n")
        repo.commit_all(step)
        repo.git("switch", "-q", branch)
        self.ok("handoff", step, "--candidate", step, **variables)
        return repo.git("rev-parse", step)

    def ready(self, step, value, **options):
        candidate = self.hand_off(step, value, **options)
        self.ok("verify", step)
        self.ok("approve", step)
        return candidate

    def edit(self, old, new, path="plan.yaml"):
        assert old in self.home.read(path)
        self.home.write(path, self.home.read(path).replace(old, new, 1))
        self.home.commit_all("Revise")

    def status(self):
        return json.loads(self.ok("status", "--json"))

    def states(self):
        return [step["state"] for step in self.status()["steps"]]

    def pieces(self):
        steps = self.status()["steps"]
        return {(step["name"], it["name"]): it for step in steps for it in step["evidence"]}

    def stale(self):
        return {key: it["why"] for key, it in self.pieces().items() if it["verdict"] == "stale"}

    def trace(self):
        """What has run since the last look."""
        file = self.root / "trace"
        lines = file.read_text().splitlines() if file.exists() else []
        file.unlink(missing_ok=True)
        return lines
