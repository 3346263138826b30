"""Takes apart the objects that are written in C."""

import copyreg
import dis
import functools
import gc
import inspect
import io
import itertools
import re
import typing
import weakref
from collections.abc import Callable
from types import CellType, FunctionType, GeneratorType, MappingProxyType, MethodType
from typing import Any

from .records import Parts, Uncopyable

_FOR_ITER = dis.opmap["FOR_ITER"]


def call(function: object, *args: object) -> Parts:
    return Parts("call", (function, args))


def made(maker: str, *args: object) -> Parts:
    return Parts("made", (maker, *args))


def reduced(value: Any) -> Parts:
    """By the pickle protocol, which only a library's own classes are trusted with."""
    try:
        reducer = copyreg.dispatch_table.get(type(value))
        reduction = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:
        reduction = None
    if not isinstance(reduction, tuple):
        raise Uncopyable(type(value).__name__)
    function, args, state, members, entries = (*reduction, None, None, None)[:5]
    return Parts("call", (function, args, state, members and list(members), entries and list(entries)))


def _cell(cell: CellType) -> Parts:
    try:
        return Parts("cell", (), (cell.cell_contents,))
    except ValueError:
        return Parts("cell")


def _generator(generator: Any) -> Parts:
    """One that has not started is a call yet to be made. So is a generator expression with one loop, at any time."""
    code, state = generator.gi_code, inspect.getgeneratorstate(generator)
    if state == inspect.GEN_CLOSED:
        return made("finished generator")
    is_one_loop = code.co_name == "<genexpr>" and code.co_code[::2].count(_FOR_ITER) == 1
    if state != inspect.GEN_CREATED and not (state == inspect.GEN_SUSPENDED and is_one_loop):
        raise Uncopyable("generator that has started")
    function = next(
        each for each in gc.get_referents(generator) if type(each) is FunctionType and each.__code__ is code
    )
    given = generator.gi_frame.f_locals
    names = iter(code.co_varnames)
    args = [given[name] for name in itertools.islice(names, code.co_argcount)]
    kwargs = {name: given[name] for name in itertools.islice(names, code.co_kwonlyargcount)}
    args += given[next(names)] if code.co_flags & inspect.CO_VARARGS else ()
    kwargs |= given[next(names)] if code.co_flags & inspect.CO_VARKEYWORDS else {}
    return made("generator", function, args, kwargs)


def _cached(wrapper: Any) -> Parts:
    """The collector is shown a bounded cache's keys and results in order of use, and then the table of any cache."""
    attributes = {name: value for name, value in vars(wrapper).items() if name != "cache_parameters"}
    maxsize, typed = wrapper.cache_parameters().values()
    size = type(wrapper).cache_info(wrapper).currsize
    _, *held = gc.get_referents(wrapper)
    if maxsize is None:
        entries = list(held[0].items())
    else:
        entries = list(zip(held[0 : 3 * size : 3], held[1 : 3 * size : 3], strict=True))
    calls = [(*_arguments_in(key, typed), result) for key, result in entries]
    return made("cached", attributes["__wrapped__"], maxsize, typed, calls, attributes)


def _arguments_in(key: Any, typed: bool) -> tuple[tuple[object, ...], dict[object, object]]:
    """A key is the arguments, a mark, the keywords with their values, and if `typed` the type of each argument."""
    if type(key) is not tuple:
        return (key,), {}
    mark = next((index for index, part in enumerate(key) if type(part) is object), None)
    if mark is None:
        return key[: len(key) // 2] if typed else key, {}
    count = (len(key) - 2 * mark - 1) // 3 if typed else (len(key) - mark - 1) // 2
    named = key[mark + 1 : mark + 1 + 2 * count]
    return key[:mark], dict(zip(named[::2], named[1::2], strict=True))


def _file(file: Any) -> Parts:
    if not file.closed:
        raise Uncopyable("open file")
    return made("closed file", getattr(file, "name", None))


def _count(counter: object) -> Parts:
    numbers = re.fullmatch(r"count\((-?\d+)(?:, (-?\d+))?\)", repr(counter))
    if not numbers:
        raise Uncopyable("count")
    return call(itertools.count, int(numbers[1]), int(numbers[2] or 1))


def _view(name: str) -> Callable[[object], Parts]:
    return lambda view: made("view", gc.get_referents(view)[0], name)


_BY_TYPE: dict[Any, Callable[[Any], Parts]] = {
    CellType: _cell,
    GeneratorType: _generator,
    MethodType: lambda method: call(MethodType, method.__func__, method.__self__),
    MappingProxyType: lambda proxy: call(MappingProxyType, gc.get_referents(proxy)[0]),
    bytearray: lambda array: call(bytearray, bytes(array)),
    staticmethod: lambda method: call(staticmethod, method.__func__),
    classmethod: lambda method: call(classmethod, method.__func__),
    property: lambda accessor: call(property, accessor.fget, accessor.fset, accessor.fdel, accessor.__doc__),
    re.Match: lambda found: made("match", found.re, found.string, found.endpos, found.regs),
    weakref.ref: lambda ref: call(weakref.ref, ref(), ref.__callback__),
    itertools.count: _count,
    typing.TypeVar: lambda variable: call(typing.TypeVar, variable.__name__),
    functools._lru_cache_wrapper: _cached,
    **{type(getattr({}, name)()): _view(name) for name in ("keys", "values", "items")},
    **dict.fromkeys((io.TextIOWrapper, io.BufferedReader, io.BufferedWriter, io.BufferedRandom), _file),
}


def take_apart(value: object) -> Parts:
    return _BY_TYPE.get(type(value), reduced)(value)
