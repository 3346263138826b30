"""Statements. A jump first asks its target's frame, which does not let it be taken from under a doubt.

if done:                 if arm:
    break                    loop.leave()
                             break
"""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any, Final

from .expressions import OPERATORS, expression, root_name, unfinished
from .frames import branch, fork, loop_frame, rounds
from .functions import decorate, define, leave
from .handlers import compile_try
from .open_loops import Loop, end_round
from .pieces import emit_piece
from .scope import AUGMENTED, R, Scope
from .targets import assign, augment, delete


def block(scope: Scope, nodes: list[ast.stmt]) -> None:
    for node in nodes:
        if not emit_piece(scope, node, _statement):
            _statement(scope, node)


def _statement(scope: Scope, node: ast.stmt) -> None:
    _COMPILERS[type(node)](scope, node)


def _value(scope: Scope, statement: ast.stmt, node: ast.expr) -> str:
    """On the line that is being written, more may follow the value, and a later round would see it."""
    code = expression(scope, node)
    return f"{R}.unfinished({code})" if scope.loops and statement.lineno >= scope.output.partial_line else code


def _evaluate(scope: Scope, node: ast.Expr) -> None:
    may_be_target = node.lineno >= scope.output.partial_line and isinstance(node.value, (ast.Subscript, ast.Tuple))
    scope.emit(unfinished(scope, node.value) if may_be_target else expression(scope, node.value))


def _assign(scope: Scope, node: ast.Assign) -> None:
    value = _value(scope, node, node.value)
    if len(node.targets) > 1:
        shared = scope.temporary()
        scope.emit(f"{shared} = {value}")
        value = shared
    for target in node.targets:
        assign(scope, target, value)


def _annotated(scope: Scope, node: ast.AnnAssign) -> None:
    if scope.kind == "class" and isinstance(node.target, ast.Name):
        scope.emit(f"{node.target.id}: {scope.verbatim(node.annotation)}")
    if node.value:
        assign(scope, node.target, _value(scope, node, node.value))


def _augmented(scope: Scope, node: ast.AugAssign) -> None:
    value = _value(scope, node, node.value)
    counts = (
        isinstance(node.value, ast.Constant)
        and type(node.value.value) is int
        and isinstance(node.op, ast.Add | ast.Sub)
    )
    scope.output.changed.append(AUGMENTED + root_name(node.target))
    if counts and isinstance(node.target, ast.Name):
        assign(scope, node.target, f"{expression(scope, node.target)} {OPERATORS[type(node.op)][0]} {value}")
    else:
        augment(scope, node.target, node.op, value)


def _delete(scope: Scope, node: ast.Delete) -> None:
    for target in node.targets:
        delete(scope, target)


def _if(scope: Scope, node: ast.If) -> None:
    otherwise = partial(block, scope, node.orelse) if node.orelse else None
    branch(scope, fork(expression(scope, node.test)), partial(block, scope, node.body), otherwise)


def _loop(scope: Scope, node: Loop) -> None:
    output = scope.output
    source = None if isinstance(node, ast.While) else expression(scope, node.iter)
    assigned, read, changed = len(scope.assigned), len(output.reads), len(output.changed)
    with loop_frame(scope, f"{R}.async_items({source})" if isinstance(node, ast.AsyncFor) else source) as frame:
        with rounds(scope, frame, None if isinstance(node, ast.While) else node.target):
            if isinstance(node, ast.While):
                scope.emit(f"if not {frame}.goes_on({expression(scope, node.test)}): break")
            block(scope, node.body)
            if scope.is_open(node.body[-1]):
                end_round(scope, node, scope.assigned[assigned:], output.reads[read:], output.changed[changed:])
        if node.orelse:
            with scope.block(f"if {frame}.exhausted:" if isinstance(node, ast.While) else "else:"):
                block(scope, node.orelse)


def _jump(scope: Scope, node: ast.Break | ast.Continue) -> None:
    if not scope.loops:
        raise SyntaxError("There is no loop to leave.")
    step, word = ("leave", "break") if isinstance(node, ast.Break) else ("skip", "continue")
    if isinstance(node, ast.Break):
        scope.left.add(scope.loops[-1])
    scope.emit(f"{scope.loops[-1]}.{step}()", word)


