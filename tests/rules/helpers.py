from remit import guard
from remit.identity import identify_agent
from remit.rules import Context


def context_of(scratch, cwd="."):
    return Context(identify_agent(scratch.env), str(scratch.root / cwd), scratch.env)


def refusal_of_write(scratch, path, cwd="."):
    return guard.check_writes([str(path)], context_of(scratch, cwd)).refusal


def refusal_of(scratch, command, cwd="."):
    return guard.check_command(command, context_of(scratch, cwd)).refusal


def suggestion(refusal):
    """The command that ends a refusal."""
    return refusal.splitlines()[-1].partition(": ")[2]


def lines(table):
    """The commands of a table that has one a line."""
    return [line.strip() for line in table.strip().splitlines()]
