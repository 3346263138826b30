"""Calls. The program's own functions are transformed, so they can be given anything. A native cannot.

A native that is given an unknown gives unknown without being called. Otherwise it is called, and if it fails on an
unknown that lay deeper, it gives unknown too. Where that is not enough, the native has a *model* in `natives`.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from inspect import CO_VARARGS
from types import (
    BuiltinMethodType,
    FunctionType,
    GeneratorType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any, Final

from .doubts import doubts
from .gaps import MUTABLE, Gap, gap_of
from .heap import before_use, change_through, feeds, spoil, spoiler
from .iteration import blame, collect, elements, is_iterator, newborn
from .progress import progress
from .unknown import ATOMS, OWN_MODULE, Inspected, Parts, Unknown, derive, is_record, unknown_in, walk

type Arguments = tuple[Any, ...]
type Keywords = dict[str, Any]
type Model = Callable[..., Any]
type MethodModel = Callable[[Any, str, Any, Arguments, Keywords], Any]

GROWING: Final = frozenset({"append", "extend", "add"})
CHANGING: Final = GROWING | {
    *("appendleft", "clear", "difference_update", "discard", "extendleft", "insert", "intersection_update"),
    *("move_to_end", "pop", "popitem", "popleft", "remove", "reverse", "rotate", "setdefault", "sort", "subtract"),
    *("symmetric_difference_update", "update", "__delitem__", "__iadd__", "__init__", "__setitem__"),
}
_TEXT_METHODS: Final = frozenset(dir(str)) - {"index", "rindex"}
_LAZY_MODULES: Final = frozenset({"itertools", "_csv", "csv"})
_INFALLIBLE_MODULES: Final = frozenset({"re", "textwrap", "collections", "itertools"})
_INFALLIBLE: Final = frozenset({"str", "repr", "sorted", "sum", "join", "format", "dumps", "replace", "startswith"})
_STATELESS_MODULES: Final = frozenset(
    {
        "builtins",
        "dataclasses",
        "datetime",
        "decimal",
        "enum",
        "fractions",
        "functools",
        "json",
        "operator",
        "os",
        "pathlib",
    }
    | {"re", "string", "textwrap", "time", "types", "typing", "urllib", "uuid", OWN_MODULE}
)
# Recursion on unknown values never reaches its base case. Under many doubts, only so many calls are followed.
_SHALLOW_DOUBT: Final = 4
_MAX_DOUBT: Final = 100
_MAX_DEEP_CALLS: Final = 400
_MAX_CANDIDATES: Final = 16

models: Final[dict[int, Model]] = {}
"""By the id of a native. A model that gives `NotImplemented` leaves the call to the general rule."""

method_models: Final[dict[type, MethodModel]] = {}
"""By a base class of the receiver."""

class_models: Final[dict[type, MethodModel]] = {}
"""For class methods."""

module_models: Final[dict[str, Callable[[Any, Arguments, Keywords], Any]]] = {}
"""By the package that a native comes from."""

_deep_calls = 0


class StandIn:
    """An object of the shadow's that takes the place of a native. Its methods can be given anything."""


def model[Function: Model](*natives: object) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        models.update({id(native): function for native in natives})
        return function

    return register


def is_own(callee: object) -> bool:
    function = callee.__func__ if type(callee) is MethodType else callee
    return type(function) is FunctionType and function.__module__ == OWN_MODULE


