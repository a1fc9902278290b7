"""Git's low-level ways to change the index, files and refs, and options that write a file."""

from remit.effects import Action, Pool
from remit.shell import targets
from remit.shell.invocation import Outcome
from remit.shell.options import Syntax
from remit.shell.programs.git import refs
from remit.shell.programs.git.call import GitCall
from remit.shell.programs.git.cleaning import clear_stash
from remit.shell.programs.git.pathspecs import RESTORE, RESTORE_BOTH, UNSTAGE, names_in, sweep
from remit.shell.programs.git.refs import HEADS
from remit.shell.values import Unknown, Value, join, known_start

_UPDATE_INDEX = Syntax("cacheinfo= chmod= index-version= g|again stdin index-info z")
_READ_TREE = Syntax("m u n|dry-run reset empty prefix= index-output= exclude-per-directory=")
_CHECKOUT_INDEX = Syntax("a|all f|force n|no-create prefix= stage= temp stdin z")
_REF = Syntax("m= d|delete no-deref stdin z")
_MERGE_FILE = Syntax("L= p|stdout marker-size= diff-algorithm= object-id")
_DIFF_OUTPUT = Syntax("output= S= G= grep= author= format=?", abbreviated=False)
_OUTPUT = Syntax("o|output=", abbreviated=False)
_FORMAT_PATCH = Syntax("o|output-directory= output= stdout", abbreviated=False)
_DIFFS = "diff diff-files diff-index diff-tree log range-diff rev-list shortlog show whatchanged"
_OUTPUT_SYNTAX = {
    **dict.fromkeys(_DIFFS.split(), _DIFF_OUTPUT),
    "archive": _OUTPUT,
    "format-patch": _FORMAT_PATCH,
}


def write_output(git: GitCall) -> None:
    """The file that an otherwise reading subcommand is told to write."""
    files: list[Value] = []
    if syntax := _OUTPUT_SYNTAX.get(git.call.program):
        arguments = syntax.parse(git.arguments)
        folders = [join([folder, "/"]) for folder in arguments.values("output-directory")]
        files = arguments.values("output") + folders
    elif git.call.program == "bundle" and git.arguments[:1] == ["create"]:
        files = _OUTPUT.parse(git.arguments).operands[1:2]
    for file in files:
        if file != "-" and not known_start(file).startswith("/dev/"):
            targets.write(git.call, git.reading, file)


def update_index(git: GitCall) -> Outcome:
    arguments = _UPDATE_INDEX.parse(git.arguments)
    entries = [known_start(entry).split(",", 2) for entry in arguments.values("cacheinfo")]
    # An entry may also be three words, of which the second is an object and no path.
    paths = arguments.operands[any(len(entry) == 1 for entry in entries) :]
    paths += [entry[2] for entry in entries if len(entry) == 3]
    if arguments.has("stdin", "index-info"):
        lines = names_in(git.content("-"), arguments.has("z"))
        paths += [it.rpartition("\t")[2] if isinstance(it, str) else it for it in lines]
    if arguments.has("again"):
        sweep(git, Action.STAGE, Pool.STAGED, paths)
    elif paths:
        sweep(git, Action.STAGE, Pool.VISIBLE, paths)
    return Outcome()


def read_tree(git: GitCall) -> Outcome:
    arguments = _READ_TREE.parse(git.arguments)
    if arguments.has("dry-run", "index-output"):
        return Outcome()
    tree = (arguments.operands or [Unknown()])[-1]
    if (prefix := arguments.value("prefix")) is not None:
        targets.write(git.call, git.reading, join([git.root or Unknown(), prefix, ""], "/"))
    elif arguments.has("u"):
        sweep(git, Action.DISCARD, Pool.CHANGED, [], RESTORE_BOTH, source=tree)
    else:
        sweep(git, Action.UNSTAGE, Pool.STAGED, [], UNSTAGE, source=tree)
    return Outcome()


def checkout_index(git: GitCall) -> Outcome:
    arguments = _CHECKOUT_INDEX.parse(git.arguments)
    paths: list[Value] = ["."] if arguments.has("all") else arguments.operands
    if arguments.has("stdin"):
        paths = names_in(git.content("-"), arguments.has("z"))
    if prefix := arguments.value("prefix"):
        targets.write(git.call, git.reading, join([prefix, "/"]))
    elif paths and arguments.has("force") and not arguments.has("temp"):
        sweep(git, Action.DISCARD, Pool.UNSTAGED, paths, RESTORE)
    return Outcome()


def commit_tree(git: GitCall) -> Outcome:
    git.record.loose_commit = True
    return Outcome()


def fast_import(git: GitCall) -> Outcome:
    refs.land(git, Unknown())
    return Outcome()


def update_ref(git: GitCall) -> Outcome:
    arguments = _REF.parse(git.arguments)
    if not arguments.has("stdin"):
        if arguments.operands:
            _set_ref(git, *[*arguments.operands[: 1 if arguments.has("delete") else 2], ""][:2])
    elif isinstance(text := git.content("-"), Unknown) or arguments.has("z"):
        refs.overwrite(git, None)
        refs.land(git, Unknown())
    else:
        for words in map(str.split, text.splitlines()):
            if words[1:] and words[0] in ("update", "create", "delete"):
                _set_ref(git, words[1], "" if words[0] == "delete" else "".join(words[2:3]))
    return Outcome()


def _set_ref(git: GitCall, ref: Value, new: Value) -> None:
    """`new` is empty for a deletion."""
    if new and (isinstance(ref, Unknown) or ref in ("HEAD", "@") or ref.startswith(HEADS)):
        refs.land(git, new)
    if ref == "refs/stash":
        if not new:
            clear_stash(git)
    elif ref in ("HEAD", "@") or ref == f"{HEADS}{refs.current_branch(git)}":
        if not refs.is_head(git, new):
            refs.move(git, new or None)
    elif isinstance(ref, Unknown):
        if HEADS.startswith(ref.prefix[: len(HEADS)]):
            refs.overwrite(git, None)
    elif ref.startswith(HEADS) and new:
        refs.create(git, ref.removeprefix(HEADS), force=True)
    elif ref.startswith(HEADS):
        refs.delete(git, ref.removeprefix(HEADS))


def symbolic_ref(git: GitCall) -> Outcome:
    match _REF.parse(git.arguments).operands:
        case ["HEAD", ref] if ref != f"{HEADS}{refs.current_branch(git)}":
            refs.set_local(git, ref)
            refs.move(git, known_start(ref).removeprefix(HEADS) or None)
    return Outcome()


def merge_file(git: GitCall) -> Outcome:
    arguments = _MERGE_FILE.parse(git.arguments)
    if arguments.operands and not arguments.has("stdout", "object-id"):
        targets.write(git.call, git.reading, arguments.operands[0])
    return Outcome()
