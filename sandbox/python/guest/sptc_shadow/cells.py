"""A cell as a list of steps. A pass can resume after any run of steps that is the same as in the last pass."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Final, Literal

from .compile import Compiled, compile_statement
from .plain import Plain, examine
from .source.stream import CellStream, Statement

_WORD: Final = re.compile(r"\w+")
_RECENT_CHARS: Final = 1000


@dataclass(eq=False)
class Step:
    """An `ahead` step runs what the code so far has made ready and has yet to start."""

    cell: Cell
    kind: Literal["start", "closed", "open", "ahead"]
    statement: Statement | None = None

    @cached_property
    def compiled(self) -> Compiled | None:
        """Missing if the statement is not valid, or nests too deeply for the transform."""
        if not self.statement or not self.statement.tree:
            return None
        try:
            return compile_statement(self.statement, self.statement.tree, self.cell.stream.closed, self.cell.pieces)
        except SyntaxError, RecursionError, MemoryError:
            return None

    @cached_property
    def plain(self) -> Plain | None:
        tree = self.statement.tree if self.statement and self.kind == "closed" else None
        return examine(tree) if tree else None

    @cached_property
    def defines(self) -> str | None:
        """The name of the parameterless function that it defines."""
        node = self.statement.tree.body[0] if self.statement and self.statement.tree else None
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and not node.decorator_list:
            return None if any(True for _ in ast.iter_child_nodes(node.args)) else node.name
        return None


class Cell:
    def __init__(self, number: int) -> None:
        self.id = number
        self.stream = CellStream()
        self.settings: Mapping[str, Any] = {}
        self.pieces: dict[object, Any] = {}
        self._source = ""
        self._start = Step(self, "start")
        self._ahead = Step(self, "ahead")
        self._closed: list[Step] = []
        self._open: Step | None = None

    def update(self, settings: Mapping[str, Any]) -> None:
        """Takes a `CellUpdate`."""
        self.settings = settings
        # The offset counts UTF-16 units, but text is only ever added to the end, or replaced whole.
        self._source = (self._source if settings["from"] else "") + settings["text"]
        stream, closed = self.stream, self.stream.closed
        stream.read(self._source, settings["ended"], settings["level"] != "cautious" and settings["reachesTools"])
        if stream.closed is not closed:
            # The text was replaced.
            self._closed, self.pieces = [], {}
        self._closed += [Step(self, "closed", statement) for statement in stream.closed[len(self._closed) :]]
        if not (self._open and self._open.statement is stream.open):
            self._open = Step(self, "open", stream.open) if stream.open else None

    def steps(self) -> list[Step]:
        # A cell that does not parse will run nothing.
        invalid = next((step for step in self._closed if step.statement and not step.statement.tree), None)
        if invalid:
            return [self._start, invalid]
        looks_ahead = not self.settings["ended"] and self.settings["level"] != "cautious"
        return [self._start, *self._closed, *filter(None, [self._open, self._ahead if looks_ahead else None])]

    def words_to_come(self) -> list[str]:
        """What the open statement may read, so that the variables are here by the time that it can run."""
        return _WORD.findall(self.stream.rest[-_RECENT_CHARS:]) if self.settings["reachesTools"] else []

    def uncalled(self) -> list[str]:
        """The parameterless functions that no other statement mentions yet."""
        steps = [*self._closed, self._open] if self._open else self._closed
        return [
            name
            for step in steps
            if (name := step.defines)
            and not any(other is not step and other.compiled and name in other.compiled.reads for other in steps)
        ]
