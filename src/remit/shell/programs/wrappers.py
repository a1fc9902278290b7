"""Programs that run the rest of their arguments as a command."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from remit.shell.invocation import Invocation, Outcome, Reader, Reading
from remit.shell.options import Arguments, Syntax
from remit.shell.values import Value, after, join, known_start


@dataclass(frozen=True)
class Wrapper:
    syntax: Syntax
    operands: int = 0
    """How many operands come before the command, like `timeout`'s duration."""
    subcommands: Mapping[str, "Wrapper"] | None = None
    """If given, only these run a command."""
    chdir: tuple[str, ...] = ()
    script: tuple[str, ...] = ()
    """Options whose value is shell text to run."""
    inert: tuple[str, ...] = ()
    """Options with which nothing is run."""
    assigns: bool = False
    """`NAME=value` may come before the command."""
    joins: bool = False
    """The command's words are joined, and given to a shell."""
    finds: bool = False
    """It is how the program is found, which may be named with a version: `prettier@3`."""
    tools: tuple[str, ...] = ()
    """Programs that it runs as if they were its subcommands."""

    def __call__(self, call: Invocation, reading: Reading) -> Outcome:
        arguments = self.syntax.parse(call.arguments)
        if arguments.has("help", "version", *self.inert):
            return Outcome()
        if (folder := arguments.value(*self.chdir)) is not None:
            call = call._replace(directory=call.path(folder))
        words = arguments.operands
        if self.finds or self.subcommands is not None:
            used = call.words[: len(call.words) - len(words)]
            call = call._replace(launcher=() if folder else [*call.launcher, *used])
        if words and words[0] in self.tools:
            return reading.invoke(call._replace(words=words))
        if self.subcommands is not None:
            inner = self.subcommands.get(known_start(next(iter(arguments.operands), "")))
            if inner:
                return inner(call._replace(words=arguments.operands), reading)
            reading.disk.disturbed = True
            return Outcome()
        if self.operands:
            # Options may follow those operands too, as in `flock FILE -c TEXT`.
            later = self.syntax.parse(arguments.operands[self.operands :])
            arguments = Arguments(arguments.options + later.options, later.operands)
        if (text := arguments.value(*self.script)) is not None:
            return reading.script(text, call, ["sh"])
        if self.joins:
            return reading.script(join(arguments.operands, " "), call, ["sh"])
        words = arguments.operands
        if self.finds and words and isinstance(words[0], str):
            words = [re.sub(r"(?<=\w)(@|==).*", "", words[0]), *words[1:]]
        call = call._replace(words=words, launcher=call.launcher if self.finds else ())
        return reading.invoke(with_leading_assignments(call) if self.assigns else call)


def with_leading_assignments(call: Invocation) -> Invocation:
    """`call` with its first words of the form `NAME=value` moved into its environment."""
    assignments: dict[str, Value | None] = dict(call.assignments)
    for index, word in enumerate(call.words):
        name, equals, _ = known_start(word).partition("=")
        if not equals:
            return call._replace(words=call.words[index:], assignments=assignments)
        assignments[name] = after(word, len(name) + 1)
    return call._replace(words=())


def named_wrapper(text: str, otherwise: Reader | None) -> Reader:
    """A user's own wrapper, like `doppler run --`. Its options may come among those words."""
    _, *fixed = text.split()
    subcommands = [word for word in fixed if word != "--"]

    def read(call: Invocation, reading: Reading) -> Outcome:
        rest = iter(call.arguments)
        if all(word in rest for word in subcommands):
            words = list(rest)
            if "--" in fixed and "--" in words:
                words = words[words.index("--") :]
            inner = call._replace(words=_options().parse(words).operands)
            return reading.invoke(with_leading_assignments(inner))
        return otherwise(call, reading) if otherwise else reading.invoke(call._replace(words=()))

    return read


def _options(spec: str = "") -> Syntax:
    return Syntax(spec, in_order=True)


def _exact(spec: str = "") -> Syntax:
    return Syntax(spec, in_order=True, abbreviated=False)


