"""Decides how each object is kept: by a name that a library has for it, or as a record of its parts."""

import asyncio
import random
import sys
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from itertools import chain
from types import (
    BuiltinFunctionType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from sptc_common import source

from . import natives
from .functions import place_of
from .looking import Layout, Names, attributes_of, bases_of, flatten, module_of, name_of, qualname_of
from .makers import Annotations
from .records import Parts, Uncopyable

_NativeRandom: Any = random.Random.__base__

# What an instance of a subclass holds as an instance of its built-in base. loader.py puts it back.
CONTENTS: dict[type, Callable[[Any], object]] = {
    object: lambda _: None,
    SimpleNamespace: lambda _: None,
    dict: lambda value: list(chain.from_iterable(dict.items(value))),
    OrderedDict: lambda value: list(chain.from_iterable(OrderedDict.items(value))),
    defaultdict: lambda value: [vars(defaultdict)["default_factory"].__get__(value), *CONTENTS[dict](value)],  # type: ignore[misc]
    list: list.copy,
    set: lambda value: list(set.__iter__(value)),
    deque: lambda value: [vars(deque)["maxlen"].__get__(value), *deque.__iter__(value)],
    tuple: lambda value: list(tuple.__iter__(value)),
    frozenset: lambda value: list(frozenset.__iter__(value)),
    str: str.__str__,
    int: int.__int__,
    float: float.__float__,
    bytes: bytes.__bytes__,
    _NativeRandom: _NativeRandom.getstate,
}

# A new class makes these for itself, or is given them as it is made.
_NOT_SET = {"__abstractmethods__", "_abc_impl", "__slotnames__", "__slots__", "__orig_bases__"}
_FUNCTION_FIELDS = ("__name__", "__qualname__", "__module__", "__doc__", "__defaults__", "__kwdefaults__")


class SourceFile:
    def __init__(self, filename: str, text: str) -> None:
        self.parts = Parts("source", (filename, text))


class Shapes:
    """It remembers what it has learnt of classes and modules, so each copy has a new one."""

    def __init__(self) -> None:
        self._names = Names()
        self._layouts: dict[int, tuple[Layout, bool]] = {}
        self._sources: dict[str, SourceFile] = {}

    def of(self, value: Any) -> Parts | list[object] | None:
        """A record, or else the value's encoding. Raises `Uncopyable`."""
        kind = type(value)
        if kind is FunctionType:
            return self._function(value)
        if kind is SourceFile:
            return value.parts  # type: ignore[no-any-return]
        if issubclass(kind, type):
            return self._class(value)
        if kind is ModuleType:
            return _module(value)
        if kind is Annotations:
            return natives.made("annotations", value.texts, value.namespace)
        return self._instance(value)

    def _name_of_class(self, kind: type) -> list[str] | None:
        return self._names.of_definition(kind, module_of(kind), qualname_of(kind))

    def _instance(self, value: Any) -> Parts | list[object] | None:
        kind = type(value)
        if id(kind) not in self._layouts:
            self._layouts[id(kind)] = (Layout(kind), self._name_of_class(kind) is not None)
        layout, is_named = self._layouts[id(kind)]
        native = layout.native
        if is_named or native is kind:
            module = value.__module__ if kind is BuiltinFunctionType else None
            name = self._names.of_constant(value, module or module_of(kind))
            if name:
                return ["name", *name]
        if is_named and issubclass(kind, asyncio.AbstractEventLoop):
            # Locks and queues of asyncio then take whichever loop next uses them.
            return None
        if is_named and native is object and layout.pickles_itself:
            return natives.reduced(value)
        if issubclass(native, BaseException):
            contents: object = list(native.__reduce__(value)[1])
        elif native in CONTENTS:
            contents = CONTENTS[native](value)
        elif native is kind:
            return natives.take_apart(value)
        else:
            raise Uncopyable(name_of(kind))
        if module_of(kind).startswith("sptc_"):
            raise Uncopyable(name_of(kind))
        return Parts("object", (kind, native, contents, layout.slots(value)), flatten(layout.attributes(value)))

    def _class(self, kind: Any) -> Parts | list[object]:
        name = self._name_of_class(kind)
        if name:
            return ["name", *name]
        if Layout(kind).native is kind:
            raise Uncopyable(f"class {name_of(kind)}")
        own = attributes_of(kind)
        needs = {key: own[key] for key in ("__slots__", "__orig_bases__") if key in own}
        needs.update(__module__=module_of(kind), __qualname__=qualname_of(kind))
        kept = {key: value for key, value in own.items() if key not in _NOT_SET and not _is_storage(value, kind)}
        constructor = getattr(own.get("__new__"), "__func__", None) if "_fields" in own else None
        if type(constructor) is FunctionType and "_tuple_new" in constructor.__globals__:
            needs.update(_fields=own["_fields"], _field_defaults=own["_field_defaults"])
            kept = {key: value for key, value in kept.items() if not _is_of_namedtuple(key, value, own["_fields"])}
        return Parts("class", (type(kind), name_of(kind), bases_of(kind), needs), flatten(kept))

    def _function(self, function: FunctionType) -> Parts | list[object]:
        code, scope = function.__code__, function.__globals__
        text = source.recall(code.co_filename)
        module = sys.modules.get(scope.get("__name__", ""))
        home = module if type(module) is ModuleType and vars(module) is scope else None
        name = self._names.of_definition(function, function.__module__, function.__qualname__)
        if name:
            return ["name", *name]
        if text is not None and home is not None:
            file = self._sources.setdefault(code.co_filename, SourceFile(code.co_filename, text))
            if code.co_name == "__annotate__":
                return natives.made("class annotations", file, code.co_firstlineno, scope)
            head = (file, tuple(place_of(code)), code.co_qualname)
        elif home is not None and home.__name__ != "__main__" and ".<locals>." in code.co_qualname:
            head = (None, None, code.co_qualname)  # type: ignore[assignment]
        else:
            raise Uncopyable("function with no source")
        fields = {field: getattr(function, field) for field in _FUNCTION_FIELDS}
        captured = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        return Parts("function", (*head, home, captured), flatten(fields | vars(function)))


def _is_storage(value: Any, kind: type) -> bool:
    return type(value) in (GetSetDescriptorType, MemberDescriptorType) and value.__objclass__ is kind


def _is_of_namedtuple(key: str, value: Any, fields: tuple[str, ...]) -> bool:
    function = value.__func__ if type(value) in (classmethod, staticmethod) else value
    is_made = type(function) is FunctionType and function.__code__.co_qualname.startswith("namedtuple.")
    return is_made or key == "__new__" or key in fields


_preloaded: set[str] = set()


def note_preloaded() -> None:
    """Every interpreter has the modules that have been imported so far."""
    _preloaded.update(sys.modules)


def _module(module: ModuleType) -> list[object]:
    name = vars(module).get("__name__")
    if type(name) is not str or sys.modules.get(name) is not module:
        raise Uncopyable("module that was not imported")
    # After `import xml.dom`, only `xml` is a variable.
    is_package = "__path__" in vars(module)
    below = [each for each in sys.modules.keys() - _preloaded if each.startswith(f"{name}.")] if is_package else []
    return ["module", name, *sorted(below)]
