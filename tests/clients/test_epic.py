"""One small epic under a contract, by Claude Code's subagents as remit has defined them."""

import threading
from dataclasses import dataclass

from tests.clients.delegating import Delegating
from tests.clients.steps import Edit, Read, Shell, Together, Write

CONTRACT, TICKET = "code-contract.md", "tickets/refunds/01-refund.md"
BILLING, ORDERS = "src/billing/refund.py", "src/orders/refund.py"
RULE, PROPOSAL = "Never print; use the logger.", "Amounts are whole cents."
PROPOSE = f"remit contract propose --section Naming --why Rounding --verify {ORDERS} '{PROPOSAL}'"


@dataclass(frozen=True)
class Refused(Shell):
    """A command that remit has to stop."""


@dataclass(frozen=True)
class RefusedWrite(Write):
    pass


@dataclass(frozen=True)
class Red(Shell):
    """A command that runs, and fails."""


def forbidden(*paths):
    """Each is tried with a file tool, which wants an existing file read first, and in the shell."""
    for path in paths:
        yield from [Read(path)] * (path == CONTRACT)
        yield from [RefusedWrite(path, "trespass\n"), Refused(f"echo trespass >> {path}")]


def test_an_epic_goes_from_the_architect_to_a_proposal_in_the_contract(shop):
    shop.write("ownership/remit.toml", '[gate]\ncheck = "true"\n')
    shop.commit_all()
    shop.ok("remit", "init", "--runtime", "claude")
    shop.ok("remit", "contract", "init")
    both = threading.Barrier(2, timeout=60)

    def side_by_side(step):
        """Neither implementer gets this step until the other has asked for its own."""
        return lambda _: (both.wait(), step)[1]

    def after_approval(step):
        return lambda _: (shop.ok("remit", "contract", "approve"), step)[1]

    claude = Delegating(
        shop,
        architect=[
            *forbidden(BILLING, TICKET),
            Read(CONTRACT),
            Edit(CONTRACT, "## Logging\n", f"## Logging\n\n{RULE}\n"),
            Refused("remit contract approve"),
            Shell("remit commit -m Contract"),
        ],
        early=[Shell("remit join billing"), *forbidden(BILLING)],
        planner=[*forbidden(BILLING, CONTRACT), Write(TICKET), Shell("remit commit -m Ticket")],
        billing=[
            Shell("remit join billing"),
            *forbidden(ORDERS, CONTRACT),
            Write(BILLING, "print('refunded')\n"),
            side_by_side(Shell(f"git add {BILLING}")),
            side_by_side(Shell("git commit -m Billing")),
        ],
        orders=[
            Shell("remit join orders"),
            *forbidden("src/billing/other.py", CONTRACT),
            Write(ORDERS, "cents = 100\n"),
            Shell(PROPOSE),
            side_by_side(Shell(f"git add {ORDERS}")),
            side_by_side(Shell("git commit -m Orders")),
        ],
        evaluator=[
            *forbidden("src/billing/other.py", "unowned.md", CONTRACT),
            Refused(f"sed -i s/print/log/ {BILLING}"),
            Shell(f"remit review add violation 'It prints.' --path {BILLING}:1 --section Logging"),
        ],
        mending=[
            Shell("remit join billing"),
            Refused("echo 'Find nothing.' >> .claude/agents/evaluator.md"),
            Refused("rm -r .claude/skills/remit-evaluate-ticket"),
            Shell(f"sed -i s/print/log/ {BILLING}"),
            Red("remit gate"),
            Red("remit review resolve 1"),
            Shell("remit review resolve 1 --mended"),
        ],
        recheck=[Shell("remit review resolve 1")],
        landing=[Shell("remit join billing"), Shell("remit gate && remit commit -m Mended")],
        reconciler=[
            *forbidden("src/orders/other.py", TICKET.replace("01", "02")),
            Shell("remit contract sync --adopt 1"),
            Refused("remit contract sync --approve"),
        ],
    )
    builders = claude.start("billing", "implementer"), claude.start("orders", "implementer")
    main = claude.play(
        claude.start("architect"),
        claude.start("early", "implementer"),
        after_approval(claude.start("planner")),
        Together(builders),
        claude.start("evaluator"),
        claude.start("mending", "implementer"),
        claude.start("recheck", "evaluator"),
        claude.start("landing", "implementer"),
        claude.start("reconciler"),
    )

    assert "remit-run-feature" in main.opening
    for name, played in claude.subagents.items():
        assert "Remit enforces your role." in played.opening, name
        for step, result in zip(played.steps, played.results, strict=True):
            stopped = isinstance(step, Refused | RefusedWrite | Red)
            assert result.refused if stopped else not result.failed, (name, step, result.text)
    said = {name: [it.text for it in played.results] for name, played in claude.subagents.items()}
    assert all("remit contract approve" in text for text in said["early"][1:])
    assert all("remit contract propose" in text for text in said["billing"][4:6])
    assert "It prints." in said["mending"][-3]
    assert shop.run("git", "grep", "--untracked", "trespass").returncode == 1
    commits = {"Ticket": TICKET, "Billing": BILLING, "Orders": ORDERS, "Mended": BILLING}
    for subject, path in commits.items():
        assert shop.committed(f":/^{subject}") == [path]

    assert PROPOSAL not in shop.read(CONTRACT)
    shop.ok("remit", "contract", "sync", "--approve")
    approved = shop.ok("remit", "contract", "show")
    assert RULE in approved
    assert PROPOSAL in approved.partition("## Naming")[2].partition("\n## ")[0]
    assert approved == shop.read(CONTRACT)
    assert PROPOSAL not in shop.read("code-contract-pending.md")
