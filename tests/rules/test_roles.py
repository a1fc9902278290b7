import time

import pytest

from remit.fence.layout import Layout
from remit.ownership.partition import Partition
from remit.ownership.roles import ROLES
from tests.agents import Agent
from tests.rules.contracts import CONTRACT, PENDING, approve_contract, start_contract
from tests.rules.helpers import lines, refusal_of, refusal_of_write

CODE, TEST, TICKET = "src/billing/api.py", "src/billing/test_api.py", "tickets/1.md"
TEST_PAPERS = {"test-contract.md", "test-contract-pending.md"}
MAY_WRITE = {
    "implementer": {CODE, TEST},
    "coordinator": {CODE, TEST},
    "architect": {CONTRACT, PENDING},
    "reconciler": {CONTRACT, PENDING},
    "planner": {TICKET},
    "evaluator": set(),
    "test-implementer": {TEST},
    "test-architect": TEST_PAPERS,
    "test-reconciler": TEST_PAPERS,
    "test-planner": {TICKET},
    "test-evaluator": set(),
}


def billing_as(shop, role):
    shop.write("ownership/remit.toml", f'[roles]\nbilling = "{role}"\n')
    return shop.session("billing")


@pytest.mark.parametrize("role", ROLES)
def test_each_role_writes_its_own_and_scratch_files(shop, role, tmp_path):
    shop.write("ownership/billing.allow", "/src/billing/\n/*-contract*.md\n")
    approve_contract(shop)
    approve_contract(shop, "test")
    session = billing_as(shop, role)
    paths = {CODE, TEST, TICKET, CONTRACT, PENDING, *TEST_PAPERS, "src/orders/test_api.py"}
    assert {it for it in paths if not refusal_of_write(session, it)} == MAY_WRITE[role]
    assert {it for it in paths if not refusal_of(session, f"echo x > {it}")} == MAY_WRITE[role]
    shop.write("build/old.log")
    shop.write("src/orders/__pycache__/api.pyc")
    for command in lines(f"""
        pytest -q > build/out.log 2> {tmp_path}/errors
        rm -rf build src/orders/__pycache__
        git diff && git log
    """):
        assert refusal_of(session, command) is None


SWEEPS = lines("""
    rm -r src/billing
    sed -i s/old/new/ src/billing/*.py
    ruff format src/billing
    git checkout HEAD -- src/billing/api.py
    git rm -r src/billing
    cp -r src/core src/billing/
    find src/billing -name '*.py' -delete
    cp $(mktemp) src/billing/
""")


@pytest.mark.parametrize("role", ["evaluator", "architect", "planner"])
def test_a_role_holds_for_sweeps(shop, role):
    approve_contract(shop)
    session = billing_as(shop, role)
    shop.write(CODE)
    for command in SWEEPS:
        assert refusal_of(session, command), command


def test_a_planner_commits_its_tickets(shop):
    approve_contract(shop)
    shop.remit("init", "--runtime", "claude")
    planner = Agent(billing_as(shop, "planner"), "one")
    planner.run(f"mkdir -p tickets && echo x > {TICKET} && git add tickets && git commit -m Plan")
    assert list(shop.committed()) == [TICKET]


def test_the_gate_holds_for_sweeps_until_approval(shop):
    start_contract(shop)
    shop.write(CODE)
    for session in shop.session("billing"), shop.with_env(REMIT_SESSION_ID="anon"):
        path = "src/billing" if "REMIT_SESSION" in session.env else "src/core"
        assert "remit contract approve" in refusal_of_write(session, f"{path}/new.py")
        assert "remit contract approve" in refusal_of(session, f"rm -r {path}")
    assert refusal_of_write(shop.with_env(REMIT_SESSION_ID="anon"), TICKET) is None
    assert refusal_of_write(shop.session("billing"), "src/billing/build/out") is None
    assert [it for it in SWEEPS if not refusal_of(shop.session("billing"), it)] == []
    approve_contract(shop)
    assert [it for it in SWEEPS if refusal_of(shop.session("billing"), it)] == []


@pytest.mark.parametrize(
    ("approved", "waiting", "free"),
    [
        ([], ["code"], set()),
        ([], ["test"], {CODE}),
        (["code"], ["test"], {CODE}),
        (["test"], ["code"], {TEST}),
        (["code"], [], {CODE, TEST}),
    ],
)
def test_each_contract_gates_its_own_paths(shop, approved, waiting, free):
    for kind in approved:
        approve_contract(shop, kind)
    for kind in waiting:
        start_contract(shop, kind)
    assert {it for it in (CODE, TEST) if not refusal_of_write(shop.session("billing"), it)} == free


