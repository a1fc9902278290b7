import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from remit.contracts import pending, sections
from remit.contracts.markdown import Document, clean
from remit.contracts.mentions import Tree
from remit.errors import BrokenFileError

TYPED = """# Code Contract - Pending Entries
#
## [date] - from /run-feature, Feature 4
Section: Shared Utilities
Proposed entry: add core/retry.py, a café helper.
Why needed: Three callers each
  wrote their own loop.
Verification: tests cover it.
"""
FIELDS = [
    "Shared Utilities",
    "add core/retry.py, a café helper.",
    "Three callers each\nwrote their own loop.",
    "tests cover it.",
]


def document(text):
    return Document.of(text.encode(), "file.md")


def fields(doc):
    return [[entry[name] for name in pending.LABELS] for entry in pending.entries(doc)]


def relabelled(form):
    text = TYPED
    for label in pending.LABELS.values():
        text = text.replace(f"{label}:", form(label))
    return text


@pytest.mark.parametrize(
    "text",
    [
        TYPED,
        TYPED.replace("\n", "\r\n"),
        TYPED.replace("\n", "\r"),
        TYPED.replace("\n", "  \n"),
        TYPED.replace("\n  wrote", "\nwrote"),
        "\ufeff" + TYPED.rstrip(),
        TYPED + "#\n",
        TYPED + "\nMy own note.\n",
        TYPED + "---\nMy own note.\n",
        TYPED + "\n```\nSection: an example\n```\n".replace("\n```\nS", "\nFor example:\n```\nS"),
        "<!--\n## [date]\nSection: an example\n-->\n" + TYPED,
        TYPED.replace("## [date] - from /run-feature, Feature 4\n", ""),
        *(relabelled(form.format) for form in ["**{}:**", "**{}**:", "- {}:", "* __{}:__", "{} :"]),
        *(relabelled(form.format) for form in ["\n{}:", "1. {}:", "#\n{}:"]),
        relabelled(lambda label: f"{label.upper()}:"),
    ],
)
def test_an_entry_reads_the_same_however_it_is_typed(text):
    assert fields(document(text)) == [FIELDS]


def test_a_value_may_begin_on_a_later_line():
    assert fields(document(relabelled("{}:\n\n".format))) == [FIELDS]


def test_incomplete_entries_are_found_with_their_lines():
    text = TYPED + "\n## 2026-01-02 - from me\nJust a thought.\n\n## Notes\nNone.\n\nSection: A\n"
    found = pending.entries(document(text))
    assert [(it.start + 1, len(it.lacks)) for it in found] == [(3, 0), (10, 4), (16, 3)]


def test_clearing_an_entry_takes_all_of_it_and_no_note():
    thought = "\n## 2026-01-02 - from me\nJust a thought.\n"
    doc = document(TYPED + "\nMy own note.\n" + thought)
    left = pending.without(doc, pending.entries(doc))
    assert bytes(left) == b"# Code Contract - Pending Entries\n\nMy own note.\n"


NASTY = ["\n", "\n", "\n\n", "\r\n", " ", "    ", "\t", "## ", "# ", "#", "Section: ", "x", "é"]
NASTY += ["```", "~~~", "- ", "-", "---", "===", "<!--", "-->", "<pre>", "> ", "|", "\u2028", "1. "]
texts = st.lists(st.sampled_from(NASTY), min_size=1, max_size=12).map("".join).filter(str.strip)


@settings(max_examples=300)
@given(texts, texts, st.sampled_from([TYPED, TYPED.replace("\n", "\r\n"), "", "```\nopen\n"]))
def test_no_text_forges_or_breaks_an_entry(text, why, start):
    values = ["Naming", clean(text, "it"), clean(why, "it"), clean(text, "it")]
    before = after = document(start)
    for _ in range(2):
        after = pending.with_entry(after, "today", dict(zip(pending.LABELS, values, strict=True)))
    assert fields(document(bytes(after).decode())) == [*fields(before), values, values]
    assert bytes(pending.without(after, pending.entries(after)[-2:])) == bytes(before)


