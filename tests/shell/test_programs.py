"""What programs write, as the paths that their effects reach."""

import os
import subprocess
import tarfile
import zipfile

import pytest

from remit.effects import Beneath, CopyFolder, Listed, Matching, Remove, Sweep, Write
from remit.errors import BrokenFileError
from remit.ownership.settings import parse_settings
from remit.rules.survey import files_on_disk
from remit.shell import read_command
from remit.shell.patches import paths_in_diff
from remit.shell.programs.table import entries, parse_entry
from remit.text import command_line

FILES = ("a/x.py", "a/y.ts", "a/sub/z.py", "a/m.go", "a/sub/n.go", "b/x.py", "b/notes.md")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("programs").resolve()
    for name in FILES:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("old\n")
    (root / "a/link").symlink_to("../b")
    (root / "fix.diff").write_text("--- a/b/x.py\n+++ b/b/x.py\n@@ -1 +1 @@\n-old\n+new\n")
    with tarfile.open(root / "b.tgz", "w:gz") as tar:
        tar.add(root / "b", "b")
    with zipfile.ZipFile(root / "b.zip", "w") as zipped:
        zipped.write(root / "b/x.py", "b/x.py")
    return root


def reached(root, command, *settings):
    """`PATH` is written, `PATH!` by hand, `-PATH` removed and `PATH/` written inside."""

    def short(path, follow=True):
        whole = os.path.realpath(path) if follow else os.path.normpath(path)
        return os.path.relpath(whole, root) + "/" * path.endswith("/")

    found = set()
    for effect in read_command(command, str(root), {}, *settings):
        match effect:
            case Write(path, by_hand, replaces_link):
                found.add(short(path, not replaces_link) + "!" * by_hand)
            case Remove(path):
                found.add("-" + short(path, False))
            case CopyFolder(origin, destination):
                found |= {short(f"{destination}/{name}") for name in files_on_disk(origin)}
            case Sweep(action, Beneath(folder, _, accepts)):
                sign = "-" * (action.name == "DELETE")
                names = filter(accepts, files_on_disk(folder))
                found |= {sign + short(f"{folder}/{name}", False) for name in names}
            case Sweep(_, Listed(paths)):
                found |= set(map(short, paths))
            case Sweep(action, Matching(_, _, pool)):
                found.add(f"{action.name}:{pool.name}")
            case _:
                found.add(type(effect).__name__)
    return found


