"""Makes classes and their instances without running the model's metaclasses, `__init_subclass__` or constructors."""

import abc
import enum
import random
from _abc import _abc_init  # type: ignore[import-not-found]
from collections import OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from types import GetSetDescriptorType, MemberDescriptorType
from typing import Any

from .looking import attributes_of, is_native, mro_of

IMMUTABLE = (tuple, frozenset, str, int, float, bytes)

_NativeRandom: Any = random.Random.__base__
_new_namedtuple: Any = namedtuple
_HOOK = "__init_subclass__"


def pairs(items: list[Any]) -> Iterator[tuple[Any, Any]]:
    return zip(items[::2], items[1::2], strict=True)


def new_class(metaclass: Any, name: str, bases: tuple[type, ...], needs: dict[str, Any]) -> type:
    """An empty class. Its attributes may refer to it, so they come afterwards."""
    if "_fields" in needs:
        defaults = needs["_field_defaults"].values()
        made = _new_namedtuple(name, needs["_fields"], rename=True, defaults=defaults)
        made.__qualname__ = needs["__qualname__"]
        return made  # type: ignore[no-any-return]
    with ExitStack() as undo:
        for base in bases:
            if not is_native(base):
                _mute(base, undo)
        if not issubclass(metaclass, enum.EnumType):
            return type.__new__(metaclass, name, bases, dict(needs))  # type: ignore[no-any-return]
        body = enum.EnumType.__prepare__(name, bases)
        body.update(needs)
        return enum.EnumType.__new__(metaclass, name, bases, body)  # type: ignore[no-any-return]


def _mute(base: Any, undo: ExitStack) -> None:
    own = attributes_of(base)
    if _HOOK in own:
        undo.callback(type.__setattr__, base, _HOOK, own[_HOOK])
    else:
        undo.callback(type.__delattr__, base, _HOOK)
    type.__setattr__(base, _HOOK, classmethod(lambda _: None))


def finish_class(kind: type) -> None:
    if issubclass(type(kind), abc.ABCMeta):
        _abc_init(kind)


def _fill_mapping(set_item: Callable[[Any, Any, Any], None]) -> Callable[[Any, list[Any]], None]:
    def fill(mapping: object, items: list[Any]) -> None:
        for key, value in pairs(items):
            set_item(mapping, key, value)

    return fill


def _fill_defaultdict(mapping: Any, items: list[Any]) -> None:
    defaultdict.__init__(mapping, items[0], pairs(items[1:]))


_FILLERS: dict[type, Callable[[Any, Any], object]] = {
    dict: lambda mapping, items: dict.update(mapping, pairs(items)),
    OrderedDict: _fill_mapping(OrderedDict.__setitem__),
    defaultdict: _fill_defaultdict,
    list: list.extend,
    set: set.update,
    deque: lambda queue, items: deque.__init__(queue, items[1:], items[0]),
    _NativeRandom: _NativeRandom.setstate,
}


def fill_contents(instance: Any, native: Any, contents: Any) -> None:
    """The reverse of `CONTENTS` in shapes.py."""
    if native in _FILLERS:
        _FILLERS[native](instance, contents)


def new_instance(kind: type, native: Any, contents: Any) -> object:
    """An instance of an immutable base, or an exception, is made with its contents."""
    if native in IMMUTABLE:
        return native.__new__(kind, contents)
    if not issubclass(native, BaseException):
        return native.__new__(kind)
    error = native.__new__(kind, *contents)
    with suppress(TypeError):
        native.__init__(error, *contents)
    return error


def set_attributes(instance: object, attributes: list[Any], slots: dict[str, object] | None) -> None:
    def storage(name: str) -> Any:
        found = (attributes_of(base).get(name) for base in mro_of(type(instance)))
        return next(each for each in found if type(each) in (GetSetDescriptorType, MemberDescriptorType))

    if attributes:
        storage("__dict__").__get__(instance).update(pairs(attributes))
    for name, value in (slots or {}).items():
        storage(name).__set__(instance, value)
