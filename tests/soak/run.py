"""Eight sessions act at once, at random. Between rounds the model checks what became of their work.

A seed fixes each session's dice, but not how the sessions interleave.
"""

import json
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass

from tests.soak.actions import NAMED, SHARED, UNNAMED, WEIGHTS, files_of
from tests.soak.model import Model
from tests.soak.session import Session
from tests.warm.support import warm

_ROUND = 50
"""How many actions each session makes between two audits."""


@dataclass
class Result:
    outcomes: Counter
    kills: Counter
    fates: dict
    faults: list
    commits: int
    seconds: float

    def __str__(self):
        return "\n".join(
            [
                f"{self.outcomes.total()} actions, {self.commits} commits, {self.seconds:.0f} s",
                *(f"  {what} {how}: {n}" for (what, how), n in sorted(self.outcomes.items())),
                f"SIGKILLs: {dict(self.kills)}",
                f"Edits: {dict(self.fates)}",
                f"Faults: {len(self.faults)}",
                *self.faults,
            ]
        )


def soak(empty, actions, seed, *, guarded=True, weights=WEIGHTS):
    began, outcomes = time.monotonic(), Counter()
    _stock(empty)
    hook = _install(empty) if guarded else None
    model = Model(empty, {f"src/{name}": name for name in NAMED})
    with warm(empty) if guarded else nullcontext(empty) as terminal, ThreadPoolExecutor(8) as pool:
        sessions = [Session(name, terminal.session(name), hook, model, seed) for name in NAMED]
        sessions += [Session(name, terminal, hook, model, seed) for name in UNNAMED]
        while (each := min(_ROUND, (actions - outcomes.total()) // len(sessions))) > 0:
            for made in [pool.submit(_act, session, each, weights) for session in sessions]:
                outcomes.update(made.result())
            model.audit()
            _write_diary(sessions, empty.root.parent / "diary")
            print(f"{outcomes.total()} actions, faults: {model.faults[-3:]}", file=sys.stderr)
    model.close()
    kills = Counter(kind for session in sessions for kind in session.kills)
    commits = int(empty.git("rev-list", "--count", "HEAD")) - 1
    return Result(outcomes, kills, model.fates, model.faults, commits, time.monotonic() - began)


def _act(session, count, weights):
    made = []
    while len(made) < count:
        (action,) = session.random.choices(list(weights), weights.values())
        if outcome := action(session):
            made.append((action.__name__, outcome))
    return made


def _stock(empty):
    for name in (*NAMED, UNNAMED[0]):
        for path in files_of(name)[:-1]:  # The last is for a session to create.
            empty.write(path, "start\n")
    for name in NAMED:
        empty.write(f"ownership/{name}.allow", f"/src/{name}/\n")
    for path in SHARED:
        empty.write(path, "start\n")
    shared = json.dumps([f"/{path}" for path in SHARED])
    empty.write("ownership/remit.toml", f'shared = {shared}\n[lock]\ncommands = ["./e2e"]\n')
    run = 'echo "begin $1" >> ../runs; sleep 0.05; echo "end $1" >> ../runs'
    empty.write("e2e", f"#!/bin/sh\n{run}\n", executable=True)
    empty.write("generate", '#!/bin/sh\necho generated > "$1"\n', executable=True)
    empty.commit_all()


def _install(scratch):
    scratch.ok("remit", "init", "--runtime", "claude")
    hooks = json.loads(scratch.read(".claude/settings.local.json"))["hooks"]
    return hooks["PreToolUse"][0]["hooks"][0]["command"]


def _write_diary(sessions, file):
    with file.open("a") as diary:
        diary.writelines(sorted(f"{entry}\n" for session in sessions for entry in session.diary))
    for session in sessions:
        session.diary.clear()
