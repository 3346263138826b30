"""Values as they cross to the host and back. common/marshal.ts describes the format."""

import marshal
from collections import deque
from datetime import UTC, datetime, timedelta
from typing import Any

_PLAIN, _DATED = b"\0", b"\1"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_ATOMS = frozenset({str, int, float, bool, bytes, type(None)})
_VIEWS: tuple[type, ...] = (range, type({}.keys()), type({}.values()), type({}.items()))
_MAX_VIEW_ITEMS = 10_000_000
_CONVERTERS: dict[type, Any] = {str: str.__str__, int: int.__int__, float: float.__float__, bytes: bytes.__bytes__}
_ADVICE = "Only dict, list, tuple, set, str, bytes, int, float, bool and None can."


def encode(value: Any) -> bytes:
    """Raises `TypeError` for a value that cannot leave Python. It runs none of the model's code."""
    try:
        return marshal.dumps(value, 4, allow_code=False) + _PLAIN
    except ValueError:
        pass
    try:
        return marshal.dumps(_simplify(value, {}), 4) + _DATED
    except ValueError, RecursionError:
        raise TypeError("It nests too deeply.") from None


def key(value: Any) -> bytes:
    """As `encode`, but the bytes do not depend on which of the value's parts are the same object."""
    try:
        return marshal.dumps(value, 2, allow_code=False) + _PLAIN
    except ValueError:
        return marshal.dumps(marshal.loads(encode(value)), 2) + _DATED


def decode(data: bytes) -> Any:
    """A new value each time."""
    value = marshal.loads(data)
    return _revive(value, set()) if data.endswith(_DATED) else value


def _simplify(value: Any, done: dict[int, tuple[object, object]]) -> Any:
    """The value in the exact built-in types: a `Counter` as a dict, a `StrEnum` as its string."""
    kind = type(value)
    if kind in _ATOMS:
        return value
    if id(value) in done:
        return done[id(value)][1]
    if issubclass(kind, dict):
        mapping: dict[object, object] = {}
        done[id(value)] = (value, mapping)
        # An OrderedDict keeps its order apart from the dict that it is.
        items = next(
            base for base in kind.__mro__ if base.__module__ in ("builtins", "collections") and issubclass(base, dict)
        ).items
        mapping.update((_simplify(name, done), _simplify(item, done)) for name, item in items(value))
        return mapping
    for base in (list, deque):
        if issubclass(kind, base):
            sequence: list[object] = []
            done[id(value)] = (value, sequence)
            sequence.extend(_simplify(item, done) for item in base.__iter__(value))
            return sequence
    for frozen in (tuple, frozenset, set):
        if issubclass(kind, frozen):
            done[id(value)] = (value, frozen(_simplify(item, done) for item in frozen.__iter__(value)))
            return done[id(value)][1]
    if kind in _VIEWS and len(value) <= _MAX_VIEW_ITEMS:
        return [_simplify(item, done) for item in value]
    return _simplify_leaf(value, kind)


def _simplify_leaf(value: Any, kind: type) -> object:
    for base, convert in _CONVERTERS.items():
        if issubclass(kind, base):
            return convert(value)
    if kind in (bytearray, memoryview):
        return bytes(value)
    if kind is datetime and value.tzinfo is UTC and value.microsecond % 1000 == 0:
        return (..., (value - _EPOCH) // _MILLISECOND)
    if kind is datetime:
        raise TypeError("A datetime can leave Python only in UTC and whole milliseconds. Use isoformat().")
    hint = " Did you forget `await`?" if kind.__name__ == "coroutine" else ""
    raise TypeError(f"A value of type {kind.__name__} cannot leave Python. {_ADVICE}{hint}")


def _revive(value: Any, seen: set[int]) -> object:
    kind = type(value)
    if kind is tuple:
        if value and value[0] is ...:
            return _EPOCH + value[1] * _MILLISECOND
        return tuple(_revive(item, seen) for item in value)
    if kind in _ATOMS or id(value) in seen:
        return value
    seen.add(id(value))
    if kind is dict:
        items = [(_revive(name, seen), _revive(item, seen)) for name, item in value.items()]
    else:
        items = [_revive(item, seen) for item in value]  # type: ignore[misc]
    value.clear()
    (value.extend if kind is list else value.update)(items)
    return value
