import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remit import files
from remit.git import Git
from remit.ownership import history
from remit.ownership.allowlist import Allowlist
from remit.ownership.check import check_partition
from remit.ownership.listing import Listing
from remit.ownership.mend import mend
from remit.ownership.partition import Partition, sources
from remit.ownership.stale import explanation, survey
from tests.scratch import Scratch

MOVE = "git mv src/billing src/pay"
COMMIT = "git add -A; git commit -qm step"


def do(shop, *steps):
    shop.ok("bash", "-ec", "\n".join(steps))


def allow(shop, **allowlists):
    for name, text in allowlists.items():
        shop.write(f"ownership/{name}.allow", text)
    shop.commit_all()


def look(shop):
    found = survey(shop.repo, Partition.load(shop.repo).pattern_lists)
    return [stale.line.text for stale in found.stale], [line.text for line in found.unmatched]


def fixed(shop, name="billing"):
    assert mend(shop.repo)
    assert check_partition(sources(shop.repo), shop.repo).messages == []
    assert mend(shop.repo) == []
    return shop.read(f"ownership/{name}.allow")


def why(shop, path):
    return explanation(shop.repo, Partition.load(shop.repo).allowlists["billing"], path)


def test_check_fails_until_a_person_fixes_it(shop):
    do(shop, MOVE)
    result = shop.remit("check")
    assert (result.returncode, result.stdout) == (
        1,
        "ownership/billing.allow:1: /src/billing/ is stale: 2 files moved to src/pay/\n",
    )
    [stale] = json.loads(shop.remit("check", "--json").stdout)["stale"]
    assert stale["moved"]["src/billing/fees.py"] == "src/pay/fees.py"
    assert "only a person" in shop.session("billing").remit("check", "--fix").stderr
    assert shop.ok("remit", "check", "--fix").splitlines() == [
        "ownership/billing.allow:1: /src/billing/ is now /src/pay/",
        "2 allowlists, no overlap.",
    ]


def test_a_line_that_never_matched_is_only_noted(empty):
    empty.write("ownership/a.allow", "/new/\n")
    result = empty.remit("check")
    assert result.returncode == 0
    assert result.stderr == "note: ownership/a.allow:1: /new/ matches no file\n"


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([MOVE, COMMIT], "/src/pay/"),
        (["mv src/billing src/pay"], "/src/pay/"),
        (["mv src/billing src/pay", "git add src/pay"], "/src/pay/"),
        (["mv src/billing src/pay", "git add -N src/pay; git init -q nested"], "/src/pay/"),
        (["mv src/billing ':[a]'"], r"/:\[a\]/"),
        (["mv src/billing src/pay", "git add -u"], "/src/pay/"),
        ([MOVE, COMMIT, "git mv src/pay b", COMMIT, "git mv b c", "mv c d"], "/d/"),
        ([MOVE, "echo rewritten > src/pay/fees.py", COMMIT], "/src/pay/"),
        ([MOVE, COMMIT, "echo more > src/pay/more.py", COMMIT], "/src/pay/"),
        ([MOVE, "mkdir -p src/billing/__pycache__; touch src/billing/__pycache__/a"], "/src/pay/"),
        ([MOVE, "git mv src/orders src/sales", COMMIT], "/src/pay/"),
        (["mkdir a b; mv src/billing/api.py a", COMMIT, "mv src/billing/* b"], "/a/ /b/"),
        (["mv src/billing/* src/core", COMMIT], "/src/core/api.py /src/core/fees.py"),
        (["git mv -- src/billing $'-[é] #\\n*'", COMMIT], r"/-\[é\] \#?\*/"),
        (["git switch -qc b", MOVE, COMMIT, "git switch -q -; git merge --no-ff b"], "/src/pay/"),
        (["git rm -rq src/billing", COMMIT], ""),
        ([MOVE, COMMIT, "rm -r src/pay"], ""),
        ([MOVE, COMMIT, "echo /src/pay/ >> ownership/billing.allow"], "/src/pay/"),
    ],
)
def test_a_line_follows_its_files(shop, steps, expected):
    do(shop, *steps)
    index = shop.read(".git/index")
    assert " ".join(fixed(shop).splitlines()) == expected
    assert shop.read(".git/index") == index


