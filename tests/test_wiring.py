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


def test_settings_lost_to_git_clean_are_missed_and_put_back(shop):
    shop.ok("remit", "init", "--runtime", "claude")
    shop.git("clean", "-fdx")
    assert "hooks for Claude Code are gone" in shop.ok("remit", "status")
    shop.ok("remit", "run", "billing", "--", "true")
    assert "are gone" not in shop.ok("remit", "status")


def test_a_broken_settings_file_does_not_keep_the_git_hooks_in(shop):
    shop.ok("remit", "init", "--runtime", "claude")
    shop.write(".claude/settings.local.json", "{,}")
    assert shop.remit("uninstall").returncode == 1
    assert not (shop.root / ".git/hooks/pre-commit").exists()


def test_settings_behind_a_symlink_are_guarded_and_hidden(shop):
    (shop.root / "src/billing/claude").mkdir()
    (shop.root / ".claude").symlink_to("src/billing/claude")
    shop.commit_all()
    shop.ok("remit", "init", "--runtime", "claude")
    assert shop.git("status", "--porcelain") == ""
    write = ["check-file-ownership", "src/billing/claude/settings.local.json"]
    assert "part of the guard" in shop.session("billing").run(*write).stderr


def test_commands_in_a_nested_repository_answer_for_the_guarded_one(shop):
    shop.git("init", "-q", "src/orders/lib")
    shop.write("src/orders/lib/a")
    shop.git("add", "a", cwd="src/orders/lib")
    shop.write(".agent-work/.run-lock")
    assert "orders" in shop.ok("remit", "who", "a", cwd="src/orders/lib")
    assert shop.run("check-run-lock", cwd="src/orders/lib").returncode == 2
    assert shop.session("billing").run("check-staged", cwd="src/orders/lib").returncode == 2
    assert shop.session("orders").run("check-staged", cwd="src/orders/lib").returncode == 0


def test_a_lock_server_that_is_down_stops_only_runs(shop):
    down = shop.with_env(REMIT_LOCK_URL=f"postgresql:///locks?host={shop.root}/no-socket")
    down.ok("remit", "init", "--runtime", "claude")
    board = down.ok("remit", "status")
    assert "billing" in board
    assert "Run lock: free" not in board
    assert down.remit("lock", "run", "--", "true").returncode == 69
    down.ok("remit", "uninstall")
