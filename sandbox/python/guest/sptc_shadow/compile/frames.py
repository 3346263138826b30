"""Branches and loops, for statements and comprehensions alike. Each is a frame, where doubtful paths rejoin.

for doc in docs:            with R.Loop(1, ("doc", "n"), docs) as loop:
    if llm(doc):                for doc in loop:
        n += 1                      try:
                                        arm = R.fork(R.call(2, llm, doc), ("n",))
                                        if arm:
                                            try: n = R.in_place(R.operator.iadd, n, 1)
                                            except:
                                                if not R.survives(arm): raise
                                            else:
                                                if arm is not True: arm.leave()
                                    except:
                                        if not loop.survives(): raise
"""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .scope import YIELDER, R, Scope
from .targets import assign

type Writer = Callable[[], None]


def branch(scope: Scope, start: str, then: Writer, otherwise: Writer | None = None) -> None:
    """`start` is a call that gives `True`, `False` or a `Fork`. Its last argument, the arms' variables, is to come."""
    arm, place, first = scope.temporary(), scope.reserve(), len(scope.assigned)
    with scope.block(f"if {arm}:"):
        _arm(scope, arm, then, f"if {arm} is not True: {arm}.leave()")
    if otherwise:
        with scope.block(f"if {arm} is not True:"):
            scope.emit(f"if {arm}: {arm}.enter()")
            _arm(scope, arm, otherwise, f"if {arm}: {arm}.leave()")
    scope.fill(place, f"{arm} = {start}{scope.assigned_since(first)})")


def fork(test: str) -> str:
    return f"{R}.fork({test}, "


def _arm(scope: Scope, arm: str, body: Writer, leave: str) -> None:
    with scope.block("try:"):
        body()
    scope.emit("except:", f" if not {R}.survives({arm}): raise", "else:", f" {leave}")


@contextmanager
def loop_frame(scope: Scope, source: str | None) -> Iterator[str]:
    """Gives the variable that holds the frame. A `while` loop has no source."""
    frame, place, first = scope.temporary(), scope.reserve(), len(scope.assigned)
    level = 2 * (scope.outer_loops + len(scope.loops)) + 1
    with scope.block():
        yield frame
    scope.fill(place, f"with {R}.Loop({level}, {scope.assigned_since(first)}, {source or ''}) as {frame}:")


@contextmanager
def rounds(scope: Scope, frame: str, target: ast.expr | None) -> Iterator[None]:
    is_plain = isinstance(target, ast.Name) and target.id not in scope.declared
    item = scope.store(target.id) if isinstance(target, ast.Name) and is_plain else scope.temporary()
    scope.loops.append(frame)
    with scope.block(f"for {item} in {frame}:"):
        place, yields = scope.reserve(), scope.yields
        with scope.block("try:"):
            if target and not is_plain:
                assign(scope, target, item)
            yield
        scope.emit("except:", f" if not {frame}.survives(): raise")
        if scope.yields > yields:
            scope.fill(place, FLUSH)
    scope.loops.pop()


FLUSH = f"if {YIELDER}.gap is not None: yield from {YIELDER}.flush()"
"""Lets a generator's consumer hear of a gap before the generator goes on."""
