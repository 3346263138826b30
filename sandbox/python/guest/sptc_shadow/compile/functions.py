"""Functions. A comprehension becomes one, defined just before its statement, and so does a lambda that holds one.

async def ask(doc):              def ask(doc):
    return await llm(doc)            def body(doc):
                                         entry = R.doubts.depth
                                         try:
                                             return R.returning(entry, R.wait_for(R.call(2, llm, doc)))
                                         except:
                                             return R.recover(entry)
                                     return R.coroutine(body, doc)
"""

import ast
from collections.abc import Callable
from functools import partial
from typing import Final

from .expressions import compiles, expression, holds
from .frames import FLUSH, branch, fork, loop_frame, rounds
from .scope import ENTRY, YIELDER, R, Scope

type Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp

_NEEDS_STATEMENTS: Final = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.NamedExpr, ast.Yield)
_COLLECTORS: Final[dict[type, tuple[str, str]]] = {
    ast.ListComp: ("[]", "append"),
    ast.SetComp: ("{*()}", "add"),
    ast.DictComp: ("{}", "put"),
}


def _signature(scope: Scope, node: ast.arguments) -> str:
    def parameter(each: ast.arg, default: ast.expr | None) -> str:
        return f"{each.arg}={expression(scope, default)}" if default else each.arg

    positional = [*node.posonlyargs, *node.args]
    defaults = [None] * (len(positional) - len(node.defaults)) + list(node.defaults)
    parts = list(map(parameter, positional, defaults, strict=True))
    if node.posonlyargs:
        parts.insert(len(node.posonlyargs), "/")
    if node.vararg or node.kwonlyargs:
        parts.append(f"*{node.vararg.arg if node.vararg else ''}")
    parts += map(parameter, node.kwonlyargs, node.kw_defaults, strict=True)
    return ", ".join([*parts, f"**{node.kwarg.arg}"] if node.kwarg else parts)


def _parameters(node: ast.arguments) -> list[str]:
    return [each.arg for each in (*node.posonlyargs, *node.args, node.vararg, *node.kwonlyargs, node.kwarg) if each]


def _frame(scope: Scope, body: Callable[[Scope], None]) -> None:
    """Whether it is a generator is known only once the body has been written."""
    before, opening = scope.reserve(), scope.reserve()
    with scope.block():
        body(scope)
        leave(scope, "None")
    if scope.yields:
        scope.fill(before, f"{ENTRY} = 0")
        scope.fill(opening, f"with {R}.Yielder() as {YIELDER}:")
        scope.emit(f"if {YIELDER}.gap is not None: yield {YIELDER}.gap")
    else:
        scope.fill(before, f"{ENTRY} = {R}.doubts.depth")
        scope.fill(opening, "try:")
        scope.emit("except:", f" return {R}.recover({ENTRY})")
    for name in scope.captured - scope.declared.keys():
        # This makes it a variable of the function, for the `nonlocal` that assigns it.
        scope.emit(f"if 0: {name} = None")


def leave(scope: Scope, value: str) -> None:
    """Writes a `return`."""
    scope.left.update(scope.loops)
    for attempt in scope.attempts:
        value = f"{attempt}.result({value})"
    if scope.yields:
        scope.emit(FLUSH)
    scope.emit(f"return {R}.returning({ENTRY}, {value})")


def decorate(scope: Scope, nodes: list[ast.expr]) -> list[str]:
    return [f"@{R}.partial({R}.call, {scope.line(node.lineno)}, {expression(scope, node)})" for node in nodes]


def define(scope: Scope, node: ast.FunctionDef | ast.AsyncFunctionDef, body: Callable[[Scope], None]) -> None:
    decorators, signature = decorate(scope, node.decorator_list), _signature(scope, node.args)
    inner, parameters = scope.enter("function"), _parameters(node.args)
    if scope.kind == "class" and parameters:
        inner.receiver = parameters[0]
    scope.store(node.name)
    scope.emit(*decorators)
    with scope.block(f"def {node.name}({signature}):"):
        if (docstring := ast.get_docstring(node, clean=False)) is not None:
            scope.emit(repr(docstring))
        if isinstance(node, ast.FunctionDef):
            _frame(inner, body)
            return
        name, listed = scope.temporary(), ", ".join(parameters)
        with scope.block(f"def {name}({listed}):"):
            _frame(inner, body)
        scope.emit(f"return {name}({listed})" if inner.yields else f"return {R}.coroutine({name}, {listed})")


@compiles(ast.Lambda)
def _lambda(scope: Scope, node: ast.Lambda) -> str:
    if holds(node.body, _NEEDS_STATEMENTS):
        return define_lambda(scope, node)
    return f"(lambda {_signature(scope, node.args)}: {expression(scope.enter('function'), node.body)})"


def define_lambda(scope: Scope, node: ast.Lambda) -> str:
    name = scope.temporary()
    with scope.block(f"def {name}({_signature(scope, node.args)}):"):
        _frame(scope.enter("function"), lambda inner: leave(inner, expression(inner, node.body)))
    return name


@compiles(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
def _comprehension(scope: Scope, node: Comprehension) -> str:
    source = _source(scope, node.generators[0])
    made = f"{define_comprehension(scope, node)}({source})"
    return f"{R}.newborn({made})" if isinstance(node, ast.GeneratorExp) else made


def _source(scope: Scope, clause: ast.comprehension) -> str:
    source = expression(scope, clause.iter)
    return f"{R}.async_items({source})" if clause.is_async else source


def define_comprehension(scope: Scope, node: Comprehension) -> str:
    """Writes a function that takes the first iterable, and gives its name."""
    name, source, collector = scope.temporary(), scope.temporary(), scope.temporary()
    inner = scope.enter("comprehension")

    def give() -> None:
        if isinstance(node, ast.GeneratorExp):
            inner.emit(expression(inner, ast.Yield(node.elt, end_lineno=0)))
            return
        parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        inner.emit(
            f"{collector}.{_COLLECTORS[type(node)][1]}({', '.join([expression(inner, part) for part in parts])})"
        )

    def clauses(at: int, tested: int | None) -> None:
        clause = node.generators[at]
        if tested is None:
            items = _source(inner, clause) if at else source
            with loop_frame(inner, items) as frame, rounds(inner, frame, clause.target):
                clauses(at, 0)
        elif tested < len(clause.ifs):
            branch(inner, fork(expression(inner, clause.ifs[tested])), partial(clauses, at, tested + 1))
        elif at + 1 < len(node.generators):
            clauses(at + 1, None)
        else:
            give()

    with scope.block(f"def {name}({source}):"):
        if isinstance(node, ast.GeneratorExp):
            _frame(inner, lambda _: clauses(0, None))
        else:
            inner.emit(f"{collector} = {R}.Collector({_COLLECTORS[type(node)][0]})")
            clauses(0, None)
            inner.emit(f"return {collector}.value")
    return name
