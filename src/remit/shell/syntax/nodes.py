"""The tree that shell text is parsed into."""

from collections.abc import Sequence
from typing import NamedTuple


class Text(NamedTuple):
    text: str
    quoted: bool = False


class Parameter(NamedTuple):
    """`$name`, or `${<sigil>name[subscript]<operator>operand/replacement}`."""

    name: str
    quoted: bool
    sigil: str = ""
    subscript: "Word | None" = None
    operator: str = ""
    operand: "Word" = ()
    replacement: "Word" = ()


class Substitution(NamedTuple):
    body: "Node"
    quoted: bool


class ProcessSubstitution(NamedTuple):
    body: "Node"


class Arithmetic(NamedTuple):
    expression: "Word"


Part = Text | Parameter | Substitution | ProcessSubstitution | Arithmetic
Word = Sequence[Part]


class Assignment(NamedTuple):
    name: str
    value: Word
    appends: bool = False
    subscript: str | None = None
    items: Sequence[Word] | None = None
    """The words of `name=(…)`."""


class Redirect(NamedTuple):
    descriptor: str
    operator: str
    target: list[Part]
    """For a here-document this is the body, filled in when the scanner gets there."""


class Simple(NamedTuple):
    assignments: Sequence[Assignment]
    words: Sequence[Word]
    redirects: Sequence[Redirect]
    source: str
    declared: Sequence[Assignment] = ()
    """Assignments that are arguments of `export`, `local` and the like."""


class Test(NamedTuple):
    """`[[ … ]]` or `(( … ))`."""

    words: Sequence[Word]


class Block(NamedTuple):
    commands: Sequence["Node"]


class AndOr(NamedTuple):
    first: "Node"
    rest: Sequence[tuple[bool, "Node"]]
    """Each command, after whether it needs success (`&&`) or failure (`||`) to run."""


class Pipeline(NamedTuple):
    stages: Sequence["Node"]


class Not(NamedTuple):
    body: "Node"


class Subshell(NamedTuple):
    body: "Node"
    background: bool = False


class If(NamedTuple):
    branches: Sequence[tuple["Node", "Node"]]
    otherwise: "Node"


class While(NamedTuple):
    condition: "Node"
    body: "Node"
    runs_on: bool = True
    """False for `until`."""


class For(NamedTuple):
    name: str
    words: Sequence[Word]
    body: "Node"


class Branch(NamedTuple):
    patterns: Sequence[Word]
    body: "Node"
    falls_through: bool = False


class Case(NamedTuple):
    subject: Word
    branches: Sequence[Branch]


class Function(NamedTuple):
    name: str
    body: "Node"


class Redirected(NamedTuple):
    """A compound command with redirections."""

    body: "Node"
    redirects: Sequence[Redirect]
    source: str


Compound = Block | AndOr | Pipeline | Not | Subshell | If | While | For | Case | Redirected
Node = Simple | Test | Function | Compound
NOTHING = Block(())
