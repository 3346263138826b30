"""What the transform knows of the place that it has reached, and the lines that it has written."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Final, Literal

R: Final = "_sptc"
"""The name of the module `support` in transformed code. The transform's own variables begin with it too."""

ENTRY: Final = f"{R}_entry"
YIELDER: Final = f"{R}_yielder"
AUGMENTED: Final = "+"
"""Among the changed names, marks one that an operator such as `+=` assigns."""

_NEVER: Final = 10**9
_numbers: Final = count()


@dataclass
class Output:
    """One top-level statement, or one function of the copy."""

    # The line of the cell that it starts on. Code of the copy has none.
    first_line: int | None = None
    # From this line of its own on, the code is still being written, and past `last_line` it was supplied.
    partial_line: int = _NEVER
    last_line: int = _NEVER
    # Gives the variables that an open loop is likely to go on to change.
    carried: Callable[[], set[str]] = set
    lines: list[str] = field(default_factory=list)
    indent: str = ""
    # In order: each name that is read, and each that holds a container which the code changes.
    reads: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    # The cell's pieces, by their extents.
    pieces: dict[object, Any] = field(default_factory=dict)

    @property
    def is_open(self) -> bool:
        return self.last_line != _NEVER


@dataclass
class Scope:
    output: Output
    kind: Literal["module", "class", "function", "comprehension"] = "module"
    parent: Scope | None = None
    # The class whose private names are mangled here, and the parameter that `super()` stands on.
    owner: str = ""
    receiver: str = ""
    # In order, each assignment to a variable of this scope. A frame's variables are a slice of it.
    assigned: list[str] = field(default_factory=list)
    declared: dict[str, str] = field(default_factory=dict)
    # The variables that `:=` assigns, from functions that the transform has made.
    captured: set[str] = field(default_factory=set)
    yields: int = 0
    # The loops around a piece, and the frames that a `break` or a `return` has been written for.
    outer_loops: int = 0
    left: set[str] = field(default_factory=set)
    # The variables that hold the frames around this place: loops, bodies of `try`, and handlers.
    loops: list[str] = field(default_factory=list)
    attempts: list[str] = field(default_factory=list)
    handlers: list[str] = field(default_factory=list)

    def enter(self, kind: Literal["class", "function", "comprehension"]) -> Scope:
        return Scope(self.output, kind, self, self.owner, self.receiver)

    def emit(self, *lines: str) -> None:
        output = self.output
        output.lines += [output.indent + line for line in lines]

    def reserve(self) -> tuple[int, str]:
        """Keeps a place for a line that depends on what follows it."""
        self.output.lines.append("")
        return len(self.output.lines) - 1, self.output.indent

    def fill(self, place: tuple[int, str], line: str) -> None:
        self.output.lines[place[0]] = place[1] + line

    @contextmanager
    def block(self, header: str | None = None) -> Iterator[None]:
        output = self.output
        if header:
            self.emit(header)
        outer = output.indent
        output.indent += " "
        start = len(output.lines)
        yield
        if not any(output.lines[start : start + 2]):
            self.emit("pass")
        output.indent = outer

    def temporary(self) -> str:
        return f"{R}{next(_numbers)}"

    def store(self, name: str) -> str:
        """Comes before the statement that assigns a variable. Gives its name."""
        declared = self.declared.get(name)
        if declared is None or self.kind == "module":
            self.assigned.append(name)
        elif declared == "global":
            self.emit(f"{R}.before_global({name!r})")
        else:
            self.emit(f"{R}.before_nonlocal(lambda: {name})")
        return name

    def assigned_since(self, start: int) -> str:
        return repr(tuple(dict.fromkeys(self.assigned[start:])))

    def attribute(self, name: str) -> str:
        """Gives a literal for an attribute's name, mangled as Python would."""
        is_private = name.startswith("__") and not name.endswith("__") and self.owner.strip("_")
        return repr(f"_{self.owner.lstrip('_')}{name}" if is_private else name)

    def line(self, number: int | None) -> int:
        first = self.output.first_line
        return first + number - 1 if first and number else 0

    def is_open(self, node: ast.expr | ast.stmt) -> bool:
        return (node.end_lineno or 0) > self.output.last_line

    def verbatim(self, node: ast.AST) -> str:
        """For syntax that is left as it is."""
        self.output.reads += [part.id for part in ast.walk(node) if isinstance(part, ast.Name)]
        return ast.unparse(node)
