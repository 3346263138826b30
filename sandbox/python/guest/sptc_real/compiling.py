"""Compiles a cell. It changes almost nothing:

reply = await llm(x)    ->    reply = await __sptc_awaitable__(llm(x))
reply.upper()                 and, compiled apart for its value: reply.upper()
"""

import ast
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from types import CodeType

from sptc_common import source

from .loop import AWAITABLE

_NOT_CALLED = re.compile(r"\b\w+\b(?!(?:\.\w+)?\()")
_BRACKET = re.compile(r"[(\[{]|([)\]}])")
# Operators can chain deeply enough to overflow the parser with no bracket at all.
_TOO_DEEP = ("too many nested", "too complex", "too many levels of indentation")


class TooDeep(Exception):
    def __init__(self, line: int | None = None) -> None:
        self.line = line


@dataclass
class Compiled:
    body: CodeType
    value: CodeType | None


def _check_nesting(text: str, limit: int) -> None:
    if sum(map(text.count, "([{")) <= limit:
        return
    depth = 0
    for bracket in _BRACKET.finditer(source.without_strings(text)):
        depth += -1 if bracket[1] else 1
        if depth > limit:
            raise TooDeep(text.count("\n", 0, bracket.start()) + 1)


def forgive_awaits(tree: ast.Module, filename: str) -> CodeType:
    """Compiles a function of a restored state as its cell was compiled."""
    _wrap_awaited(tree)
    return compile(tree, filename, "exec", dont_inherit=True)


def _wrap_awaited(tree: ast.Module) -> None:
    for node in [node for node in ast.walk(tree) if isinstance(node, ast.Await)]:
        function = ast.copy_location(ast.Name(AWAITABLE, ast.Load()), node)
        node.value = ast.copy_location(ast.Call(function, [node.value], []), node)


def compile_cell(text: str, filename: str, nesting_depth: int) -> Compiled:
    """Raises `SyntaxError` or `TooDeep`."""
    _check_nesting(text, nesting_depth)
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    try:
        # Models write "\d" all the time, and it does what they mean.
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, filename)
            if "await" in text:
                _wrap_awaited(tree)
            last = tree.body[-1] if tree.body else None
            if not isinstance(last, ast.Expr):
                return Compiled(compile(tree, filename, "exec", flags, dont_inherit=True), None)
            tree.body.pop()
            body = compile(tree, filename, "exec", flags, dont_inherit=True)
            return Compiled(body, compile(ast.Expression(last.value), filename, "eval", flags, dont_inherit=True))
    except RecursionError:
        raise TooDeep from None
    except (SyntaxError, MemoryError) as error:
        if any(sign in str(error) for sign in _TOO_DEEP):
            raise TooDeep(getattr(error, "lineno", None)) from None
        raise


def may_keep_tools(compiled: Compiled, text: str, names: Collection[str]) -> bool:
    """Whether the state could hold a tool afterwards, or a function that calls one. It errs towards yes."""
    pending = [code for code in (compiled.body, compiled.value) if code]
    used = {name for code in pending for name in code.co_names if name in names}
    if used and not used.isdisjoint(_NOT_CALLED.findall(text)):
        return True
    nested = [inner for code in pending for inner in code.co_consts if isinstance(inner, CodeType)]
    for code in nested:
        if any(name in names for name in code.co_names):
            return True
        nested.extend(inner for inner in code.co_consts if isinstance(inner, CodeType))
    return False
