from remit import guard
from remit.rules import Context
from remit.sessions.callers import of_agent_process


def context_of(scratch, cwd="."):
    return Context(of_agent_process(scratch.env, None), str(scratch.root / cwd), scratch.env)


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
