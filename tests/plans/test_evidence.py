"""What is proved, what makes it stale, and what `status` says of it."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import msgspec
import pytest

from remit.plans.ledger import Ledger, Question
from remit.plans.scripts import Scripts
from tests.plans.fleet import Fleet

API, WEB = ("api-expand", "proof seam"), ("web-switch", "proof seam")


@pytest.fixture
def fleet(tmp_path):
    return Fleet(tmp_path)


@pytest.fixture
def verified(fleet):
    fleet.hand_off("api-expand", "both")
    fleet.hand_off("web-switch", "new")
    fleet.trace()
    fleet.ok("verify")
    return fleet


def test_verify_proves_the_states_that_will_exist_once(verified):
    assert verified.trace() == ["seam api-expand both old", "seam web-switch both new"]
    assert verified.states() == ["integration verified", "integration verified", "planned"]
    verified.ok("verify")
    assert verified.trace() == []
    verified.ok("verify", "api", REMIT_ENVIRONMENT="staging")
    assert verified.trace() == ["seam api-expand both old"]


def test_verify_sees_only_what_is_pinned_and_records_it(fleet):
    fleet.edit("true", 'echo "$DB_PASSWORD"; echo x > "$REMIT_CHECKOUT_WEB/value"', "helper.sh")
    candidate = fleet.hand_off("api-expand", "both")
    fleet.web.write("value", "bad\n")
    fleet.web.commit_all()
    fleet.home.write("seam.sh", "exit 1\n")
    fleet.api.git("branch", "-qD", "api-expand")
    fleet.api.sh("git reflog expire --expire=now --all && git gc -q --prune=now")
    fleet.ok("verify", REMIT_ENVIRONMENT="laptop", DB_PASSWORD="hunter2hunter2")
    record = json.loads(next(fleet.evidence.glob("*-proof-*")).read_text())
    assert record["run"]["commits"] == {"api": candidate, "web": fleet.bases["web"]}
    assert (record["contract_revision"], record["run"]["command"]) == ("rev1", "sh seam.sh")
    assert record["run"]["environment"]["name"] == "laptop"
    assert (fleet.evidence / record["run"]["log"]).read_text() == "[DB_PASSWORD]\n"
    assert fleet.web.read("value") == "bad\n"


def test_ignored_files_of_an_earlier_run_are_gone(fleet):
    fleet.web.write(".git/info/exclude", "built\n")
    script = 'cd "$REMIT_CHECKOUT_WEB"; test -e built && exit 9; touch built'
    fleet.edit("true", script, "helper.sh")
    fleet.hand_off("api-expand", "both")
    fleet.hand_off("web-switch", "new")
    fleet.ok("verify")
    assert fleet.states()[:2] == ["integration verified"] * 2


def test_a_failed_proof_stops_green_work(fleet):
    fleet.hand_off("api-expand", "bad")
    assert "proof seam failed with status 3" in fleet.refused("verify")
    assert "proof seam failed" in fleet.refused("approve", "api-expand")
    status = fleet.status()
    assert status["steps"][0]["state"] == "locally verified"
    assert status["signals"]["locally_green_invalidated"] == 1


def test_a_step_is_not_proved_without_its_prerequisite(fleet):
    fleet.hand_off("web-switch", "new")
    assert "waits for a green handoff of api-expand" in fleet.refused("verify")
    assert fleet.trace() == []


@pytest.mark.parametrize(
    ("new", "advice"),
    [("proof: [seam]\n", "{name: seam, run: COMMAND}"), ("", "Add `proof: [{name: NAME")],
)
def test_a_missing_proof_is_no_evidence(fleet, new, advice):
    fleet.edit("proof:\n  - {name: seam, run: sh seam.sh}\n", new)
    fleet.hand_off("api-expand", "both")
    assert advice in fleet.refused("verify")
    assert fleet.states()[0] == "locally verified"


def test_a_new_candidate_makes_only_its_dependents_stale(verified):
    verified.ok("approve", "web-switch")
    verified.hand_off("web-switch", "newer")
    assert verified.stale().keys() == {WEB, ("web-switch", "approval")}
    assert verified.pieces()[API]["why"].startswith("unchanged: commit of api ")
    verified.ok("verify")
    candidate = verified.hand_off("api-expand", "both again")
    stale = verified.stale()
    assert stale[API] == stale[WEB]
    assert stale[WEB].startswith("commit of api changed from")
    assert stale[WEB].endswith(candidate[:7])


def test_edits_make_stale_exactly_what_depends_on_them(verified):
    verified.edit("change_id", "# A remark.\nchange_id")
    verified.edit("echo web-1", "echo web-2")
    verified.edit("test -e", "test -f", "drained.sh")
    verified.home.write("NOTES.md")
    verified.home.commit_all()
    assert verified.stale() == {}

    verified.edit("accept: ['true']", "accept: [':']")
    assert verified.stale() == {("web-switch", "handoff"): "accept commands changed"}
    verified.edit("accept: [':']", "accept: ['true']")
    verified.edit("true", ":", "helper.sh")
    assert verified.stale().keys() == {API, WEB}
    assert verified.stale()[API].startswith("script helper.sh changed")
    verified.edit(":", "true", "helper.sh")
    verified.edit("sh seam.sh", "sh ./seam.sh")
    assert verified.stale() == {API: "command changed", WEB: "command changed"}

    verified.edit("rev1", "rev2")
    why = verified.stale()["api-expand", "handoff"]
    assert why == "contract revision changed from rev1 to rev2"
    assert verified.states()[:2] == ["implementing"] * 2


def test_a_proof_of_one_repository_depends_on_anothers_contract_file_alone(fleet):
    contracts = "contracts: [{repository: api, path: spec, owner: api}]"
    fleet.edit("run: sh seam.sh}", f"run: 'true', repositories: [web]}}\n{contracts}")
    fleet.hand_off("api-expand", "both")
    fleet.ok("verify")
    fleet.hand_off("api-expand", "other")
    assert fleet.stale() == {}
    fleet.hand_off("api-expand", "other", path="spec")
    assert fleet.stale()[API].startswith("contract file api:/spec changed")


@pytest.mark.parametrize(
    ("command", "scripts"),
    [
        ("pytest checks/test_a.py", "Makefile checks/conftest.py checks/test_a.py lint.sh"),
        ("sh lint.sh", "Makefile checks/conftest.py lint.sh"),
        ("pytest", "Makefile checks/conftest.py checks/test_a.py checks/test_b.py lint.sh"),
    ],
)
def test_a_command_depends_on_files_that_it_does_not_name(empty, command, scripts):
    for path in "checks/conftest.py", "checks/test_a.py", "checks/test_b.py", "lint.sh":
        empty.write(f"plan/{path}")
    empty.write("plan/Makefile", "all:\n\tsh lint.sh\n")
    empty.write("elsewhere.py")
    empty.commit_all()
    commands = command, "pytest checks", "sh lint.sh"
    found = Scripts(empty.repo.git, "HEAD", "plan", commands, among_code=False).inputs(command)
    assert list(found) == [f"script plan/{path}" for path in scripts.split()]


def test_records_are_ordered_without_a_clock_and_none_is_lost(tmp_path):
    ledger = Ledger(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: ledger.add(Question(step="a", text=str(n))), range(40)))
    last = ledger.add(Question(step="a", text="caf\udce9"))
    earlier = msgspec.structs.replace(last, text="x", at=datetime(1999, 1, 1, tzinfo=UTC))
    assert ledger.read()[0][-1].text == "caf\\xe9"
    (tmp_path / f"{last.id}.json").write_bytes(b"\xef\xbb\xbf" + msgspec.json.encode(earlier))
    records, problems = ledger.read()
    assert (len(records), records[-1].id, problems) == (41, last.id, [])


@pytest.mark.parametrize(
    ("content", "said"), [("<<<<<<<", "damaged"), ('{"version": 2}', "upgrade remit")]
)
def test_an_unreadable_record_is_named_and_stops_the_plan(fleet, content, said):
    fleet.hand_off("api-expand", "both")
    (fleet.evidence / "00009-question-ab.json").write_text(content)
    for verb in "status", "next", "verify", "merge", "deploy", "observe":
        refusal = fleet.refused(verb)
        assert "00009-question-ab.json" in refusal
        assert said in refusal


def test_the_graph_shows_both_orders_and_keeps_text_as_text(tmp_path):
    fleet = Fleet(tmp_path, "[api_a, {name: web-b, deploy_after: [api_a], merge_after: []}]")
    assert fleet.ok("status", "--mermaid").splitlines()[:4] == [
        "flowchart TD",
        '  s0["api#95;a<br>api#58; planned"]',
        '  s1["web-b<br>web#58; planned"]',
        "  s0 -.->|deploy| s1",
    ]
    assert "web-b (web): planned\n  <- deploys after api_a\n" in fleet.ok("status")


def test_status_is_quick_with_thousands_of_records(verified):
    model = next(verified.evidence.glob("*-proof-*"))
    text = model.read_text()
    for number in range(100, 3100):
        name = f"{number:05}-proof-0"
        (verified.evidence / f"{name}.json").write_text(text.replace(model.stem, name))
    began = time.process_time()
    assert verified.states()[:2] == ["integration verified"] * 2
    assert time.process_time() - began < 1.5
