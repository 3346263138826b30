"""The methods of lists, deques, dicts and sets, and the functions that change one."""

import bisect
import heapq
import operator
from collections import Counter, OrderedDict, deque
from functools import partial
from typing import Any

from ..runtime.calls import CHANGING, Arguments, Keywords, call, call_native, method_models, model, models
from ..runtime.gaps import MUTABLE, Gap, front, gap_of, may_hold, widen, wipe
from ..runtime.heap import before_change, before_key, change_through, save
from ..runtime.items import add, append, extend, get_item, set_item, unknown_key, update
from ..runtime.iteration import collect
from ..runtime.unknown import ATOMS, Parts, Unknown, derive


def changing(container: Any, callee: Any, args: Arguments, kwargs: Keywords) -> Any:
    """Calls a native that changes `container`. If it meets an unknown, there is no telling what it would have done."""
    if isinstance(container, Unknown):
        change_through(container, MUTABLE, "any", None, derive(container))
    if not isinstance(container, MUTABLE):
        return call_native(callee, args, kwargs)
    before_change(container)
    # The native may hand over an unknown that the container held, which is no failure.
    outcome = call_native(partial(_boxed, callee), args, kwargs, container)
    if not isinstance(outcome, Unknown):
        return outcome[0]
    wipe(container, outcome)
    return outcome


def _boxed(callee: Any, /, *args: Any, **kwargs: Any) -> tuple[object]:
    return (callee(*args, **kwargs),)


def _general(container: Any, name: str, callee: Any, args: Arguments, kwargs: Keywords) -> Any:
    if name == "copy":
        return callee()
    if name in CHANGING:
        return changing(container, callee, args, kwargs)
    return call_native(callee, args, kwargs, container)


def _sequence_method(sequence: Any, name: str, callee: Any, args: Arguments, kwargs: Keywords) -> Any:
    if name == "append":
        return append(sequence, *args)
    if name == "extend":
        return extend(sequence, *args)
    takes_first = name == "popleft" or (name == "pop" and args and type(args[0]) is int and args[0] == 0)
    if takes_first and len(sequence) > (gap_of(sequence) is not None):
        before_change(sequence)
        return callee(*args)
    if takes_first and (gap := gap_of(sequence)) is not None:
        return derive(gap, gap)
    if name == "sort" and kwargs.get("key") is not None:
        kwargs = {**kwargs, "key": partial(call, 0, kwargs["key"])}
    return _general(sequence, name, callee, args, kwargs)


def _set_method(members: Any, name: str, callee: Any, args: Arguments, kwargs: Keywords) -> Any:
    if name == "add":
        return add(members, *args)
    if name == "update":
        for source in args:
            update(members, source)
        return None
    return _general(members, name, callee, args, kwargs)


def _get(table: Any, key: Any, default: object = None) -> Any:
    cause = unknown_key(key)
    if cause is not None:
        return derive(cause, Parts(table), default)
    if key in table:
        return dict.__getitem__(table, key)
    gap = gap_of(table)
    return derive(gap, gap, default) if gap is not None and may_hold(gap, key) else default


def _set_default(table: Any, key: Any, default: object = None) -> Any:
    value = _get(table, key, default)
    if unknown_key(key) is not None:
        save(table)
        widen(table, value)
    elif key not in table:
        set_item(value, table, key)
    return value


def _dict_method(table: Any, name: str, callee: Any, args: Arguments, kwargs: Keywords) -> Any:
    if name == "get":
        return _get(table, *args)
    if name == "setdefault":
        return _set_default(table, *args)
    if name in ("items", "keys", "values"):
        if (gap := gap_of(table)) is None:
            return callee()
        rest = Gap(derive(gap, gap, Parts(table)))
        return [*list(callee())[: len(front(table)) - 1], rest]
    if name == "update" and not isinstance(table, Counter):
        for source in (*args, kwargs):
            update(table, source)
        return None
    if name == "pop" and args and unknown_key(args[0]) is None:
        key = args[0]
        if key not in table and may_hold(gap_of(table), key):
            return get_item(table, key)
        before_key(table, key)
        return callee(*args)
    if name == "__setitem__" and unknown_key(args[0]) is None:
        before_key(table, args[0])
        return callee(*args)
    return _general(table, name, callee, args, kwargs)


method_models.update({list: _sequence_method, deque: _sequence_method, set: _set_method, dict: _dict_method})


def _changes_first(native: Any, /, *args: Any, **kwargs: Any) -> Any:
    return changing(args[0], native, args, kwargs) if args else NotImplemented


for _native in (
    *(heapq.heapify, heapq.heappop, heapq.heappush, heapq.heappushpop, heapq.heapreplace),
    *(bisect.insort_left, bisect.insort_right, operator.setitem, operator.delitem),
):
    models[id(_native)] = partial(_changes_first, _native)


@model(list)
def _list(source: Any = ()) -> Any:
    return collect(source)


@model(tuple)
def _tuple(source: Any = ()) -> Any:
    return tuple(collect(source))


@model(deque)
def _deque(source: Any = (), maxlen: Any = None) -> Any:
    return deque(collect(source)) if maxlen is None else NotImplemented


@model(set)
def _set(source: Any = ()) -> Any:
    if type(source) in ATOMS or isinstance(source, (set, frozenset, dict)):
        # Built from one of these, a set has an order of its own.
        return set(source)
    made: set[object] = set()
    update(made, source)
    return made


def _table(kind: Any, /, *sources: Any, **named: Any) -> Any:
    made = kind()
    for source in (*sources, named):
        update(made, source)
    return made


models.update({id(kind): partial(_table, kind) for kind in (dict, OrderedDict)})
