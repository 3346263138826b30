"""Reading and writing the items and attributes of objects, where the object, the key or the contents may be unknown."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, Final

from .doubts import doubts
from .gaps import MUTABLE, Gap, base_of, cut, gap_of, may_hold, refill, widen, wipe
from .heap import (
    before_append,
    before_attribute,
    before_change,
    before_global,
    before_key,
    before_use,
    change_through,
    save,
    spoil,
    spoiler,
)
from .iteration import blame, collect, unpack
from .progress import progress
from .unknown import ATOMS, Inspected, Parts, Unknown, derive, is_record, part_of, unknown_in

_SMALL_TABLE: Final = 64
_GROWABLE: Final = (list, dict)


def unknown_key(key: Any) -> Unknown | None:
    if type(key) in ATOMS:
        return None
    if isinstance(key, Unknown):
        return derive(key)
    return unknown_in((key.start, key.stop, key.step) if type(key) is slice else key)


def get_item(target: Any, key: Any) -> Any:
    kind = type(target)
    if type(key) not in ATOMS and (cause := unknown_key(key)) is not None:
        doubts.risk(cause)
        if isinstance(target, defaultdict):
            save(target)
            widen(target, cause)
        return derive(cause, target if kind in ATOMS or isinstance(target, Unknown) else Parts(target))
    if kind is str:
        return target[key]
    if isinstance(target, Unknown):
        if type(key) is not slice:
            doubts.risk(target)
        return part_of(target)
    if isinstance(target, dict):
        if not dict.__contains__(target, key):
            if (gap := gap_of(target)) is not None and may_hold(gap, key):
                return part_of(gap)
            if kind is not dict:
                before_key(target, key)
        return target[key]
    if (gap := gap_of(target)) is not None:
        return _get_from_front(target, key, gap)
    cause = None if kind is list else spoiler(target)
    return target[key] if cause is None else cause


def _get_from_front(sequence: Any, key: Any, gap: Gap) -> Any:
    known = len(sequence) - 1
    if type(key) is not slice:
        return sequence[key] if 0 <= key < known else derive(gap, gap, Parts(sequence) if key < 0 else None)
    if key.step not in (None, 1) or (key.start or 0) < 0 or (key.stop or 0) < 0:
        return derive(gap, Parts(sequence))
    if key.stop is not None and key.stop <= known:
        return sequence[key]
    return sequence[min(key.start or 0, known) :]


def set_item(value: Any, target: Any, key: Any) -> None:
    """The value comes first because Python evaluates it first."""
    cause = unknown_key(key)
    if isinstance(target, Unknown):
        unknown = cause is not None or type(key) is slice
        change_through(target, _GROWABLE, "any" if unknown else "key", None if unknown else key, derive(target, value))
    elif not isinstance(target, MUTABLE):
        _change_foreign(target, cause, "__setitem__", key, value)
    elif cause is not None:
        _set_any(target, derive(cause, value))
    elif isinstance(target, dict):
        if target is progress.namespace:
            before_global(key)
        else:
            before_key(target, key)
        target[key] = value
    else:
        _set_in_sequence(target, key, value)


def _set_in_sequence(sequence: Any, key: Any, value: Any) -> None:
    before_change(sequence)
    gap = gap_of(sequence)
    if type(key) is slice:
        value = collect(value)
        gap = gap_of(value) if gap is None else gap
    if gap is None or (type(key) is int and 0 <= key < len(sequence) - 1):
        sequence[key] = value
    else:
        wipe(sequence, derive(gap, value))


def _set_any(container: Any, cause: Unknown) -> None:
    """One item has been set, and the shadow cannot tell which. A small container keeps its keys or its length."""
    save(container)
    if len(container) > _SMALL_TABLE or gap_of(container) is not None and not isinstance(container, dict):
        wipe(container, cause)
    elif isinstance(container, dict):
        for key in [key for key in container if type(key) is not Gap]:
            base_of(container).__setitem__(container, key, derive(cause, cause, dict.get(container, key)))
        widen(container, cause)
    else:
        refill(container, [derive(cause, cause, item) for item in container])


def _change_foreign(target: Any, cause: Unknown | None, method: str, *arguments: object) -> None:
    if not is_record(target):
        before_use(target)
        if cause is not None or (cause := unknown_in(arguments)) is not None:
            return spoil(target, cause)
    if not hasattr(target, method):
        raise TypeError(f"'{type(target).__name__}' object does not support this change")
    getattr(target, method)(*arguments)


def delete_item(target: Any, key: Any) -> None:
    cause = unknown_key(key)
    if isinstance(target, Unknown):
        change_through(target, _GROWABLE, "any", None, derive(target))
    elif not isinstance(target, MUTABLE):
        _change_foreign(target, cause, "__delitem__", key)
    elif cause is None and isinstance(target, dict):
        before_key(target, key)
        if key in target or not may_hold(gap_of(target), key):
            del target[key]
    else:
        before_change(target)
        cause = gap_of(target) if cause is None else cause
        if cause is None:
            operator.delitem(target, key)  # type: ignore[arg-type]
        else:
            wipe(target, cause)


def get_special(target: Any, name: str) -> Any:
    """For an attribute such as `__name__`, which an unknown has of its own or refuses."""
    return part_of(target) if isinstance(target, Unknown) else getattr(target, name)


def set_attribute(value: Any, target: Any, name: str, setter: Callable[[Any, str, Any], None] = setattr) -> None:
    if isinstance(target, Unknown):
        change_through(target, (), "attribute", name, derive(target, value))
    else:
        before_attribute(target, name)
        setter(target, name, value)


def delete_attribute(target: Any, name: str) -> None:
    if isinstance(target, Unknown):
        change_through(target, (), "attribute", name, derive(target))
    else:
        before_attribute(target, name)
        delattr(target, name)


def append(sequence: Any, item: Any) -> None:
    if (gap := gap_of(sequence)) is None:
        before_append(sequence)
        base_of(sequence).append(sequence, item)
    else:
        save(sequence)
        cut(sequence, len(sequence), derive(gap, item, doubts.cause() if doubts.stack else None))


def extend(sequence: Any, source: Any) -> None:
    items = collect(source)
    if gap_of(sequence) is None:
        before_append(sequence)
        base_of(sequence).extend(sequence, items)
    else:
        for item in items:
            append(sequence, item)


def add(members: Any, item: Any) -> None:
    if (cause := unknown_key(item)) is None:
        before_key(members, item)
        set.add(members, item)
    else:
        save(members)
        widen(members, cause)


def update(table: Any, source: Any) -> None:
    """Adds to a set or a dict."""
    if isinstance(table, set):
        for item in collect(source):
            add(table, item)
        return
    for pair in _pairs(source):
        if type(pair) is Gap:
            _set_any(table, pair)
        else:
            key, value = unpack(pair, 2, None)
            set_item(value, table, key)


def _pairs(source: Any) -> Iterable[Any]:
    if isinstance(source, Unknown) or not hasattr(source, "keys"):
        return collect(source)
    return [value if type(key) is Gap else (key, value) for key, value in source.items()]


def make_dict(*sources: Any) -> Any:
    """For a display whose keys are not all constants. Each source is a mapping or a sequence of pairs."""
    made: dict[object, object] = {}
    try:
        for source in sources:
            update(made, source)
    except Inspected as error:
        return blame(error, *sources)
    return made