@pytest.mark.parametrize(
    "steps",
    [
        ["git mv src/billing/fees.py src/core"],
        ["git rm -rq --cached src/billing; echo billing/ >> .gitignore", COMMIT],
        ["git switch -qc b", MOVE, COMMIT, "git switch -q main"],
        ["git sparse-checkout set ownership src/orders"],
        ["mkdir build; touch build/a; echo /build/ >> ownership/billing.allow"],
    ],
)
def test_nothing_to_report(shop, steps):
    do(shop, *steps)
    assert look(shop) == ([], [])


def test_a_path_that_is_assigned_afresh_is_not_stale(shop):
    do(shop, "git rm -rq src/billing", COMMIT)
    assert fixed(shop) == ""
    do(shop, COMMIT, "echo /src/billing/ > ownership/billing.allow")
    assert look(shop) == ([], ["/src/billing/"])
    do(shop, COMMIT)
    assert look(shop) == ([], ["/src/billing/"])


def test_a_path_is_assigned_afresh_before_the_fix_is_committed(shop):
    do(shop, MOVE, COMMIT)
    mend(shop.repo)
    shop.ok("remit", "assign", "billing", "src/billing/")
    assert look(shop) == ([], ["/src/billing/"])


def test_staleness_stops_no_commit(shop):
    shop.ok("remit", "init")
    do(shop, MOVE, "echo '# note' >> ownership/billing.allow", COMMIT)
    assert look(shop) == (["/src/billing/"], [])


def test_a_fix_is_not_deterred_by_an_overlap_that_moved_along(shop):
    allow(shop, styles="*.css\n")
    do(shop, MOVE)
    mend(shop.repo)
    assert shop.read("ownership/billing.allow") == "/src/pay/api.py\n/src/pay/fees.py\n"


def test_a_carve_out_that_leaves_its_folder(shop):
    allow(shop, billing="/src/billing/\n!/src/billing/fees.py\n", fees="/src/billing/fees.py\n")
    do(shop, "git mv src/billing/fees.py src/billing/tax.py", COMMIT)
    assert fixed(shop) == "/src/billing/\n!/src/billing/tax.py\n"
    do(shop, "git mv src/billing/tax.py src/core", COMMIT)
    assert fixed(shop) == "/src/billing/\n"
    assert shop.read("ownership/fees.allow") == "/src/core/tax.py\n"


def test_a_folder_moves_with_a_peers_part_of_it(shop):
    allow(shop, billing="/src/billing/\n!/src/billing/fees.py\n", fees="/src/billing/fees.py\n")
    do(shop, MOVE, COMMIT)
    assert fixed(shop) == "/src/pay/\n!/src/pay/fees.py\n"
    assert shop.read("ownership/fees.allow") == "/src/pay/fees.py\n"


def test_a_peer_that_was_given_the_destination_keeps_it(shop):
    do(shop, MOVE, COMMIT)
    allow(shop, pay="/src/pay/\n")
    assert fixed(shop) == ""
    assert shop.read("ownership/pay.allow") == "/src/pay/\n"


def test_an_allowlist_that_was_never_committed(shop):
    shop.ok("remit", "assign", "core", "src/core")
    do(shop, "git mv src/core src/base; git commit -qm move")
    shop.ok("remit", "assign", "core", "README.md")
    assert fixed(shop, "core") == "/src/base/\n/README.md\n"


def test_globs(shop):
    shop.write("web/a.coffee", "a = 1\n")
    allow(shop, billing="/src/billing/**/*.py\n/web/*.coffee\n")
    do(shop, MOVE, "git mv web/a.coffee web/a.js", COMMIT)
    assert fixed(shop) == "/src/pay/**/*.py\n/web/a.js\n"


def test_carve_outs_move_along(shop):
    allow(
        shop, rest="*\n!/src/billing/\n!/src/orders/\n", billing="/src/billing/\n!/src/billing/g/"
    )
    do(shop, MOVE, "git rm -rq src/orders", COMMIT)
    assert fixed(shop, "rest") == "*\n!/src/pay/\n"
    assert shop.read("ownership/billing.allow") == "/src/pay/\n!/src/pay/g/"


def test_a_carve_out_stays_while_a_peer_claims_the_old_place(shop):
    allow(shop, rest="*\n!/src/billing/\n!/src/orders/\n")
    do(shop, MOVE, COMMIT)
    allow(shop, billing="/src/billing/new/\n")
    assert fixed(shop, "rest") == "*\n!/src/billing/\n!/src/pay/\n!/src/orders/\n"


