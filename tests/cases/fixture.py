"""The repository that the cases are judged and run in.

billing owns src/billing/, orders owns src/orders/, and nobody owns the rest. Both have
uncommitted work. The newest commit and the stash are orders'; the commit before is billing's.
"""

import shutil
import tarfile
import zipfile

from tests.scratch import Scratch, clean_environment

# Deep enough that a command which climbs two folders is still inside the scratch folder.
TREE = "work/projects/shop"

_UNTIDY = {"py": "import sys\nimport os\nold  =  1\n", "js": "let old  =  1\n"}
_TRACKED = [
    "README.md",
    "docs/guide.md",
    "src/core/types.py",
    *(f"src/billing/{name}" for name in ("api.py", "fees.py", "view.js", "tax rules.md")),
    "src/billing/tests/test_fees.py",
    *(f"src/orders/{name}" for name in ("api.py", "model.py", "view.js", "to do.md")),
]
_UNTRACKED = ["src/billing/refund.py", "src/billing/scratch/notes.txt", "src/orders/draft.py"]
_IGNORED = [
    "build/out.txt",
    "debug.log",
    ".pytest_cache/lastfailed",
    "src/billing/__pycache__/api.pyc",
    "src/orders/__pycache__/api.pyc",
    "src/orders/local.env",
]
_IGNORE = "build/ node_modules/ __pycache__/ .*_cache/ .agent-work/ *.log *.env"
_ALIASES = {"co": "checkout", "st": "status -s", "save": "add -A", "wipe": "!git reset --hard"}


def build(folder):
    """Build the fixture in an empty folder, and give back billing's terminal in it."""
    shop = _terminal(folder)
    shop.root.mkdir(parents=True)
    shop.git("init", "-q", "--template=")
    for name, expansion in _ALIASES.items():
        shop.git("config", f"alias.{name}", expansion)
    _add_history(shop)
    _add_unfinished_work(shop)
    shop.write(".git/hooks/pre-commit", "#!/bin/sh\n", executable=True)
    if prettier := shutil.which("prettier"):
        (shop.root / "node_modules/.bin").mkdir(parents=True)
        (shop.root / "node_modules/.bin/prettier").symlink_to(prettier)
    return shop


def copy(shop, folder):
    """The same in another empty folder, much sooner than `build` makes it."""
    twin = _terminal(folder)
    shutil.copytree(shop.root.parent, twin.root.parent, symlinks=True)
    twin.run("git", "update-index", "-q", "--refresh")
    return twin


def _terminal(folder):
    folder = folder.resolve()
    offline = {"npm_config_offline": "true", "npm_config_update_notifier": "0", "UV_OFFLINE": "1"}
    env = clean_environment(folder / "home") | offline
    return Scratch(folder / TREE, env).session("billing")


def _content(path):
    return _UNTIDY.get(path.rpartition(".")[2], "old\n")


def _append(shop, path, line="more  =  2\n"):
    shop.write(path, shop.read(path) + line)


def _add_history(shop):
    for path in _TRACKED:
        shop.write(path, _content(path))
    for name in ("billing", "orders"):
        shop.write(f"ownership/{name}.allow", f"/src/{name}/\n")
    shop.write(".gitignore", _IGNORE.replace(" ", "\n") + "\n")
    (shop.root / "src/billing/link").symlink_to("../orders")
    (shop.root / "src/billing/shortcut").symlink_to("../orders/api.py")
    shop.commit_all()
    for path in ("src/billing/fees.py", "src/orders/model.py"):
        _append(shop, path)
        shop.commit_all(f"Extend {path}")
    for branch, start, path in [
        ("other", "main~2", "docs/guide.md"),
        ("ahead", "main", "src/core/types.py"),
        ("tidy", "main", "src/billing/tests/test_fees.py"),
    ]:
        shop.git("switch", "-qc", branch, start)
        _append(shop, path)
        shop.commit_all(f"Extend {path}")
    shop.git("switch", "-q", "main")
    shop.git("init", "-q", "--bare", "--template=", "../origin.git")
    shop.git("remote", "add", "origin", "../origin.git")
    shop.git("push", "-q", "origin", "ahead:main", "other")
    shop.git("branch", "-qu", "origin/main")
    # Fewer files make for a quicker copy.
    shop.git("repack", "-adq")
    shop.git("repack", "-adq", cwd="../origin.git")


def _add_unfinished_work(shop):
    _append(shop, "src/orders/view.js")
    shop.git("stash", "-q")
    for path in _UNTRACKED + _IGNORED:
        shop.write(path, _content(path))
    for owner, clean in [("billing", "src/billing/fees.py"), ("orders", "src/orders/model.py")]:
        stem = f"src/billing/scratch/{owner}"
        _append(shop, clean, "patched  =  3\n")
        shop.write(f"{stem}.patch", shop.git("diff", clean) + "\n")
        with tarfile.open(shop.root / f"{stem}.tar", "w") as archive:
            archive.add(shop.root / clean, clean)
        with zipfile.ZipFile(shop.root / f"{stem}.zip", "w") as archive:
            archive.write(shop.root / clean, clean)
        shop.git("restore", clean)
        shop.write(f"{stem}.list", f"src/{owner}/api.py\n")
        _append(shop, f"src/{owner}/api.py", f"unsaved  =  {owner!r}\n")
