"""The merge train, deployments, clean-up, and who may advance them."""

import json
import subprocess

import pytest

from remit.identity import Caller, Kind
from remit.sessions import authors
from tests.plans.fleet import UNORDERED, Fleet


@pytest.fixture
def fleet(tmp_path):
    return Fleet(tmp_path)


@pytest.fixture
def unordered(tmp_path):
    return Fleet(tmp_path, UNORDERED)


def move_on(repo, path="other", content="new\n"):
    repo.write(path, content)
    repo.commit_all("Move on")
    return repo.git("rev-parse", "HEAD")


def moves(fleet):
    return {
        (it["verb"], it["step"]): it["waits_for"] for it in json.loads(fleet.ok("next", "--json"))
    }


def test_a_change_goes_through_to_clean_up_and_no_sooner(fleet):
    assert moves(fleet)["start", "api-expand"] == moves(fleet)["start", "web-switch"] == []
    first = fleet.ready("api-expand", "both")
    fleet.ready("web-switch", "new")
    assert "remit plan merge plan.yaml api-expand web-switch" in fleet.ok("next")
    assert "- the merge of api-expand" in fleet.refused("merge", "web-switch")
    assert "- its own merge" in fleet.refused("deploy", "api-expand")
    fleet.ok("merge")
    assert fleet.states() == ["merged", "merged", "planned"]
    assert (fleet.api.git("rev-parse", "main"), fleet.api.read("value")) == (first, "both\n")
    assert "- the deployment of api-expand" in fleet.refused("deploy", "web-switch")
    assert "the deployment of api-expand" in fleet.refused("observe")
    fleet.trace()
    assert "api-expand is deployed as api-both\n" in fleet.ok("deploy")
    assert fleet.trace() == ["deploy api-expand", "deploy web-switch"]
    assert "drained does not hold" in fleet.refused("observe")
    assert "clean-up to be unlocked" in fleet.refused("start", "api-remove")

    (fleet.root / "trace.drained").touch()
    fleet.ok("observe")
    fleet.ready("api-remove", "new", on=first)
    fleet.ok("deploy", "web-switch")
    assert "deployment of web-switch changed" in fleet.refused("merge")
    fleet.ok("observe")
    fleet.ok("merge")
    fleet.ok("deploy")
    assert fleet.status()["missing"] == ["api-remove is deployed, not observed"]
    assert "would undo api-remove" in fleet.refused("deploy", "api-expand")
    fleet.ok("observe")
    fleet.edit("rev1", "rev2")
    assert fleet.ok("status").endswith("The change is complete.\n")
    assert (fleet.stale(), moves(fleet)) == ({}, {})


def test_a_moved_target_is_tested_and_uncommitted_work_survives(fleet):
    candidate = fleet.ready("api-expand", "both")
    moved = move_on(fleet.api)
    fleet.api.write("other", "unsaved\n")
    fleet.api.write("value", "mine\n")
    fleet.trace()
    assert "would overwrite uncommitted work" in fleet.refused("merge")
    assert fleet.api.read("value") == "mine\n"
    fleet.api.write("value", "old\n")
    fleet.ok("merge")
    landed, *parents = fleet.api.git("rev-list", "-1", "--parents", "main").split()
    assert parents == [moved, candidate]
    assert fleet.trace() == [f"accept api-expand {landed}", "seam api-expand both old"]
    assert fleet.api.git("status", "--short") == " M other"
    assert (fleet.states()[0], fleet.stale()) == ("merged", {})


def test_a_target_that_moves_during_the_tests_is_tested_again(fleet):
    once = f'test -z "$MOVE" || ! mkdir "$MOVE" || git -C {fleet.api.root} commit --allow-empty -m.'
    fleet.edit("true", once, "helper.sh")
    fleet.ready("api-expand", "both")
    move_on(fleet.api)
    fleet.trace()
    fleet.ok("merge", MOVE=str(fleet.root / "moved"))
    assert fleet.trace()[2:] == [
        f"accept api-expand {fleet.api.git('rev-parse', 'main')}",
        "seam api-expand both old",
    ]


