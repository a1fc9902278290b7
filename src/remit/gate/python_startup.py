"""Runs as `sitecustomize` in a checkout's Pythons, so that editable installs lead to the checkout.

The project's Python may be an old one, and has no remit.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import json
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HERE = os.path.dirname(__file__)
_INSTALLED = ("site-packages", "dist-packages", "node_modules", "__editable__.")

with open(os.path.join(_HERE, "trees.json")) as _file:
    _CHECKOUT, _TREES = json.load(_file)


def _moved(path: str) -> str:
    real = os.path.realpath(path) + "/"
    for tree in _TREES if os.path.isabs(path) else ():
        if real.startswith(tree + "/"):
            rest, python = real[len(tree) :], os.path.realpath(sys.base_prefix) + "/"
            is_pythons_own = python.startswith(tree + "/") and real.startswith(python)
            if tree == _CHECKOUT or is_pythons_own or any("/" + it in rest for it in _INSTALLED):
                break
            return str(_CHECKOUT + rest[:-1])
    return path


class _Finder:
    """Catches what an import hook, or a later change of `sys.path`, finds in another tree."""

    is_remits = True

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (it.find_spec(name, path, target) for it in later if hasattr(it, "find_spec"))
        spec = next(filter(None, specs), None)
        if not (spec and spec.origin and spec.has_location):
            return spec
        moved = _moved(spec.origin)
        if moved == spec.origin:
            return spec
        if not os.path.exists(moved):
            problem = f"No module named {name!r}: {spec.origin} is not in the tree being checked"
            raise ModuleNotFoundError(problem, name=name)
        return importlib.util.spec_from_file_location(name, moved)


def _redirect() -> None:
    sys.path[:] = map(_moved, sys.path)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__") and hasattr(module, "MAPPING"):  # From setuptools.
            module.MAPPING.update({key: _moved(path) for key, path in module.MAPPING.items()})
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(_moved, paths)
    # An earlier one may lead to the worktree whose virtualenv this one stands in for.
    sys.meta_path[:] = [_Finder(), *(it for it in sys.meta_path if not hasattr(it, "is_remits"))]


def _run_the_one_that_this_hides() -> None:
    others = [it for it in sys.path if not os.path.exists(os.path.join(it, "trees.json"))]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


_redirect()
if __name__ == "sitecustomize":
    _run_the_one_that_this_hides()
