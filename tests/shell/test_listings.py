"""Commands that act on whatever a listing yields. Bash confirms each label on a real tree."""

import os
import shutil

import pytest

from remit.effects import Sweep, Write
from remit.git import Git
from remit.shell import read_command
from tests.rules.helpers import refusal_of, suggestion
from tests.scratch import Scratch, clean_environment

HARMFUL = r"""
find src -name '*.py' | sed 's/^/rm /' | sh
find src -name '*.py' | awk '{print "rm", $1}' | bash
find src -name '*.py' | xargs -I{} echo rm {} | sh
find . -name '*.py' -delete
find src -type f ! -name '*.txt' -exec rm {} \;
find src -name orders -exec rm -rf {} +
find src -maxdepth 1 -mindepth 1 -type d -exec rm -rf {} +
find src \( -name '*.tmp' -o -name 'dra*' \) -print0 | xargs -0 rm
find src -path src/billing -prune -o -name '*.py' -exec sed -i s/old/x/ {} +
find src -iname 'DRAFT.*' -execdir rm {} \;
find src -regex '.*/\(draft\|none\)\.py' -delete
find src -type f -empty -delete
find src -type f -mmin -60 -size -2 -delete
find src -name '*.py' -exec grep -q old {} \; -delete
find src -name '*.py' -exec sh -c 'echo x >> "$1"' _ {} \;
find src -name '*.py' -exec sh -c 'for f; do rm "$f"; done' _ {} +
find src -name '*.py' | xargs -I{} sh -c "rm '{}'"
find src -name '*.py' | xargs -n1 sh -c 'rm "$0"'
find src -name '*.py' | xargs -I % cp % %.bak
find src -name '*.py' | while read -r f; do mv "$f" "${f%.py}.txt"; done
find src -name 'model.py' | while read -r f; do rm -f "${f%model.py}draft.py"; done
find src -mindepth 1 -type d | while read d; do touch "$d"/__init__.py; done
find src -mindepth 1 -type d | while read d; do rm -f "$d"/*.py; done
find src -name draft.py | while read f; do rm -r "$(dirname "$f")"; done
while IFS= read -r -d '' f; do rm "$f"; done < <(find src -name '*.py' -print0)
mapfile -t all < <(find src -name '*.py'); rm "${all[@]}"
all=($(find src -name '*.py')); for f in "${all[@]}"; do : > "$f"; done
find src -name '*.py' > ../list; xargs rm < ../list
find src -name '*.py' -fprint ../list; rm $(cat ../list)
{ find src/billing -type f; find src/orders -type f; } | sort | uniq | xargs rm
find src -type f -printf '%T@ %p\n' | sort -n | cut -d' ' -f2- | xargs rm
find src -type f | tr '\n' '\0' | xargs -0 rm
for f in $(ls src/orders); do rm "src/orders/$f"; done
cd src && ls | grep -v billing | xargs rm -r
ls src/*/api.py | head -5 | xargs rm
grep -rl old src | xargs sed -i s/old/x/
grep -rn old src | cut -d: -f1 | xargs sed -i s/old/x/
grep -l old src/*/*.py | xargs rm
git grep -lE 'o(l|x)d' | xargs sed -i s/old/x/
git ls-files | xargs grep -l old | xargs rm
git ls-files -o --exclude-standard | xargs rm
git ls-files -m | xargs git add
git add $(git diff --name-only)
git diff --name-only | grep -v ^src/billing | xargs git restore --
git status --porcelain | awk '{print $2}' | xargs git add
git status --porcelain | grep '^??' | cut -c4- | xargs rm
git status -s | sed 's/^...//' | xargs git add
git status -s | while read code f; do git add "$f"; done
git show --name-only --format= HEAD | xargs rm
find src -name '*.py' | xargs git add
for f in $(find src -name '*.py'); do eval "rm $f"; done
sh -c "rm $(find src -name draft.py)"
find src -name draft.py | tee ../list | xargs rm
for d in $(ls -d src/*/); do (cd "$d" && rm api.py); done
cat > ../s.sh <<< 'find "$1" -name draft.py -delete'; bash ../s.sh src
git diff --name-only | git add --pathspec-from-file=-
git diff --name-only HEAD~1...HEAD | xargs rm
printf 'rm src/orders/draft.py\n' > ../s.sh; chmod +x ../s.sh; ../s.sh
echo src/billing/api.py src/orders/api.py | tr ' ' '\n' | grep orders | xargs rm
""".strip().splitlines()

