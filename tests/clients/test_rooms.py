"""Two different clients, each in its own repository, talk in a room."""

import re
import shlex

from remit.sessions.embargoes import rooms_folder
from tests.clients.claude import Claude
from tests.clients.codex import Codex
from tests.clients.steps import Shell, Write
from tests.rules.helpers import suggestion
from tests.scratch import Scratch

# The scratch HOME is among the temporary files, which Codex's sandbox would leave writable.
_SANDBOXED = [
    f"--config=sandbox_workspace_write.exclude_{it}=true" for it in ("slash_tmp", "tmpdir_env_var")
]


def test_a_question_and_an_answer_cross_and_the_commit_waits(shop, tmp_path):
    tool = Scratch.create(tmp_path / "tool", shop.env)
    tool.write("ownership/parser.allow", "/src/\n")
    tool.write("src/parse.py")
    tool.commit_all()
    codex, answering = Codex(tool), []
    shop.ok("remit", "init", "--runtime", "claude")
    tool.ok("remit", "init", "--runtime", "codex")
    commit = Shell("git add src/billing/dates.py && git commit -m Dates")

    def let_codex_answer(results):
        joining = re.search(r"remit room join .*", results[1].text)[0].replace("SEAT", "parser")
        steps = (
            Shell(joining),
            Shell("remit room wait repo-tool --timeout 20"),
            Shell("remit room send repo-tool 'Only ISO 8601.'"),
            Shell("git commit --allow-empty -m Agreed"),
        )
        answering.extend(codex.play(*steps, session="parser").results)
        return Shell("true")

    def look_then_write(_):
        assert shop.git("status", "--short") == tool.git("status", "--short") == ""
        return Write("src/billing/dates.py")

    def approve(_):
        assert shop.git("rev-list", "--count", "HEAD") == "1"
        shop.ok("remit", "room", "approve", "repo-tool")
        return commit

    asking = Claude(shop).play(
        Write(str(tool.root / "src/other.py")),
        lambda results: Shell(suggestion(results[0].text)),
        Shell("remit room send repo-tool 'Which dates do you take?'"),
        let_codex_answer,
        Shell("remit room wait repo-tool --timeout 20"),
        look_then_write,
        commit,
        approve,
        session="billing",
    )
    assert "Which dates do you take?" in answering[1].text
    assert "unread message" in codex.heard
    assert "remit room approve repo-tool" in answering[3].text
    assert "Only ISO 8601." in asking.results[4].text
    assert asking.results[6].refused
    assert "remit room approve repo-tool" in asking.results[6].text
    assert shop.committed() == ["src/billing/dates.py"]
    assert (tool.git("status", "--short"), tool.git("rev-list", "--count", "HEAD")) == ("", "1")


def test_codex_is_told_what_to_allow_and_that_is_enough(shop):
    codex, opening = Codex(shop), Shell("remit room open talk --charter Dates --as shop")
    shop.ok("remit", "init", "--runtime", "codex")

    def play(*steps, allowed=()):
        options = {"sandbox": "workspace-write", "options": [*_SANDBOXED, *allowed]}
        return codex.play(*steps, session="billing", **options).results

    def let_a_peer_speak(_):
        shop.session("orders").ok("remit", "room", "join", "talk", "--as", "orders")
        shop.session("orders").ok("remit", "room", "send", "talk", "Only ISO 8601.")
        return Shell("remit room wait talk --timeout 20")

    (denied,) = play(opening)
    shop.ok("bash", "-c", re.search(r"mkdir -p .*", denied.text)[0])
    allowed = shlex.split(re.search(r"--add-dir [^,]*", denied.text)[0])
    assert allowed == ["--add-dir", str(rooms_folder(shop.env))]
    _, delivery, push = play(opening, let_a_peer_speak, Shell("git push"), allowed=allowed)
    assert "Only ISO 8601." in delivery.text
    assert "remit room approve talk" in push.text