@pytest.mark.parametrize(("path", "said"), [("broken", "on top of main"), ("value", "conflicts")])
def test_a_failure_stops_its_dependents_and_not_the_others(tmp_path, path, said):
    fleet = Fleet(
        tmp_path, "[api-expand, {name: web-free, needs: []}, {name: web-late, needs: [api-expand]}]"
    )
    fleet.ready("api-expand", "both")
    free = fleet.ready("web-free", "free")
    fleet.ready("web-late", "late", on=free)
    moved = move_on(fleet.api, path)
    refusal = fleet.refused("merge")
    assert said in refusal
    assert "web-late is stopped behind api-expand" in refusal
    assert (fleet.api.git("rev-parse", "main"), fleet.web.git("rev-parse", "main")) == (moved, free)
    assert fleet.pieces()["api-expand", "last merge"]["verdict"] == "failed"


def test_steps_that_only_fail_together_are_neither_merged_nor_deployed(unordered):
    unordered.edit("true", 'test "$state" != "both new" || exit 4', "helper.sh")
    unordered.ready("api-expand", "both")
    unordered.ready("web-switch", "new")
    assert "web-switch is not merged: proof seam failed" in unordered.refused("merge")
    unordered.web.git("merge", "web-switch")
    assert "web-switch is not deployed: proof seam failed" in unordered.refused("deploy")
    assert unordered.states() == ["deployed", "merged"]


def test_the_two_orders_can_differ(tmp_path):
    fleet = Fleet(tmp_path, "[api-expand, {name: web-switch, merge_after: []}]")
    fleet.hand_off("api-expand", "both")
    fleet.ready("web-switch", "new")
    fleet.web.git("switch", "-qc", "elsewhere")
    fleet.ok("merge")
    assert (fleet.web.git("show", "main:value"), fleet.web.read("value")) == ("new", "old\n")
    assert moves(fleet)["deploy", "web-switch"] == ["the deployment of api-expand"]


def test_two_steps_from_one_base_are_proved_together(tmp_path):
    fleet = Fleet(tmp_path, "[api-expand, {name: api-more, base: main}]")
    fleet.edit("true", 'ls "$REMIT_CHECKOUT_API" >> "$TRACE"', "helper.sh")
    fleet.ready("api-expand", "both")
    fleet.ready("api-more", "x", path="more")
    assert fleet.trace()[-3:] == ["seam api-more both old", "more", "value"]
    fleet.ok("merge")
    assert (fleet.api.read("value"), fleet.api.read("more")) == ("both\n", "x\n")


def test_a_killed_train_resumes_and_two_at_once_do_each_thing_once(fleet):
    fleet.edit("true", 'test "$DIE" != "$REMIT_STEP" || kill -9 "$TRAIN"', "helper.sh")
    fleet.ready("api-expand", "both")
    fleet.ready("web-switch", "new")
    move_on(fleet.api)
    killed = fleet.home.sh("DIE=web-switch TRAIN=$$ exec remit plan merge plan.yaml")
    assert (killed.returncode, fleet.states()[:2]) == (-9, ["merged", "mergeable"])
    fleet.trace()
    command = ["remit", "plan", "merge", "plan.yaml", "api-expand", "web-switch"]
    trains = [subprocess.Popen(command, cwd=fleet.home.root, env=fleet.env) for _ in range(2)]
    assert [train.wait(60) for train in trains] == [0, 0]
    assert fleet.trace() == ["seam web-switch both new"]
    assert fleet.states()[:2] == ["merged", "merged"]


def with_remote(fleet):
    remote = str(fleet.root / "api.git")
    fleet.api.git("init", "-q", "--bare", remote)
    fleet.api.git("remote", "add", "origin", remote)
    fleet.api.git("push", "-qu", "origin", "main")
    return lambda: fleet.api.git("-C", remote, "rev-parse", "main")


def test_nothing_is_pushed_unless_asked(fleet):
    pushed = with_remote(fleet)
    candidate = fleet.ready("api-expand", "both")
    fleet.ok("merge")
    assert pushed() == fleet.bases["api"]
    move_on(fleet.api)
    fleet.ok("merge", "--push")
    assert pushed() == candidate


