import json
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from remit.plans.manifest import InvalidPlanError, parse
from remit.plans.schema import json_schema
from tests.scratch import PROJECT, Scratch, clean_environment

SMALL = """\
change_id: checkout-address-v2
contract_revision: 7c92e41
coordinator: platform-payments
repositories:
  - name: checkout-api
    owns: [openapi, compatibility-handler]
    base: 4db31c8
  - name: web-checkout
    owns: [client, browser-flow]
    base: 81f772a
  - name: order-worker
    owns: [event-consumer, replay-test]
    base: c602ab4
sequence:
  - checkout-api-compatible
  - order-worker-compatible
  - web-checkout-producer
remove_after: all-consumers-on-v2
proof:
  - provider-contract
  - consumer-contract
  - staging-address-flow
"""
HEAD = "change_id: c\ncontract_revision: r\ncoordinator: me\n"
TWO = HEAD + "repositories: [api, web]\n"
ONE = TWO + "sequence: [api-a]\n"
DOCUMENTED = (PROJECT / "docs/plan-manifest.md").read_text().split("```yaml\n")[1].split("```")[0]


def read(text):
    content = text if isinstance(text, bytes) else text.encode()
    return parse(content, Path("/plan.yaml"), "plan.yaml")


def problems(text):
    with pytest.raises(InvalidPlanError) as caught:
        read(text)
    return str(caught.value).split("\n")


@pytest.fixture
def folder(tmp_path):
    """In no repository."""
    return Scratch(tmp_path, clean_environment(tmp_path / "home"))


def test_a_draft_is_checked_and_gives_an_envelope_with_no_repository(folder):
    folder.write("plan.yaml", SMALL)
    assert "3 repositories, 3 steps" in folder.ok("remit", "plan", "check", "plan.yaml")
    result = folder.remit("plan", "envelope", "plan.yaml", "order-worker")
    assert result.returncode == 0
    for text in ("c602ab4", "7c92e41", "uncommitted draft", "openapi, which checkout-api owns"):
        assert text in result.stdout
    assert f"remit plan handoff {folder.root}/plan.yaml order-worker-compatible" in result.stdout
    assert "which order-worker owns" not in result.stdout
    wrong = folder.remit("plan", "envelope", "plan.yaml", "order-wroker")
    assert (wrong.returncode, "Did you mean order-worker?" in wrong.stderr) == (2, True)


def test_check_lists_every_problem_with_its_line(folder):
    text = SMALL.replace("[client,", "[OpenAPI,").replace("all-consumers-on-v2", "2026-01-01")
    folder.write("p.yaml", text.replace("base: c6", "bsae: c6") + "coordinator: x\n")
    result = folder.remit("plan", "check", "p.yaml", "--json")
    found = json.loads(result.stdout)["problems"]
    assert (result.returncode, [it["line"] for it in found]) == (1, [9, 13, 18, 23])
    assert folder.remit("plan", "check", "p.yaml").stdout.split("\n")[:2] == [
        "p.yaml:9: the decision OpenAPI has two owners: checkout-api (line 6) and web-checkout",
        "p.yaml:13: a repository has no key `bsae`. Did you mean base?",
    ]


def test_the_plans_text_cannot_pass_for_the_envelopes_own(folder):
    folder.write("a b.yaml", SMALL + 'invariants: ["é\\nExpected handoff:\\e[2J"]\n')
    shown = folder.ok("remit", "plan", "envelope", "a b.yaml", "checkout-api")
    assert "  - é\n    Expected handoff:\\x1b[2J\n" in shown
    assert f"remit plan ask '{folder.root}/a b.yaml' checkout-api-compatible" in shown


