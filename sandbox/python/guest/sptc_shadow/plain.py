"""Runs a loop as it was written, when it can meet nothing but known data.

Transformed code is about ten times slower than plain code, and cells often go through a long text before their first
call. If all that a statement reads is plain data and pure parts of the library, no unknown can reach it and it can make
no call. Then it is enough to save the containers that it could change.
"""

import ast
import re
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any, Final

from .runtime.heap import save
from .runtime.iteration import is_iterator, newborn
from .runtime.progress import progress
from .runtime.unknown import ATOMS, MISSING

# The name makes `sptc_common.stopping` treat it as the model's code, which cannot swallow an interrupt.
_FILENAME: Final = "<cell in the shadow>"
_LOOPS: Final = (ast.For, ast.comprehension)
# These define code that would outlive the statement untransformed, reach outside, or may never end.
_REFUSED: Final = (
    *(ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom),
    *(ast.Await, ast.AsyncFor, ast.AsyncWith, ast.With, ast.While),
)
_PURE_MODULES: Final = frozenset(
    {"bisect", "collections", "difflib", "heapq", "itertools", "json", "math", "operator", "re", "statistics"}
    | {"string", "textwrap", "unicodedata", "_bisect", "_collections", "_heapq", "_operator"}
)
_IMPURE_BUILTINS: Final = frozenset(
    {"breakpoint", "compile", "delattr", "dir", "eval", "exec", "globals", "id", "input", "locals", "setattr", "vars"}
    | {"__import__"}
)
_MUTABLE: Final = frozenset({list, dict, set, deque, Counter, OrderedDict, defaultdict})
_FROZEN: Final = frozenset({tuple, frozenset})
_LEAVES: Final = ATOMS | {re.Pattern, re.Match, re.RegexFlag}
_MAX_CONTAINERS: Final = 100_000


@dataclass
class Plain:
    code: CodeType
    reads: set[str]
    assigns: set[str]

    def run(self, builtins: dict[str, Any]) -> bool:
        """Says whether it could be run."""
        namespace = progress.namespace
        containers = _containers([namespace.get(name, builtins.get(name)) for name in self.reads])
        if containers is None:
            return False
        for container in containers:
            save(container)
        exec(self.code, namespace)
        for name in self.assigns:
            if is_iterator(namespace.get(name, MISSING)):
                newborn(namespace[name])
        return True


def compile_plain(tree: ast.Module) -> Plain | None:
    """Gives nothing for a statement that has no loop, or that must be transformed whatever it reads."""
    nodes = list(ast.walk(tree))
    if not any(isinstance(node, _LOOPS) for node in nodes) or any(isinstance(node, _REFUSED) for node in nodes):
        return None
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    consumed = {argument for call in calls for argument in call.args if isinstance(argument, ast.GeneratorExp)}
    consumed |= {keyword.value for call in calls for keyword in call.keywords if keyword.arg == "key"}
    for node in nodes:
        if isinstance(node, (ast.Lambda, ast.GeneratorExp)) and node not in consumed:
            return None
        if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
            return None
    names = [node for node in nodes if isinstance(node, ast.Name)]
    updated = {node.target for node in nodes if isinstance(node, ast.AugAssign)}
    try:
        code = compile(tree, _FILENAME, "exec", dont_inherit=True)
    except SyntaxError, RecursionError:
        return None
    reads = {name.id for name in names if isinstance(name.ctx, ast.Load) or name in updated}
    return Plain(code, reads, {name.id for name in names if isinstance(name.ctx, ast.Store)})


def _is_pure(value: Any) -> bool:
    if isinstance(value, ModuleType):
        return value.__name__ in _PURE_MODULES
    if not isinstance(value, (type, FunctionType, BuiltinFunctionType)):
        return False
    if not isinstance(getattr(value, "__self__", None), (ModuleType, type(None))):
        return False
    module = value.__module__
    return module in _PURE_MODULES or (module == "builtins" and value.__name__ not in _IMPURE_BUILTINS)


def _containers(roots: list[Any]) -> list[object] | None:
    """Gives the containers that can change, or nothing if the roots hold anything but plain data."""
    found: dict[int, object] = {}
    waiting = roots
    while waiting:
        value = waiting.pop()
        kind = type(value)
        if kind in _LEAVES or id(value) in found:
            continue
        if kind not in _MUTABLE and kind not in _FROZEN:
            if _is_pure(value):
                continue
            return None
        found[id(value)] = value
        if len(found) > _MAX_CONTAINERS:
            return None
        if kind is defaultdict:
            waiting.append(value.default_factory)
        held = value.values() if isinstance(value, dict) else value
        if not _LEAVES.issuperset(map(type, held)):
            waiting += held
    return [value for value in found.values() if type(value) in _MUTABLE]
