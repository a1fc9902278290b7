"""What a session may do next. Each action gives its outcome, or None if it had no occasion."""

NAMED = ("billing", "orders", "search", "users", "web")
UNNAMED = ("one", "two", "three")
SHARED = ("CHANGELOG.txt", "versions.txt")
UNOWNED = tuple(f"notes/{number}.txt" for number in range(9))
_ECHO, _SED = "echo {line} >> {path}", "sed -i '$a {line}' {path}"


def files_of(name):
    return [f"src/{name}/{number}.txt" for number in range(5)] if name in NAMED else UNOWNED


def _own_file(session):
    borrowed = [path for path, name in session.model.loans[-6:] if name == session.name]
    return session.random.choice([*files_of(session.name), *borrowed, *SHARED])


def _peer(session):
    return session.random.choice([name for name in NAMED if name != session.name])


def _peers_file(session):
    return session.random.choice([*files_of(_peer(session)), *SHARED, *UNOWNED[:3]])


def _written(session):
    return session.random.choice(session.written[-4:] or files_of(session.name))


def _add_line(session, path, styles):
    line, style = session.model.new_line(session.name), session.random.choice(styles)
    if style is None:
        outcome = session.edit(path, line)
    else:
        outcome = session.run(style.format(line=line, path=path), writes=path)
    if outcome == "done":
        session.model.wrote(line, path)
        session.written.append(path.removeprefix(f".agent-work/{session.name}/"))
    return outcome


def _discarding(session, command, folder=""):
    if (outcome := session.run(command)) != "refused":
        session.model.discarded(session.name, folder)
    return outcome


def edit(session):
    return _add_line(session, _own_file(session), [None, None, _ECHO, _SED])


def edit_a_peers_file(session):
    return _add_line(session, _peers_file(session), [None, _ECHO, _SED])


def read(session):
    return session.run(session.random.choice(["git status -s", "git diff --stat", "ls src"]))


def stage(session):
    verb = session.random.choice(["add", "add", "restore --staged"])
    return session.run(f"git {verb} {_written(session)}")


def commit(session):
    style = session.random.choice(
        ["git add {path} && git commit -qm {name}"] * 5
        + ["git commit -qm {name}", "git commit -qm {name} {path}"] * 2
        + ["remit commit -m {name}"]
    )
    return session.run(style.format(path=_written(session), name=session.name))


def discard(session):
    path, verb = _written(session), session.random.choice(["git restore", "git checkout HEAD --"])
    return _discarding(session, f"{verb} {path}", path)


def lend(session):
    if session.name not in NAMED:
        return None
    path, borrower = session.random.choice(files_of(session.name)), _peer(session)
    session.model.loans.append((path, borrower))
    return session.run(f"remit lend {path} --to {borrower}")


def run_tests(session):
    lock = "remit lock run --wait 60 -- " * (bool(session.hook) and session.random.random() < 0.7)
    return session.run(f"{lock}./e2e {session.model.new_line(session.name)}")


def work_apart(session):
    if session.name not in NAMED or not session.hook:
        return None
    path = f".agent-work/{session.name}/src/{session.name}/apart.txt"
    if session.run("remit worktree start") == "done":
        _add_line(session, path, [None])
    for _ in range(3):
        if (outcome := session.run(f"remit worktree finish -m {session.name}")) != "killed":
            break
    return outcome


def commit_carelessly(session):
    style = session.random.choice(
        [
            "git add -A && git commit -qm {name}",
            "git add . && git commit -qm {name}",
            "git commit -qam {name}",
            "git commit --no-verify -qm {name}",
            "git commit --no-verify -qam {name}",
            "git add {path} && git commit -qm {name}",
            "git commit -qm {name} {path}",
        ]
    )
    return session.run(style.format(name=session.name, path=_peers_file(session)))


def discard_carelessly(session):
    style = session.random.choice(
        [
            "git stash -u",
            "git stash",
            "git reset --hard",
            "git checkout .",
            "git clean -fd",
            "rm -r src/{peer}",
            "rm -r notes",
            "git restore {path}",
        ]
    )
    return _discarding(session, style.format(peer=_peer(session), path=_peers_file(session)))


def overwrite_by_script(session):
    path = _peers_file(session)
    with session.model.overwriting(path) as possible:
        return session.run(f"./generate {path}") if possible else None


WEIGHTS = {
    edit: 40,
    edit_a_peers_file: 8,
    read: 5,
    stage: 7,
    commit: 17,
    discard: 3,
    lend: 1,
    run_tests: 2,
    work_apart: 0.3,
    commit_carelessly: 7,
    discard_carelessly: 8,
    overwrite_by_script: 2,
}
