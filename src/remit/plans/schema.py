"""The manifest's keys. Both the reader and the JSON Schema come from this one description."""

from remit.plans.shapes import Count, Json, Many, Record, Shape, Switch, Text

VERSION = 1

_TEXT = Text()
_LINE = Text("one line of text", r"[^\x00-\x1f\x7f]+")
_COMMAND = Text("a command")
# These become the names of files and of git's refs.
_NAME = Text(
    "a name of up to 64 letters, digits, `.`, `_` and `-`",
    r"(?!.*\.\.)(?!.*\.(lock)?$)\w[\w.-]{0,63}",
)
_REVISION = Text("a commit's hash or a tag", r"[^\s\x00-\x1f-][^\s\x00-\x1f]*")
_BRANCH = Text("a branch's name", r"(?!-)(?!.*\.\.)[^\s\x00-\x1f~^:?*\[\\]+")

_WORK: dict[str, tuple[Shape, str]] = {
    "base": (_REVISION, "The commit that the work builds on."),
    "allow": (Many(_LINE), "The paths that may change, as gitignore patterns. By default, all."),
    "accept": (Many(_COMMAND), "Commands that must pass on the candidate, in a clean checkout."),
    "deploy": (_COMMAND, "Deploys the merged commit, and prints the release's identifier last."),
    "observe": (_COMMAND, "Passes if the deployed release behaves."),
}
_REPOSITORY = Record(
    "a repository",
    {
        "name": (_NAME, "What the plan calls it."),
        "owns": (Many(_LINE), "The decisions that it alone makes."),
        "path": (_LINE, "Where it is, from the plan's folder."),
        "target": (_BRANCH, "The branch to merge into."),
        "forbidden": (Many(_TEXT), "Decisions that its agent must not make."),
        **_WORK,
    },
    required=("name",),
    or_name=True,
)
_STEP = Record(
    "a step",
    {
        "name": (_NAME, "The state that the step brings about."),
        "repository": (_NAME, "By default, the one whose name the step's starts with."),
        "needs": (Many(_NAME), "Steps that merge and deploy first. By default, the one before."),
        "merge_after": (Many(_NAME), "Steps that merge first."),
        "deploy_after": (Many(_NAME), "Steps that deploy first."),
        "cleanup": (Switch(), "Locked until `remove_after` has evidence."),
        "proof": (
            Many(_NAME, may_be_empty=False),
            "The proofs that it must pass. By default, all.",
        ),
        **_WORK,
    },
    required=("name",),
    or_name=True,
)
_CONDITION = Record(
    "a removal condition",
    {
        "name": (_LINE, "What must be seen. A date or a duration is not enough."),
        "run": (_COMMAND, "Passes once the condition holds."),
        "owner": (_LINE, "Who answers for the removal."),
    },
    required=("name",),
    or_name=True,
)
_PROOF = Record(
    "a proof",
    {
        "name": (_NAME, "What the plan calls it."),
        "run": (_COMMAND, "Runs over clean checkouts of the pinned candidates."),
        "repositories": (Many(_NAME, may_be_empty=False), "Those that it reads. By default, all."),
    },
    required=("name",),
    or_name=True,
)
_CONTRACT = Record(
    "a contract file",
    {
        "repository": (_NAME, "The repository that holds it."),
        "path": (_LINE, "A file, folder or pattern, from that repository's root."),
        "owner": (Text("the one repository or step that may change it"), "Who may change it."),
    },
    required=("repository", "path", "owner"),
)
_FLAG = Record(
    "a flag",
    {
        "name": (_LINE, "The feature flag."),
        "owner": (_LINE, "Who answers for it."),
        "remove_after": (_CONDITION, "What must be seen before it goes."),
    },
    required=("name", "owner", "remove_after"),
)
_BUDGET = Record(
    "the compatibility budget",
    {
        "inputs": (Many(_TEXT), "What is accepted meanwhile."),
        "outputs": (Many(_TEXT), "What is emitted meanwhile."),
        "stored_data": (Many(_TEXT), "What must stay readable."),
        "procedure": (Many(_TEXT), "What operators must do."),
        "rollback": (Many(_TEXT), "What must hold if a release is taken back."),
    },
)
PLAN = Record(
    "a plan",
    {
        "version": (Count(f"{VERSION}; a later one needs a newer remit", VERSION), "The format."),
        "change_id": (_NAME, "The change's name."),
        "contract_revision": (_LINE, "The revision of the contract that all work is built on."),
        "coordinator": (_LINE, "Who answers for the outcome."),
        "max_under_way": (Count(), "How many steps may be under way at once."),
        "repositories": (Many(_REPOSITORY, may_be_empty=False), "Where the change is made."),
        "sequence": (Many(_STEP, may_be_empty=False), "The steps."),
        "remove_after": (_CONDITION, "What must be seen before clean-up."),
        "proof": (Many(_PROOF), "The tests of the seams between repositories."),
        "invariants": (Many(_TEXT), "What must stay true throughout."),
        "forbidden": (Many(_TEXT), "Decisions that no agent may make."),
        "contracts": (Many(_CONTRACT), "Files that have one owner each."),
        "flags": (Many(_FLAG), "Feature flags."),
        "compatibility": (_BUDGET, "What old and new must share, and for how long."),
    },
    required=("change_id", "contract_revision", "coordinator", "repositories", "sequence"),
)


def json_schema() -> Json:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, "title": "A Remit plan", **PLAN.schema()}
