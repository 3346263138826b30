"""The shadow's transform. It writes Python text, which is quicker to make and to compile than a tree.

| Module | Transforms |
|---|---|
| `expressions`, `targets` | Operators, calls and assignments, so that they can be given unknowns |
| `frames`, `handlers`, `statements` | Control flow, so that it can be undecided |
| `functions` | Functions, lambdas and comprehensions |
| `open_loops`, `pieces` | Loops and blocks that are still being written |
"""

import ast
from dataclasses import dataclass
from functools import partial
from itertools import count
from types import CodeType
from typing import Any, Final
from weakref import WeakValueDictionary

from ..source.stream import Statement
from .functions import define_lambda
from .open_loops import carried_names
from .scope import Output, Scope
from .statements import block

_numbers: Final = count()

definitions: Final[WeakValueDictionary[str, ast.FunctionDef]] = WeakValueDictionary()
"""By the file name of its transformed code, the source of each top-level function that is still in use."""


@dataclass
class Compiled:
    code: CodeType
    # The names that it may read, and the top-level variables that it may assign.
    reads: frozenset[str]
    assigns: tuple[str, ...]
    # This keeps it among the `definitions`.
    node: ast.stmt | None


def _finish(scope: Scope, node: ast.stmt | None) -> Compiled:
    filename = f"<shadow {next(_numbers)}>"
    if isinstance(node, ast.FunctionDef):
        definitions[filename] = node
    code = compile("\n".join(scope.output.lines), filename, "exec", dont_inherit=True)
    return Compiled(code, frozenset(scope.output.reads), tuple(scope.assigned), node)


def compile_statement(
    statement: Statement, tree: ast.Module, before: list[Statement], pieces: dict[object, Any]
) -> Compiled:
    """`before` are the closed statements of its cell, and `pieces` are the cell's too."""
    output = Output(statement.line, pieces=pieces)
    if statement.completed:
        output.partial_line, output.last_line = statement.completed.partial_line, statement.completed.last_line
        earlier = [node for each in before if each.tree for node in each.tree.body]
        output.carried = partial(carried_names, earlier, tree)
    scope = Scope(output)
    block(scope, tree.body)
    return _finish(scope, None if statement.completed else tree.body[0])


def compile_stored(module: ast.Module) -> Compiled:
    """For a function of the copy, in the scope and perhaps the class that `sptc_state.functions` has put it in."""
    outer: Any = module.body[0]
    top = Scope(Output())
    scope, node = top.enter("function"), outer.body[-1]
    with top.block(f"def {outer.name}({', '.join(each.arg for each in outer.args.args)}):"):
        block(scope, outer.body[:-1])
        if isinstance(node, ast.ClassDef):
            scope = scope.enter("class")
            scope.owner = node.name
            with scope.block(f"class {node.name}:"):
                _define_stored(scope, node.body[0])
        else:
            _define_stored(scope, node)
    return _finish(top, node)


def _define_stored(scope: Scope, node: ast.stmt) -> None:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Lambda):
        define_lambda(scope, node.value)
    else:
        block(scope, [node])
