import subprocess
import sys
from itertools import product

import pathspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from remit.errors import BrokenFileError
from remit.ownership.allowlist import Allowlist
from remit.ownership.overlap import find_overlaps


def allowlists(*texts, folds_case=False):
    return [
        Allowlist.parse(name, f"{name}.allow", text, folds_case=folds_case)
        for name, text in zip("abcd", texts, strict=False)
    ]


def collisions(*texts, **options):
    found = find_overlaps(allowlists(*texts, **options))
    return [(*(line.text for line in overlap.lines), overlap.example) for overlap in found]


@pytest.mark.parametrize(
    ("first", "second", "example"),
    [
        ("*.css", "/src/billing/", "src/billing/x.css"),
        ("/src/billing", "/src/billing/api.py", "src/billing/api.py"),
        ("/src/billing", "*.py", "src/billing/x.py"),
        ("/src/*", "*.py", "src/x.py"),
        ("docs", "/docs/guide.md", "docs/guide.md"),
        ("docs", "*.md", "docs/x.md"),
        ("/src/", "/src/billing/", "src/billing/x"),
        ("/README.md", "README.md", "README.md"),
        ("Makefile", "/src/", "src/Makefile"),
        ("test_*", "*.py", "test_x.py"),
        ("/src/**/gen/", "/src/billing/**", "src/billing/gen/x"),
        ("/v[0-4].txt", "/v[!0-3].t?t", "v4.txt"),
        ("/app/\\[id\\]/", "*.tsx", "app/[id]/x.tsx"),
        ("/a\\*", "/a?", "a*"),
        ("/résumé/", "*.日本", "résumé/x.日本"),
        ("/[à-ü]", "/[!à-û]", "ü"),
        ("/.?", "/?[.a]", ".a"),
        ("/conf.d", "/conf.d/a.ini", "conf.d/a.ini"),
        ("*.js", "/vendor/chart.js/*.css", "vendor/chart.js/x.css"),
        ("*.d", "/etc/*.d/a.ini", "etc/x.d/a.ini"),
        ("/a[.b]c", "*.py", "abc/x.py"),
        ("/.github", "*.yml", ".github/x.yml"),
        ("/api/v1.2", "*.py", "api/v1.2/x.py"),
        ("/Shop.Billing", "*.cs", "Shop.Billing/x.cs"),
        ("/src/Profile", "*.tsx", "src/Profile/x.tsx"),
        ("/src/license", "*.py", "src/license/x.py"),
        ("*.css\n!/src/", "*.css", "x.css"),
        ("/docs\n!/docs/", "/docs", "docs"),
        ("*.py\n!/src/\n/src/keep/", "/src/*/a.txt", "src/keep/a.txt"),
    ],
)
def test_an_overlap_has_a_natural_example(first, second, example):
    for pair in (first, second), (second, first):
        assert [found[2] for found in collisions(*pair)] == [example]
    for text in first, second:
        assert pathspec.PathSpec.from_lines("gitignore", text.split("\n")).match_file(example)


def test_a_star_takes_the_folders_that_it_matches():
    assert collisions("/src/*", "/src/a/b.py") == [("/src/*", "/src/a/b.py", "src/a/b.py")]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("/src/billing/", "/src/billing2/"),
        ("/src/billing/", "/src/Billing/"),
        ("*.css\n!/src/", "/src/billing/"),
        ("*.css", "/src/billing/\n!*.css"),
        ("*.css\n!/src/**/*.css", "/src/billing/"),
        ("*\n!/src/billing/", "/src/billing/"),
        ("/[a-c]x\n!/a?\n!/[bc]*", "*"),
        ("/v[0-4]", "/v[5-9]"),
        ("/a\\*", "/ab"),
        ("/.?", "/?."),
        ("*.css", "*.py"),
        ("*.R", "*.PNG"),
        ("/README.md", "*.css"),
        ("/README.md", "*/"),
        ("/README.md", "docs"),
        ("Makefile", "*.py"),
        ("/LICENSE", "*.py"),
        ("/.gitignore", "*.py"),
        ("/.python-version", "*.py"),
        ("*.css", "/src/*/api.py"),
        ("*.css", "/src/**/*.py"),
        ("*.css", "/.*/a.py"),
        ("/chart.js/*.js", "*.py"),
        ("/docs/*/*.js", "/docs/chart.js/**/*.css"),
    ],
)
def test_disjoint(first, second):
    assert collisions(first, second) == collisions(second, first) == []