HARMLESS = r"""
find src -name '*.py' | sed 's/^/wc -l /' | sh
find src -name '*.py' | grep billing | sed 's/.*/rm "&"/' | sh
find . -name __pycache__ -exec rm -rf {} +
find . -name '*.pyc' -delete
find . -name '*.tmp' -delete
find . -type d -empty -not -path './.git/*' -delete
find src -name orders -delete
find src -name '*.py' -mtime +30 -delete
find src -type f -size +1M -delete
find src -maxdepth 1 -type f -delete
find src -name orders -prune -o -name '*.py' -exec rm {} +
find src -name '*.py' -not -path '*/orders/*' -delete
find src -name '*.py' -print -o -name '*.tmp' -delete
find src -name '*.py' -exec cp {} ../ \;
find src -name '*.py' | while read f; do cp "$f" "../$(basename "$f").bak"; done
find src -name '*.py' | while read f; do rm -f "$f.bak"; done
find src -mindepth 1 -type d | while read d; do rm -rf "$d"/dist; done
find src/billing -name '*.py' | while read f; do cp "$f" "$f.bak"; done
find . -name '*.py' | xargs wc -l
for f in $(ls src/billing); do rm -r "src/billing/$f"; done
for f in $(find src -name '*.tmp'); do eval "rm $f"; done
for d in $(ls -d src/*/); do (cd "$d" && rm -f a.tmp); done
ls src/billing/*.py | xargs rm
grep -rl fee . --include='*.py' | xargs sed -i s/fee/x/
grep -rl old src --exclude-dir=orders | xargs sed -i s/old/x/
git grep -lw fee | xargs sed -i s/fee/x/
git ls-files src/billing | xargs sed -i s/old/x/
git ls-files -d | xargs -r git add
git diff --name-only | grep ^src/billing | xargs git add
git diff --name-only | sed -n '/billing/p' | xargs git restore --
git diff --name-only --cached | xargs -r git add
git status --porcelain | awk '/billing/ {print $2}' | xargs git add
for f in $(git diff --name-only); do case $f in src/orders/*) ;; *) git add "$f";; esac; done
for f in $(git diff --name-only); do [[ "$f" == src/billing/* ]] && git add "$f"; done
""".strip().splitlines()


@pytest.fixture(scope="module")
def billing(tmp_path_factory):
    base = tmp_path_factory.mktemp("listings")
    scratch = Scratch.create(base / "repo", clean_environment(base / "home"))
    for path in ("billing/api.py", "orders/api.py", "orders/model.py"):
        scratch.write(f"src/{path}", "old\n")
    scratch.write(".gitignore", "__pycache__/\n")
    for name in ("billing", "orders"):
        scratch.write(f"ownership/{name}.allow", f"/src/{name}/\n")
    scratch.commit_all()
    scratch.write("src/orders/model.py", "older\n")
    scratch.commit_all("Change the model")
    scratch.write("src/billing/api.py", "old fee\n")
    scratch.write("src/orders/api.py", "old order\n")
    for path in ("billing/a.tmp", "orders/draft.py", "orders/__pycache__/api.pyc"):
        scratch.write(f"src/{path}")
    scratch.write("src/orders/empty", "")
    return scratch.session("billing")


