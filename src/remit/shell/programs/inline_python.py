"""What a Python script that is part of the command writes, where it spells out the target."""

import ast
import os
import warnings
from collections.abc import Sequence
from pathlib import PurePosixPath

from remit.shell.patterns import matching_paths
from remit.shell.programs.changes import Changes
from remit.shell.values import UNKNOWN, Value

Known = str | PurePosixPath | list["Known"] | None
"""What an expression is worth. None is unknown."""

_MOST_CALLS = 3
_MOST_ROUNDS = 1000
_LONGEST_PATH = 4096
_OPENERS = ("open", "io.open", "codecs.open", "gzip.open", "tarfile.open", "zipfile.ZipFile")
_LIKE = {
    **dict.fromkeys(["os.rename", "os.replace", "shutil.move"], "mv"),
    **dict.fromkeys(["shutil.copy", "shutil.copy2", "shutil.copyfile"], "cp"),
    **dict.fromkeys(["os.mkdir", "os.makedirs"], "mkdir"),
    "shutil.copytree": "cp -rT",
    "os.symlink": "ln -sT",
    "os.link": "ln -T",
}
_RUNNERS = ("run", "call", "check_call", "check_output", "Popen", "getoutput")
_SHELLS = ("os.system", "os.popen", *(f"subprocess.{name}" for name in _RUNNERS))


def read_python(text: str, argv: Sequence[Value], changes: Changes) -> None:
    changes.reading.budget.handle(text)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
        _Script(changes, [it if isinstance(it, str) else None for it in argv]).visit(tree)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass  # Python would not run it either.


def _text(known: Known) -> Value:
    return str(known) if isinstance(known, str | PurePosixPath) else UNKNOWN


def _texts(items: Sequence[Known]) -> list[str] | None:
    texts = [text for text in map(_text, items) if isinstance(text, str)]
    return texts if len(texts) == len(items) and sum(map(len, texts)) < _LONGEST_PATH else None


