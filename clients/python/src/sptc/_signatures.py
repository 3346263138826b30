"""A function's parameters as a tool's input.

The input is one object, with a property for each parameter. Two marks in its schema tell a Python cell how to fill it
from positional arguments, so that `save({"a": 1})` and `save(a=1)` stay different calls.
"""

from __future__ import annotations

import enum
import functools
import inspect
import sys
from collections.abc import Callable
from inspect import Parameter
from typing import Any

from ._annotations import Schema, convert, is_literal, resolve, schema_of


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    try:
        if sys.version_info >= (3, 14):
            from annotationlib import Format

            # An annotation may name what exists only for a type checker.
            return inspect.signature(function, annotation_format=Format.FORWARDREF)
        return inspect.signature(function)
    except ValueError:
        # Some functions that are written in C do not say what they take.
        return inspect.signature(lambda *args, **kwargs: None)


def written_function(function: Callable[..., Any]) -> Any:
    """The function that has the name, the docstring and the module, below any decorators and `partial`."""
    function = inspect.unwrap(function)
    return written_function(function.func) if isinstance(function, functools.partial) else function


class Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._signature = signature_of(function)
        owner = written_function(function)
        self._hints = {name: resolve(p.annotation, owner) for name, p in self._signature.parameters.items()}
        self._returns = resolve(self._signature.return_annotation, owner)

    def input_schema(self) -> Schema:
        properties: dict[str, Schema] = {}
        schema: Schema = {"type": "object", "properties": properties, "required": [], "additionalProperties": False}
        schema["x-positional"] = []
        for name, parameter in self._signature.parameters.items():
            hint = self._hints[name]
            if parameter.kind is Parameter.VAR_KEYWORD:
                schema["additionalProperties"] = schema_of(hint) or True
            elif parameter.kind is Parameter.VAR_POSITIONAL:
                properties[name] = {"type": "array", "items": schema_of(hint)}
                schema["x-rest"] = name
            else:
                properties[name] = _parameter_schema(hint, parameter.default)
                if parameter.default is Parameter.empty:
                    schema["required"].append(name)
                if parameter.kind is not Parameter.KEYWORD_ONLY:
                    schema["x-positional"].append(name)
        return schema

    def output_schema(self) -> Schema:
        return schema_of(self._returns)

    def call(self, function: Callable[..., Any], input: dict[str, Any] | None) -> Any:
        given = dict(input or {})
        bound = self._signature.bind_partial()
        for name, parameter in self._signature.parameters.items():
            hint = self._hints[name]
            if parameter.kind is Parameter.VAR_KEYWORD:
                bound.arguments[name] = {key: convert(value, hint) for key, value in given.items()}
            elif parameter.kind is Parameter.VAR_POSITIONAL:
                if rest := given.pop(name, None):
                    bound.arguments[name] = tuple(convert(value, hint) for value in rest)
            elif name in given:
                bound.arguments[name] = convert(given.pop(name), hint)
        return function(*bound.args, **bound.kwargs)


def _parameter_schema(hint: Any, default: Any) -> Schema:
    schema = schema_of(hint)
    if isinstance(default, enum.Enum):
        default = default.value
    if default is None and schema and {"type": "null"} not in schema.get("anyOf", ()):
        schema = {"anyOf": [schema, {"type": "null"}]}
    return {**schema, "default": default} if is_literal(default) else schema
