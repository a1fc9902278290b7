"""Which role a caller has: by its name, or by its type as far as its parent's role allows."""

from remit.identity import Caller, Kind
from remit.ownership import contracts
from remit.ownership.partition import Partition
from remit.ownership.roles import ROLES, Role, is_builder, job_of, keeps_contract, kind_of


def role_of(caller: Caller, partition: Partition, starting: contracts.Kind | None = None) -> Role:
    """`starting` is a kind of contract that counts as if it existed already."""
    by_name = partition.settings.options.roles
    own = by_name.get(caller.name, "implementer") if caller.kind is Kind.NAMED else "implementer"
    if not (caller.agent_type or caller.parent):
        return own
    parents = by_name.get(caller.parent, "implementer")
    typed = role_of_type(caller.agent_type, partition, starting)
    if typed is None:
        return own if parents in ("implementer", "coordinator") else parents
    # An unnamed session is the user's own conversation, from which every step is started.
    return _within(typed, parents) if caller.parent else typed


def role_denied(caller: Caller, partition: Partition) -> Role | None:
    """What a subagent's type asks for, if its parent cannot give that and it may only read."""
    typed = role_of_type(caller.agent_type, partition)
    given = role_of(caller, partition)
    return typed if given == "evaluator" and typed != given else None


def role_of_type(
    agent_type: str, partition: Partition, starting: contracts.Kind | None = None
) -> Role | None:
    """Without a contract, a type that is called like a role is the user's own affair."""
    kinds = {*partition.contracts, starting}
    alike = (role for role in ROLES if role == agent_type and kind_of(role) in kinds)
    role = partition.settings.options.roles.get(agent_type) or next(alike, None)
    return None if role == "coordinator" else role


def _within(typed: Role, parents: Role) -> Role:
    """Where the type asks for more than the parent could have, the subagent may only read."""
    if parents in ("coordinator", typed) or job_of(typed) == "evaluator":
        return typed
    if is_builder(parents) and is_builder(typed):
        return "test-implementer"
    plans = job_of(typed) == "planner" and (is_builder(parents) or job_of(parents) == "planner")
    keeps = keeps_contract(typed) and keeps_contract(parents) and kind_of(typed) == kind_of(parents)
    return typed if plans or keeps else "evaluator"
