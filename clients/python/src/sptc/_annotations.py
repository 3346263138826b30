"""Type annotations as JSON Schema, and the way back: a checked argument as the type that its annotation names.

An annotation that has no form in JSON Schema allows anything, and its argument is passed on as it came.
"""

from __future__ import annotations

import dataclasses
import enum
import inspect
import pathlib
import sys
import types
import typing
import uuid
from collections import abc
from datetime import date
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from ._values import is_model

Schema = dict[str, Any]

_SCALARS: dict[Any, Schema] = {
    type(None): {"type": "null"},
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    float: {"type": "number"},
    str: {"type": "string"},
    bytes: {"format": "binary"},
    bytearray: {"format": "binary"},
}
#: A cell gives one of these as text. Each has the name of its format, and the function that reads it.
_WRITTEN: dict[Any, tuple[str, abc.Callable[[str], object]]] = {
    pathlib.Path: ("path", pathlib.Path),
    uuid.UUID: ("uuid", uuid.UUID),
    date: ("date", date.fromisoformat),
}
_UNIONS = (Union, types.UnionType)
_LISTS = (list, abc.Sequence, abc.MutableSequence, abc.Iterable, abc.Collection)
_SETS = (set, frozenset, abc.Set, abc.MutableSet)
_DICTS = (dict, abc.Mapping, abc.MutableMapping)


def resolve(annotation: Any, owner: Any) -> Any:
    """Evaluates an annotation that is text. One that names what exists only for a type checker allows anything."""
    if annotation is inspect.Parameter.empty:
        return Any
    module = sys.modules.get(getattr(owner, "__module__", ""))
    namespace = getattr(owner, "__globals__", vars(module) if module else {})
    holder = types.SimpleNamespace(__annotations__={"hint": annotation})
    try:
        return typing.get_type_hints(holder, namespace, include_extras=True)["hint"]
    except (NameError, AttributeError, TypeError, SyntaxError):
        return Any


def _fields(kind: Any) -> dict[str, tuple[Any, bool]] | None:
    """For a class with named fields, each one's type and whether it is required."""
    if not isinstance(kind, type):
        return None
    model: Any = kind
    if is_model(kind):
        return {f.alias or name: (f.annotation, f.is_required()) for name, f in model.model_fields.items()}
    if dataclasses.is_dataclass(kind):
        return {
            field.name: (resolve(field.type, kind), field.default is field.default_factory is dataclasses.MISSING)
            for field in dataclasses.fields(kind)
            if field.init
        }
    if not hasattr(kind, "__required_keys__"):
        return None
    fields = {}
    for name, annotation in kind.__annotations__.items():
        hint = resolve(annotation, kind)
        # A TypedDict cannot see these marks in an annotation that is text.
        mark = getattr(get_origin(hint), "_name", None)
        marked = mark in ("Required", "NotRequired")
        fields[name] = (get_args(hint)[0], mark == "Required") if marked else (hint, name in model.__required_keys__)
    return fields


def _is_enum(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, enum.Enum)


def _is_written(kind: Any) -> bool:
    return isinstance(kind, type) and kind in _WRITTEN


def is_literal(value: Any) -> bool:
    """Whether a schema can hold it."""
    return value is None or isinstance(value, str) or (isinstance(value, (int, float)) and abs(value) < 2**53)


def schema_of(hint: Any, within: tuple[Any, ...] = ()) -> Schema:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind is Annotated:
        notes = [note for note in parts[1:] if isinstance(note, str)]
        return schema_of(parts[0], within) | ({"description": " ".join(notes)} if notes else {})
    if kind is Literal or _is_enum(kind):
        values = [choice.value if isinstance(choice, enum.Enum) else choice for choice in parts or kind]
        return {"enum": values} if all(map(is_literal, values)) else {}
    if (fields := _fields(kind)) is not None:
        if kind in within:
            return {"type": "object"}
        properties = {name: schema_of(field, (*within, kind)) for name, (field, _) in fields.items()}
        return {"type": "object", "properties": properties, "required": [n for n in fields if fields[n][1]]}
    inner = [schema_of(part, within) for part in parts]
    if kind in _UNIONS:
        return {"anyOf": inner} if all(inner) else {}
    if kind is tuple and parts and parts[-1] is not ...:
        return {"type": "array", "prefixItems": inner, "minItems": len(inner), "maxItems": len(inner)}
    if kind in (tuple, *_LISTS, *_SETS):
        return {"type": "array", "items": inner[0]} if inner else {"type": "array"}
    if kind in _DICTS:
        # JSON Schema has only keys that are text.
        keys = (
            {"description": f"Its keys are {parts[0].__name__}."} if parts and parts[0] in (int, float, bytes) else {}
        )
        return {"type": "object", "additionalProperties": inner[1], **keys} if inner else {"type": "object"}
    if _is_written(kind):
        return {"type": "string", "format": _WRITTEN[kind][0]}
    return dict(_SCALARS.get(kind, {})) if isinstance(kind, type) else {}


def _fits(value: Any, hint: Any) -> bool:
    """Whether `convert` can make this member of a union from the value, going by its outermost type."""
    kind = get_origin(hint) or hint
    if kind is Annotated:
        return _fits(value, get_args(hint)[0])
    if kind is Literal or _is_enum(kind):
        return value in schema_of(hint).get("enum", ())
    if (fields := _fields(kind)) is not None:
        return isinstance(value, dict) and all(name in value for name in fields if fields[name][1])
    if _is_written(kind):
        return isinstance(value, str)
    if kind in (tuple, *_LISTS, *_SETS):
        return isinstance(value, (list, set))
    return (kind in _DICTS and isinstance(value, dict)) or (kind is float and type(value) is int)


def convert(value: Any, hint: Any) -> Any:
    """Restores what the way from the cell loses: a whole float came as an int, a tuple as a list, a class as a dict."""
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind is Annotated:
        return convert(value, parts[0])
    if kind in _UNIONS:
        fitting = (part for part in parts if _fits(value, part))
        return value if type(value) in parts else convert(value, next(fitting, Any))
    if (kind, type(value)) in ((float, int), (bytearray, bytes)):
        return kind(value)
    if not _fits(value, hint) or kind is Literal:
        return value
    if _is_enum(kind):
        return kind(value)
    if _is_written(kind):
        name, read = _WRITTEN[kind]
        try:
            return read(value)
        except ValueError as error:
            raise ValueError(f"The argument is not a valid {name}. {error}") from error
    if (fields := _fields(kind)) is not None:
        if is_model(kind):
            return kind.model_validate(value)
        return kind(**{name: convert(item, fields.get(name, (Any,))[0]) for name, item in value.items()})
    if kind in _DICTS:
        return {convert(k, parts[0]): convert(item, parts[1]) for k, item in value.items()} if parts else value
    if kind is tuple and parts and parts[-1] is not ...:
        return tuple(convert(item, part) for item, part in zip(value, parts, strict=True))
    make = kind if kind in (tuple, frozenset) else set if kind in _SETS else list
    return make(convert(item, parts[0]) for item in value) if parts else make(value)