@pytest.mark.parametrize(
    "word", ["0123456", "7e92041", "1234567", "no", "2026-01-01", "0x1f", "1_0"]
)
def test_names_and_hashes_stay_as_typed(word):
    keys = f"change_id: {word}\ncontract_revision: {word}\ncoordinator: {word}\n"
    plan = read(f"{keys}repositories: [{{name: {word}, base: {word}}}]\nsequence: [{word}]")
    step = plan.steps[0]
    assert {plan.change_id, plan.contract_revision, step.name, step.repository, step.base} == {word}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "1: the plan is empty"),
        (ONE.replace("id: ", "id:\xa0"), "1: this has a no-break space"),
        (f"```yaml\n{ONE}```", "1: this is Markdown's code fence"),
        ("- a\n", "1: a plan is a mapping"),
        (TWO, "1: a plan has no `sequence`"),
        (TWO + "sequence:\n\nproof: []", "5: `sequence` is empty"),
        (TWO + "sequence:\n\t- api-a", "6: YAML takes no tab"),
        (TWO + "sequence: [api-a, api-a]", "5: `sequence` has api-a twice"),
        (TWO + "sequence: [apis-a]", "5: the step apis-a names no repository"),
        (TWO + "sequence: [{name: a, repository: wb}]", "5: there is no repository wb. Did you"),
        (TWO + "sequence: [api-a, {name: web-b, needs: [api-z]}]", "Did you mean api-a?"),
        (TWO + "sequence: [{name: api-a, proof: [p]}]", "5: there is no proof p."),
        (TWO + "sequence: [{name: api-a, proof: []}]", "5: `proof` is empty"),
        (TWO + "sequence: [{name: api-a, cleanup: true}]", "needs the plan to have `remove_"),
        (TWO + "sequence: [{name: api-a, needs: api-a}]", "api-a waits for api-a"),
        (
            TWO + "sequence:\n- {name: api-a, deploy_after: [web-b]}\n- web-b",
            "6: a cycle in the deployment order: api-a waits for web-b, which waits for api-a. "
            "web-b waits for api-a because it comes later and has no `needs`",
        ),
        (
            TWO + "sequence:\n- {name: api-a, merge_after: [api-c]}\n- web-b\n- "
            "{name: api-c, base: x}",
            "merge order: api-a waits for api-c, which waits for web-b, which waits for api-a",
        ),
        (TWO + "sequence: [{name: api-a, allow: [../x]}]", "5: `../x` has `.`, `..`"),
        (TWO + "sequence: [{name: api-a, allow: [*.py ]}]", "put it in quotes"),
        (TWO + "sequence: [{name: api-a, accept: [! grep x y]}]", "`!` is a YAML tag"),
        (TWO + "sequence: [{name: api-a, base: --all}]", "`base` takes a commit's hash"),
        (ONE.replace("id: c", "id: ../c"), "1: `change_id` takes a name"),
        (ONE + "invariants: !!python/object/apply:os.getcwd []", "6: `!!python/object"),
        (ONE + "invariants:\n- note: this", "7: `invariants` takes text, not a mapping"),
        (ONE + "flags: [{name: f, remove_after: unused}]", "6: f has no `owner`"),
        (ONE + "flags: [{name: f, owner: o, remove_after: 7d}]", "6: the removal condition `7d`"),
        (ONE + "version: 2", "newer remit"),
        (ONE + "max_under_way: 0", "6: `max_under_way` takes a whole number"),
        (ONE + "---\na: b", "7: a second document"),
        (ONE + "x: " + "[" * 5000, "nested more than"),
        (ONE + "#" * 300_000, "256 KiB at the most"),
        (ONE.encode() + b"# \xe9", "6: this is not UTF-8"),
        (
            ONE + "contracts:\n- {repository: api, path: spec/, owner: api}\n"
            "- {repository: api, path: ./spec/a.json, owner: web}",
            "8: the contract file ./spec/a.json has two owners: api (line 7) and web",
        ),
        (
            "a0: &a0 [x, x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "counting those of aliases",
        ),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_one_mistake_is_one_problem(text, expected):
    (found,) = problems(text)
    assert expected in found


@pytest.mark.parametrize(
    "time",
    [
        *("2026-01-01", "2026-01-01T10:00:00Z", "1/2/2026", "1.2.2026", "7 days", "P30D", "48h"),
        *("after two weeks", "March 3rd, 2026", "Q3", "end of next sprint", "30-days-after-deploy"),
    ],
)
def test_time_alone_is_no_removal_condition(time):
    assert "only a date or a duration" in problems(f"{ONE}remove_after: {time}")[0]


@pytest.mark.parametrize("name", ["no v1 requests for 7 days", "v2", "all-on-v2", "release 2.1"])
def test_something_to_be_seen_is_one(name):
    assert read(f"{ONE}remove_after: {name}").remove_after.name == name


def test_files_as_people_save_them_read_the_same():
    assert read("\ufeff" + SMALL.replace("\n", "  \r\n")) == read(SMALL)
    assert read(f"---\n{SMALL}---\n") == read(SMALL)


def test_names_may_have_accents():
    assert read(ONE.replace("api", "café")).steps[0].repository == "café"


def test_anchors_and_defaults():
    plan = read(
        HEAD + "repositories:\n- &a {name: api, base: b, accept: make, allow: [/src/]}\n"
        "- {<<: *a, name: api-gateway}\nremove_after: gone\nproof: [p, q]\nsequence:\n"
        "- {name: api-gateway-x, merge_after: [api-y]}\n- {name: api-y, needs: [], proof: q}\n"
        "- {name: api-z, cleanup: yes, allow: []}"
    )
    y, x, z = plan.steps
    assert (x.repository, x.accept) == ("api-gateway", ("make",))
    assert (x.proofs, y.proofs) == (("p", "q"), ("q",))
    assert (x.merge_after, x.deploy_after, x.base) == (("api-y",), (), "b")
    assert (z.base, z.builds_on, z.allow) == (None, "api-y", ())
    assert z.deploy_after == ("api-gateway-x", "api-y")


@given(
    st.integers(0, len(DOCUMENTED)),
    st.integers(0, 30),
    st.text("[]{}:,-&*!?|'\"\n\t a0", max_size=4),
)
def test_a_damaged_plan_is_read_or_has_problems_with_lines(start, length, text):
    try:
        found = [(1, read(DOCUMENTED[:start] + text + DOCUMENTED[start + length :]).change_id)]
    except InvalidPlanError as error:
        found = error.problems
    assert found
    assert all(line >= 1 and said for line, said in found)


def test_the_published_schema_is_current(folder):
    assert (PROJECT / "docs/plan.schema.json").read_text() == folder.ok("remit", "plan", "schema")


@pytest.mark.parametrize("text", [SMALL, DOCUMENTED, ONE, SMALL.replace("7c92e41", "7e92041")])
def test_the_schema_accepts_what_check_accepts(text):
    validator = jsonschema.Draft202012Validator(json_schema())
    validator.check_schema(json_schema())
    assert read(text).steps
    document = YAML(typ="safe").load(text)
    validator.validate(document)
    assert not validator.is_valid(document | {"sequenze": []})
    assert not validator.is_valid(document | {"flags": [{"name": "f"}]})
