"""A loop that is still being written may yet change what it has read, or get an exit. Its first round is run as it is.

for doc in docs:                  for doc in loop:
    reply = llm(summary + doc)        reply = …
                                      R.end_open_round(("llm", "summary"), False)
"""

import ast
from typing import Final

from .expressions import holds, root_name
from .scope import R, Scope

type Loop = ast.For | ast.AsyncFor | ast.While

_EXITS: Final = (ast.Break, ast.Return)


def _names(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _expects_exit(node: Loop, changed: set[str], read: set[str]) -> bool:
    """Whether its way out must be still to come: nothing in it affects its test, or it counts attempts at something."""
    if any(holds(statement, _EXITS) for statement in node.body):
        return False
    if isinstance(node, ast.While):
        calls = [part.func for part in ast.walk(node.test) if isinstance(part, ast.Call)]
        return not (_names(node.test) & changed or any(root_name(callee) != "len" for callee in calls))
    tries = [statement for statement in node.body if isinstance(statement, ast.Try)]
    return bool(tries) and not _names(node.target) & read


def end_round(scope: Scope, node: Loop, assigned: list[str], reads: list[str], changed: list[str]) -> None:
    """Takes what the loop assigns, what its body reads, and the containers that it changes."""
    if node.body[0].lineno > scope.output.last_line or _expects_exit(node, {*assigned, *changed}, set(reads)):
        scope.emit(f"{R}.unfinished()", f"{scope.loops[-1]}.leave()", "break")
        return
    # What the body already changes is taken to change in that way only.
    untouched = tuple(name for name in dict.fromkeys(reads) if name not in assigned and name not in changed)
    collects = bool(changed) or any(holds(statement, ast.AugAssign) for statement in node.body)
    scope.emit(f"{R}.end_open_round({untouched!r}, {collects})")
