"""Each block of code in the manual is run, parsed, or compared with what remit really prints."""

import json
import re
import shlex
import tomllib

import pytest
from ruamel.yaml import YAML

from remit.contracts import approval, pending
from remit.contracts.markdown import Document
from remit.lock import progress, record
from remit.ownership.settings import parse_settings
from remit.rooms import messages
from tests.agents import Agent
from tests.docs.manual import DOCS, PAGES, blocks
from tests.scratch import PROJECT

SETTINGS = "ownership/remit.toml"
SCENES = {}


class Reader:
    """Someone who tries a page's examples, in the shop."""

    def __init__(self, page, shop):
        self.untried = [block.content for block in blocks(page)]
        self.tools = shop.root.parent / "tools"
        self.shop = shop.with_env(PATH=f"{self.tools}:{shop.env['PATH']}")

    def take(self, words):
        """The first untried block that has these words."""
        block = next((block for block in self.untried if words in block), None)
        assert block, f"no example has {words!r}"
        self.untried.remove(block)
        return block

    def stand_in(self, program, script):
        self.shop.write(self.tools / program, f"#!/bin/sh\n{script}\n", executable=True)

    def settings(self, words):
        text = self.take(words)
        self.shop.write(SETTINGS, text)
        return parse_settings(text.encode(), False).options

    def run(self, words, session=None):
        terminal = self.shop.session(session) if session else self.shop
        return terminal.ok("bash", "-ec", self.take(words))

    def replay(self, words):
        """Type what follows each `$`. What a terminal shows must begin as the page says."""
        for step in re.split(r"(?m)^\$ ", self.take(words))[1:]:
            command, _, quoted = step.partition("\n")
            shown = self.shop.sh(f"exec 2>&1; {command}").stdout
            assert shown.startswith(quoted), shown

    def agent(self, name):
        return Agent(self.shop.session(name), name)


def scene(page):
    return lambda function: SCENES.setdefault(page, function)


def timeless(text):
    return re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d [+-]\d{4}|\d+ (s|min)\b", "TIME", text)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page) and page.name != "commands.md"],
    ids=lambda page: page.name,
)
def test_the_examples(page, shop):
    reader = Reader(page, shop)
    if page.name in SCENES:
        SCENES[page.name](reader)
    assert reader.untried == [], "Try these in this page's scene."


@scene("README.md")
def readme(reader):
    reader.take("pipx install")  # .ci/run runs the test command, and test_demo.py the demo.
    reader.shop.git("rm", "-rq", "ownership")
    reader.shop.commit_all()
    reader.stand_in("claude", 'echo "started as $REMIT_SESSION"')
    assert "started as billing" in reader.run("remit init")
    for path in "billing/api", "orders/api", "orders/draft":
        reader.shop.write(f"src/{path}.py")
    assert reader.agent("billing").ask_to_run("git add -A") == reader.take("would stage").strip()


@scene("setup.md")
def setting_up(reader):
    reader.run("remit init")
    assert "remit" in reader.shop.read(".git/hooks/pre-commit")
    reader.run("remit uninstall")
    assert not (reader.shop.root / ".git/hooks/pre-commit").exists()
    line = re.search(r"`(eval .*bash_source.*)`", (DOCS / "setup.md").read_text())[1]
    assert "remit" in reader.shop.ok("bash", "-c", f"{line}; complete -p remit")


@scene("allowlists.md")
def allowlists(reader):
    shop = reader.shop
    assert "ownership/billing.allow:1" in reader.run("remit unassign")
    assert shop.read("ownership/billing.allow") == "/src/billing/\n!/src/billing/fees.py\n"
    shop.git("restore", "ownership")
    styles = shop.write("ownership/styles.allow", "*.css\n")
    reader.replay("overlap: both match")
    styles.unlink()
    reader.replay("git mv")


@scene("sessions.md")
def sessions(reader):
    reader.run("remit lend src/orders/api.py", session="orders")
    assert reader.agent("billing").ask_to_write("src/orders/api.py") is None
    reader.shop.ok("remit", "release", "src/orders/api.py")
    reader.run("remit lend src ")
    assert reader.agent("billing").ask_to_write("src/orders/model.py") is None


@scene("settings.md")
def settings(reader):
    reader.settings("generated")
    assert "generated" in reader.agent("billing").ask_to_write("src/billing/gen/api.py")


@scene("shell.md")
def shell(reader):
    reader.shop.write("src/orders/api.py")
    reader.shop.write("src/orders/draft.py")
    reader.replay("remit explain")


@scene("programs.md")
def programs(reader):
    billing = reader.agent("billing")
    reader.shop.write("src/orders/report.sql")
    reader.settings("[programs.sqlfmt]")
    assert "report.sql" in billing.ask_to_run("sqlfmt .")
    assert billing.ask_to_run("sqlfmt --check .") is None
    assert "orders" in billing.ask_to_run("acme generate -o src/orders")
    reader.settings("wrappers")
    assert "orders" in billing.ask_to_run("my-wrap -v rm src/orders/api.py")


@scene("fence.md")
def fence(reader):
    reader.take("remit run --fence billing")  # It needs bubblewrap: tests/fence runs it.


@scene("runtimes.md")
def runtimes(reader):
    (hook,) = json.loads(reader.take("beforeWrite"))["beforeWrite"]
    assert reader.shop.session("billing").run(hook["run"], "src/orders/api.py").returncode == 2