class _Script(ast.NodeVisitor):
    """Visiting an expression gives its value. Both sides of a condition are followed."""

    def __init__(self, changes: Changes, argv: list[Known]) -> None:
        self._changes, self._argv = changes, argv
        self._variables: dict[str, Known] = {}
        self._imports = {"Path": "pathlib.Path"}
        self._functions: dict[str, ast.FunctionDef | ast.AsyncFunctionDef] = {}
        self._depth = self._rounds = 0

    def _value(self, node: ast.AST) -> Known:
        value: Known = self.visit(node)
        return value

    def _bind(self, target: ast.AST, value: Known) -> None:
        if isinstance(target, ast.Name):
            self._variables[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            items = value if isinstance(value, list) and len(value) == len(target.elts) else None
            for index, inner in enumerate(target.elts):
                self._bind(inner, items[index] if items else None)

    def _dotted(self, node: ast.AST) -> str:
        if isinstance(node, ast.Attribute):
            return f"{self._dotted(node.value)}.{node.attr}"
        match node:
            case ast.Name(name) if name not in self._variables:
                return self._imports.get(name, name)
            case ast.Call(ast.Name("__import__"), [ast.Constant(str(module))]):
                return module
        return "?"

    def visit_Import(self, node: ast.Import) -> None:
        self._imports |= {it.asname: it.name for it in node.names if it.asname}

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        self._imports |= {it.asname or it.name: f"{node.module}.{it.name}" for it in node.names}

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        self._functions[node.name] = node

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> None:
        self.visit_FunctionDef(node)

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self._value(node.value)
        for target in node.targets:
            self._bind(target, value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        self._bind(node.target, self._value(node.value) if node.value else None)

    def visit_For(self, node: ast.For) -> None:
        self._loop(node.target, node.iter, node.body)

    def visit_ListComp(self, node: ast.ListComp) -> None:
        first = node.generators[0]
        self._loop(first.target, first.iter, [*first.ifs, node.elt], bool(first.ifs))

    def _loop(
        self, target: ast.AST, over: ast.AST, body: Sequence[ast.AST], picky: bool = False
    ) -> None:
        items = self._value(over)
        # A loop over a glob that picks among the files does not tell which ones it changes.
        picky = picky or any(isinstance(it, ast.Continue) for step in body for it in ast.walk(step))
        if not isinstance(items, list) or (picky and isinstance(over, ast.Call)):
            items = [None]
        for item in items[: max(_MOST_ROUNDS - self._rounds, 1)]:
            self._rounds += 1
            self._changes.reading.budget.spend(len(body))
            self._bind(target, item)
            for step in body:
                self.visit(step)

    def visit_Constant(self, node: ast.Constant) -> Known:
        return node.value if isinstance(node.value, str) and "\0" not in node.value else None

    def visit_Name(self, node: ast.Name) -> Known:
        if isinstance(node.ctx, ast.Store):
            self._variables[node.id] = None
        return self._variables.get(node.id)

    def visit_List(self, node: ast.List | ast.Tuple) -> Known:
        return [self._value(item) for item in node.elts]

    def visit_Tuple(self, node: ast.Tuple) -> Known:
        return self.visit_List(node)

    def visit_FormattedValue(self, node: ast.FormattedValue) -> Known:
        return self._value(node.value)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> Known:
        texts = _texts([self._value(part) for part in node.values])
        return None if texts is None else "".join(texts)

    def visit_BinOp(self, node: ast.BinOp) -> Known:
        texts = _texts([self._value(node.left), self._value(node.right)])
        if texts and isinstance(node.op, ast.Add | ast.Div):
            return "".join(texts) if isinstance(node.op, ast.Add) else PurePosixPath(*texts)
        return None

    def visit_Attribute(self, node: ast.Attribute) -> Known:
        if self._dotted(node) == "sys.argv":
            return self._argv
        owner = self._value(node.value)
        return owner.parent if isinstance(owner, PurePosixPath) and node.attr == "parent" else None

    def visit_Subscript(self, node: ast.Subscript) -> Known:
        match self._value(node.value), node.slice:
            case list(items), ast.Constant(int(index)) if index < len(items):
                return items[index]
            case list(items), ast.Slice(ast.Constant(int(start)), None, None):
                return items[start:]
        return None

    def visit_Call(self, node: ast.Call) -> Known:
        name = self._dotted(node.func)
        owner = self._value(node.func.value) if isinstance(node.func, ast.Attribute) else None
        values = [self._value(argument) for argument in node.args]
        named = {it.arg or "": self._value(it.value) for it in node.keywords}
        if name in self._functions:
            self._call(self._functions[name], values, named)
            return None
        if isinstance(owner, PurePosixPath) and isinstance(node.func, ast.Attribute):
            return self._method(owner, node.func.attr, values, named)
        self._effects(name, values, named)
        return self._result(name, values)

    def _call(
        self,
        function: ast.FunctionDef | ast.AsyncFunctionDef,
        values: list[Known],
        named: dict[str, Known],
    ) -> None:
        if self._depth == _MOST_CALLS:
            return
        self._changes.reading.budget.spend(len(function.body))
        outer, parameters = self._variables, [it.arg for it in function.args.args]
        given = dict(zip(parameters, values, strict=False))
        self._variables = {**outer, **dict.fromkeys(parameters), **given, **named}
        self._depth += 1
        for statement in function.body:
            self.visit(statement)
        self._variables, self._depth = outer, self._depth - 1

    def _result(self, name: str, values: list[Known]) -> Known:
        here = self._changes.call.directory
        match name, _texts(values):
            case (("sorted" | "list"), _) if values:
                return values[0]
            case "pathlib.Path", list(texts):
                return PurePosixPath(*texts)
            case "os.path.join", [first, *rest]:
                return os.path.join(first, *rest)
            case (("str" | "os.fspath" | "os.path.abspath" | "os.path.realpath"), [text]):
                return text
            case (("os.getcwd" | "pathlib.Path.cwd"), _) if isinstance(here, str):
                return here if name == "os.getcwd" else PurePosixPath(here)
            case "glob.glob", [pattern]:
                return [*self._glob(pattern)]
        return None

    def _glob(self, pattern: str) -> list[str]:
        here = self._changes.call.directory
        if not isinstance(here, str) or not pattern:
            return []
        return matching_paths(pattern, here, ["globstar"], self._changes.reading.disk) or []

    def _method(
        self, path: PurePosixPath, method: str, values: list[Known], named: dict[str, Known]
    ) -> Known:
        match method, _texts(values):
            case (("write_text" | "write_bytes" | "touch"), _):
                self._changes.write(str(path), by_hand=method != "touch")
            case (("open" | "unlink" | "rename" | "replace"), _):
                self._effects(
                    method if method == "open" else f"os.{method}", [path, *values], named
                )
            case (("resolve" | "absolute"), _):
                return path
            case (("joinpath" | "with_name" | "with_suffix"), [*texts]) if len(texts) == 1:
                changed: PurePosixPath = getattr(path, method)(*texts)
                return changed
            case (("glob" | "rglob"), [pattern]):
                whole = path / ("**" if method == "rglob" else "") / pattern
                return [PurePosixPath(it) for it in self._glob(str(whole))]
        return None

    def _effects(self, name: str, values: list[Known], named: dict[str, Known]) -> None:
        changes, reading = self._changes, self._changes.reading
        first, second = [*values, None, None][:2]
        target = _text(first or named.get("file") or named.get("path") or named.get("src"))
        other = _text(second or named.get("dst"))

        if name in _OPENERS:
            mode = second or named.get("mode")
            if isinstance(mode, str) and set(mode.partition(":")[0]) & set("wax+"):
                changes.write(target, by_hand=True)
        elif name in ("fileinput.input", "fileinput.FileInput") and "inplace" in named:
            for file in first if isinstance(first, list) else [first]:
                changes.write(_text(file), by_hand=True)
        elif name in ("os.remove", "os.unlink", "shutil.rmtree"):
            changes.remove(target, recursive=name == "shutil.rmtree")
        elif name in ("os.truncate", "os.chmod") or name.endswith((".to_csv", ".savefig")):
            changes.write(target)
        elif name in _LIKE:
            paths = [target] if _LIKE[name] == "mkdir" else [target, other]
            reading.invoke(changes.call._replace(words=[*_LIKE[name].split(), "--", *paths]))
        elif name == "os.chdir":
            self._changes = changes.within(target)
        elif name in _SHELLS:
            call = changes.within(_text(named["cwd"]) if "cwd" in named else None).call
            call = call._replace(stdin=_text(named.get("input")), launcher=())
            if isinstance(first, list):
                reading.invoke(call._replace(words=[_text(word) for word in first]))
            else:
                reading.script(target, call, ["sh"])
