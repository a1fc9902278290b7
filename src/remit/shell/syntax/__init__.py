"""Shell text becomes a tree of commands.

tree-sitter-bash knows how commands combine, but misreads many words, redirections and
here-documents, often without reporting an error. So those are lifted out first (`words`,
`scanner`), and it parses the outline that is left (`grammar`).
"""

from remit.shell.limits import Budget
from remit.shell.syntax.nodes import Node
from remit.shell.syntax.scanner import Scanner


def parse(text: str, budget: Budget) -> Node:
    return Scanner(text, budget).commands()
