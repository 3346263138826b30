"""Looks at objects without running any of the model's code: no property, `__getattr__`, `__hash__` or metaclass."""

import sys
from collections.abc import Mapping
from itertools import chain
from types import BuiltinFunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

_IMMUTABLE_TYPE = 1 << 8
_HEAP_TYPE = 1 << 9
# These hold objects whose class is of another module, or of none.
_ALSO_SEARCHED = ("builtins", "types", "sys")

mro_of: Any = vars(type)["__mro__"].__get__
attributes_of: Any = vars(type)["__dict__"].__get__
bases_of: Any = vars(type)["__bases__"].__get__
name_of: Any = vars(type)["__name__"].__get__
qualname_of: Any = vars(type)["__qualname__"].__get__
module_of: Any = vars(type)["__module__"].__get__
_flags_of: Any = vars(type)["__flags__"].__get__


def flatten(mapping: Mapping[Any, Any]) -> list[object]:
    return list(chain.from_iterable(mapping.items()))


def is_native(kind: type) -> bool:
    """Whether the class is written in C."""
    flags = _flags_of(kind)
    constructor = attributes_of(kind).get("__new__")
    has_own = type(constructor) is BuiltinFunctionType and constructor.__self__ is kind
    return has_own or bool(flags & _IMMUTABLE_TYPE) or not flags & _HEAP_TYPE


class Layout:
    """Where the instances of a class keep their data."""

    def __init__(self, kind: type) -> None:
        classes = mro_of(kind)
        self.kind = kind
        # `Generic` is written in C, but adds nothing to an instance.
        natives = [base for base in classes if is_native(base) and name_of(base) != "Generic"]
        self.native: Any = natives[0]
        written = [attributes_of(base) for base in classes if not is_native(base)]
        self.pickles_itself = any("__reduce__" in own or "__reduce_ex__" in own for own in written)
        self._slots = [
            (name, slot)
            for own in written
            for name, slot in own.items()
            if type(slot) is MemberDescriptorType and slot.__name__ == name and issubclass(kind, slot.__objclass__)
        ]
        getters = (attributes_of(base).get("__dict__") for base in classes)
        self._dict = next(
            (each for each in getters if type(each) in (GetSetDescriptorType, MemberDescriptorType)), None
        )

    def attributes(self, instance: object) -> dict[str, object]:
        return self._dict.__get__(instance) if self._dict else {}

    def slots(self, instance: object) -> dict[str, object] | None:
        filled = {}
        for name, slot in self._slots:
            try:
                filled[name] = slot.__get__(instance)
            except AttributeError:
                continue
        return filled or None


def _members(owner: Any) -> Mapping[str, Any]:
    return attributes_of(owner) if issubclass(type(owner), type) else vars(owner) if type(owner) is ModuleType else {}


class Names:
    """Finds the name by which a library has an object."""

    def __init__(self) -> None:
        self._indexes: dict[str, dict[int, str]] = {}

    def of_definition(self, value: object, module: object, path: str) -> list[str] | None:
        """For a class or a function, which says where it is from."""
        if type(module) is not str or module == "__main__":
            return None
        found: Any = sys.modules.get(module)
        *owners, last = path.split(".")
        for step in owners:
            found = _members(found).get(step)
        members = _members(found)
        # An enum keeps its `__new__` under another name.
        for name in (last, *(members if owners else ())):
            member: Any = members.get(name)
            if member is value or (type(member) in (staticmethod, classmethod) and member.__func__ is value):
                return [module, ".".join([*owners, name, *["__func__"] * (type(member) is classmethod)])]
        return self.of_constant(value, module)

    def of_constant(self, value: object, module: str) -> list[str] | None:
        for name in (module, *_ALSO_SEARCHED):
            if name not in self._indexes:
                found = sys.modules.get(name) if name != "__main__" else None
                members = vars(found) if type(found) is ModuleType else {}
                self._indexes[name] = {id(member): key for key, member in reversed(members.items())}
            if id(value) in self._indexes[name]:
                return [name, self._indexes[name][id(value)]]
        return None
