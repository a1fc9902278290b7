"""What each role is told that it may do, at start-up and in a refusal."""

from remit.ownership.contracts import Contract
from remit.ownership.roles import is_builder, job_of, keeps_contract, kind_of
from remit.rules.access import Access
from remit.sessions.roles import role_denied
from remit.text import printable, some_of


def your_role(access: Access) -> str:
    role, kind, settings = access.role, kind_of(access.role), access.partition.settings
    if denied := role_denied(access.caller, access.partition):
        return (
            f"A subagent of {printable(access.caller.parent)} cannot have the role {denied}, so "
            "you may only read. Tell the user to start this step from a session with no name."
        )
    if role == "test-implementer":
        patterns = some_of([line.text for line in settings.tests.lines], limit=20)
        return f"Your role is {role}, which writes only the test paths in its remit: {patterns}"
    start = f"Your role is {role}, which writes no code"
    if job_of(role) == "planner":
        return f"{start}, only epics and tickets in {printable(settings.tickets.lines[0].text[1:])}"
    if not keeps_contract(role):
        return f"{start}. Record what you find: {_review_command(access)}"
    if contract := access.partition.contracts.get(kind):
        papers = f"{printable(contract.path)} and {printable(contract.pending_path)}"
        where = ", in the shared tree" * access.repo.is_linked_worktree
        return f"{start}, only {papers}{where}. A person approves: {contract.command('approve')}"
    who = "To start it" if job_of(role) == "architect" else "Ask the user to start it"
    return f"{start}, only the {kind} contract. {who}: {Contract(kind).command('init')}"


def instead_of_editing(contract: Contract, access: Access) -> str:
    if job_of(access.role) == "evaluator" or access.duties.keeps(contract):
        return your_role(access)
    prefix = "test-" * (contract.kind == "test")
    keepers = f"the {prefix}architect and the {prefix}reconciler"
    return f"Only {keepers} edit it. Propose your change: {propose_command(contract)}"


def wait_for(contract: Contract) -> str:
    what = "code" if contract.kind == "code" else "tests"
    return (
        f"Builders write no {what} until a person has approved {printable(contract.path)}. "
        f"Wait, and ask the user to run in another terminal: {contract.command('approve')}"
    )


def pointer_to(contract: Contract, access: Access) -> str:
    """Where to read the rules that are in force."""
    path = printable(contract.path)
    if contract.approved is None:
        return wait_for(contract) if is_builder(access.role) else f"{path} is not approved yet."
    try:
        content = (access.repo.root / contract.path).read_bytes()
    except OSError:
        content = None
    if contract.is_approved(content):
        return f"Read the {contract.kind} contract, and keep to it: {path}"
    return (
        f"{path} is not as it was approved. Keep to the approved text: {contract.command('show')}"
    )


def propose_command(contract: Contract) -> str:
    return f"{contract.command('propose')} --section SECTION --why WHY --verify HOW TEXT"


def _review_command(access: Access) -> str:
    kind = " --kind test" * (kind_of(access.role) == "test")
    return f"remit review add{kind} BUCKET TEXT --path PATH (blocking, violation, drift or pattern)"
