"""The closed statements in an open block are compiled once each, so that a long block costs no more than a long cell.

    try:                          try:
        first = llm("a")              R.run_piece(7)
        second = llm("b")             second = R.call(3, llm, "b")

That is possible for a statement outside any function which does not jump out of itself.
"""

import ast
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import CodeType
from typing import Final
from weakref import WeakValueDictionary

from ..runtime.progress import progress
from .scope import Output, R, Scope


@dataclass
class Piece:
    code: CodeType
    assigned: list[str]
    reads: list[str]
    changed: list[str]


_by_id: Final[WeakValueDictionary[int, Piece]] = WeakValueDictionary()


def run_piece(number: int) -> None:
    exec(_by_id[number].code, progress.namespace)


def emit_piece(scope: Scope, node: ast.stmt, transform: Callable[[Scope, ast.stmt], None]) -> bool:
    """Says whether the statement could be left to a piece."""
    output = scope.output
    end = node.end_lineno or 0
    if scope.kind != "module" or scope.handlers or not output.indent or end >= output.partial_line:
        return False
    # Text is only added to a cell, so a statement that has the same extent is the same.
    key = (scope.line(node.lineno), node.col_offset, scope.line(end), node.end_col_offset)
    if key not in output.pieces and output.is_open:
        output.pieces[key] = _compile(scope, node, transform)
    piece = output.pieces.get(key)
    if not piece:
        return False
    scope.emit(f"{R}.run_piece({id(piece)})")
    scope.assigned += piece.assigned
    output.reads += piece.reads
    output.changed += piece.changed
    return True


def _compile(outer: Scope, node: ast.stmt, transform: Callable[[Scope, ast.stmt], None]) -> Piece | None:
    output: Output = replace(outer.output, lines=[], indent="", reads=[], changed=[])
    scope = Scope(output, outer_loops=outer.outer_loops + len(outer.loops))
    try:
        transform(scope, node)
        code = compile("\n".join(output.lines), "<shadow>", "exec", dont_inherit=True)
    except SyntaxError:
        return None
    piece = Piece(code, scope.assigned, output.reads, output.changed)
    _by_id[id(piece)] = piece
    return piece
