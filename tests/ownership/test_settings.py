import pytest

from remit.errors import BrokenFileError
from remit.ownership.settings import parse_settings
from tests.rules.helpers import refusal_of, refusal_of_write

CLEAN = '# Settings\nfence = true\ngenerated = [\n  "/src/**/gén/",\n]\n'


@pytest.mark.parametrize(
    "text", [CLEAN, "\ufeff" + CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", " \r\r\t")]
)
def test_a_file_reads_the_same_however_it_was_saved(text):
    settings = parse_settings(text.encode(), False)
    assert settings.options.fence
    assert settings.generated.matches("src/a/gén/b.py")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"\ngenerate = []", ":2: unknown key generate. Did you mean generated?"),
        (b'\n\nfence = "yes"', ":3: fence: Expected `bool`, got `str`"),
        (b'generated = "/gen/"', ":1: generated: Expected `array`, got `str`"),
        (b'generated = [\n"a[",\n]', ":2: `a[` is not a valid pattern"),
        (b"\nfence = tru\n", ":2: Invalid value"),
        (b"```toml\n", ":1: this is Markdown's code fence"),
        ("\nfence =\xa0true".encode(), ":2: this has a no-break space"),
        ("shared = [\u201c/a\u201d]".encode(), ":1: this has curly quotes"),
        (b"version = 2", ":1: version 2"),
        (b"# caf\xe9", ":1: this is not UTF-8"),
    ],
)
def test_an_error_names_the_line_and_the_cause(text, message):
    with pytest.raises(BrokenFileError) as caught:
        parse_settings(text, False)
    assert str(caught.value).startswith(f"ownership/remit.toml{message}")


def test_broken_settings_stop_writes_and_fail_the_check_but_reading_goes_on(shop):
    shop.write("ownership/remit.toml", "fense = true\n")
    billing = shop.session("billing")
    assert "remit.toml:1" in refusal_of_write(billing, "src/billing/api.py")
    assert refusal_of(billing, "cat README.md") is None
    assert "Did you mean fence?" in shop.remit("check").stdout


@pytest.fixture
def billing(shop):
    shop.write("ownership/remit.toml", 'generated = ["/src/**/gen/"]\n')
    shop.write("src/billing/gen/client.py", "old\n")
    shop.commit_all()
    return shop.session("billing")


def test_a_generated_file_refuses_a_file_tool(billing):
    assert "is generated" in refusal_of_write(billing, "src/billing/gen/client.py")


@pytest.mark.parametrize(
    "command",
    [
        "echo x >> src/billing/gen/client.py",
        "sed -i s/old/new/ src/billing/gen/client.py",
        "find src/billing -name '*.py' -exec sed -i s/old/new/ {} +",
    ],
)
def test_a_generated_file_refuses_hand_edits(billing, command):
    assert "is generated" in refusal_of(billing, command)


@pytest.mark.parametrize(
    "command",
    [
        "python generate.py > src/billing/gen/client.py",
        "rm -rf src/billing/gen && make gen",
        "git restore src/billing/gen",
        "git add src/billing/gen/client.py && git commit -m Regenerate",
    ],
)
def test_a_generated_file_is_open_to_its_generator_and_its_owners_commit(billing, command):
    assert refusal_of(billing, command) is None


def test_its_owner_commits_a_generated_file(billing):
    billing.write("src/billing/gen/client.py")
    billing.git("add", "src/billing")
    billing.ok("check-staged")
