"""The real Claude Code loses an edit, is told, and gets it back."""

from tests.clients.claude import Claude
from tests.clients.steps import Shell, Write


class Overheard(Claude):
    """A notice comes beside a tool's result, so the whole of the longest request is kept."""

    heard = ""

    def answer(self, conversation, path, request):
        self.heard = max(self.heard, str(request), key=len)
        return super().answer(conversation, path, request)


def test_work_that_a_script_wiped_comes_back(shop):
    shop.write("wipe.py", "import os\nos.remove('src/billing/rates.py')\n")
    shop.commit_all()
    shop.ok("remit", "init", "--runtime", "claude")

    claude = Overheard(shop)
    conversation = claude.play(
        Write("src/billing/rates.py", "rate = 2\n"),
        Shell("python wipe.py"),
        Shell("remit restore --list"),
        Shell("remit restore src/billing/rates.py"),
        session="billing",
    )

    assert [result.text for result in conversation.results if result.failed] == []
    assert claude.heard.count("To bring your version back") == 1
    assert "lost" in conversation.results[2].text
    assert shop.read("src/billing/rates.py") == "rate = 2\n"
