import pytest

from tests.rules.helpers import suggestion


@pytest.mark.parametrize(
    "change",
    [
        "echo x > src/orders/new.py && git add src/orders/new.py",
        "echo x > src/orders/api.py && git add src/orders/api.py",
        "chmod +x src/orders/api.py && git add src/orders/api.py",
        "git rm -q src/orders/api.py",
        "git mv src/orders/model.py src/billing/model.py",
        "git mv src/billing/fees.py src/orders/fees.py",
    ],
)
def test_every_kind_of_foreign_change_is_refused(shop, change):
    shop.ok("sh", "-c", change)
    result = shop.session("billing").run("check-staged", cwd="src/billing")
    assert result.returncode == 2
    assert "belongs to orders (src/orders/" in result.stderr


def test_the_suggested_commit_leaves_a_peers_files_staged(shop):
    shop.write("src/billing/api.py")
    shop.write("src/orders/api.py")
    shop.git("add", "src")
    billing = shop.session("billing")
    assert billing.sh(suggestion(billing.run("check-staged").stderr)).returncode == 0
    assert shop.committed() == ["src/billing/api.py"]
    assert shop.repo.git.staged_paths() == ["src/orders/api.py"]


def test_what_a_merge_brings_in_is_not_the_authors(shop):
    shop.git("switch", "-qc", "side")
    shop.write("src/orders/api.py")
    shop.commit_all()
    shop.git("switch", "-q", "main")
    shop.git("merge", "--no-ff", "--no-commit", "side")
    assert shop.session("billing").run("check-staged").returncode == 0
    shop.write("src/orders/model.py")
    shop.git("add", "src")
    assert "(src/orders/model.py)" in shop.session("billing").run("check-staged").stderr


def test_a_person_is_only_warned(shop):
    shop.write("src/orders/api.py")
    shop.git("add", "src")
    result = shop.run("check-staged")
    assert result.returncode == 0
    assert "belong to orders (src/orders/api.py)" in result.stderr


@pytest.mark.parametrize(("line", "reason"), [("*.css", "overlap"), ("a[", "styles.allow:1")])
def test_a_person_cannot_commit_a_broken_partition(shop, line, reason):
    shop.write("ownership/styles.allow", line)
    shop.git("add", "ownership")
    shop.write("ownership/styles.allow", "/styles/\n")
    result = shop.run("check-staged")
    assert (result.returncode, reason in result.stderr) == (2, True)
    shop.git("add", "ownership")
    assert shop.run("check-staged").returncode == 0


def test_a_broken_allowlist_on_disk_stops_only_sessions(shop):
    shop.write("ownership/orders.allow", "a[\n")
    shop.write("src/billing/api.py")
    shop.git("add", "src")
    assert shop.session("billing").run("check-staged").returncode == 2
    assert shop.run("check-staged").returncode == 0