def call(line: int, callee: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`line` is 0 in code that is not of a cell that the pass runs."""
    if line:
        progress.line = line
    kind = type(callee)
    if kind is FunctionType and callee.__module__ == OWN_MODULE:
        return _call_own(callee, args, kwargs)
    if (modelled := models.get(id(callee))) and (result := modelled(*args, **kwargs)) is not NotImplemented:
        return result
    if kind is MethodType or kind is BuiltinMethodType or kind is MethodWrapperType:
        receiver = callee.__self__
        if is_own(callee):
            return _call_own(callee, args, kwargs)
        if receiver is not None and type(receiver) is not ModuleType:
            return _call_bound(receiver, callee, args, kwargs)
    elif isinstance(callee, Unknown):
        return _call_unknown(callee, None, args, kwargs)
    elif kind is partial:
        return call(0, callee.func, *callee.args, *args, **{**callee.keywords, **kwargs})
    elif (kind is MethodDescriptorType or kind is WrapperDescriptorType) and args and not isinstance(args[0], Unknown):
        return call(0, callee.__get__(args[0]), *args[1:], **kwargs)
    elif isinstance(callee, StandIn):
        return callee(*args, **kwargs)  # type: ignore[operator]
    elif is_record(callee) or (isinstance(callee, type) and _only_stores(callee)):
        return storing(callee, *args, **kwargs)
    modelled = module_models.get(_package(getattr(callee, "__module__", None)))
    if modelled and (result := modelled(callee, args, kwargs)) is not NotImplemented:
        return result
    return call_native(callee, args, kwargs)


def method(line: int, receiver: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    if line:
        progress.line = line
    kind = type(receiver)
    if kind is str and name != "join":
        try:
            return getattr(receiver, name)(*args, **kwargs)
        except (Inspected, TypeError) as error:
            return blame(error, args, kwargs)
    if kind in MUTABLE:
        return method_models[kind](receiver, name, getattr(receiver, name), args, kwargs)
    if isinstance(receiver, Unknown):
        return _call_unknown(receiver, name, args, kwargs)
    return call(0, getattr(receiver, name), *args, **kwargs)


def apply(line: int, callee: Any, args: list[Any], kwargs: Any) -> Any:
    """For a call with stars in it."""
    cause = kwargs if isinstance(kwargs, Unknown) else gap_of(kwargs)
    if cause is None and (gap_of(args) is None or not is_own(callee)):
        return call(line, callee, *args, **kwargs)
    cause = derive(args[-1] if cause is None else cause)
    progress.line = line or progress.line
    if is_own(callee):
        return explore(callee, cause)
    return call(0, callee, *args, Gap(cause))


def storing(callee: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Calls something that keeps its arguments, and is not expected to look at them."""
    try:
        return callee(*args, **kwargs)
    except (Inspected, TypeError) as error:
        return blame(error, args, kwargs)


def _only_stores(kind: type) -> bool:
    return kind.__module__ == OWN_MODULE or issubclass(kind, BaseException)


@cache
def _package(module: str | None) -> str:
    return module.partition(".")[0] if isinstance(module, str) else ""


def _call_own(callee: Any, args: Arguments, kwargs: Keywords) -> Any:
    global _deep_calls
    progress.tick()
    depth = len(doubts.stack)
    if depth == 0:
        _deep_calls = 0
    elif depth > _SHALLOW_DOUBT:
        _deep_calls += 1
        if _deep_calls > _MAX_DEEP_CALLS or depth > _MAX_DOUBT:
            return derive(doubts.cause(), *args)
    result = callee(*args, **kwargs)
    return newborn(result) if type(result) is GeneratorType else result


def _call_bound(receiver: Any, callee: Any, args: Arguments, kwargs: Keywords) -> Any:
    if isinstance(receiver, StandIn):
        return callee(*args, **kwargs)
    kind: type = type(receiver)
    modelled = _method_model(kind) or (isinstance(receiver, type) and class_models.get(receiver))
    if modelled and (result := modelled(receiver, callee.__name__, callee, args, kwargs)) is not NotImplemented:
        return result
    outside = None if modelled else module_models.get(_package(kind.__module__))
    if outside and (result := outside(callee, args, kwargs)) is not NotImplemented:
        return result
    return call_native(callee, args, kwargs, receiver)


@cache
def _method_model(kind: type) -> MethodModel | None:
    return next((method_models[base] for base in kind.__mro__ if base in method_models), None)


def _is_stateful(value: object) -> bool:
    """Whether a native may change it in ways that the shadow does not see."""
    kind: type = type(value)
    return _holds_state(kind)


@cache
def _holds_state(kind: type) -> bool:
    if issubclass(kind, (*MUTABLE, tuple, type, StandIn, BaseException)):
        return False
    if kind.__module__ != OWN_MODULE and (hasattr(kind, "__next__") or kind in (bytearray, memoryview)):
        return True
    return _package(kind.__module__) not in _STATELESS_MODULES


def _strict(source: object) -> Iterator[object]:
    for item in elements(source):
        if type(item) is Gap:
            raise Inspected(item)
        yield item


def call_native(callee: Any, args: Arguments, kwargs: Keywords, receiver: object = None) -> Any:
    cause: Unknown | None = None
    stateful = []
    given = [receiver, *args, *kwargs.values()]
    for at, value in enumerate(given):
        if type(value) in ATOMS:
            continue
        unknown = value if isinstance(value, Unknown) else gap_of(value)
        streams = is_iterator(value) and not hasattr(value, "read")
        if 0 < at <= len(args) and (streams or unknown is not None):
            if getattr(callee, "__module__", None) in _LAZY_MODULES and unknown is not value:
                value, unknown = _strict(value), None
            elif streams:
                value = collect(value)
                unknown = gap_of(value)
            args = (*args[: at - 1], value, *args[at:])
        elif unknown is None and _is_stateful(value):
            before_use(value)
            stateful.append(value)
            unknown = spoiler(value)
        if unknown is not None:
            cause = derive(unknown) if cause is None else derive(cause, derive(unknown))
    if cause is not None:
        explore_callbacks(given, cause)
    else:
        try:
            result = callee(*args, **kwargs)
        except (Inspected, Exception) as error:
            cause = blame(error, receiver, args, kwargs)
        else:
            if type(result) not in ATOMS and _is_stateful(result) and not any(result is old for old in stateful):
                newborn(result)
                if stateful:
                    feeds[id(result)] = (result, stateful)
            return result
    for native in stateful:
        spoil(native, cause)
    if (
        getattr(callee, "__name__", "") not in _INFALLIBLE
        and getattr(callee, "__module__", "") not in _INFALLIBLE_MODULES
    ):
        doubts.risk(cause)
    held = [
        value if isinstance(value, Unknown) else Parts(value) for value in (receiver, *args) if type(value) not in ATOMS
    ]
    return derive(cause, *held)


def explore(callee: Any, cause: Unknown) -> Any:
    """Calls a function, or a tool, that may be called with anything, or not at all."""
    count = 1
    if is_own(callee) and (code := callee.__code__).co_argcount:
        count = code.co_argcount - (type(callee) is MethodType)
    elif is_own(callee):
        count = int(bool(callee.__code__.co_flags & CO_VARARGS))
    return doubts.explore(cause, call, 0, callee, *[derive(cause, cause) for _ in range(count)])


def holds_code(value: object) -> bool:
    return is_own(value) or (isinstance(value, StandIn) and callable(value)) or type(value) is partial


def explore_callbacks(values: list[Any], cause: Unknown) -> None:
    for value in values:
        if holds_code(value):
            explore(value, derive(cause, *[each for each in values if each is not value]))


def _call_unknown(target: Unknown, name: str | None, args: Arguments, kwargs: Keywords) -> Unknown:
    """Calls an unknown, or a method of one. Each function of the program's that this may be is run under a doubt."""
    given = [*args, *kwargs.values()]
    given = [collect(value) if type(value) is GeneratorType else value for value in given]
    cause = Unknown(derive(target, unknown_in(given)).sources_)
    if name in _TEXT_METHODS:
        return cause
    doubts.risk(cause)
    if name in CHANGING:
        change_through(target, MUTABLE, "grow" if name in GROWING else "any", None, derive(cause, *given))
    elif name is None:
        progress.depends_on_results = True
        progress.block(None, cause)
    if any(kind == "value" and source in progress.uncopied for kind, source, *_ in target.sources_):
        # It could do anything to the state, and the next pass will know what.
        doubts.unlikely = cause
    explore_callbacks(given, cause)
    results = [doubts.explore(cause, partial(call, 0, callee, *args, **kwargs)) for callee in _candidates(target, name)]
    return derive(cause, target, *given, *results)


def _candidates(target: Unknown, name: str | None) -> list[object]:
    found: list[object] = []
    for alias in walk(target.aliases_, through_aliases=True):
        progress.tick()
        if name is None:
            found += [alias] if holds_code(alias) else []
        elif is_record(alias) and is_own(getattr(type(alias), name, None)):
            found.append(getattr(alias, name))
        if len(found) == _MAX_CANDIDATES:
            break
    return found
