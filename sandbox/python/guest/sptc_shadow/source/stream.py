"""Splits a cell into top-level statements as it streams.

A simple statement is closed by its line break. A block is closed only by the next line at the margin, and only once
that line's first word cannot be `else`, `elif`, `except` or `finally`.
"""

import ast
from dataclasses import dataclass
from typing import Final

from sptc_common.source import normalize

from .completion import Completed, complete
from .lines import Line, next_line

_CLAUSES: Final = ("else", "elif", "except", "finally")
_BLOCKS: Final = frozenset({"if", "for", "while", "try", "async", "@"})


@dataclass(eq=False)
class Statement:
    line: int
    # Missing if it does not parse.
    tree: ast.Module | None
    completed: Completed | None = None


class CellStream:
    def __init__(self) -> None:
        self._restart()

    def _restart(self) -> None:
        self.closed: list[Statement] = []
        self.open: Statement | None = None
        # The open statement's text, of which `open` may leave some out.
        self.rest = ""
        self.behind = False
        # The text whose complete lines have been read, and those of them that belong to the open statement.
        self._read = ""
        self._lines: list[Line] = []
        self._counted = (0, 1)

    def read(self, source: str, ended: bool, completes: bool) -> None:
        text = normalize(source) + "\n" * ended
        if not text.startswith(self._read):
            self._restart()
        at = len(self._read)
        while line := next_line(text, at):
            if self._lines and not line.indent and not self._continues(line, text):
                self._close(text, self._lines[-1].end)
            if not line.complete:
                break
            at = line.end
            self._lines.append(line)
            if len(self._lines) == 1 and not line.opens_block and line.word not in _BLOCKS:
                self._close(text, at)
        if ended and (line or self._lines):
            self._lines += [line] if line else []
            at, line = len(text), None
            self._close(text, at)
        self._read = text[:at]
        first = self._lines[0] if self._lines else line
        self.rest = text[first.start :] if first else ""
        previous = self.open.completed if self.open else None
        completed = complete(text, self._lines, line, previous) if first and completes else None
        self.behind = completed.behind if completed else completes and ")" in self.rest
        if completed is not previous:
            self.open = (
                Statement(self._line_at(text, first.start), completed.tree, completed) if completed and first else None
            )

    def _continues(self, line: Line, text: str) -> bool:
        may_grow = line.start + len(line.word) == len(text)
        is_clause = any(clause.startswith(line.word) for clause in _CLAUSES) if may_grow else line.word in _CLAUSES
        return is_clause or self._lines[-1].word == "@"

    def _line_at(self, text: str, offset: int) -> int:
        counted, line = self._counted
        self._counted = (offset, line + text.count("\n", counted, offset))
        return self._counted[1]

    def _close(self, text: str, end: int) -> None:
        start = self._lines[0].start
        try:
            tree = ast.parse(text[start:end])
        except SyntaxError, ValueError, RecursionError, MemoryError:
            tree = None
        self.closed.append(Statement(self._line_at(text, start), tree))
        self._lines = []
        self.open = None
