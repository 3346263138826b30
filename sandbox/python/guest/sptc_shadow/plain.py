"""Runs a loop as it was written, when it can meet nothing but known data.

Transformed code is about ten times slower than plain code, and cells often go through a long text before their first
call. If all that a statement reads is plain data, pure parts of the library and functions that read only those, no
unknown can reach it and it can make no call. Then it is enough to save the containers that it could change.
"""

import ast
import re
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Container
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any, Final
from weakref import WeakKeyDictionary

from .compile import definitions
from .runtime.heap import save
from .runtime.iteration import is_iterator, newborn
from .runtime.progress import progress
from .runtime.unknown import ATOMS, MISSING

# The name makes `sptc_common.stopping` treat it as the model's code, which cannot swallow an interrupt.
_FILENAME: Final = "<cell in the shadow>"
_LOOPS: Final = (ast.For, ast.While, ast.comprehension)
# These define code that would outlive the statement untransformed, or reach outside.
_REFUSED: Final = (
    *(ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom),
    *(ast.Await, ast.AsyncFor, ast.AsyncWith, ast.With, ast.Yield, ast.YieldFrom),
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

_examined: WeakKeyDictionary[ast.FunctionDef, Plain | None] = WeakKeyDictionary()


@dataclass
class Plain:
    """A statement, or the definition of a function, that may be run as written."""

    tree: ast.Module
    reads: set[str]
    assigns: set[str]
    loops: bool

    @cached_property
    def code(self) -> CodeType:
        return compile(self.tree, _FILENAME, "exec", dont_inherit=True)

    def run(self, builtins: dict[str, Any], on_start: Callable[[], None]) -> bool:
        """Says whether it could be run, and was worth it."""
        namespace = progress.namespace
        functions = _functions(self.reads)
        parts = [self, *functions.values()]
        recurses = any(function.__name__ in definition.reads for function, definition in functions.items())
        if not (recurses or any(part.loops for part in parts)):
            return False
        roots = [namespace.get(name, builtins.get(name)) for part in parts for name in part.reads]
        roots += [(function.__defaults__, function.__kwdefaults__) for function in functions]
        containers = _containers(roots, functions)
        if containers is None:
            return False
        for container in containers:
            save(container)
        on_start()
        transformed = {function: function.__code__ for function in functions}
        try:
            for function, definition in functions.items():
                function.__code__ = _code_of(function.__name__, definition.code)
            exec(self.code, namespace)
        finally:
            for function, code in transformed.items():
                function.__code__ = code
        for name in self.assigns:
            if is_iterator(namespace.get(name, MISSING)):
                newborn(namespace[name])
        return True


def _code_of(name: str, module: CodeType) -> CodeType:
    return next(code for code in module.co_consts if isinstance(code, CodeType) and code.co_name == name)


def examine(tree: ast.Module) -> Plain | None:
    """Gives nothing for a statement that must be transformed whatever it reads."""
    nodes = list(ast.walk(tree))
    # A `while` may never end, and transformed code is stopped sooner.
    return None if any(isinstance(node, ast.While) for node in nodes) else _examine(tree, nodes)


def _examine(tree: ast.Module, nodes: list[ast.AST]) -> Plain | None:
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    consumed: set[ast.AST] = {each for call in calls for each in call.args if isinstance(each, ast.GeneratorExp)}
    consumed |= {keyword.value for call in calls for keyword in call.keywords if keyword.arg == "key"}
    for node in nodes:
        if isinstance(node, _REFUSED) or (isinstance(node, (ast.Lambda, ast.GeneratorExp)) and node not in consumed):
            return None
        if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
            return None
    names = [node for node in nodes if isinstance(node, ast.Name)]
    updated = {node.target for node in nodes if isinstance(node, ast.AugAssign)}
    reads = {name.id for name in names if isinstance(name.ctx, ast.Load) or name in updated}
    assigns = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return Plain(tree, reads, assigns, any(isinstance(node, _LOOPS) for node in nodes))


def _functions(reads: set[str]) -> dict[FunctionType, Plain]:
    """Gives the top-level functions that code with these reads can reach, of those that can run as written."""
    found: dict[FunctionType, Plain] = {}
    waiting = list(reads)
    while waiting:
        function = progress.namespace.get(waiting.pop())
        if type(function) is not FunctionType or function in found or function.__closure__:
            continue
        node = definitions.get(function.__code__.co_filename)
        if node is None or node.name != function.__qualname__:
            continue
        if node not in _examined:
            body = [part for statement in node.body for part in ast.walk(statement)]
            _examined[node] = _examine(ast.Module([copy(node)]), body)
        if definition := _examined[node]:
            found[function] = definition
            waiting += definition.reads
    return found


def _is_pure(value: Any) -> bool:
    if isinstance(value, ModuleType):
        return value.__name__ in _PURE_MODULES
    if not isinstance(value, (type, FunctionType, BuiltinFunctionType)):
        return False
    if not isinstance(getattr(value, "__self__", None), (ModuleType, type(None))):
        return False
    module = value.__module__
    return module in _PURE_MODULES or (module == "builtins" and value.__name__ not in _IMPURE_BUILTINS)


def _containers(roots: list[Any], functions: Container[object]) -> list[object] | None:
    """Gives the containers that can change, or nothing if the roots hold anything but plain data."""
    found: dict[int, object] = {}
    waiting = roots
    while waiting:
        value = waiting.pop()
        kind = type(value)
        if kind in _LEAVES or id(value) in found:
            continue
        if kind not in _MUTABLE and kind not in _FROZEN:
            if _is_pure(value) or (kind is FunctionType and value in functions):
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
