import pytest
from hypothesis import given
from hypothesis import strategies as st

from remit.errors import BrokenFileError
from remit.ownership.allowlist import literal_pattern
from remit.ownership.partition import parse


def allowlist(content):
    return parse("a.allow", content if isinstance(content, bytes) else content.encode(), False)


@pytest.mark.parametrize(
    "content",
    [
        "/src/é/\n!/src/é/gen/\n",
        "\ufeff/src/é/\r\n!/src/é/gen/\r\n",
        "/src/é/\r!/src/é/gen/",
        "/src/é/\u200b\n\ufeff!/src/é/gen/\n",
        "./src/é/\n!./src/é/gen/\n",
        "\n  # a comment\n\t/src/é/ \t\n\n !/src/é/gen/\xa0\n",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(content):
    paths = ["src/é/a.py", "src/é/gen/a.py", "lib/src/é/a.py"]
    assert list(map(allowlist(content).matches, paths)) == [True, False, False]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"/app/[[...x]]/", "real brackets"),
        (b"a[", "real brackets"),
        (b"[z-a]", "not a valid pattern"),
        (b"src\\billing\\", "backslash"),
        (b"/src/ # mine", "comment"),
        (b"../src/", "from the repository's root"),
        (b"/src//a", "from the repository's root"),
        (b'"/src/my app/"', "in quotes"),
        (b"!", "names nothing"),
        (b"/", "names nothing"),
        (b"/caf\xe9/", "UTF-8"),
        ("/src/".encode("utf-16-le"), "UTF-8"),
    ],
)
def test_a_line_that_can_never_match_is_an_error(line, cause):
    with pytest.raises(BrokenFileError, match=f"^ownership/a.allow:2: .*{cause}"):
        allowlist(b"/ok/\n" + line)


def test_a_character_class_never_matches_a_slash():
    rules = allowlist("/a[!x]b\n/a[+-9]b\n")
    assert list(map(rules.matches, ["a-b", "a/b"])) == [True, False]


def test_the_last_matching_line_decides():
    rules = allowlist("*.py\n!/src/orders/\n/src/orders/shared.py\n")
    paths = ["a.py", "src/orders/a.py", "src/orders/shared.py"]
    assert list(map(rules.matches, paths)) == [True, False, True]


names = st.text("ab []*?!#\\'é\t-", min_size=1, max_size=5)


@given(st.lists(names, min_size=1, max_size=3).map("/".join), names)
def test_a_literal_pattern_matches_its_path_and_no_other(path, other):
    rules = allowlist(literal_pattern(path))
    assert rules.matches(path)
    assert rules.matches(other) == (other == path)


segments = st.sampled_from(["a", "b", "*", "**", "*.c", "?", "??*", "[ab]", "a*"])
patterns = st.builds(
    lambda start, parts, end: start + "/".join(parts) + end,
    st.sampled_from(["", "/", "!", "!/"]),
    st.lists(segments, min_size=1, max_size=3),
    st.sampled_from(["", "/"]),
)
NAMES = ["a", "b", "z", "x.c", "zz"]
BENEATH = [*NAMES, *(f"{folder}/{name}" for folder in NAMES for name in NAMES)]


@given(st.lists(patterns, max_size=4), st.sampled_from(["", "a", "b", "a/b", "z/a"]))
def test_what_is_claimed_of_a_folder_holds_for_its_files(lines, folder):
    rules = allowlist("\n".join(lines))
    matched = [rules.matches(f"{folder}/{path}".lstrip("/")) for path in BENEATH]
    assert all(matched) or not rules.covers(folder)
    assert not any(matched) or rules.reaches(folder)
