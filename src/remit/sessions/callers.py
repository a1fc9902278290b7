"""Who is calling: one answer for the tool hook, the git hooks and the command line.

The tool hook learns most, from its payload, and writes it down. The others have only their
environment, and look it up.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from remit import identity, processes
from remit.errors import RemitError, StateError
from remit.identity import SESSION_VARIABLE, Caller, Kind, Origin
from remit.ownership.partition import Partition, load_settings, session_names, unknown_session
from remit.ownership.roles import ROLES, is_builder
from remit.repo import Repo
from remit.sessions import kin, names, presence, shell_calls
from remit.sessions.roles import role_of


def of_process(env: Mapping[str, str], repo: Repo | None) -> Caller:
    """The caller of a command or a git hook, who may be a person."""
    plain = identity.from_environment(env)
    if repo is None or not identity.is_in_a_runtime(env):
        return plain
    launch, runtime_id = env.get(SESSION_VARIABLE, ""), identity.runtime_id(env)
    # With broken state a caller is still itself enough to read. The rules report it at a write.
    with suppress(StateError):
        bound = names.look_up(repo, runtime_id, launch)
        family = _family(runtime_id if bound else "", launch)
        ticket = shell_calls.caller_above(repo, family)
        return ticket or bound or shell_calls.only_caller(repo, family) or plain
    return plain


def of_agent_process(env: Mapping[str, str], repo: Repo | None) -> Caller:
    """The same for a pre-tool entry point, which no person calls."""
    caller = of_process(env, repo)
    return Caller(Kind.UNIDENTIFIED) if caller.is_person else caller


def of_call(origin: Origin, env: Mapping[str, str], repo: Repo | None) -> Caller:
    """The caller of a runtime's hook."""
    if not origin.session_id:
        return of_agent_process(env, repo)
    launch = env.get(SESSION_VARIABLE, "")
    plain = Caller(Kind.NAMED, launch) if launch else Caller(Kind.UNNAMED, origin.session_id)
    with suppress(StateError):
        return _of_known_call(origin, launch, plain, repo) if repo else plain
    return plain


def _of_known_call(origin: Origin, launch: str, plain: Caller, repo: Repo) -> Caller:
    if bound := names.look_up(repo, origin.own_id, launch):
        return _set_apart(bound, origin, launch, repo) if origin.agent_id else bound
    if origin.agent_id:
        return _new_subagent(origin, launch, plain, repo)
    if launch and origin.shares_environment and _is_anothers(plain, repo):
        plain = Caller(Kind.UNNAMED, origin.session_id)
    _try_to_bind(repo, origin, launch, plain)
    return plain


def note_start(origin: Origin, env: Mapping[str, str], repo: Repo) -> None:
    """Carry a session's identity over to a cleared or resumed conversation."""
    if origin.agent_id:
        return
    if origin.cleared and origin.client_pid:
        names.continue_client(repo, origin.session_id, client_of(origin))
    elif not env.get(SESSION_VARIABLE):
        names.resume(repo, origin.session_id, client_of(origin))


def note_end(origin: Origin, caller: Caller, env: Mapping[str, str], repo: Repo) -> None:
    parent = names.look_up(repo, origin.session_id, env.get(SESSION_VARIABLE, ""))
    if not origin.agent_id or (parent and parent != caller):
        presence.end(repo, caller)


def note_command(
    origin: Origin, caller: Caller, command: str, env: Mapping[str, str], repo: Repo, *, done: bool
) -> None:
    """Leave a ticket, if the command's own environment will not show who sent it."""
    launch = env.get(SESSION_VARIABLE, "")
    shown = names.look_up(repo, origin.id_in_shell, launch)
    family = _family(origin.id_in_shell if shown else "", launch)
    seeming = shown or Caller(Kind.NAMED, launch)
    if seeming != caller or seeming.descent != caller.descent or shell_calls.exist(repo, family):
        (shell_calls.finish if done else shell_calls.begin)(repo, family, caller, command)