def test_a_squash_on_a_forge_counts_and_can_be_built_on(tmp_path):
    fleet = Fleet(tmp_path, "[api-expand, api-more]")
    with_remote(fleet)
    first = fleet.hand_off("api-expand", "both")
    fleet.ready("api-more", "more", on=first)
    fleet.api.git("switch", "-qc", "forge")
    squashed = move_on(fleet.api, "value", "both\n")
    move_on(fleet.api)
    fleet.api.git("push", "-q", "origin", "forge:main")
    fleet.api.git("switch", "-q", "main")
    assert fleet.status()["steps"][0]["merged_as"] == squashed
    fleet.ok("merge")
    assert (fleet.api.read("value"), fleet.api.read("other")) == ("more\n", "new\n")
    assert fleet.states() == ["merged", "merged"]


def test_steps_merged_in_one_commit_do_not_deploy_each_other_early(tmp_path):
    fleet = Fleet(tmp_path, "[api-expand, web-switch, api-more]")
    fleet.hand_off("api-more", "more", on=fleet.hand_off("api-expand", "both"))
    fleet.api.git("merge", "--no-ff", "api-more")
    assert "since api-more was merged in the same commit" in fleet.refused("deploy", "api-expand")


def test_a_candidate_on_the_checked_out_branch_is_not_thereby_merged(fleet):
    fleet.api.git("switch", "-qc", "feature")
    move_on(fleet.api, "value")
    fleet.ok("handoff", "api")
    assert fleet.states()[0] == "locally verified"


@pytest.mark.parametrize(
    ("command", "said"),
    [("; :", "printed no release identifier"), ("; echo r1; exit 5", "failed with status 5")],
)
def test_a_deployment_needs_success_and_an_identifier(unordered, command, said):
    unordered.edit("; echo web-1", command)
    unordered.ready("web-switch", "new")
    unordered.ok("merge")
    assert said in unordered.refused("deploy")
    assert unordered.states()[1] == "merged"


def test_a_missing_command_says_what_to_add(unordered):
    unordered.edit("    observe: 'true'\n", "")
    unordered.ready("web-switch", "new")
    unordered.ok("merge")
    unordered.ok("deploy")
    assert "add `observe: COMMAND` to web" in unordered.refused("observe")


def test_the_offered_approval_is_for_the_candidate_that_was_shown(fleet):
    shown = fleet.hand_off("api-expand", "both")
    fleet.ok("verify")
    assert f"approve plan.yaml api-expand --candidate {shown[:12]}" in fleet.ok("next")
    newer = fleet.hand_off("api-expand", "other")
    fleet.ok("verify")
    assert f"is {newer[:7]}" in fleet.refused("approve", "api", "--candidate", shown[:12])
    fleet.ok("approve", "api", "--candidate", newer[:12])
    assert fleet.states()[0] == "mergeable"


def test_an_open_question_holds_a_merge(fleet):
    fleet.ready("api-expand", "both")
    fleet.run("ask", "api-expand", "Which field wins?")
    assert "an answer to question" in fleet.refused("merge", "api-expand")
    status = fleet.status()
    assert status["steps"][0]["state"] == "integration verified"
    assert status["signals"]["stops_for_missing_rules"] == 1


def test_implementers_look_and_verify_their_own_but_advance_nothing(fleet):
    fleet.hand_off("api-expand", "both", REMIT_SESSION="server")
    for caller in {"REMIT_SESSION": "browser"}, {"CLAUDECODE": "1"}:
        assert "only a person or the coordinator (lead)" in fleet.refused("verify", "api", **caller)
    for verb in "verify", "status", "next":
        fleet.ok(verb, REMIT_SESSION="server")
    for verb in "approve", "merge", "deploy", "observe":
        refusal = fleet.refused(verb, "api-expand", REMIT_SESSION="server")
        assert refusal.endswith(f"remit plan {verb} plan.yaml api-expand")
    fleet.ok("approve", "api-expand", REMIT_SESSION="lead")
    fleet.home.write("ownership/remit.toml", '[roles]\nchief = "coordinator"\n')
    fleet.home.write("ownership/docs.allow", "/docs/\n")
    fleet.ok("merge", REMIT_SESSION="chief")


def test_the_coordinators_own_commit_is_not_approved(fleet):
    candidate = fleet.hand_off("api-expand", "both")
    authors.record(fleet.api.repo, Caller(Kind.NAMED, "lead"), candidate)
    fleet.ok("verify")
    assert f"the coordinator made commit {candidate[:7]}" in fleet.refused("approve", "api")
