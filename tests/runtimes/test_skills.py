"""Skills and subagent definitions, laid out for each runtime beside the user's own."""

import tomllib

import pytest
import yaml

from remit import doctor, wiring
from remit.runtimes import RUNTIMES
from remit.runtimes.skills import Definition

AWKWARD = 'Say: "né" # \\n \'\'\' """\n\n\ttwo\\\n"'
SKILL = Definition("skill", "greet", 'Greets: "anyone" #1', "Hello.\n")
SUBAGENT = Definition("subagent", "greeter", "Greets.", "Hello.\n")
CLAUDES = [".claude/agents/greeter.md", ".claude/skills/greet/SKILL.md"]
COMMON_SKILL = ".agents/skills/greet/SKILL.md"


def wire(scratch, *runtimes):
    list(wiring.install(scratch.repo, [RUNTIMES[name] for name in runtimes]))


def teach(scratch, *definitions, topic="manners"):
    return "\n".join(wiring.teach(scratch.repo, {topic: definitions}))


def installed(root):
    paths = [*root.glob(".*/agents/*"), *root.glob(".*/skills/*/*")]
    return sorted(str(it.relative_to(root)) for it in paths)


@pytest.fixture
def taught(shop):
    wire(shop, "claude")
    teach(shop, SKILL, SUBAGENT)
    return shop


@pytest.mark.parametrize(
    ("runtimes", "paths"),
    [
        (["claude"], CLAUDES),
        (["codex"], [COMMON_SKILL, ".codex/agents/greeter.toml"]),
        (["gemini", "cursor"], [COMMON_SKILL]),
        (["copilot"], [COMMON_SKILL, ".github/agents/greeter.agent.md"]),
        (["claude", "copilot", "cursor", "opencode"], [*CLAUDES, ".opencode/agents/greeter.md"]),
    ],
)
def test_each_runtime_gets_one_copy_that_git_does_not_see(shop, runtimes, paths):
    wire(shop, *runtimes)
    teach(shop, SKILL, SUBAGENT)
    assert installed(shop.root) == paths
    assert shop.git("status", "--porcelain") == ""


def test_any_text_reads_back_from_each_format(shop):
    wire(shop, "claude", "codex")
    teach(shop, Definition("subagent", "greeter", AWKWARD, f"{AWKWARD}\n"))
    fields = {"name": "greeter", "description": AWKWARD}
    toml = tomllib.loads(shop.read(".codex/agents/greeter.toml"))
    assert toml == {**fields, "developer_instructions": f"{AWKWARD}\n"}
    assert yaml.safe_load(shop.read(CLAUDES[0]).split("---\n")[1]) == fields


def test_ours_are_refreshed_and_dropped_and_another_topic_stays(taught):
    taught.write(CLAUDES[1], "\ufeff" + taught.read(CLAUDES[1]).replace("\n", "\r\n"))
    teach(taught, Definition("skill", "greet", "Greets.", "Good day.\n"))
    teach(taught, topic="other")
    assert installed(taught.root) == CLAUDES[1:]
    assert "Good day." in taught.read(CLAUDES[1])


@pytest.mark.parametrize("edit", ["sed -i~ s/Hello/Hi/ {}", "echo Hi >> {}", "git add -f {}"])
def test_one_that_was_edited_or_tracked_is_never_replaced_or_removed(taught, edit):
    taught.sh(edit.format(CLAUDES[0]))
    theirs = taught.read(CLAUDES[0])
    said = teach(taught, Definition("subagent", "greeter", "Greets.", "Good day.\n"))
    assert f"edited or committed: {CLAUDES[0]}" in said
    list(wiring.uninstall(taught.repo))
    assert taught.read(CLAUDES[0]) == theirs


def test_a_file_of_the_users_own_stays_and_git_still_sees_it(shop):
    shop.write(CLAUDES[0], "Mine.\n")
    shop.git("worktree", "add", "-q", "../apart")
    wire(shop, "claude")
    assert CLAUDES[0] in teach(shop, SKILL, SUBAGENT)
    assert shop.read(CLAUDES[0]) == "Mine.\n"
    assert shop.git("status", "--porcelain", "-uall") == f"?? {CLAUDES[0]}"


def test_git_sees_a_file_of_the_users_where_ours_once_was(taught):
    taught.write(CLAUDES[0], "Mine.\n")
    teach(taught, SUBAGENT)
    taught.write(CLAUDES[1], "Mine.\n")
    assert taught.git("ls-files", "--others", "--exclude-standard").split() == CLAUDES


def test_a_new_worktree_has_them_as_the_user_edited_them(taught):
    taught.write(CLAUDES[0], taught.read(CLAUDES[0]).replace("Hello", "Hi"))
    taught.ok("remit", "worktree", "start", "billing")
    assert "Hi." in taught.read(f".agent-work/billing/{CLAUDES[0]}")
    assert "Hello." in taught.read(f".agent-work/billing/{CLAUDES[1]}")
    assert taught.git("status", "--porcelain", cwd=".agent-work/billing") == ""
    list(wiring.uninstall(taught.repo))
    assert not (taught.root / ".agent-work/billing/.claude").exists()


def test_doctor_misses_them_and_they_come_back_after_a_clean(taught):
    (taught.root / CLAUDES[0]).unlink()
    findings = [it for check in doctor.examine(taught.repo) for it in check.findings]
    assert any(it.problem.endswith("subagents: greeter") for it in findings)
    taught.git("clean", "-qfdx")
    wiring.reinstate(taught.repo)
    assert installed(taught.root) == CLAUDES


def test_uninstall_leaves_no_folder_behind(shop):
    before = set(shop.root.iterdir())
    wire(shop, *RUNTIMES)
    teach(shop, SKILL, SUBAGENT)
    list(wiring.uninstall(shop.repo))
    assert set(shop.root.iterdir()) == before


def test_a_linked_folder_is_followed_only_inside_the_tree(shop, tmp_path):
    (shop.root / "our [skills]").mkdir()
    (outside := tmp_path / "dotfiles").mkdir()
    wire(shop, "claude")
    (shop.root / ".claude/skills").symlink_to("../our [skills]")
    (shop.root / ".claude/agents").symlink_to(outside)
    shop.commit_all()
    assert ".claude/agents leads out of the tree" in teach(shop, SKILL, SUBAGENT)
    assert "Hello." in shop.read(CLAUDES[1])
    assert (list(outside.iterdir()), shop.git("status", "--porcelain")) == ([], "")
    list(wiring.uninstall(shop.repo))
    assert list((shop.root / ".claude/skills").iterdir()) == []


def test_a_file_in_a_folders_place_is_left_alone(shop):
    shop.write(".agents", "Mine.\n")
    wire(shop, "codex")
    assert COMMON_SKILL in teach(shop, SKILL)
    assert shop.read(".agents") == "Mine.\n"
