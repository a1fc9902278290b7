import json
from dataclasses import MISSING, fields

import pytest

from remit import effects, guard, state
from remit.explanation import explain
from remit.identity import Caller, Kind
from remit.sessions import refusals
from tests.rules.helpers import context_of, refusal_of


def test_explain_shows_effects_owners_and_the_verdict_and_runs_nothing(shop):
    shop.write("src/orders/api.py")
    command = "echo x > src/billing/new.py && git add -u"
    result = shop.remit("explain", "--as", "billing", command)
    assert result.returncode == 1
    assert result.stdout.splitlines()[:6] == [
        "EFFECT  VERDICT  TARGET              OWNER",
        "write   allowed  src/billing/new.py  billing",
        "stage   refused  src/orders/api.py   orders",
        "",
        "Refused.",
        "remit: `git add -u` would stage 1 file that belongs to orders (src/orders/api.py).",
    ]
    assert shop.git("status", "--porcelain") == " M src/orders/api.py"
    assert refusals.recent(shop.repo, 1) == []


def test_explain_judges_as_the_caller(shop):
    write = ["explain", "--json", "echo x > src/billing/api.py"]
    assert json.loads(shop.session("billing").ok("remit", *write))["verdict"] == "allow"
    assert json.loads(shop.remit(*write).stdout)["verdict"] == "refuse"


def test_the_log_shows_refusals_and_keeps_no_contents(shop):
    for command in "echo SECRET > src/orders/api.py", "KEY=SECRET git add -A # SECRET", "ls":
        refusal_of(shop.session("billing"), command)
    entries = json.loads(shop.ok("remit", "log", "--json"))
    assert [(entry["session"], entry["problem"].split(" would ")[0]) for entry in entries] == [
        ("billing", "`echo`"),
        ("billing", "`git add`"),
    ]
    assert "src/orders/api.py, which belongs to orders" in shop.ok("remit", "log")
    assert shop.ok("remit", "log", "--session", "orders") == ""
    assert b"SECRET" not in state.file_of(shop.repo).read_bytes()


def test_the_log_is_bounded(shop, monkeypatch):
    monkeypatch.setattr(refusals, "KEPT", 3)
    for number in range(5):
        refusals.record(shop.repo, Caller(Kind.NAMED, "billing"), str(number))
    assert state.query(shop.repo, "SELECT problem FROM refusals") == [("2",), ("3",), ("4",)]


def kinds_of(effect):
    return [it for kind in effect.__subclasses__() for it in (kind, *kinds_of(kind))]


@pytest.mark.parametrize("kind", kinds_of(effects.Effect))
def test_explain_knows_every_effect(shop, kind, monkeypatch):
    given = {
        "action": effects.Action.DELETE,
        "files": effects.Listed(()),
        "paths": ("README.md",),
        "arguments": ("status",),
    }
    needed = (field.name for field in fields(kind) if field.default is MISSING)
    effect = kind(**{name: given.get(name, str(shop.root / "src")) for name in needed})
    monkeypatch.setattr(guard, "effects_of", lambda *_: [effect])
    [step] = explain("anything", context_of(shop.session("billing"))).steps
    assert step.action