def join(repo: Repo, runtime_id: str, env: Mapping[str, str], name: str) -> Caller:
    if name in load_settings(repo).options.roles:
        raise RemitError(f"{name} has a role, so only a person can start it, with `remit run`.")
    if name not in session_names(repo):
        raise RemitError(unknown_session(repo, name))
    launch = env.get(SESSION_VARIABLE, "")
    joiner = names.look_up(repo, runtime_id, launch) or Caller(Kind.UNNAMED, runtime_id)
    # It would gain nothing by the name, and would keep a builder from having it.
    if any(joiner.descent) and not is_builder(role := role_of(joiner, Partition.load(repo))):
        raise RemitError(f"your role is {role}, which has no use for an allowlist. Go on without.")
    named = names.join(repo, runtime_id, launch, replace(joiner, kind=Kind.NAMED, name=name))
    if named != joiner:
        kin.rename(repo, joiner, named)
    return named


def client_of(origin: Origin) -> str:
    return processes.address(origin.client_pid) if origin.client_pid else ""


def _new_subagent(origin: Origin, launch: str, plain: Caller, repo: Repo) -> Caller:
    parent = names.look_up(repo, origin.session_id, launch)
    if parent is None:
        parent = plain
        _try_to_bind(repo, Origin(origin.session_id, client_pid=origin.client_pid), launch, parent)
    heir = _heir(parent, origin.agent_type, repo)
    typed = replace(heir, kind=Kind.NAMED, name=origin.agent_type)
    has_own = typed != parent and _builds(heir, repo) and _is_free_for_subagent(typed, origin, repo)
    caller = typed if has_own else heir
    _try_to_bind(repo, origin, launch, caller, inherited=not has_own)
    return _set_apart(caller, origin, launch, repo)


def _heir(parent: Caller, agent_type: str, repo: Repo) -> Caller:
    """The parent again, with its subagent's descent wherever that could bear on a role."""
    name = parent.name if parent.kind is Kind.NAMED else ""
    with suppress(RemitError):
        roles = load_settings(repo).options.roles
        if agent_type not in (*ROLES, *roles) and name not in roles:
            return parent
    return replace(parent, agent_type=agent_type, parent=name)


def _set_apart(caller: Caller, origin: Origin, launch: str, repo: Repo) -> Caller:
    """A subagent that builds nothing has no part in its parent's files, and holds its own.

    This is asked at each call, because the contract that gives it its role may be new.
    """
    own = replace(caller, kind=Kind.UNNAMED, name=origin.agent_id)
    if caller == own or _builds(caller, repo):
        return caller
    _try_to_bind(repo, origin, launch, own)
    return own


def _builds(subagent: Caller, repo: Repo) -> bool:
    with suppress(RemitError):  # The rules report broken settings, at a write.
        return not any(subagent.descent) or is_builder(role_of(subagent, Partition.load(repo)))
    return True


def _is_free_for_subagent(typed: Caller, origin: Origin, repo: Repo) -> bool:
    """Only one client's subagents share a name, and no agent makes itself a coordinator."""
    if typed.name not in session_names(repo) or presence.is_launched(repo, typed):
        return False
    if typed in presence.active(repo) and presence.client_of(repo, typed) != client_of(origin):
        return False
    with suppress(RemitError):  # With broken settings it can write nothing, but must read.
        return load_settings(repo).options.roles.get(typed.name) != "coordinator"
    return False


def _is_anothers(named: Caller, repo: Repo) -> bool:
    """A name that several clients see in one environment goes to the first of them."""
    return names.is_bound(repo, named) and named in presence.active(repo)


def _try_to_bind(
    repo: Repo, origin: Origin, launch: str, caller: Caller, *, inherited: bool = False
) -> None:
    # Only a main conversation can be cleared, so only it is found again by its client.
    client = "" if origin.agent_id else client_of(origin)
    with suppress(StateError, OSError):
        names.bind(repo, origin.own_id, launch, caller, client, inherited=inherited)


def _family(runtime_id: str, launch: str) -> str:
    return runtime_id or f"launched as {launch}"