_PLAIN = Wrapper(_options())
_FINDER = Wrapper(_options(), finds=True)
NODE_TOOLS = ("prettier", "eslint", "biome", "oxlint", "stylelint", "markdownlint", "rimraf")
_UV = _exact(
    "directory= project= p|python= w|with= with-editable= with-requirements= extra= no-extra="
    " group= no-group= only-group= package= env-file= from= index= default-index= i|index-url="
    " extra-index-url= f|find-links= config-file= cache-dir= color= C|config-setting="
    " P|upgrade-package= reinstall-package= refresh-package= resolution= prerelease= link-mode="
    " exclude-newer= python-platform="
)
_UV_RUN = Wrapper(_UV, chdir=("directory",), finds=True)
_NPM = _exact("p|package= c|call= w|workspace= prefix= cache= registry= loglevel=")
_NPX = Wrapper(_NPM, script=("call",), finds=True)
_PNPM = _exact("C|dir= F|filter= package=")
_CONDA_RUN = Wrapper(_exact("n|name= p|prefix= cwd="), chdir=("cwd",))
_RUN = Wrapper(_exact(), subcommands={"run": _FINDER})
_REMIT_LOCK = Wrapper(_exact(), subcommands={"run": Wrapper(_exact("name= wait="))})

WRAPPERS: dict[str, Reader] = {
    **dict.fromkeys(["nohup", "setsid", "chronic", "unbuffer", "busybox"], _PLAIN),
    "cross-env": Wrapper(_options(), assigns=True),
    "command": Wrapper(_options(), inert=("v", "V")),
    "exec": Wrapper(_options("a=")),
    "time": Wrapper(_options("f|format= o|output=")),
    "nice": Wrapper(_options("n|adjustment=")),
    "ionice": Wrapper(_options("c|class= n|classdata= p|pid="), inert=("pid",)),
    "stdbuf": Wrapper(_options("i|input= o|output= e|error=")),
    "caffeinate": Wrapper(_options("t= w=")),
    "taskset": Wrapper(_options("p|pid"), operands=1, inert=("pid",)),
    "strace": Wrapper(_options("o|output= e= s= p= u= E= P=")),
    "xvfb-run": Wrapper(_options("n|server-num= s|server-args= e|error-file= f|auth-file=")),
    "watch": Wrapper(_options("n|interval= d|differences=? q|equexit="), joins=True),
    **dict.fromkeys(
        ["timeout", "gtimeout"], Wrapper(_options("k|kill-after= s|signal="), operands=1)
    ),
    "flock": Wrapper(
        _options("w|wait|timeout= E|conflict-exit-code= c|command="), 1, script=("command",)
    ),
    "sudo": Wrapper(
        _options(
            "u|user= g|group= h|host= p|prompt= C|close-from= D|chdir= R|chroot= r|role= t|type="
            " T|command-timeout= U|other-user= preserve-env=? l|list e|edit v|validate"
        ),
        chdir=("chdir",),
        inert=("list", "edit", "validate"),
        assigns=True,
    ),
    "doas": Wrapper(_options("u= C="), inert=("C",)),
    "su": Wrapper(Syntax("c|command= s|shell= g|group="), script=("command",)),
    "uv": Wrapper(
        _UV,
        chdir=("directory",),
        subcommands={"run": _UV_RUN, "tool": Wrapper(_UV, subcommands={"run": _UV_RUN})},
    ),
    "uvx": _UV_RUN,
    **dict.fromkeys(["poetry", "pipenv", "pdm", "hatch", "pipx", "pixi", "rye"], _RUN),
    **dict.fromkeys(
        ["conda", "mamba", "micromamba"], Wrapper(_exact(), subcommands={"run": _CONDA_RUN})
    ),
    **dict.fromkeys(["npx", "pnpx", "bunx"], _NPX),
    "npm": Wrapper(_NPM, subcommands={"exec": _NPX, "x": _NPX}),
    "pnpm": Wrapper(
        _PNPM,
        chdir=("dir",),
        subcommands=dict.fromkeys(["exec", "dlx"], Wrapper(_PNPM, finds=True)),
        tools=NODE_TOOLS,
    ),
    "yarn": Wrapper(
        _exact("cwd="),
        chdir=("cwd",),
        subcommands={"exec": _FINDER, "dlx": _NPX},
        tools=NODE_TOOLS,
    ),
    "bundle": Wrapper(_exact(), subcommands={"exec": _FINDER}),
    "direnv": Wrapper(_exact(), subcommands={"exec": Wrapper(_exact(), operands=1)}),
    "remit": Wrapper(
        _exact(), subcommands={"lock": _REMIT_LOCK, "run": Wrapper(_exact(), operands=1)}
    ),
}