@pytest.mark.parametrize("move", ["git mv src/billing src/orders", "mv src/billing/f* src/orders"])
def test_a_peer_keeps_what_moved_into_its_folder(shop, move):
    do(shop, move, "rm -rf src/billing", COMMIT)
    [edit] = mend(shop.repo)
    assert "is removed; orders owns src/orders/" in str(edit)
    assert shop.read("ownership/orders.allow") == "/src/orders/\n"


def test_two_folders_that_merge_are_divided_by_file(shop):
    do(shop, "echo 2 > src/orders/model.py; git rm -q src/orders/api.py", COMMIT)
    do(shop, MOVE, "mv src/orders/* src/pay", COMMIT)
    assert fixed(shop) == "/src/pay/api.py\n/src/pay/fees.py\n"
    assert shop.read("ownership/orders.allow") == "/src/pay/model.py\n"


def test_the_rest_of_each_file_is_kept(shop):
    settings = '# "/README.md"\r\nshared = [\r\n "/README.md", # docs\r\n]\r\ngenerated = [%s]\r\n'
    shop.write("ownership/remit.toml", settings % "'/src/core/'")
    allow(shop, billing="\ufeff/src/billing/\r\n\r\n# café\r\n/later")
    do(shop, MOVE, "git mv README.md READ.md", COMMIT, "git rm -rq src/core")
    assert fixed(shop) == "\ufeff/src/pay/\r\n\r\n# café\r\n/later"
    assert shop.read("ownership/remit.toml") == (settings % "").replace('ME.md",', '.md",')


def test_all_files_or_none(shop, monkeypatch):
    do(shop, MOVE, "git mv src/orders src/sales")
    before, written, replace = sources(shop.repo), [], files.replace

    def second_fails(path, content):
        written.append(path)
        if len(written) == 2:
            raise OSError("disk full")
        replace(path, content)

    monkeypatch.setattr(files, "replace", second_fails)
    with pytest.raises(OSError, match="disk full"):
        mend(shop.repo)
    assert sources(shop.repo) == before


def test_an_unborn_branch(empty):
    empty.write("ownership/billing.allow", "/a/\n")
    do(empty, "mkdir a; echo 1 > a/f; git add a; mv a b")
    assert fixed(empty) == "/b/\n"


def test_a_shallow_clone_notes_what_it_cannot_see(shop, tmp_path):
    do(shop, MOVE, COMMIT, f"git clone -q --depth 1 file://$PWD {tmp_path}/clone")
    assert look(Scratch(tmp_path / "clone", shop.env)) == ([], ["/src/billing/"])


def test_a_move_beyond_the_recent_commits(shop, monkeypatch):
    monkeypatch.setattr(history, "RECENT_COMMITS", 2)
    monkeypatch.setattr(history, "OLDER_STEPS", 2)
    do(shop, MOVE, COMMIT, *["git commit -qm more --allow-empty"] * 7)
    assert fixed(shop) == "/src/pay/\n"


def test_a_refusal_is_explained_only_where_the_files_went(shop):
    do(shop, MOVE, COMMIT)
    for path in "src/pay", "src/pay/api.py", "src/pay/new/file.py":
        assert "billing.allow:1: /src/billing/ is stale" in why(shop, path)
    assert "remit check --fix" in why(shop, "src/pay/")
    assert why(shop, "src/orders/api.py") is None
    shop.write(".git/index", "broken")
    assert why(shop, "src/pay/api.py") is None


def test_a_sound_allowlist_costs_a_refusal_no_git_call(shop, monkeypatch):
    calls = []
    monkeypatch.setattr(Git, "attempt", lambda *arguments, **_: calls.append(arguments))
    assert (why(shop, "src/orders/api.py"), calls) == (None, [])


PATHS = [f"{a}/{b}/{c}{n}.py" for a in "ab" for b in ("a", "bc") for c in "ab" for n in range(40)]
PARTS = st.sampled_from(["a", "bc", "*", "**", "b*", "*c", "*7.py", "a1?.py", "*3*", "[ab]2.py"])


@given(st.sampled_from(["", "/"]), st.lists(PARTS, min_size=1, max_size=3), st.booleans())
def test_a_listing_finds_what_a_plain_search_finds(start, parts, folder):
    [line] = Allowlist.parse("", "", start + "/".join(parts) + "/" * folder).lines
    assert set(Listing(PATHS, False).matching(line)) == set(filter(line.matches, PATHS))