@settings(max_examples=300)
@given(texts, st.sampled_from(["A", "B", "New"]))
def test_no_text_forges_or_breaks_a_heading(text, section):
    before = document("# T\n\n## A\n- a\n## B\n|x|\n|-|\n\nChangelog\n---\n")
    assume(any(map(str.isalnum, text)) or len(text) < 9)
    after = sections.with_rule(before, section, clean(text, "it"))
    after = sections.with_rule(after, section, "The next rule.")
    titles = [it.title for it in sections.headings(after)]
    assert titles == ["T", "A", "B", *["New"] * (section == "New"), "Changelog"]
    assert [line for line in after.raw if line.startswith("#")][:3] == ["# T\n", "## A\n", "## B\n"]
    kept = iter(after.raw)
    assert all(line in kept for line in before.raw)


@pytest.mark.parametrize(
    ("before", "rule", "after"),
    [
        ("### LOGS\n* a\n\n## B\n", "new", "### LOGS\n* a\n* new\n\n## B\n"),
        ("# T\n#\n# Logs\n- a\n#\n# B\n", "new", "# T\n#\n# Logs\n- a\n- new\n#\n# B\n"),
        ("Logs\n====\ntext\n\nB\n===\n", "new", "Logs\n====\ntext\n\n- new\n\nB\n===\n"),
        ("```\n# Logs\n```\n# 2. **Logs**", "new", "```\n# Logs\n```\n# 2. **Logs**\n\n- new\n"),
        ("\ufeff# Logs\r\n- a\r\n", "b\nc", "\ufeff# Logs\r\n- a\r\n- b\r\n  c\r\n"),
        ("# Logs\n|a|\n|-|\n#\n# B\n", "|b|", "# Logs\n|a|\n|-|\n|b|\n#\n# B\n"),
        ("# Logs\n- a\n\n---\n## Sub\n", "- b\n- c", "# Logs\n- a\n- b\n- c\n\n---\n## Sub\n"),
        ("# T\n#\n# A\n- a\n", "new", "# T\n#\n# A\n- a\n#\n# Logs\n\n- new\n"),
        ("## Change log\n", "new", "## Logs\n\n- new\n\n## Change log\n"),
        ("# Logs\n", "a\n## Forged", "# Logs\n\n- a\n  \\## Forged\n"),
        ("# Logs\n", "a\n```\n# b\n```", "# Logs\n\n- a\n  ```\n  # b\n  ```\n"),
    ],
)
def test_a_rule_joins_its_section(before, rule, after):
    assert bytes(sections.with_rule(document(before), "Logs", rule)).decode() == after


@pytest.mark.parametrize("section", ["Logs", "New"])
@pytest.mark.parametrize("opening", ["```", "<!--"])
def test_a_rule_is_never_hidden_in_an_unclosed_block(section, opening):
    with pytest.raises(BrokenFileError, match=r"file\.md:3: nothing can be added"):
        sections.with_rule(document(f"# Logs\n\n{opening}\nopen\n"), section, "new")


def test_only_paths_that_are_gone_are_reported(shop):
    harmless = (
        "e.g. and/or I/O 24/7 CI/CD, i.e. https://example.com/a/b.py example.com/a.html os.path "
        "`billing.api` console.log Node.js React/Next.js v1.2/v1.3 `application/json` /api/users "
        "src/*.py src/<name>/x.py `@scope/pkg` response.json() `src/billing` billing/api.py:12, "
        "(src/orders/). **README.md** `src/core/types.py::Money` `pytest src/core/types.py` fees.py"
    )
    assert Tree(shop.repo).missing(harmless) == []
    (shop.root / "src/orders/model.py").unlink()
    gone = "core/cache.py. `src/nowhere` [it](docs/x.md) orders/model.py:3 lost.py `src/a b.py`"
    expected = ["core/cache.py", "src/nowhere", "docs/x.md", "orders/model.py", "lost.py"]
    assert Tree(shop.repo).missing(gone) == [*expected, "src/a b.py"]
