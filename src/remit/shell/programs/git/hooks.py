"""The ways to have git skip its hooks or look for them elsewhere, and `git config`."""

import re

from remit.effects import BypassHooks, Scoped
from remit.shell import targets
from remit.shell.invocation import Outcome
from remit.shell.options import Arguments, Syntax
from remit.shell.programs.git import branches, replaying, staging
from remit.shell.programs.git.call import GitCall
from remit.shell.values import Value, all_known, known_start

_VERIFYING = {
    "commit": staging.COMMIT,
    "push": branches.PUSH,
    "am": replaying.AM,
    "merge": replaying.MERGE,
    "rebase": replaying.REBASE,
    "pull": replaying.PULL,
}
_MOST_WORDS_TO_TRY = 50
_COMMITTING = {*_VERIFYING, "cherry-pick", "revert"}
_RUNNING_HOOKS = {*_COMMITTING, "checkout", "switch", "reset", "stash", "update-ref"}
_HOOKS_KEY = re.compile(r"core\.hookspath|include\.path|includeif\..*\.path", re.IGNORECASE)
_HOOKS_SECTION = re.compile(r"core|include|includeif\..*", re.IGNORECASE)
_CONFIG = Syntax(
    "f|file= blob= t|type= default= comment= value= global system local worktree get get-all"
    " get-regexp get-urlmatch get-color get-colorbool l|list e|edit add replace-all unset unset-all"
    " rename-section remove-section"
)
_SECTION_VERBS = ("rename-section", "remove-section")
_CHANGING_VERBS = ("set", "unset", "unset-all", "edit", *_SECTION_VERBS)
_READING_VERBS = ("list", "get", "get-all", "get-regexp", "get-urlmatch", "get-color")


def report_bypass(git: GitCall) -> None:
    name = git.call.program
    if name not in _RUNNING_HOOKS or not (directory := git.refs_directory):
        return
    words = list(git.arguments)
    if syntax := _VERIFYING.get(name):
        if syntax.parse(words).has("dry-run"):
            return
        words = _verifying(syntax, words)
    if words != list(git.arguments) or _is_redirected(git) or _is_switched_off(git):
        known = all_known([*git.prefix, name, *words])
        git.report(BypassHooks(directory, instead=Scoped(tuple(known)) if known else None))


def _verifying(syntax: Syntax, words: list[Value]) -> list[Value]:
    """`words` without `--no-verify`, however it is spelled."""
    parsed = syntax.parse(words)
    switches = [name for name, _ in parsed.options if name in ("verify", "no-verify")]
    if switches[-1:] != ["no-verify"]:
        return words
    # An `n` may also be part of a value, so a shorter command must still mean the same.
    for index in reversed(range(min(len(words), _MOST_WORDS_TO_TRY))):
        shorter = [*words[:index], *_without_an_n(words[index]), *words[index + 1 :]]
        if shorter != words and _meaning(syntax.parse(shorter)) == _meaning(parsed):
            words = shorter
    return [*words, "--verify"] if syntax.parse(words).has("no-verify") else words


def _meaning(arguments: Arguments) -> object:
    return [it for it in arguments.options if it[0] != "no-verify"], arguments.operands


def _without_an_n(word: Value) -> list[Value]:
    if word == "-n" or known_start(word).startswith("--no-v"):
        return []
    is_cluster = isinstance(word, str) and re.match(r"-\w*n", word)
    return [known_start(word).replace("n", "", 1) if is_cluster else word]


def _is_redirected(git: GitCall) -> bool:
    keys = [*git.settings, *git.reading.disk.git_settings]
    for name, value in git.call.assignments.items():
        if value and value != git.reading.env.get(name):
            if name.startswith("GIT_CONFIG_KEY_"):
                keys.append(known_start(value))
            elif name == "GIT_CONFIG_PARAMETERS":
                keys += re.findall(r"'([^'=]+)", known_start(value))
    return any(map(_HOOKS_KEY.fullmatch, keys))


def _is_switched_off(git: GitCall) -> bool:
    """By the variables of husky, lefthook and pre-commit."""
    given = git.call.assignments.get
    off = given("HUSKY") == "0" or given("LEFTHOOK") in ("0", "false")
    skips = given("SKIP") or given("LEFTHOOK_EXCLUDE") or given("HUSKY_SKIP_HOOKS")
    return git.call.program in _COMMITTING and bool(off or skips)


def config(git: GitCall) -> Outcome:
    arguments = _CONFIG.parse(git.arguments)
    verbs, operands = (*_CHANGING_VERBS, *_READING_VERBS), arguments.operands
    verb: Value = next((name for name in verbs if arguments.has(name)), "")
    if not verb and operands and operands[0] in verbs:
        verb, *operands = operands
    if verb in _READING_VERBS or (not verb and len(operands) < 2):
        return Outcome()
    key = known_start(next(iter(operands), "")).lower()
    if key.startswith("alias.") and operands[1:]:
        # An alias that the command defines is not in git's configuration yet.
        git.reading.disk.git_settings[key] = operands[1]
    if verb in _SECTION_VERBS:
        touches_hooks = any(_HOOKS_SECTION.fullmatch(known_start(it)) for it in operands)
    else:
        touches_hooks = verb == "edit" or bool(_HOOKS_KEY.fullmatch(key))
    if (file := arguments.value("file")) is not None:
        if touches_hooks or not known_start(file).endswith((".git/config", ".gitconfig")):
            targets.write(git.call, git.reading, file)
    elif touches_hooks and arguments.has("global", "system"):
        git.report(BypassHooks(None))
    elif touches_hooks and (directory := git.refs_directory):
        git.report(BypassHooks(directory))
    return Outcome()
