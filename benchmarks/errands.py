"""What interfaces.py times: every command, in errands that leave the repository fit for another.

In any text, `@N` is the round's number, and `@ROOT` the repository.
"""

import json
from dataclasses import dataclass, field

from calls import AFTER, BEFORE, shell

ME, PEER, SPARE, PERSON = "team09", "team10", "team11", ""
NEWCOMER = "an unnamed session"
MINE, THEIRS = f"src/{ME}/part1/api.py", f"src/{PEER}/part1/api.py"
EDIT = f"echo $RANDOM @N >> {MINE}"
PLAN = "../plans/@N/plan.yaml"


@dataclass(frozen=True)
class Step:
    title: str
    command: str = ""
    """If empty, the session's installed hook is given `event` and `fields`."""
    who: str = ME
    before: str = ""
    """A script for the same terminal, which is not timed."""
    status: int = 0
    """For the hook, 2 is a refusal."""
    event: str = BEFORE
    fields: dict = field(default_factory=dict)
    stdin: str = ""


def remit(name: str, arguments: str = "", who: str = ME, **options) -> Step:
    return Step(f"`remit {name}`", f"remit {name} {arguments}", who, **options)


def entry_point(name: str, allowed: str, refused: str) -> list[Step]:
    return [
        Step(f"`{name}`, allowed", f"{name} {allowed}"),
        Step(f"`{name}`, refused", f"{name} {refused}", status=2),
    ]


def write(path: str) -> dict:
    return {"tool_name": "Write", "tool_input": {"file_path": f"@ROOT/{path}", "content": "new"}}


_READ = shell(f"git log --oneline -@N && grep -rn fee src/{ME} | head")
_SCRIPT = shell("python tools/generate.py --round @N")
_PAYLOAD = json.dumps({"hook_event_name": BEFORE, "session_id": ME, "cwd": "@ROOT"} | write(MINE))
_STAGE = f"{EDIT}; git add {MINE}"
_WRITE_RULES = "printf '# Contract\\n\\n## Naming\\n\\n- Use @N nouns.\\n' > code-contract.md"
_PROPOSAL = "'Rule @N holds.' --section Naming --why Need. --verify Look."

