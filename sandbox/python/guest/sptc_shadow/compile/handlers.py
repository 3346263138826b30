"""`try` statements. A handler may have to run though nothing was raised, so handlers are chosen by the runtime.

try:                          attempt = R.Attempt(("n",))
    n = int(reply)            try: n = R.call(2, int, reply)
except ValueError:            except R.SIGNALS: raise
    n = 0                     except: attempt.fail()
                              else: attempt.completed = True
                              finally:
                                  attempt.end_body()
                                  if attempt.needs_handler() and attempt.handles(ValueError, ("n",)):
                                      n = 0
                                  attempt.finish()
"""

import ast
from collections.abc import Callable

from .expressions import expression
from .frames import branch
from .scope import R, Scope

type Block = Callable[[Scope, list[ast.stmt]], None]


def compile_try(scope: Scope, node: ast.Try | ast.TryStar, block: Block) -> None:
    if not node.finalbody:
        _handled(scope, node, block)
        return
    with scope.block("try:"):
        _handled(scope, node, block)
    with scope.block("finally:"), scope.block(f"if not {R}.progress.halted:"):
        block(scope, node.finalbody)


def _handled(scope: Scope, node: ast.Try | ast.TryStar, block: Block) -> None:
    if not node.handlers:
        block(scope, node.body)
        return
    attempt, place, first = scope.temporary(), scope.reserve(), len(scope.assigned)
    scope.attempts.append(attempt)
    with scope.block("try:"):
        block(scope, node.body)
    scope.attempts.pop()
    scope.fill(place, f"{attempt} = {R}.Attempt({scope.assigned_since(first)})")
    scope.emit(f"except {R}.SIGNALS: raise", f"except: {attempt}.fail()", f"else: {attempt}.completed = True")
    with scope.block("finally:"):
        scope.emit(f"{attempt}.end_body()")
        for handler in node.handlers:
            _handler(scope, attempt, handler, block)
        scope.emit(f"{attempt}.finish()")
    if node.orelse:
        branch(scope, f"{attempt}.otherwise(", lambda: block(scope, node.orelse))


def _handler(scope: Scope, attempt: str, node: ast.ExceptHandler, block: Block) -> None:
    kinds = expression(scope, node.type) if node.type else f"{R}.BaseException"
    place, first = scope.reserve(), len(scope.assigned)
    scope.handlers.append(attempt)
    with scope.block():
        with scope.block("try:"):
            if node.name:
                scope.emit(f"{scope.store(node.name)} = {attempt}.error")
            block(scope, node.body)
        scope.emit("except:", f" if not {attempt}.end_handler({R}.exception()): raise")
        scope.emit(f"else: {attempt}.end_handler(None)")
    scope.handlers.pop()
    scope.fill(place, f"if {attempt}.needs_handler() and {attempt}.handles({kinds}, {scope.assigned_since(first)}):")