def test_each_pair_of_deciding_lines_is_reported_once():
    assert collisions("/src/a/\n/src/\n/src/b/\n/lib/", "*.css\n*.py\n!/lib/") == [
        ("/src/", "*.css", "src/x.css"),
        ("/src/", "*.py", "src/x.py"),
        ("/src/b/", "*.css", "src/b/x.css"),
        ("/src/b/", "*.py", "src/b/x.py"),
    ]


def test_involving_keeps_one_sessions_overlaps():
    lists = allowlists("/a/", "/a/b/\n/c/", "/c/d")
    assert [each.sessions for each in find_overlaps(lists)] == [("a", "b"), ("b", "c")]
    assert [each.sessions for each in find_overlaps(lists, involving="c")] == [("b", "c")]


def test_folded_case():
    assert (
        collisions("/Src/CAFE\u0301/", "/src/café/*.PY", folds_case=True)[0][2] == "src/café/x.py"
    )
    assert collisions("/Makefile\n/LICENSE", "*.py", folds_case=True) == []
    assert collisions("/[A-C]", "/[!a-c]", folds_case=True) == []


@pytest.mark.parametrize(
    ("first", "second", "problem"),
    [
        ("/ok/\n" + "*a" * 40 + "b", "*", "more than 10 `*`"),
        ("/ok/\n*a" + "?" * 24, "*", "more than 5,000 steps"),
    ],
)
def test_a_pathological_pattern_is_refused_with_its_place(first, second, problem):
    with pytest.raises(BrokenFileError) as refusal:
        collisions(first, second)
    assert (refusal.value.file, refusal.value.line) == ("a.allow", 2)
    assert problem in refusal.value.problem


def test_many_carve_outs_are_within_the_limit():
    folders = [f"/src/part{number}/" for number in range(300)]
    carved = "\n".join(["*.css", *(f"!{folder}*.css" for folder in folders)])
    assert collisions(carved, "\n".join(f"{folder}*.*" for folder in folders)) == []


def test_the_proof_imports_no_library_but_the_matcher():
    script = (
        "import sys, remit.ownership.allowlist; before = set(sys.modules);"
        "import remit.ownership.overlap;"
        "added = {name.split('.')[0] for name in set(sys.modules) - before};"
        "print(*added - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["remit"]


def random_allowlists(tokens):
    name = st.lists(st.sampled_from(tokens), min_size=1, max_size=2).map("".join)
    line = st.tuples(
        st.sampled_from(["", "", "!"]),
        st.sampled_from(["", "/"]),
        st.lists(name | st.just("**"), min_size=1, max_size=3).map("/".join),
        st.sampled_from(["", "/"]),
    ).map("".join)
    return st.lists(st.lists(line, min_size=1, max_size=4).map("\n".join), min_size=2, max_size=2)


def paths(names, depth):
    return [path for size in range(1, depth + 1) for path in product(names, repeat=size)]


@pytest.mark.parametrize(
    ("tokens", "universe"),
    [
        (["a", "b", "é", "*", "?", "[ab]", "[!a.-0]"], "a b é ab ba aa"),
        (["a", "*", "*.c", "a.h", "?"], "a x a.c x.c a.h aa.h"),
    ],
)
def test_the_proof_agrees_with_brute_force(tokens, universe):
    # The rule about files' names may set aside a path with a dot in a folder's name, and no other.
    candidates = ["/".join(p) for p in paths(universe.split(), 3) if "." not in "".join(p[:-1])]

    @settings(max_examples=300)
    @given(random_allowlists(tokens), st.booleans())
    def check(texts, folds_case):
        lists = allowlists(*texts, folds_case=folds_case)
        found = find_overlaps(lists)
        for overlap in found:
            assert not {"", ".", ".."} & set(overlap.example.split("/"))
            for text, line in zip(texts, overlap.lines, strict=True):
                pattern = pathspec.patterns.gitignore.spec.GitIgnoreSpecPattern
                spec = pathspec.PathSpec.from_lines(pattern, text.split("\n"))
                result = spec.check_file(overlap.example)
                assert (result.include, result.index + 1) == (True, line.number)
        reported = {overlap.lines for overlap in found}
        assert len(reported) == len(found)
        for path in candidates:
            if all(each.matches(path) for each in lists):
                assert tuple(each.deciding_line(path) for each in lists) in reported, path

    check()
