def test_a_session_starts_guarded_although_git_was_pointed_elsewhere(shop):
    shop.ok("remit", "init")
    shop.git("config", "core.hooksPath", "tools/hooks")
    shop.git("rm", "-q", "src/orders/api.py")
    result = shop.remit("run", "billing", "--", "git", "commit", "-m", "Sweep")
    assert "belongs to orders" in result.stderr


def test_uninstall_keeps_a_hook_that_remit_had_saved(shop):
    shop.ok("remit", "init")
    saved = shop.write(".git/remit/replaced-hooks/pre-commit", "#!/bin/sh\n")
    assert "kept" in shop.ok("remit", "uninstall")
    assert list(shop.repo.state_dir.rglob("*")) == [saved.parent, saved]