def test_test_paths_and_tickets_are_settings(shop):
    roles = '[roles]\nbilling = "test-implementer"\nplan = "planner"\n'
    shop.write("ownership/remit.toml", f'{roles}[contract]\ntests = ["fees.py"]\ntickets = "./a b"')
    assert refusal_of_write(shop.session("billing"), "src/billing/fees.py") is None
    assert "fees.py" in refusal_of_write(shop.session("billing"), TEST)
    assert refusal_of_write(shop.session("plan"), "a b/1.md") is None
    assert "a b/" in refusal_of_write(shop.session("plan"), TICKET)


def test_a_contract_inside_a_remit_is_still_not_the_builders(shop):
    approve_contract(shop, folder="src/billing/docs")
    billing = shop.session("billing")
    proposal = "remit contract propose --section"
    assert proposal in refusal_of_write(billing, f"src/billing/docs/{CONTRACT}")
    assert CONTRACT in refusal_of(billing, "rm -r src/billing")
    assert refusal_of(billing, "git add .", cwd="src/billing") is None
    assert (
        "cannot be lent"
        in shop.remit("lend", f"src/billing/docs/{CONTRACT}", "--to", "orders").stderr
    )


def test_only_a_person_approves(shop):
    approve_contract(shop)
    lead = billing_as(shop, "coordinator")
    for words in "approve", "approve --kind test", "sync --approve", "align --json --approve":
        assert "another terminal" in refusal_of(lead, f"remit contract {words}")
    for words in "init", "sync --adopt 1", "align", "show", "approve --help":
        assert refusal_of(lead, f"remit contract {words}") is None
    architect = billing_as(shop, "architect")
    assert refusal_of(architect, "remit contract init") is None
    assert refusal_of(architect, "remit contract init --kind test")
    assert refusal_of(shop.session("orders"), "remit contract init")
    assert refusal_of(architect, "echo x >> ownership/code-contract.approved")


def test_work_from_before_the_contract_can_be_committed_and_later_work_cannot(shop):
    shop.remit("init", "--runtime", "claude")
    shop.write(CODE, "earlier\n")
    start_contract(shop)
    time.sleep(0.02)  # File times are coarse.
    shop.write("src/billing/fees.py", "by a script\n")
    billing = shop.session("billing")
    assert refusal_of(billing, f"git add {CODE}") is None
    assert "remit contract approve" in refusal_of(billing, "git add src/billing/fees.py")
    assert billing.remit("commit", "-m", "Earlier").returncode == 0
    assert list(shop.committed()) == [CODE]
    assert "remit contract approve" in billing.sh("git commit -m x src/billing/fees.py").stderr


def test_a_builder_may_commit_proposals_with_its_work_but_need_not(shop):
    approve_contract(shop)
    shop.remit("init", "--runtime", "claude")
    billing = Agent(shop.session("billing"), "one")
    shop.write(PENDING, "A proposal\n")
    billing.write(CODE)
    billing.run("remit commit -m Mine")
    assert list(shop.committed()) == [CODE]
    billing.write(CODE, "more\n")
    billing.run(f"git add {CODE} {PENDING} && git commit -m Both")
    assert set(shop.committed()) == {CODE, PENDING}
    shop.write(CONTRACT, "by a script\n")
    assert billing.ask_to_run(f"git add {CONTRACT}")
    assert billing.terminal.sh(f"git commit -m x {CONTRACT}").returncode


def test_roles_hold_in_a_worktree_and_at_its_landing(shop):
    approve_contract(shop)
    billing = shop.session("billing")
    assert billing.remit("worktree", "start", "billing").returncode == 0
    [tree] = (path.parent for path in shop.root.glob(f".agent-work/**/{CONTRACT}"))
    assert refusal_of_write(billing, "README.md", cwd=tree) is None
    assert "propose" in refusal_of_write(billing, CONTRACT, cwd=tree)
    start_contract(shop, "test")
    assert "approve --kind test" in refusal_of_write(billing, TEST, cwd=tree)
    (tree / CONTRACT).write_text("by a script\n")
    shop.write("ownership/remit.toml", '[roles]\nlead = "coordinator"\n')
    for session in billing, shop.session("lead"):
        assert "part of a contract" in session.remit("worktree", "finish", "billing").stderr


@pytest.mark.parametrize(
    ("role", "writable"),
    [
        ("implementer", {CODE, "README.md", TICKET}),
        ("architect", {CONTRACT}),
        ("planner", {TICKET}),
        ("evaluator", set()),
        ("test-implementer", {"README.md", TICKET}),
    ],
)
def test_the_fence_follows_the_role(shop, role, writable):
    shop.write(TICKET)
    approve_contract(shop)
    shop.write("build/out")
    billing_as(shop, role)
    fenced = Layout(shop.repo).of_peers("billing", Partition.load(shop.repo))
    walls = tuple(f"{path.rstrip('/')}/" for path in fenced)
    paths = CODE, "README.md", TICKET, CONTRACT, PENDING, "build/out"
    free = {path for path in paths if not f"{shop.root}/{path}/".startswith(walls)}
    assert free == {*writable, PENDING, "build/out"}