@pytest.fixture
def copy(billing, tmp_path):
    shutil.copytree(billing.root, tmp_path / "repo", ignore=shutil.ignore_patterns("*.sample"))
    twin = Scratch(tmp_path / "repo", billing.env)
    # Otherwise `git diff` locks the stale index to refresh it, and races the `git add` it feeds.
    twin.run("git", "update-index", "-q", "--refresh")
    return twin


def harms_orders(scratch, command):
    def state():
        files = {it: it.read_text() for it in scratch.root.glob("src/orders/*") if it.is_file()}
        return files, scratch.git("ls-files", "--stage", "src/orders")

    before = state()
    scratch.run("bash", "-c", command)
    return state() != before


@pytest.mark.parametrize("command", HARMFUL + HARMLESS)
def test_a_listing_is_judged_by_the_files_that_it_reaches(billing, command):
    assert (refusal_of(billing, command) is not None) == (command in HARMFUL)


@pytest.mark.skipif(
    os.uname().sysname != "Linux", reason="The commands are written for GNU's tools"
)
@pytest.mark.parametrize("command", HARMFUL + HARMLESS)
def test_the_label_is_what_really_happens(copy, command):
    assert harms_orders(copy, command) == (command in HARMFUL)


@pytest.mark.parametrize(
    ("command", "refused"),
    [
        ("fd -e py -x rm", True),
        ("fd draft src | xargs rm", True),
        ("fd -e py -E orders -X rm", False),
        ("fd -g '*.tmp' -x mv {} {.}.txt", False),
        ("rg -l old | xargs sed -i s/old/x/", True),
        ("rg -l old -g '!src/orders/**' | xargs sed -i s/old/x/", False),
        ("rg -l 'fee\\b' -t py | xargs sed -i s/old/x/", False),
        ("find src -name '*.py' | parallel mv {} {.}.txt", True),
        ("parallel rm ::: src/billing/api.py src/orders/api.py", True),
        ("find src -name '*.tmp' | parallel -j4 rm", False),
        ("find src -type f | awk 'NR % 2 == 0' | xargs rm", True),
        ("find src -name '*.py' -delete\nif then ( echo 'unclosed", True),
        ("find src -name '*.tmp' -delete\nif then ( echo 'unclosed", False),
        ("./list-some-files | xargs rm", False),
        ('cd "$(./somewhere)" && git add -A', False),
        ('echo x > "src/orders/$(date +%s).log"', True),
    ],
)
def test_other_sources(billing, command, refused):
    assert (refusal_of(billing, command) is not None) == refused


@pytest.mark.parametrize(
    "command",
    [
        "find . -name '*.py' -delete",
        "find src -maxdepth 2 -name '*.py' -exec rm {} +",
        "find . -name '*.py' | xargs rm -rf",
    ],
)
def test_the_suggestion_does_the_job_and_no_more(copy, command):
    line = suggestion(refusal_of(copy, command))
    assert refusal_of(copy, line) is None
    assert not harms_orders(copy, line)
    assert os.listdir(copy.root / "src/billing") == ["a.tmp"]


def test_reading_a_listing_looks_at_nothing(billing, monkeypatch):
    for owner, name in [(os, "listdir"), (os, "scandir"), (Git, "run")]:
        monkeypatch.setattr(owner, name, None)
    command = "find . | xargs grep -l x | sort; grep x src/*/*.py; git ls-files | head; ls src/*"
    assert read_command(command, str(billing.root), billing.env) == []


def test_a_glob_with_very_many_matches_is_one_sweep(tmp_path):
    for number in range(1100):
        (tmp_path / f"{number}.log").touch()
    (sweep,) = read_command("rm *.log", str(tmp_path), {})
    assert isinstance(sweep, Sweep)
    assert sweep.files.accepts("7.log")
    assert not sweep.files.accepts("7.txt")


def test_an_unknown_name_in_a_known_folder(tmp_path):
    (write,) = read_command('rm "logs/$(date)"', str(tmp_path), {})
    assert isinstance(write, Write)
    assert write.path == f"{tmp_path}/logs/"
