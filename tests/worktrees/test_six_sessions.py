"""A day's work of six sessions: four share the tree, and two have worktrees."""

import sys
from dataclasses import replace
from pathlib import Path

from remit.sessions import authors
from tests.agents import Agent
from tests.commits.support import routed

DOMAINS = ("core", "billing", "orders", "search", "reports", "mail")
CHECK = """\
import importlib, pathlib
for path in sorted(pathlib.Path().glob("shop/**/*.py")):
    importlib.import_module(".".join(path.with_suffix("").parts))
"""


def set_the_scene(person):
    person.write(".gitignore", "__pycache__/\n")
    person.write("check.py", CHECK)
    person.write("shop/core/types.py", "class Money: ...\n")
    for name in DOMAINS[1:]:
        uses = "from shop.core.types import Money\n" * (name in ("billing", "orders"))
        person.write(f"shop/{name}/api.py", f"{uses}NAME = {name!r}\n")
    person.write("ownership/remit.toml", f'[gate]\ncheck = "{sys.executable} check.py"\n')
    person.ok("remit", "init", "--runtime", "claude")
    for name in DOMAINS:
        person.ok("remit", "assign", name, f"shop/{name}/")
    person.commit_all()
    return person.git("rev-parse", "HEAD")


def in_a_worktree(person, name):
    root = Path(person.ok("remit", "worktree", "start", name).strip())
    return Agent(routed(replace(person, root=root), name), f"id-of-{name}")


def test_every_edit_is_committed_by_its_author_and_no_gate_fails_for_a_peer(empty):
    person, start = empty, set_the_scene(empty)
    core, billing, orders, search = (Agent(routed(person, n), f"id-of-{n}") for n in DOMAINS[:4])
    reports, mail = (in_a_worktree(person, name) for name in DOMAINS[4:])

    # Orders is half-way through a rename, and has staged it. Billing tries to wrap up.
    orders.write("shop/orders/draft.py", "from shop.orders.api import RENAMED\n")
    orders.run("git add shop/orders/draft.py")
    billing.write("shop/billing/fees.py", "FEE = 1\n")
    assert "belongs to orders" in billing.ask_to_run("git add -A")
    assert "remit gate" in billing.ask_to_run(f"{sys.executable} check.py")
    billing.run("remit gate && git add shop/billing/fees.py && git commit -m 'billing: fees'")

    # Reports works apart, and lands while that rename is still broken.
    reports.write("shop/reports/monthly.py", "from shop.reports.api import NAME\n")
    assert reports.ask_to_write(f"{person.root}/shop/reports/api.py")
    assert reports.ask_to_write(f"{mail.scratch.root}/shop/reports/api.py")
    reports.run("git add -A && git commit -m 'reports: monthly'")
    person.ok("remit", "worktree", "finish", "reports")
    assert person.repo.git.staged_paths() == ["shop/orders/draft.py"]
    orders.run("echo RENAMED = NAME >> shop/orders/api.py")
    orders.run("remit gate && remit commit -m 'orders: rename'")

    # Core renames a type across three domains, on loan. Search is not held up by it.
    users = ["shop/billing/api.py", "shop/orders/api.py"]
    assert "remit lend" in core.ask_to_write(users[0])
    for owner, path in zip((billing, orders), users, strict=True):
        owner.run(f"remit lend {path} --to core")
    core.run("sed -i s/Money/Amount/ shop/core/types.py")
    search.write("shop/search/index.py", "from shop.search.api import NAME\n")
    search.run("remit gate && remit commit -m 'search: index'")
    core.run(f"sed -i s/Money/Amount/ {' '.join(users)}")
    core.run("remit gate && remit commit -m 'core: Money is Amount'")
    assert "belongs to billing" in core.ask_to_write(users[0])

    # Mail reorganises. Its new folder is beyond its remit, and its allowlist goes stale.
    mail.run("git mv shop/mail shop/notify")
    assert (
        "outside your remit" in mail.terminal.remit("worktree", "finish", "-m", "mail: move").stderr
    )
    person.ok("remit", "worktree", "finish", "mail")
    mail = Agent(routed(person, "mail"), mail.id)
    assert "remit check --fix" in mail.ask_to_write("shop/notify/sms.py")
    assert person.remit("check").returncode == 1
    person.ok("remit", "check", "--fix")
    mail.write("shop/notify/sms.py", "from shop.notify.api import NAME\n")
    mail.run("remit gate && remit commit -m 'mail: sms'")

    commits = person.git("rev-list", "--reverse", f"{start}..").split()
    made = [(authors.author_of(person.repo, it).name, person.committed(it)) for it in commits]
    assert made == [
        ("billing", ["shop/billing/fees.py"]),
        ("reports", ["shop/reports/monthly.py"]),
        ("orders", ["shop/orders/api.py", "shop/orders/draft.py"]),
        ("search", ["shop/search/index.py"]),
        ("core", ["shop/billing/api.py", "shop/core/types.py", "shop/orders/api.py"]),
        ("mail", ["shop/mail/api.py", "shop/notify/api.py"]),
        ("mail", ["shop/notify/sms.py"]),
    ]
    assert person.git("status", "--short") == " M ownership/mail.allow"
    assert person.read("ownership/mail.allow") == "/shop/notify/\n"
    told = [text for it in (core, billing, orders, search, reports, mail) for text in it.told]
    assert not [text for text in told if "remit restore" in text]
