"""One step, from `start` to `handoff`."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from tests.agents import Agent
from tests.scratch import Scratch, clean_environment

PLAN = """\
change_id: v2
contract_revision: r1
coordinator: lead
repositories:
  - {name: api, base: BASE, allow: [/src/, "!/src/money.py"], accept: [grep -q new src/a.py]}
  - {name: web, owns: [forms]}
sequence: [api-expand, web-send, api-tidy]
contracts:
  - {repository: api, path: src/spec.json, owner: web}
"""


@dataclass
class World:
    plans: Scratch
    api: Scratch
    base: str

    @property
    def file(self):
        return str(self.plans.root / "plan.yaml")

    def revise(self, text):
        self.plans.write("plan.yaml", text.replace("BASE", self.base))
        self.plans.commit_all("Plan")

    def plan(self, verb, *rest, terminal=None):
        return (terminal or self.plans).remit("plan", verb, self.file, *rest)

    def start(self, step="api-expand"):
        result = self.plan("start", step)
        assert result.returncode == 0, result.stderr
        return replace(self.api, root=Path(result.stdout.strip())).session(step)

    def work(self, branch="work", **files):
        self.api.git("switch", "-qC", branch)
        for path, text in ({"src/a.py": "new\n"} | files).items():
            self.api.write(path, text)
        self.api.commit_all("Work")
        return self.api.git("rev-parse", "HEAD")

    def handoff(self, *options, name="api", terminal=None):
        result = self.plan("handoff", name, "--json", *options, terminal=terminal)
        assert result.stdout, result.stderr
        report = json.loads(result.stdout)
        assert result.returncode == (0 if report["passed"] else 1)
        return report

    def records(self, kind):
        return list(self.plans.root.glob(f"v2.remit-evidence/*-{kind}-*.json"))


@pytest.fixture
def world(tmp_path):
    env = clean_environment(tmp_path / "home")
    api = Scratch.create(tmp_path / "api", env)
    for path in ("src/a.py", "src/money.py", "src/spec.json", "README.md"):
        api.write(path, "old\n")
    api.write(".gitignore", "build/\n")
    api.commit_all()
    world = World(Scratch.create(tmp_path / "the plans", env), api, api.git("rev-parse", "HEAD"))
    world.revise(PLAN)
    return world


def test_the_guard_holds_a_started_step_to_its_paths(world):
    world.api.git("commit", "-qm", "Later", "--allow-empty")
    tree = world.start()
    assert tree.git("rev-parse", "HEAD") == world.base
    agent = Agent(tree, "one")
    agent.call("SessionStart", source="startup")
    assert f"remit plan envelope '{world.file}' api-expand" in agent.told[0]
    assert f"remit plan ask '{world.file}' api-expand" in agent.ask_to_write("README.md")
    assert "only web may change" in agent.ask_to_write("src/spec.json")
    for command in ("echo x > src/money.py", "rm -r src", "git mv README.md src/", "touch new"):
        assert "plan" in agent.ask_to_run(command), command
    agent.write("build/out")
    agent.run("mkdir -p src/deep && echo new > src/a.py && git add -A && git commit -qm Work")
    tree.write("README.md", "by a formatter\n")
    tree.write("stray", "by a test\n")
    assert "plan allows" in agent.ask_to_run("git add -A")
    assert "plan allows" in agent.ask_to_write("README.md")
    assert "plan allows" in tree.run("git", "commit", "-qam", "More").stderr
    agent.run("git restore README.md && rm stray")
    finish = tree.remit("worktree", "finish")
    assert (finish.returncode, "remit plan handoff" in finish.stderr) == (1, True)
    assert "git rebase main" in world.handoff(terminal=tree)["problems"][0]
    agent.run("git rebase main")
    report = world.handoff()
    assert (report["passed"], report["changed"]) == (True, ["src/a.py"])
    assert report["candidate"] == tree.git("rev-parse", "HEAD")


def test_only_a_committed_revision_widens_a_step(world):
    first = world.plan("start", "api")
    assert "has no guard yet" in first.stderr
    world.plans.write("plan.yaml", world.plans.read("plan.yaml").replace("[/src/,", "[/*,"))
    assert "uncommitted edit, which is ignored" in world.plan("start", "api").stderr
    tree = world.start()
    assert Agent(tree, "one").ask_to_write("README.md")
    world.plans.commit_all()
    assert world.plan("start", "api", terminal=tree).stdout == first.stdout
    assert Agent(tree, "one").ask_to_write("README.md") is None
    assert len(world.records("started")) == 1
    assert (
        "only a person" in world.plan("start", "api-tidy", "--session", "x", terminal=tree).stderr
    )


def test_the_limit_holds_when_steps_start_at_once(world):
    steps = ", ".join(f"{{name: api-{n}, base: BASE, needs: []}}" for n in range(4))
    world.revise(PLAN.replace("api-expand, web-send, api-tidy", steps) + "max_under_way: 2\n")
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda n: world.plan("start", f"api-{n}"), range(4)))
    assert sorted(it.returncode for it in results) == [0, 0, 1, 1], results
    assert sum("max_under_way is 2" in it.stderr for it in results) == 2


def test_a_question_holds_the_step_until_an_answer_or_a_revision(world):
    world.work()
    agent = world.api.session("builder")
    assert "Stop work" in world.plan("ask", "api", "Is `null` $empty?", terminal=agent).stdout
    refused = world.plan("handoff", "api")
    assert (refused.returncode, "Is `null` $empty?" in refused.stderr) == (1, True)
    assert "only a person" in world.plan("answer", "api", "Yes", terminal=agent).stderr
    assert world.plan("answer", "api", "No", terminal=world.api.session("lead")).returncode == 0
    assert "Answer: No" in world.plan("envelope", "api").stdout
    world.plan("ask", "api", "Allow docs", "--revision", terminal=agent)
    world.plans.commit_all("Only evidence")
    assert world.plan("handoff", "api").returncode == 1
    world.revise(PLAN + "invariants: [Docs wait]\n")
    assert world.handoff()["passed"]


def test_every_changed_path_is_judged_and_the_refusal_recorded(world):
    world.api.git("mv", "README.md", "src/README.md")
    world.api.git("rm", "-q", "src/money.py")
    world.work(**{"-odd\n name": "", "src/spec.json": "new"})
    report = world.handoff()
    assert report["undeclared"] == ["-odd\n name", "README.md", "src/money.py", "src/spec.json"]
    assert (report["runs"], len(world.records("handed-off"))) == ([], 1)
    assert "undeclared  -odd\\n name: outside `allow`" in world.plan("handoff", "api").stdout


def test_accept_runs_on_the_commit_and_not_on_the_working_tree(world):
    world.work(**{"src/a.py": "wrong\n"})
    world.api.write("src/a.py", "new\n")
    result = world.plan("handoff", "api")
    assert (result.returncode, "failed      grep" in result.stdout) == (1, True)
    assert "uncommitted, and so not handed off: src/a.py" in result.stderr


def test_a_candidate_needs_the_base_and_some_work(world):
    assert "changes nothing" in world.handoff()["problems"][0]
    old, world.base = world.base, world.work("main", **{"src/a.py": "base\n"})
    world.revise(PLAN)
    world.api.git("switch", "-q", "--detach", old)
    world.work()
    assert "not built on the base" in world.handoff()["problems"][0]
    assert world.plan("handoff", "api", "--candidate", "nothing").returncode == 2


@pytest.mark.parametrize("how", [("--no-ff", "-m", "Merge"), ("--squash",)])
def test_the_plans_own_merge_is_no_drift(world, how):
    first = world.work()
    assert world.handoff()["passed"]
    second = world.work("tidy", **{"src/b.py": ""})
    world.api.git("switch", "-q", "main")
    world.api.git("merge", *how, first)
    world.api.run("git", "commit", "-qm", "Squash")
    report = world.handoff("--candidate", second)
    assert (report["step"], report["passed"], report["changed"]) == ("api-tidy", True, ["src/b.py"])
    assert report["notes"] == ["main has moved only by this plan's own commits"]


def test_a_plan_in_the_steps_own_repository(world):
    world.plans = world.api
    world.revise(PLAN.replace('[/src/, "!/src/money.py"]', '["*"]'))
    tree = world.start()
    assert "only lead may change" in Agent(tree, "one").ask_to_write("plan.yaml")
    tree.write("src/a.py", "new\n")
    tree.commit_all()
    assert world.handoff(terminal=tree)["passed"]


def test_in_ci(world, tmp_path):
    candidate = world.work()
    world.api.git("switch", "-q", "main")
    world.api.git("clone", "-q", "--depth=1", "-b", "work", world.api.root.as_uri(), "../ci")
    ci = replace(world.api, root=tmp_path / "ci")
    ci.git("switch", "-q", "--detach")
    ci.git("branch", "-D", "work")
    world.api.root.rename(tmp_path / "origin")
    ci.git("remote", "set-url", "origin", (tmp_path / "origin").as_uri())
    shallow = world.plan("handoff", "api", "--repository", ".", terminal=ci)
    assert (shallow.returncode, "is a shallow clone" in shallow.stderr) == (1, True)
    assert ci.sh(shallow.stderr.rpartition("Fetch the rest: ")[2]).returncode == 0
    report = world.handoff("--repository", ".", terminal=ci)
    assert (report["passed"], report["candidate"], report["target"]) == (True, candidate, "main")
    assert (report["merge_base"], report["moved"]) == (world.base, False)


def test_no_session_writes_evidence_but_the_coordinator_commits_it(world):
    world.plans.write("ownership/remit.toml", '[roles]\nlead = "coordinator"\n')
    world.plans.commit_all()
    world.plans.ok("remit", "init")
    world.plan("ask", "api", "Why?")
    (record,) = world.records("question")
    lead = Agent(world.plans.session("lead"), "one")
    for agent in lead, Agent(world.plans, "two"):
        assert "a plan's evidence" in agent.ask_to_write(str(record))
        assert "a plan's evidence" in agent.ask_to_run("rm -r v2.remit-evidence")
    lead.run("git add v2.remit-evidence && git commit -qm Evidence")
    assert world.plans.committed() == [f"v2.remit-evidence/{record.name}"]


def test_a_revision_closes_a_question_for_every_command(world):
    world.plan("ask", "api", "Allow docs", "--revision")
    assert "an answer to question" in world.plan("next").stdout
    world.revise(PLAN + "invariants: [Docs wait]\n")
    assert "question" not in world.plan("next").stdout
    status = json.loads(world.plan("status", "--json").stdout)
    assert (status["open_questions"], status["signals"]["stops_for_missing_rules"]) == ([], 1)


def test_a_handoff_in_another_clone_is_of_that_clone(world, tmp_path):
    world.api.git("clone", "-q", ".", str(tmp_path / "job"))
    job = replace(world, api=replace(world.api, root=tmp_path / "job"))
    commit = job.work()
    report = world.handoff(terminal=job.api)
    assert (report["passed"], report["candidate"]) == (True, commit)


def test_owning_the_folder_around_evidence_does_not_free_it(world):
    world.plans.write("docs/v2/plan.yaml", PLAN.replace("BASE", world.base))
    world.plans.write("docs/old/notes.md", "old\n")
    world.plans.commit_all()
    world.plans.ok("remit", "init")
    world.plans.ok("remit", "assign", "writer", "docs/")
    world.plans.ok("remit", "plan", "ask", "docs/v2/plan.yaml", "api", "Why?")
    writer = Agent(world.plans.session("writer"), "one")
    for command in "rm -r docs", "rm -rf docs/v2", "git clean -fd docs", "find docs -delete":
        assert "a plan's evidence" in writer.ask_to_run(command)
    assert writer.ask_to_run("rm -r docs/old") is None


def test_the_coordinator_edits_no_code_and_no_implementer_poses_as_it(world):
    tree = world.start()
    lead = Agent(world.api.session("lead"), "one")
    assert "lead" in lead.ask_to_write(str(world.api.root / "src/a.py"))
    assert "worktree" in lead.ask_to_write(str(tree.root / "src/a.py"))
    assert "coordinates" in world.plan("handoff", "api", terminal=lead.terminal).stderr
    agent = Agent(tree, "two")
    for verb in "approve", "merge", "deploy", "observe":
        assert "only a person" in world.plan(verb, "api", terminal=agent.terminal).stderr
    assert "REMIT_SESSION" in agent.ask_to_run(f"REMIT_SESSION=lead remit plan merge {world.file}")
