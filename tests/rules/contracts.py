"""Putting a scratch repository under contract, without the cost of the command line."""

from remit.contracts import approval

CONTRACT, PENDING = "code-contract.md", "code-contract-pending.md"
RULES = "# Code Contract\n\n## Naming\n\n- Use snake_case.\n"


def start_contract(scratch, kind="code", folder=None):
    return approval.start(scratch.repo, kind, folder)[0]


def approve_contract(scratch, kind="code", folder=None, text=RULES):
    contract = start_contract(scratch, kind, folder)
    scratch.write(contract.path, text)
    approval.approve(scratch.repo, contract, text.encode())
    scratch.git("add", "--all")
    scratch.git("commit", "--quiet", "--message=Approve")
