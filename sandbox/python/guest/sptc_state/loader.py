"""Makes variables from segments.

As in pickle, an object that can change is made empty, remembered, and then filled, so cycles close. A part that cannot
be made is replaced, and the rest of its variable is kept.
"""

import importlib
import json
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from types import CellType, FunctionType
from typing import Any

from . import classes
from .classes import pairs
from .functions import CompileHook, Source
from .makers import MAKERS, Annotations, library_code
from .records import VERSION
from .sets import SetMaker
from .surroundings import HIDDEN

# Python's own frames take no room on the machine's stack, and a linked list needs a few for each link.
_RECURSION_LIMIT = 10_000_000
_HIDDEN_FIRST = {name: index for index, name in enumerate(HIDDEN)}


class _Missing(Exception):
    """The record needs a part that could not be made."""


def _import(name: str) -> Any:
    if name.startswith("sptc_") and name not in sys.modules:
        raise ImportError(name)
    return importlib.import_module(name)


class Loader:
    """Loads the segments of one copy. `lost` is given a description, and its result stands for what is missing."""

    def __init__(
        self,
        namespace: dict[str, Any],
        *,
        tools: Mapping[str, object],
        toolbox: object = None,
        compile_hook: CompileHook | None = None,
        lost: Callable[[str], object] = lambda _: None,
    ) -> None:
        self.texts: dict[int, str] = {}
        # The variables that were whole when they were copied, and are not now.
        self.damaged: list[str] = []
        self._namespace = namespace
        self._tools = tools
        self._toolbox = toolbox
        self._compile_hook = compile_hook
        self._lost = lost
        self._records: dict[int, list[Any]] = {}
        self._objects: dict[int, Any] = {}
        self._failed: set[int] = set()
        self._failures = 0
        self._sets = SetMaker()
        self._late: list[Callable[[], object]] = []

    def load(self, segment: Mapping[str, Any]) -> object:
        """Sets one variable and returns its value. Those that it depends on must have been loaded."""
        return self.load_all([segment])[segment["name"]]

    def load_all(self, segments: Iterable[Mapping[str, Any]]) -> dict[str, object]:
        """Sets variables, which may depend on each other in any order, and returns them."""
        ordered = sorted(segments, key=lambda segment: _HIDDEN_FIRST.get(segment["name"], len(HIDDEN)))
        for segment in ordered:
            for chunk in segment["chunks"]:
                self._add_records(json.loads(chunk))
        with warnings.catch_warnings(action="ignore"):
            return {segment["name"]: self._load_variable(segment) for segment in ordered}

    def _add_records(self, records: list[Any]) -> None:
        for record in records:
            if record[1] == "more":
                self._records[record[0]][3] += record[3]
            else:
                self._records[record[0]] = record

    def _load_variable(self, segment: Mapping[str, Any]) -> object:
        name = segment["name"]
        version, root = json.loads(segment["root"])
        if version > VERSION:
            raise ValueError(f"The state has format version {version}, and this sptc reads {VERSION}. Upgrade sptc.")
        failures, limit = self._failures, sys.getrecursionlimit()
        sys.setrecursionlimit(_RECURSION_LIMIT)
        try:
            value = self._decode(root)
            while self._late:
                self._attempt(self._late.pop())
        finally:
            sys.setrecursionlimit(limit)
        if name in HIDDEN:
            self._attempt(partial(HIDDEN[name][1], value))
        else:
            self._namespace[name] = value
        if self._failures > failures and not segment["partial"]:
            self.damaged.append(name)
        return value

    def _attempt(self, work: Callable[[], object]) -> None:
        try:
            work()
        except MemoryError:
            raise
        except Exception:
            self._failures += 1

    def _decode(self, encoded: Any, *, needed: bool = False) -> Any:
        """A part that is `needed` is not replaced: without it, the object that it belongs to is lost."""
        if type(encoded) is not list:
            return encoded
        tag = encoded[0]
        if tag in self._objects:
            return self._objects[tag]
        try:
            if tag in self._failed or tag == "lost":
                raise _Missing(encoded[-1])
            return self._make(tag) if type(tag) is int else self._decode_tagged(*encoded)
        except MemoryError:
            raise
        except Exception as error:
            self._failures += 1
            if type(tag) is int:
                self._failed.add(tag)
                self._objects.pop(tag, None)
            if needed:
                raise _Missing from error
            return self._lost(encoded[1] if tag == "lost" else "object")

    def _decode_all(self, items: list[Any], *, needed: bool = False) -> list[Any]:
        return [item if type(item) is not list else self._decode(item, needed=needed) for item in items]

    def _decode_whole(self, items: list[Any]) -> list[Any]:
        """For the arguments of a call, where a replacement at any depth could go unnoticed."""
        failures = self._failures
        values = self._decode_all(items, needed=True)
        if self._failures > failures:
            raise _Missing
        return values

    def _decode_tagged(self, tag: str, *parts: Any) -> object:
        match tag:
            case "text":
                return self.texts[parts[0]]
            case "bytes":
                return self._decode(parts[0], needed=True).encode("latin-1")
            case "int":
                return int(parts[0], 16)
            case "tool":
                return self._tools[parts[0]] if parts else self._toolbox or self._lost("tools")
            case "globals":
                return self._namespace
            case "module":
                return [_import(name) for name in parts][0]
        found = _import(parts[0])
        for step in parts[1].split("."):
            found = getattr(found, step)
        return found

    def _make(self, number: int) -> object:
        _, kind, head, items = self._records[number]
        if kind == "list":
            value: Any = self._objects.setdefault(number, [])
            value += self._decode_all(items)
        elif kind == "dict":
            value = self._objects[number] = {}
            self._fill(value, dict, self._decode_all(items))
        elif kind == "set":
            value = self._objects[number] = set()
            members = self._decode_all(items)
            if ordered := self._sets.make(set, members):
                value = self._objects[number] = ordered
            else:
                self._fill(value, set, members)
        elif kind == "frozenset":
            members = self._decode_all(items)
            value = self._objects.setdefault(number, self._sets.make(frozenset, members) or frozenset(members))
        elif kind == "tuple":
            value = self._objects.setdefault(number, tuple(self._decode_all(items)))
        else:
            value = _BUILDERS[kind](self, number, head, items)
        return value

    def _fill(self, container: object, native: type, contents: object) -> None:
        try:
            classes.fill_contents(container, native, contents)
        except AttributeError, TypeError:
            # A key is part of a cycle, and cannot be hashed until that is closed.
            self._late.append(partial(classes.fill_contents, container, native, contents))

    def _make_cell(self, number: int, _: list[Any], items: list[Any]) -> object:
        cell = self._objects[number] = CellType()
        if items:
            cell.cell_contents = self._decode(items[0])
        return cell

    def _make_source(self, number: int, head: list[Any], _: list[Any]) -> object:
        filename, text = self._decode_whole(head)
        return self._objects.setdefault(number, Source(filename, text, self._compile_hook))

    def _make_made(self, number: int, head: list[Any], _: list[Any]) -> object:
        maker, *args = self._decode_all(head, needed=True)
        return (
            self._objects[number] if number in self._objects else self._objects.setdefault(number, MAKERS[maker](*args))
        )

    def _make_call(self, number: int, head: list[Any], _: list[Any]) -> object:
        function, args = self._decode_whole(head[:2])
        if number in self._objects:
            return self._objects[number]
        value = self._objects[number] = function(*args)
        state, members, entries = (*self._decode_all(head[2:]), None, None, None)[:3]
        if members:
            value.extend(members)
        for key, item in entries or ():
            value[key] = item
        if state is not None and hasattr(value, "__setstate__"):
            value.__setstate__(state)
        elif state is not None:
            attributes, slots = state if isinstance(state, tuple) else (state, None)
            classes.set_attributes(value, [part for pair in (attributes or {}).items() for part in pair], slots)
        return value

    def _make_object(self, number: int, head: list[Any], items: list[Any]) -> object:
        kind, native = self._decode_all(head[:2], needed=True)
        is_made_whole = native in classes.IMMUTABLE or issubclass(native, BaseException)
        contents = self._decode(head[2]) if is_made_whole else None
        if number in self._objects:
            return self._objects[number]
        value = self._objects[number] = classes.new_instance(kind, native, contents)
        # Simple attributes go first, since a hash may be needed while the others are being made.
        simple = [part for name, item in pairs(items) for part in (name, None if type(item) is list else item)]
        classes.set_attributes(value, self._decode_all(simple), None)
        classes.set_attributes(value, self._decode_all(items), self._decode(head[3]))
        if not is_made_whole:
            self._fill(value, native, self._decode(head[2]))
        return value

    def _make_class(self, number: int, head: list[Any], items: list[Any]) -> object:
        parts = self._decode_all(head, needed=True)
        if number in self._objects:
            return self._objects[number]
        kind = self._objects[number] = classes.new_class(*parts)
        # Methods go first, since an attribute may hold instances in a set.
        for name, item in sorted(pairs(items), key=lambda pair: pair[0] not in ("__hash__", "__eq__")):
            type.__setattr__(kind, self._decode(name), self._decode(item))
        classes.finish_class(kind)
        return kind

    def _make_function(self, number: int, head: list[Any], items: list[Any]) -> object:
        source, place, qualname, home = self._decode_all(head[:4], needed=True)
        # The cells are made empty first, since the function may be in one of them.
        captured = dict(pairs(self._records[head[4][0]][3]))
        fresh = [cell for (cell,) in captured.values() if cell not in self._objects]
        cells = {name: self._objects.setdefault(cell, CellType()) for name, (cell,) in captured.items()}
        code, annotations = (
            source.function(place, qualname, list(cells)) if source else (library_code(home, qualname), {})
        )
        scope = self._namespace if home.__name__ == "__main__" else vars(home)
        function = FunctionType(code, scope, closure=tuple(cells[name] for name in code.co_freevars))
        self._objects[number] = function
        if annotations:
            function.__annotate__ = Annotations(annotations, scope)
        for name, item in pairs(items):
            setattr(function, name, self._decode(item))
        for cell in fresh:
            for item in self._records[cell][3]:
                self._objects[cell].cell_contents = self._decode(item)
        return function


_BUILDERS: dict[str, Callable[[Loader, int, list[Any], list[Any]], object]] = {
    "cell": Loader._make_cell,
    "source": Loader._make_source,
    "made": Loader._make_made,
    "call": Loader._make_call,
    "object": Loader._make_object,
    "class": Loader._make_class,
    "function": Loader._make_function,
}
