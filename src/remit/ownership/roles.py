"""The roles that a session can have. Each job exists once for the code and once for the tests."""

from typing import Literal, get_args

from remit.ownership.contracts import Kind

Role = Literal[
    "implementer",
    "coordinator",
    "architect",
    "reconciler",
    "planner",
    "evaluator",
    "test-implementer",
    "test-architect",
    "test-reconciler",
    "test-planner",
    "test-evaluator",
]
ROLES: tuple[Role, ...] = get_args(Role)


def job_of(role: Role) -> str:
    return role.removeprefix("test-")


def kind_of(role: Role) -> Kind:
    return "test" if role.startswith("test-") else "code"


def is_builder(role: Role) -> bool:
    return job_of(role) in ("implementer", "coordinator")


def keeps_contract(role: Role) -> bool:
    return job_of(role) in ("architect", "reconciler")
