"""Several agents in one tree at once: two different clients, and one client's subagents."""

import json

from tests.clients.claude import Claude
from tests.clients.codex import Codex
from tests.clients.model import Conversation
from tests.clients.steps import Shell, Tool, Write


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


class Delegating(Claude):
    """Claude Code whose subagents have scripts of their own, told apart by their prompts."""

    def __init__(self, scratch, **scripts):
        super().__init__(scratch)
        self.subagents = {name: Conversation(steps) for name, steps in scripts.items()}
        for name in scripts:
            definition = f"---\nname: {name}\ndescription: Works on {name}.\n---\nDo as asked.\n"
            scratch.write(f".claude/agents/{name}.md", definition)

    def start(self, name):
        task = {"description": name, "prompt": f"Script of {name}.", "subagent_type": name}
        return Tool("Agent", {**task, "run_in_background": False})

    def answer(self, conversation, path, request):
        opening = json.dumps(request.get("messages", [])[:1])
        own = (it for name, it in self.subagents.items() if f"Script of {name}." in opening)
        return super().answer(next(own, conversation), path, request)


def test_subagents_write_and_commit_as_the_allowlist_that_their_type_names(shop):
    billings, orders = "src/billing/new.py", "src/orders/new.py"
    shop.ok("remit", "init", "--runtime", "claude")
    claude = Delegating(
        shop,
        billing=[Write(orders), Write(billings), Shell(f"git add {billings}")],
        orders=[Write(orders), Shell(f"git add {orders} && git commit -m Orders")],
    )
    claude.play(claude.start("billing"), claude.start("orders"))
    assert "belongs to orders" in claude.subagents["billing"].results[0].text
    assert shop.committed() == [orders]
    assert shop.repo.git.staged_paths() == [billings]
