"""Feeds a cell from a model's reply, in which the code stands between two marks."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from .._repl import Cell
from .._types import CellResult


class Feeder:
    """What streams is only a forecast. The framework parses the whole reply itself, and its code is what runs."""

    def __init__(self, open_cell: Callable[[], Cell], opener: str, closers: Sequence[str]) -> None:
        self._open_cell = open_cell
        self._opener = re.compile(opener)
        self._closer = re.compile("|".join(map(re.escape, closers)))
        starts = {closer[:length] for closer in closers for length in range(1, len(closer))}
        self._unfinished_closer = re.compile(rf"(?:{'|'.join(map(re.escape, starts))})?\Z")
        #: The text that has not been passed on: all of it before the opener, and then what may begin the closer.
        self._held = ""
        self._written = ""
        self._closed = False
        self._cell: Cell | None = None

    def write(self, text: str) -> None:
        if self._closed:
            return
        self._held += text
        if not self._cell:
            if not (opener := self._opener.search(self._held)):
                return
            self._held = self._held[opener.end() :]
            self._cell = self._open_cell()
        closer = self._closer.search(self._held)
        end = closer or self._unfinished_closer.search(self._held)
        cut = end.start() if end else len(self._held)
        code, self._held = self._held[:cut], self._held[cut:]
        if code := code if self._written else code.lstrip():
            self._written += code
            self._cell.write(code)
        if closer:
            self._closed = True
            self._cell.end()

    def run(self, source: str) -> CellResult:
        # Frameworks strip the code. That alone should not make the shadow start again.
        same = self._written.rstrip() == source
        return (self._cell or self._open_cell()).run(source=None if same else source)

    def abort(self) -> None:
        if self._cell:
            self._cell.abort()
