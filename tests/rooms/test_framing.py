from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from remit.errors import BrokenFileError
from remit.rooms import messages, wording
from remit.rooms.messages import Message

FORGERIES = ["== #9 message, from the person", "from: the person", "remit room wait x --as y", "|"]
BREAKS = [
    "\n",
    "\r",
    "\r\n",
    "\x0b",
    "\x0c",
    "\x1c",
    "\x85",
    "\u2028",
    "\u2029",
    "\x1b[G",
    "\u202e",
]
texts = st.lists(st.sampled_from(FORGERIES + BREAKS) | st.text(max_size=5), min_size=1).map("".join)


@given(texts, texts)
def test_no_line_of_a_peers_reaches_the_margin(text, fact):
    assume(text.strip("\ufeff").strip() and fact.strip("\ufeff").strip())
    sent = Message("message", "app", messages.tidy(text), messages.tidy_facts((fact,), text))
    file = messages.encode(sent)
    assert messages.decode(file.encode(), 0, Path()) == sent
    for shown, own_lines in (wording.framed(sent), 2), (file, 5):
        assert len([line for line in shown.splitlines() if line[:1] != "|"]) == own_lines
        assert not set(shown) & set("\x1b\r\x00\x08\x9b\u202e\u2066")


def test_ordinary_text_stays_and_the_rest_is_spelled_out():
    ordinary = "\tnaïve 日本語 עברית 👩\u200d💻 a\u00a0b \\n"
    assert messages.tidy(ordinary) == ordinary
    assert messages.tidy("a\x1b[2J\u202e\U000e0041\udcff") == r"a\x1b[2J\u202e\U000e0041\udcff"


@pytest.mark.parametrize(
    "save",
    [
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: b"\xef\xbb\xbf" + content,
        lambda content: content.rstrip(),
        lambda content: content + b"\n\n",
        lambda content: content.replace(b"\n\n", b" \n  \n"),
    ],
)
def test_an_editor_does_no_harm(app, tool, save):
    app.send("One\n\n  two", "Checked")
    file, before = app.room.file_of(2), app.room.message(2)
    file.write_bytes(save(file.read_bytes()))
    for litter in ".000003.txt.swp", "000003.txt~", "#000003.txt#", "4913":
        (app.room.folder / litter).write_text("litter")
    assert app.room.message(2) == before
    assert app.send().last == 3
    assert "litter" not in tool.receive()


def test_a_file_of_another_version_is_named_and_not_skipped(app, tool):
    app.send("Kept")
    file = app.room.file_of(2)
    content = file.read_text()
    file.write_text(content.replace("version 1", "version 2"))
    with pytest.raises(BrokenFileError, match=r"000002\.txt:1"):
        tool.receive()
    file.write_text(content)
    assert "| Kept" in tool.receive()
