"""What the manual names exists, and what exists is in the manual."""

import re
import runpy
import tomllib
from itertools import takewhile

import click
import msgspec
import pytest

from remit.cli import main
from remit.ownership.roles import ROLES
from remit.ownership.settings import Options
from remit.program_table import Program
from remit.runtimes import RUNTIMES
from tests.docs.manual import DOCS, PAGES, README, anchors, blocks, links, spans
from tests.scratch import PROJECT

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_the_command_reference_is_current():
    reference = runpy.run_path(DOCS / "generate.py")["reference"]()
    assert (DOCS / "commands.md").read_text() == reference, "Run: python docs/generate.py"


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\|.*\]\(docs/(.+?)\)", README.read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(page.name for page in DOCS.glob("*.md"))


@each_page
def test_links_and_paths_lead_somewhere(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
    for path in re.findall(r"(?:python3? |pytest )((?:docs|benchmarks)/\S+\.py)", page.read_text()):
        assert (PROJECT / path).exists()


def unknown_words(line):
    """What in `remit LINE` is no command or option. Capitals and … stand for the user's text."""
    words = list(takewhile(lambda word: word not in ("--", "&&", "|", "#"), line.split()))
    command = main
    while isinstance(command, click.Group) and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        name = words.pop(0)
        if not (command := command.get_command(click.Context(main), name)):
            return [name]
    known = {"--help", *(name for it in command.params for name in it.opts + it.secondary_opts)}
    return [
        it for it in re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(words)) if it not in known
    ]


@pytest.mark.parametrize(
    ("line", "unknown"),
    [
        ("lock run --wait 5 -- pytest -x", []),
        ("lock take", ["take"]),
        ("restore [--lsit] PATH", ["--lsit"]),
    ],
)
def test_a_wrong_command_would_be_noticed(line, unknown):
    assert unknown_words(line) == unknown


@each_page
def test_the_commands_and_options_exist(page):
    code = "\n".join([*spans(page), *(block.content for block in blocks(page))])
    code = re.sub(r"(?m)^remit room message, version.*", "", code)  # A file's first line.
    for line in re.findall(r"""(?m)(?:^|[$:;&] |["(`])remit ([^\n`)]+)""", code):
        assert unknown_words(re.sub(r"'.*?'|\".*?\"", "TEXT", line)) == [], line


def test_the_commands_that_remit_itself_suggests_exist():
    for file in PROJECT.glob("src/remit/**/*.*"):
        if file.suffix in (".py", ".md", ".sh"):
            # A template's own fields are left out.
            for line in re.findall(r"""(?:`|[a-z]: )remit ([^\n`"${]+)""", file.read_text()):
                assert unknown_words(line) == [], (file, line)


def test_the_variables_exist():
    files = [*PROJECT.glob("src/**/*.py"), *PROJECT.glob("tests/lock/*.py")]
    source = "".join(file.read_text() for file in files)
    named = re.findall(r"\bREMIT_[A-Z_]+", "".join(page.read_text() for page in PAGES))
    # A plan's variables end in the name of a repository.
    stems = {re.sub(r"(CHECKOUT|COMMIT|RELEASE)_(NAME|CHECKOUT_API)", "", it) for it in named}
    assert [stem for stem in stems if stem not in source] == []


def keys_of(struct):
    for field in msgspec.structs.fields(struct):
        if isinstance(field.default, msgspec.Struct):
            yield from (f"[{field.encode_name}] {key}" for key in keys_of(field.type))
        else:
            yield field.encode_name


def first_cells(page, heading):
    """The code in the first column of the table beneath a heading."""
    section = (DOCS / page).read_text().split(f"# {heading}\n")[1].split("\n## ")[0]
    return set(re.findall(r"`(.+?)`", " ".join(re.findall(r"(?m)^\|(.*?)\|", section))))


def test_the_tables_of_keys_are_complete():
    settings = first_cells("settings.md", "Settings")
    assert {re.sub(r"^\[(\w+)(\.NAME)?\]$", r"\1", key) for key in settings} == {*keys_of(Options)}
    assert first_cells("programs.md", "Add a program") == {*keys_of(Program)}
    assert first_cells("sessions.md", "Roles") == {*ROLES}


def test_every_runtime_is_described():
    for runtime in RUNTIMES.values():
        assert {runtime.name, runtime.settings_name} <= {*spans(DOCS / "runtimes.md")}


def test_the_architecture_has_the_layers_in_their_order():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())
    layers = project["tool"]["importlinter"]["contracts"][0]["layers"]
    depth = {name.strip(): at for at, layer in enumerate(layers) for name in layer.split("|")}
    rows = re.findall(r"(?m)^\|.*?\| (`.*?) \|", (DOCS / "architecture.md").read_text())
    shown = [depth[name] for row in rows for name in re.findall(r"`(\w+)`", row)]
    assert shown
    assert shown == sorted(shown)
