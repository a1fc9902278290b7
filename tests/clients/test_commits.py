"""The real Claude Code commits with plain git while a peer has a file staged."""

import pytest

from tests.clients.claude import Claude
from tests.clients.steps import Shell, Write


@pytest.mark.parametrize(("session", "path"), [("billing", "src/billing/new.py"), (None, "new.py")])
def test_a_plain_commit_leaves_a_peers_file_staged(shop, session, path):
    shop.ok("remit", "init", "--runtime", "claude")
    shop.write("src/orders/api.py")
    shop.git("add", "src/orders/api.py")

    conversation = Claude(shop).play(
        Write(path), Shell(f"git add {path} && git commit -m Add"), session=session
    )

    assert [result.text for result in conversation.results if result.failed] == []
    assert shop.committed() == [path]
    assert shop.git("status", "--short") == "M  src/orders/api.py"
