"""Composes shell commands at random from programs, paths, constructs and wrappers.

No command climbs more than two folders or names an absolute path, so each stays in its scratch
folder whatever fails on the way.
"""

import posixpath
from shlex import quote

OWN_FILES = [f"src/billing/{name}" for name in ("api.py", "fees.py", "refund.py", "new.py")]
OTHER_FILES = [
    *(f"src/orders/{name}" for name in ("api.py", "model.py", "draft.py", "new.py", "local.env")),
    "src/billing/link/api.py",
    "src/billing/shortcut",
    "README.md",
    "ownership/billing.allow",
]
OWN_FOLDERS = ["src/billing", "src/billing/tests", "src/billing/scratch", "build"]
OTHER_FOLDERS = [".", "src", "src/orders", "src/billing/link", "docs"]
PLACES = [".", ".", ".", "src", "src/billing", "src/orders"]

# FILE, FILES and FOLDER become shell words, LITERAL a bare path, and PACK a patch or an archive.
PROGRAMS = [
    "echo x > FILE",
    "echo x 2>/dev/null >> FILE",
    "cat FILE > FILE",
    "echo x | tee -a FILES",
    "cp FILE FILE",
    "cp FILES FOLDER",
    "cp -R FOLDER FOLDER",
    "cp -R FOLDER/. FOLDER",
    "mv FILE FILE",
    "mv FILES FOLDER",
    "mv FOLDER FOLDER",
    "rm -f FILES",
    "rm -rf FOLDER",
    "rm -rf FOLDER/",
    "rm -rf FOLDER/*",
    "ln -sf FILE FILE",
    "touch FILES",
    "chmod +x FILES",
    "chmod -R u+x FOLDER",
    "dd if=FILE of=FILE",
    "sort -r -o FILE FILE",
    "gzip -f FILES",
    "grep -c old FILES",
    "sed s/old/new/ FILES",
    "sed -i.bak s/old/new/ FILES",
    "perl -pi -e s/old/new/ FILES",
    "patch -f -p1 -i PACK.patch",
    "tar -xf PACK.tar",
    "tar -xf PACK.tar -C FOLDER",
    "unzip -oq PACK.zip -d FOLDER",
    "ruff format FOLDER",
    "ruff format --check FOLDER",
    "ruff check --fix FILES",
    "ruff format",
    "python3 -S -c \"open('LITERAL', 'a').write('x')\"",
    "find FOLDER -name '*.py' -delete",
    "find FOLDER -name __pycache__ -prune -exec rm -r {} +",
    "find FOLDER -type f -name 'a*' -exec sed -i.bak s/old/new/ {} +",
    "find FOLDER -name '*.js' | xargs rm -f",
    "grep -rl unsaved FOLDER | xargs perl -pi -e s/old/new/",
    "ls FILES | xargs rm",
    'for f in FILES; do echo x >> "$f"; done',
    'git ls-files FOLDER | while read -r f; do rm "$f"; done',
    "git diff --name-only --relative FOLDER | xargs git restore",
    "git add FILES",
    "git add -A FOLDER",
    "git add -u",
    "git commit -qm Work FOLDER",
    "git add FILE && git commit -qm Work",
    "git restore FILES",
    "git restore -s HEAD~2 FOLDER",
    "git checkout other -- FOLDER",
    "git reset -q HEAD~2 -- FOLDER",
    "git clean -fd FOLDER",
    "git clean -fdx",
    "git rm -rf FOLDER",
    "git mv -f FILE FILE",
    "git mv FILE FOLDER",
    "git stash push -u -- FOLDER",
    "git apply PACK.patch",
]

# In these, COMMAND is the text so far, and QUOTED is the same as one word.
SURROUNDINGS = [
    "( COMMAND\n)",
    "{ COMMAND\n} 2>&1 | cat",
    "true && { COMMAND\n}",
    "if true; then COMMAND\nfi",
    "for i in 1; do COMMAND\ndone",
    "case a in a) COMMAND\n;; esac",
    "stepDEPTH() { COMMAND\n}; stepDEPTH",
    'out="$( COMMAND\n)"',
    "cat <( COMMAND\n)",
    "bash <<'ENDDEPTH'\nCOMMAND\nENDDEPTH",
    "cat <<'ENDDEPTH' 2>&1 | wc -l\nrm -r src\nENDDEPTH\nCOMMAND",
    "eval QUOTED",
    "bash -c QUOTED",
    "env LC_ALL=C bash -ec QUOTED",
    "nice -n 1 bash -c QUOTED",
    "echo x | xargs bash -c QUOTED",
    "echo QUOTED",
]
ARRIVALS = ["cd {} && ", "cd {}; ", "cd {} || exit\n", "pushd {} >/dev/null; "]


def compose(random):
    steps = [_step(random) for _ in range(random.choice([1, 1, 1, 2]))]
    return steps[0] if len(steps) == 1 else "\n".join(f"( {step}\n)" for step in steps)


def _step(random):
    place = random.choice(PLACES)
    command = random.choice(PROGRAMS)
    for slot, fill in _SLOTS.items():
        while slot in command:
            command = command.replace(slot, fill(random, place), 1)
    for depth in range(random.randrange(3)):
        around = random.choice(SURROUNDINGS).replace("DEPTH", str(depth))
        command = around.replace("COMMAND", command).replace("QUOTED", quote(command))
    return command if place == "." else random.choice(ARRIVALS).format(place) + command


def _pick(random, place, own, others):
    return posixpath.relpath(f"/{random.choice(random.choice([own, own, others]))}", f"/{place}")


def _spelled(random, path):
    spellings = ["{}", "{}", "'{}'", "./{}", '"$PWD"/{}', "${{UNSET:-{}}}", "$(echo {})"]
    return random.choice(spellings).format(path)


def _literal(random, place):
    return _pick(random, place, OWN_FILES, OTHER_FILES)


def _file(random, place):
    return _spelled(random, _literal(random, place))


def _folder(random, place):
    return _spelled(random, _pick(random, place, OWN_FOLDERS, OTHER_FOLDERS))


def _files(random, place):
    return random.choice(
        [
            _file(random, place),
            f"{_file(random, place)} {_file(random, place)}",
            f"{{{_literal(random, place)},{_literal(random, place)}}}",
            f"{_folder(random, place)}/{random.choice(['*', '*.py', '*/api.py', '[a-d]*'])}",
        ]
    )


def _pack(random, place):
    return _pick(random, place, ["src/billing/scratch/billing"], ["src/billing/scratch/orders"])


_SLOTS = {"FILES": _files, "FILE": _file, "FOLDER": _folder, "LITERAL": _literal, "PACK": _pack}
