"""A loop that is still being written may yet change what it has read, or get an exit. Its first round is run as it is.

for doc in docs:                  for doc in loop:
    reply = llm(summary + doc)        reply = …
                                      R.end_open_round(("llm", "summary"), ("summary",), (), False)

Python has no constants, so a variable is taken to be carried from round to round by how the cell started it: with a
literal that is zero, one or empty, or with any literal if its name says so.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Final

from .expressions import root_name
from .scope import AUGMENTED, R, Scope

type Loop = ast.For | ast.AsyncFor | ast.While

_CARRIED: Final = re.compile(
    r"^(?:best|current|last|prev|previous|rolling|running)(?:_|$)"
    r"|(?:^|_)(?:acc|buffer|carry|conversation|draft|history|memory|messages|notes|so_far|state|summary)$"
)


def _flatten(nodes: list[Any]) -> Iterator[ast.AST]:
    for node in nodes:
        yield node
        for clause in ("body", "orelse", "handlers", "finalbody", "cases"):
            yield from _flatten(getattr(node, clause, []))


def carried_names(closed: list[ast.stmt], open_tree: ast.Module) -> set[str]:
    carried: set[str] = set()
    for node in (*closed, *_flatten(open_tree.body)):
        if not isinstance(node, ast.Assign):
            continue
        for whole in node.targets:
            pairs: Iterable[tuple[ast.expr, ast.expr]] = [(whole, node.value)]
            if isinstance(whole, ast.Tuple) and isinstance(node.value, ast.Tuple):
                pairs = zip(whole.elts, node.value.elts, strict=False)
            for target, value in pairs:
                if isinstance(target, ast.Name):
                    (carried.add if _is_start(target.id, value) else carried.discard)(target.id)
    return carried


def _is_start(name: str, value: ast.expr) -> bool:
    if isinstance(value, ast.Constant) and (not value.value or value.value == 1):
        return True
    return isinstance(value, (ast.Constant, ast.List, ast.Dict)) and _CARRIED.search(name) is not None


def _names(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _expects_exit(node: Loop, changed: set[str], read: set[str]) -> bool:
    """Whether its way out must be still to come: nothing in it affects its test, or it counts attempts at something."""
    if isinstance(node, ast.While):
        calls = [part.func for part in ast.walk(node.test) if isinstance(part, ast.Call)]
        return not (_names(node.test) & changed or any(root_name(callee) != "len" for callee in calls))
    tries = [statement for statement in node.body if isinstance(statement, ast.Try)]
    return bool(tries) and not _names(node.target) & read


def end_round(scope: Scope, node: Loop, assigned: list[str], reads: list[str], changed: list[str]) -> None:
    """Takes what the loop assigns, what it reads, and the containers that it changes, as often as it does."""
    lacks_exit = scope.loops[-1] not in scope.left and _expects_exit(node, {*assigned, *changed}, set(reads))
    if lacks_exit or node.body[0].lineno > scope.output.last_line:
        scope.emit(f"{R}.unfinished()", f"{scope.loops[-1]}.leave()", "break")
        return
    read, stores, changes = Counter(reads), Counter(assigned), Counter(changed)
    # What the body already changes is taken to change in that way only.
    untouched = tuple(name for name in read if name not in stores and name not in changes)
    carried = tuple(scope.output.carried().intersection(untouched))
    # But a batch or a conversation, which is added to and also read, is likely to be emptied or added to again.
    tested = _names(node.test) if isinstance(node, ast.While) else set()
    piling = tuple(
        name
        for name in read
        if 0 < changes[name] + changes[AUGMENTED + name] < read[name]
        and stores[name] <= changes[AUGMENTED + name]
        and name not in tested
    )
    scope.emit(f"{R}.end_open_round({untouched!r}, {carried!r}, {piling!r}, {bool(changed)})")