def _raise(scope: Scope, node: ast.Raise) -> None:
    error = f"{scope.handlers[-1]}.error" if scope.handlers and not node.exc else expression(scope, node.exc)
    scope.emit(f"raise {R}.raisable({error})")


def _assert(scope: Scope, node: ast.Assert) -> None:
    test, message = expression(scope, node.test), expression(scope, node.msg) if node.msg else ""
    scope.emit(f"if {R}.check({test}): raise {R}.AssertionError({message})")


def _with(scope: Scope, node: ast.With | ast.AsyncWith, at: int = 0) -> None:
    if at == len(node.items):
        block(scope, node.body)
        return
    item, entered = node.items[at], scope.temporary()
    manager = expression(scope, item.context_expr)
    with scope.block(f"with {R}.Managed({manager}, {isinstance(node, ast.AsyncWith)}) as {entered}:"):
        if item.optional_vars:
            assign(scope, item.optional_vars, entered)
        _with(scope, node, at + 1)


def _match(scope: Scope, node: ast.Match) -> None:
    subject, unknown, matched = scope.temporary(), scope.temporary(), scope.temporary()
    scope.emit(f"{subject} = {expression(scope, node.subject)}", f"{unknown} = {R}.undecided_subject({subject})")

    def cases(at: int) -> None:
        case = node.cases[at]
        names = [getattr(part, "name", None) or getattr(part, "rest", None) for part in ast.walk(case.pattern)]
        captures = "".join([f"{scope.store(name)} = " for name in names if name])
        scope.emit(f"{matched} = False", f"if {unknown} is not None: {matched} = {captures}{unknown}", "else:")
        scope.emit(f" match {subject}:", f"  case {scope.verbatim(case.pattern)}: {matched} = True")
        test = f"{R}.both({matched}, lambda: {expression(scope, case.guard)})" if case.guard else matched
        rest = partial(cases, at + 1) if at + 1 < len(node.cases) else None
        branch(scope, fork(test), partial(block, scope, case.body), rest)

    cases(0)


def _class(scope: Scope, node: ast.ClassDef) -> None:
    decorators = decorate(scope, node.decorator_list)
    bases = ", ".join([scope.verbatim(base) for base in (*node.bases, *node.keywords)])
    parameters = f"[{', '.join(map(scope.verbatim, node.type_params))}]" if node.type_params else ""
    inner = scope.enter("class")
    inner.owner = scope.store(node.name)
    scope.emit(*decorators)
    with scope.block(f"class {node.name}{parameters}({bases}):"):
        block(inner, node.body)


def _import(scope: Scope, node: ast.Import | ast.ImportFrom) -> None:
    if not (isinstance(node, ast.ImportFrom) and node.module == "__future__"):
        for alias in node.names:
            scope.store(alias.asname or alias.name.partition(".")[0])
        scope.emit(ast.unparse(node))


def _declare(scope: Scope, node: ast.Global | ast.Nonlocal) -> None:
    scope.declared.update(dict.fromkeys(node.names, type(node).__name__.lower()))
    scope.emit(ast.unparse(node))


def _function(scope: Scope, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    define(scope, node, lambda inner: block(inner, node.body))


_COMPILERS: Final[dict[type, Callable[[Scope, Any], None]]] = {
    ast.Expr: _evaluate,
    ast.Assign: _assign,
    ast.AnnAssign: _annotated,
    ast.AugAssign: _augmented,
    ast.Delete: _delete,
    ast.If: _if,
    ast.Raise: _raise,
    ast.Assert: _assert,
    ast.Match: _match,
    ast.ClassDef: _class,
    ast.Pass: lambda scope, _: scope.emit("pass"),
    ast.Return: lambda scope, node: leave(scope, expression(scope, node.value)),
    ast.TypeAlias: lambda scope, node: scope.emit(scope.verbatim(node)),
    **dict.fromkeys((ast.For, ast.AsyncFor, ast.While), _loop),
    **dict.fromkeys((ast.Break, ast.Continue), _jump),
    **dict.fromkeys((ast.With, ast.AsyncWith), _with),
    **dict.fromkeys((ast.Try, ast.TryStar), partial(compile_try, block=block)),
    **dict.fromkeys((ast.Import, ast.ImportFrom), _import),
    **dict.fromkeys((ast.Global, ast.Nonlocal), _declare),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), _function),
}