CASES = {
    "rm -f a/x.py b": "-a/x.py",
    "rm -r b": "-b",
    "rmdir b": "",
    "sed -i'b/*' s/a/b/ fix.diff": "fix.diff! b/fix.diff",
    "touch a/x.py~; perl -pi~ -e s/a/b/ a/x.py": "a/x.py! a/x.py~",
    "chmod -x .git/hooks/pre-commit": ".git/hooks/pre-commit",
    """perl -e 'unlink "b/x.py", "a/x.py" or die'""": "-b/x.py -a/x.py",
    """perl -e 'my $p = "b/x.py"; open(my $f, ">>", $p); open F, "<a/x.py"'""": "b/x.py!",
    """perl -e 'open F, ">b/x.py"; system("rm a/x.py")'""": "b/x.py! -a/x.py",
    """perl -pe 's/a/; unlink "b"/; print "unlink b"' a/x.py""": "",
    """ruby -e 'File.write("b/x.py", File.read("a/x.py")); $stdout.write("a/y.ts")'""": "b/x.py!",
    """ruby -e 'File.open("b/x.py", "a") { }; File.open("a/x.py", "r")'""": "b/x.py!",
    """ruby -e 'FileUtils.rm_rf "b"; names.delete("a/x.py")'""": "-b",
    """node -e 'child.spawnSync("rm", ["-f", "b/x.py"], {})'""": "-b/x.py",
    "cp a/x.py b": "b/x.py",
    "cp -t b a/x.py a/y.ts": "b/x.py b/y.ts",
    "cp -n a/x.py b": "",
    "cp -r a/sub b": "b/sub/z.py b/sub/n.go",
    "cp -r a/sub/. b": "b/z.py b/n.go",
    'cp "$(date)" b': "b/",
    "mv a/x.py b/new.py": "-a/x.py b/new.py",
    "mkdir d && cp a/x.py d": "d/x.py",
    "cd a && ln -s ../b l && echo x > l/x.py": "a/l b/x.py!",
    "ln -sfn ../a a/link": "a/link",
    "rm a/link && mkdir a/link && touch a/link/x.py": "-a/link a/link",
    "install -m 644 a/x.py b": "b/x.py",
    "rsync -a --delete a/sub/ b": "b/z.py b/n.go -b/x.py -b/notes.md",
    "rsync -an a/ b": "",
    "rsync -a a host:b": "",
    "rename 's/\\.md$/.txt/' b/*": "-b/notes.md b/notes.txt",
    "touch -r b/x.py a/new": "a/new",
    "dd if=a/x.py of=b/x.py": "b/x.py",
    "chmod -x a/x.py": "a/x.py",
    "chmod -R 644 b": "b/x.py b/notes.md",
    "sort -k 2 -o b/x.py a/x.py": "b/x.py",
    "uniq a/x.py": "",
    "split -l 1 a/x.py b/part": "b/partaa",
    "echo x | tee -a b/x.py /dev/null": "b/x.py!",
    "generate | tee b/x.py": "b/x.py",
    "{ echo header; generate; } > b/x.py": "b/x.py",
    "cat > b/x.py <<E\nmade $(date)\nE": "b/x.py!",
    "sed -i '' s/a/b/ a/x.py": "a/x.py!",
    "sed -Ei.bak -e s/a/b/ a/x.py": "a/x.py!",
    "sed -n 's/a/w b/p' a/x.py": "",
    "sed -n '/a/w b/x.py' a/x.py": "b/x.py",
    "perl -0pi -e s/a/b/ a/x.py": "a/x.py!",
    "perl -Mstrict -ne print a/x.py": "",
    "awk -i inplace 1 a/x.py": "a/x.py!",
    "awk '{print > \"b/x.py\"}' a/x.py": "b/x.py",
    "awk '$1 > \"b\" {print}' a/x.py": "",
    "printf '1d\\nw\\nq\\n' | ed -s a/x.py": "a/x.py!",
    "echo ,p | ed -s a/x.py": "",
    "vim -es -c '%s/a/b/|wq' a/x.py": "a/x.py!",
    "patch -p1 < fix.diff": "b/x.py!",
    "patch --dry-run -p1 -i fix.diff": "",
    "apply_patch <<E\n*** Update File: a/x.py\n*** Delete File: b/x.py\nE": "a/x.py! -b/x.py",
    "tar xzf b.tgz": "b/x.py b/notes.md",
    "tar -xf b.tgz -C a --strip-components=1 b/x.py": "a/x.py",
    "tar tf b.tgz": "",
    "tar czf a/out.tgz b": "a/out.tgz",
    "fetch | tar xz -C b": "b/",
    "unzip -o b.zip -d a": "a/b/x.py",
    "unzip -l b.zip": "",
    "gzip b/x.py": "-b/x.py b/x.py.gz",
    "gzip -c b/x.py": "",
    "curl -sSLo b/x.py https://example.com": "b/x.py",
    "wget -qO- https://example.com/f": "",
    "wget -P b https://example.com/f?q": "b/f",
    "ruff format": "a/x.py a/sub/z.py b/x.py",
    "ruff format --exclude b .": "a/x.py a/sub/z.py",
    "ruff check .": "",
    "uvx ruff@0.9 check --select I --fix b": "b/x.py",
    "python -m black --check .": "",
    "pnpm prettier --cache -w '**/*.{ts,py}'": "a/y.ts",
    "npx @biomejs/biome check --write": "a/y.ts",
    "go fmt ./a": "a/m.go",
    "go fmt ./...": "a/m.go a/sub/n.go",
    "gofmt -l .": "",
    "pre-commit run": "STASH:UNSTAGED",
    "prek run -a": "REWRITE:TRACKED",
    "pre-commit run ruff --files a/x.py": "a/x.py",
    "pre-commit uninstall": "BypassHooks",
    "python -c \"print(open('b/x.py').read().replace('a', 'b'))\"": "",
    "python - <<E\nfrom pathlib import Path as P\nP('b', 'x.py').write_text('')\nE": "b/x.py!",
    "python -c \"import os; os.chdir('b'); os.system('rm x.py')\"": "-b/x.py",
    "python -c \"import sys; open(sys.argv[1], mode='a')\" b/x.py": "b/x.py!",
    "python <<E\ndef save(p): open(p, 'w')\nfor d in 'a', 'b': save(f'{d}/f')\nE": "a/f! b/f!",
    "python <<E\nfor p in Path('a/sub').rglob('*.py'): p.write_text('')\nE": "a/sub/z.py!",
    "mktemp b/t.XXX": "b/t.XXX",
    "node -e \"const p = 'b/' + 'x.py'; require('fs').writeFileSync(p, '')\"": "b/x.py!",
    'node -e \'console.log("fs.rmSync(`b`)", fs.readFileSync("b/x.py"))\'': "",
}