ERRANDS = {
    "hook": [
        Step("Hook: session start", event="SessionStart", fields={"source": "startup"}),
        Step("Hook: write, allowed", fields=write(MINE)),
        remit("hook claude", stdin=_PAYLOAD),
        Step("Hook: after a write", event=AFTER, fields=write(MINE), before=EDIT),
        Step("Hook: write, refused", fields=write(THEIRS), status=2),
        Step("Hook: reading command", fields=_READ),
        Step("Hook: after reading", event=AFTER, fields=_READ),
        Step("Hook: script", fields=_SCRIPT),
        Step("Hook: after a script", event=AFTER, fields=_SCRIPT, before=EDIT),
        Step("Hook: `rm -r`, refused", fields=shell(f"rm -r src/{PEER}"), status=2),
        Step("Hook: `git add -A`, refused", fields=shell("git add -A"), status=2),
        Step("Hook: stop", event="Stop"),
        Step("Hook: session end", event="SessionEnd"),
    ],
    "entry points": [
        *entry_point("check-file-ownership", MINE, THEIRS),
        *entry_point("check-command", f"'touch {MINE}'", f"'touch {THEIRS}'"),
        Step("`check-staged`", "check-staged", before=_STAGE),
        Step("`check-run-lock`", "check-run-lock"),
    ],
    "git": [
        Step(
            "`git commit`, git hooks off", "git -c core.hooksPath=/ commit -m Edit", before=_STAGE
        ),
        Step("`git commit`, allowed", "git commit -m Edit", before=_STAGE),
        Step(
            "`git commit`, refused",
            "git commit -m Edit",
            before=f"echo @N >> {THEIRS}; git add {THEIRS}",
            status=1,
        ),
        Step("`git commit`, a person's", "git commit -m Edit", PERSON),
        Step("`git add`, remit's `git`", f".git/remit/bin/git add {MINE}", before=EDIT),
        Step("`git commit`, remit's `git`", ".git/remit/bin/git commit -m Edit"),
        remit("commit", "-m Edit", before=EDIT),
    ],
    "look": [
        remit("--help"),
        remit("status", before=EDIT),
        remit("who", THEIRS),
        remit("explain", f"'touch {MINE}'"),
        remit("log"),
        remit("check"),
        remit("restore --list", MINE),
    ],
    "examine": [remit("doctor", who=PERSON), remit("demo", who=PERSON)],
    "govern": [
        remit("assign", f"{SPARE} src/new@N/", PERSON),
        remit("unassign", f"{SPARE} src/new@N/", PERSON),
        remit("join", SPARE, NEWCOMER),
        remit("free", SPARE, PERSON),
        remit("resume", ME, PERSON, status=1),
    ],
    "work": [
        remit("run", f"{SPARE} -- true", PERSON),
        remit("lend", f"src/{ME}/part2/ --to {PEER}"),
        remit("release", f"src/{ME}/part2/", PEER),
        remit("restore", MINE, before=f": > {MINE}"),
        remit("lock run", "-- true"),
        remit("lock status"),
    ],
    "isolate": [
        remit("gate", before=EDIT),
        remit("worktree start", who=PEER),
        remit("worktree list"),
        remit("worktree finish", "-m Edit", PEER, before=f"echo @N >> .agent-work/{PEER}/{THEIRS}"),
        remit("worktree drop", who=PEER, before="remit worktree start"),
    ],
    "rooms": [
        remit("room open", "r@N --charter Measure. --as a", SPARE),
        remit("room join", "r@N --as b", PEER),
        remit("room leave", "r@N", PEER),
        remit("room conclude", "r@N", SPARE),
        remit("room send", "long Hello.", SPARE),
        remit("room wait", "long --timeout 5", PEER),
        remit("room say", "long Go.", PERSON),
        remit("room read", "long", PERSON),
        remit("room list", who=PERSON),
        remit("room approve", "long", PERSON, before="remit room approve r@N"),
    ],
    "plans": [
        remit("plan schema", who=PERSON),
        remit("plan check", PLAN, PERSON),
        remit("plan envelope", f"{PLAN} repo-add", PERSON),
        remit("plan start", f"{PLAN} repo-add --session step@N", PERSON),
        remit("plan ask", f"{PLAN} repo-add Why?", PERSON),
        remit("plan answer", f"{PLAN} repo-add Because.", PERSON),
        remit(
            "plan handoff",
            f"{PLAN} repo-add --candidate ready@N",
            PERSON,
            before="cd .agent-work/step@N; mkdir -p steps; touch steps/@N; git add steps;"
            " git commit -m Step; git branch ready@N",
        ),
        remit("plan verify", PLAN, PERSON),
        remit("plan approve", f"{PLAN} repo-add", PERSON),
        remit("plan next", PLAN, PERSON),
        remit("plan merge", PLAN, PERSON),
        remit("plan deploy", PLAN, PERSON),
        remit("plan observe", PLAN, PERSON),
        remit("plan status", PLAN, PERSON),
    ],
    # Nobody may write until a contract is approved, so these come late.
    "contracts": [
        remit("contract init", who=PERSON),
        remit("contract approve", who=PERSON, before=_WRITE_RULES),
        remit("contract show"),
        remit("contract propose", _PROPOSAL),
        remit("contract status"),
        remit("contract sync", "--adopt @N", PERSON),
        remit("contract sync --approve", who=PERSON),
        remit("contract align", who=PERSON),
        remit("review add", f"violation Wrong. --path {MINE} --section Naming", PERSON),
        remit("review list"),
        remit("review resolve", "@N", PERSON),
    ],
    "set up": [remit("uninstall", who=PERSON), remit("init", "--runtime claude", PERSON)],
}
