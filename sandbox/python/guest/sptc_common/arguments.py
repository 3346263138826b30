"""How a Python call's arguments become the `args` of a tool's call."""

from collections.abc import Mapping, Sequence
from typing import Any


def bind(shape: Mapping[str, Any], args: Sequence[object], kwargs: Mapping[str, object]) -> list[object]:
    """Raises `TypeError`, as a function would, for arguments that do not fit the tool's parameters."""
    parameters = shape.get("parameters")
    is_whole_input = len(args) == 1 and issubclass(type(args[0]), dict) and not shape.get("positional")
    if parameters is None or (is_whole_input and not kwargs):
        return [*args, dict(kwargs)] if kwargs else list(args)

    name, rest = shape["name"], shape.get("rest")
    fields = dict(zip(parameters, args, strict=False))
    if len(args) > len(parameters):
        if rest is None:
            takes = f"{len(parameters)} positional argument{'' if len(parameters) == 1 else 's'}"
            raise TypeError(f"{name}() takes {takes} but {len(args)} {'was' if len(args) == 1 else 'were'} given")
        fields[rest] = list(args[len(parameters) :])
    for keyword in kwargs:
        if keyword in fields:
            raise TypeError(f"{name}() got multiple values for argument '{keyword}'")
    return [{**fields, **kwargs}]