@scene("commits.md")
def commits(reader):
    for path in "billing/fees", "billing/refunds", "orders/api":
        reader.shop.write(f"src/{path}.py")
    reader.run("remit commit", session="billing")
    assert reader.shop.committed("HEAD~") == ["src/billing/fees.py"]
    assert reader.shop.committed() == ["src/billing/refunds.py"]


@scene("checkpoints.md")
def checkpoints(reader):
    reader.agent("billing").write("src/billing/api.py", "mine\n")
    reader.shop.git("reset", "--hard")
    assert "+mine" in reader.run("remit restore")
    assert reader.shop.read("src/billing/api.py") == "mine\n"


@scene("git-hooks.md")
def git_hooks(reader):
    (repo,) = YAML().load(reader.take("repos:"))["repos"]
    published = YAML().load(PROJECT / ".pre-commit-hooks.yaml")
    assert {hook["id"] for hook in repo["hooks"]} == {hook["id"] for hook in published}


@scene("gate.md")
def gate(reader):
    log = reader.tools / "log"
    reader.stand_in("npm", f'echo "$*" >>{shlex.quote(str(log))}')
    reader.settings("[gate]")
    reader.shop.commit_all()
    reader.shop.write("src/billing/api.py")
    reader.shop.git("add", "src/billing/api.py")
    reader.run("remit gate", session="billing")
    assert log.read_text() == "ci\nrun check\n"


@scene("worktrees.md")
def worktrees(reader):
    reader.stand_in("claude", "echo new >src/billing/fees.py")
    assert ".agent-work/billing" in reader.run("remit worktree start")
    assert reader.shop.committed() == ["src/billing/fees.py"]


@scene("run-lock.md")
def run_lock(reader):
    # While billing's tests run, another session tries its own.
    refused, waiting = reader.take("Nothing ran"), reader.take("number 2 in line")
    reader.stand_in("pytest", f"env -u REMIT_LOCK_RUNS {refused.splitlines()[0][2:]} 2>&1; true")
    shown = reader.run("remit lock run -- pytest", session="billing")
    assert timeless(refused.splitlines()[1]) in timeless(shown)
    holder, said = record.decode(reader.take('"since"')), []
    progress.reporter(said.append)(holder, 2)
    assert f"remit: {said[0].partition(' for ')[0]} for " in waiting

    reader.settings("[lock]")
    refusal = reader.agent("billing").ask_to_run("pytest tests/integration")
    assert refusal == reader.take("needs the test environment").strip()
    (key,) = tomllib.loads(reader.take("[tool.pytest"))["tool"]["pytest"]["ini_options"]
    assert f'addini("{key}"' in (PROJECT / "src/remit/pytest_plugin.py").read_text()


@scene("run-lock-across-machines.md")
def across_machines(reader):
    # These need a server: tests/lock runs them against one of its own.
    reader.take("export REMIT_LOCK_URL")
    reader.take("pytest tests/lock/test_postgres.py")


@scene("contracts.md")
def contracts(reader):
    reader.run("remit contract init")
    assert "approve" in reader.agent("billing").ask_to_write("src/billing/api.py")


@scene("proposals-and-review.md")
def proposals(reader):
    shop = reader.shop
    approval.start(shop.repo, "code", None)
    shop.write("code-contract.md", "# Rules\n\n## Logging\n\n- Never print.\n")
    shop.ok("remit", "contract", "approve")
    typed = reader.take("## 2026")
    (entry,) = pending.entries(Document.of(typed.encode(), "pending"))
    assert entry.lacks == []

    reader.run("remit contract propose", session="billing")
    more = "".join("\n" + typed.replace("request id", f"id {number}") for number in (2, 3, 4))
    shop.write("code-contract-pending.md", shop.read("code-contract-pending.md") + more)
    reader.run("remit contract sync")
    assert "- Every log line carries the request id." in shop.read("code-contract.md")
    assert "- Better words." in shop.read("code-contract.md")
    assert "Fees round down." in reader.run("remit review add blocking")
    assert "Uses print." in reader.run("remit contract align")


@scene("rooms.md")
def rooms(reader):
    app, money, person = (part.splitlines()[1:] for part in reader.take("room open").split("\n\n"))

    def type_in(terminal, *lines):
        return terminal.ok("bash", "-ec", "\n".join(lines))

    type_in(reader.shop.session("billing"), *app[:-1])
    delivery = type_in(reader.shop.session("orders"), *money)
    for part in reader.take("You are seat money").split("…"):
        assert timeless(part) in timeless(delivery)
    assert "| No, half to even." in type_in(reader.shop.session("billing"), app[-1])
    type_in(reader.shop, *(line.replace("--follow", "") for line in person))
    message = messages.decode(reader.take("room message, version").encode(), 2, DOCS / "rooms.md")
    assert message.text.strip() == "Does round_fee() round half up?"


@scene("plans.md")
def plans(reader):
    whole = YAML().load(DOCS / "examples/checkout/plans/plan.yaml")
    heart = YAML().load(reader.take("sequence:"))
    assert heart == {key: whole[key] for key in heart}
    # tests/plans/test_example.py runs the example, and compares what the page quotes of it.
    reader.take("run.py")
    reader.untried = [block for block in reader.untried if "$ remit plan" not in block]


@scene("plan-manifest.md")
def manifest(reader):
    reader.shop.write("plan.yaml", reader.take("change_id"))
    reader.shop.ok("remit", "plan", "check", "plan.yaml")
    # These need the plan's repositories: tests/plans runs them.
    reader.take("remit plan start")
    reader.take("remit plan handoff")


@scene("architecture.md")
def architecture(reader):
    reader.take("─> effects ─>")  # A diagram.
