"""Several agents in one tree at once: two different clients, and one client's subagents."""

from tests.clients.claude import Claude
from tests.clients.codex import Codex
from tests.clients.delegating import Delegating
from tests.clients.steps import Shell, Write


def test_two_different_clients_are_kept_apart_by_init_alone(empty):
    empty.write("README.md", "old\n")
    empty.commit_all()
    codex, seen = Codex(empty), []
    empty.ok("remit", "init", "--runtime", "claude", "--runtime", "codex")

    def let_codex_work(_):
        steps = Write("plan.md", "codex\n"), Write("todo.md"), Shell("remit commit -m Todo")
        seen.extend(codex.play(*steps).results)
        return Shell("git commit -m Plan")

    Claude(empty).play(Write("plan.md", "claude\n"), Shell("git add plan.md"), let_codex_work)
    assert "plan.md is held by unnamed session" in seen[0].text
    assert [empty.committed("HEAD~"), empty.committed()] == [["todo.md"], ["plan.md"]]
    assert empty.read("plan.md") == "claude\n"


def test_subagents_write_and_commit_as_the_allowlist_that_their_type_names(shop):
    billings, orders = "src/billing/new.py", "src/orders/new.py"
    shop.ok("remit", "init", "--runtime", "claude")
    for name in "billing", "orders":
        definition = f"---\nname: {name}\ndescription: Works on {name}.\n---\nDo as asked.\n"
        shop.write(f".claude/agents/{name}.md", definition)
    claude = Delegating(
        shop,
        billing=[Write(orders), Write(billings), Shell(f"git add {billings}")],
        orders=[Write(orders), Shell(f"git add {orders} && git commit -m Orders")],
    )
    claude.play(claude.start("billing"), claude.start("orders"))
    assert "belongs to orders" in claude.subagents["billing"].results[0].text
    assert shop.committed() == [orders]
    assert shop.repo.git.staged_paths() == [billings]