@pytest.mark.parametrize(("command", "paths"), CASES.items())
def test_what_is_written(root, command, paths):
    assert reached(root, command) == set(paths.split())


@pytest.mark.parametrize(
    ("command", "instead"),
    [
        ("uv run ruff check . --fix", "uv run ruff check --fix"),
        ("python3 -m black -l 90 a b", "python3 -m black -l 90"),
        ("sed -i s/a/b/ b/x.py", "sed -i s/a/b/"),
        ("rm -r b", "rm -rf"),
        ("pre-commit run ruff", "pre-commit run ruff --files"),
    ],
)
def test_the_suggestion_is_the_command_without_its_paths(root, command, instead):
    assert command_line(read_command(command, str(root), {})[0].instead.before) == instead


def test_every_built_in_entry_is_valid():
    for text in entries().values():
        program = parse_entry(text)
        assert program.writes != "none" or program.outputs or program.subcommands


@pytest.mark.parametrize(
    ("command", "crates"),
    [
        ("cargo fmt -p shop-two", ["two"]),
        ("cargo +nightly fmt --manifest-path one/Cargo.toml", ["one"]),
        ("cd one/src && cargo fmt", ["one"]),
        ("cd one && cargo fmt --all", ["one", "two"]),
        ("cargo fmt -p shop-two --check; cargo fmt -p none; cargo test -p shop-one", []),
    ],
)
def test_cargo_formats_the_crates_that_it_is_pointed_to(tmp_path, command, crates):
    (tmp_path / "Cargo.toml").write_text('[workspace]\nmembers = ["one", "two"]\n')
    for name in ("one", "two"):
        (tmp_path / name / "src").mkdir(parents=True)
        (tmp_path / name / "src/lib.rs").touch()
        (tmp_path / name / "Cargo.toml").write_text(f'[package]\nname = "shop-{name}"\n')
    assert reached(tmp_path.resolve(), command) == {f"{name}/src/lib.rs" for name in crates}


def test_a_users_programs_and_wrappers(root):
    options = parse_settings(
        b'wrappers = ["doppler run --", "my-wrap"]\n[programs.tidy]\noptions = "n|dry-run"\n'
        b'writes = "all"\nnot-with = ["n"]\nkinds = ["*.md"]\ndefault = "."\n',
        False,
    ).options
    settings = options.programs, options.wrappers
    assert reached(root, "doppler run -p shop -- my-wrap -q tidy", *settings) == {"b/notes.md"}
    assert reached(root, "tidy --dry-run; doppler secrets rm b/x.py", *settings) == set()


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('only-with = ["--fix"]', "without dashes"),
        ('options = "-o="', "without dashes"),
        ('kinds = ["*.py"]', "which operands"),
        ('write = "all"', "Did you mean writes"),
    ],
)
def test_a_bad_entry_is_explained(line, problem):
    with pytest.raises(BrokenFileError, match=problem):
        parse_settings(f"[programs.tidy]\n{line}\n".encode(), False)


def test_the_paths_of_a_real_git_diff(empty):
    for name in ("gone", "moved", 'é "q".txt', "two words"):
        empty.write(name, f"-- {name}\n")
    empty.git("add", "-A")
    empty.git("commit", "-m", "Start")
    empty.git("rm", "gone")
    empty.git("mv", "moved", "arrived")
    empty.write('é "q".txt', "++ b/nothing\n")
    (empty.root / "two words").chmod(0o755)
    diff = subprocess.check_output(
        ["git", "diff", "HEAD"], cwd=empty.root, env=empty.env, text=True
    )
    assert set(paths_in_diff(diff, 1)) == {"gone", "moved", "arrived", 'é "q".txt', "two words"}
