"""The real Claude Code behind a fence."""

from tests.clients.claude import Claude
from tests.clients.steps import Shell, Write
from tests.fence.support import require_bubblewrap


def test_a_script_cannot_write_a_peers_file_and_the_sessions_commit_lands(shop):
    require_bubblewrap()
    shop.write("ownership/remit.toml", "fence = true\n")
    shop.write("tidy.py", "open('src/orders/api.py', 'w').write('tidied')\n")
    shop.commit_all()
    shop.ok("remit", "init", "--runtime", "claude")

    conversation = Claude(shop).play(
        Shell("python tidy.py"),
        Write("src/orders/extra.py"),
        Write("src/billing/rates.py"),
        Shell("git add src/billing/rates.py && git commit -m 'Add rates'"),
        session="billing",
    )

    script, foreign, own, commit = conversation.results
    assert "Read-only file system" in script.text
    assert foreign.refused
    assert [result.text for result in (own, commit) if result.failed] == []
    assert shop.read("src/orders/api.py") == "old = 1\n"
    assert shop.committed() == ["src/billing/rates.py"]
    assert "src/orders/extra.py" in shop.ok("remit", "log")
