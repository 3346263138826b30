"""The values of protocol 2. JSON holds most as they are, and each of the rest is an object whose only key is a tag.

    {1: 2**64}   <->   {"$map": [[1, {"$int": "0x10000000000000000"}]]}

A value that would not arrive whole is refused.
"""

from __future__ import annotations

import base64
import dataclasses
import enum
import math
from collections.abc import Mapping
from collections.abc import Set as AbstractSet
from datetime import datetime, timedelta
from typing import Any

MAX_DEPTH = 200
MAX_SAFE_INTEGER = 2**53 - 1
TAGS = frozenset({"$bytes", "$int", "$float", "$date", "$map", "$set", "$object"})
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


def is_model(kind: type) -> bool:
    """Whether it is a Pydantic model. This package does not depend on Pydantic, so it goes by the methods."""
    return hasattr(kind, "model_dump") and hasattr(kind, "model_validate")


def encode(value: Any, depth: int = 0) -> Any:
    if value is None or isinstance(value, (str, bool)):
        return value
    if isinstance(value, int):
        return value if abs(value) <= MAX_SAFE_INTEGER else {"$int": hex(value)}
    if isinstance(value, float):
        if math.isfinite(value) and not value.is_integer():
            return value
        text = float.__repr__(value)
        return {"$float": _NOT_FINITE.get(text, text)}
    if isinstance(value, (bytes, bytearray, memoryview)):
        return {"$bytes": base64.b64encode(bytes(value)).decode()}
    if isinstance(value, datetime):
        if value.utcoffset() != timedelta() or value.microsecond % 1000:
            raise ValueError("A datetime can go into the sandbox only in UTC and whole milliseconds. Use isoformat().")
        return {"$date": value.isoformat(timespec="milliseconds").replace("+00:00", "Z")}
    if depth >= MAX_DEPTH:
        raise ValueError(f"A value may nest only {MAX_DEPTH} deep, and may not hold itself.")
    if isinstance(value, (list, tuple)):
        return [encode(item, depth + 1) for item in value]
    if isinstance(value, Mapping):
        return _encode_mapping(value, depth + 1)
    if isinstance(value, AbstractSet):
        return {"$set": [encode(item, depth + 1) for item in value]}
    if isinstance(value, enum.Enum):
        return encode(value.value, depth + 1)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return encode({field.name: getattr(value, field.name) for field in dataclasses.fields(value)}, depth)
    if is_model(type(value)):
        return encode(value.model_dump(by_alias=True), depth)
    raise TypeError(f"A value of type {type(value).__name__} cannot go into the sandbox. Convert it first.")


def _encode_mapping(mapping: Mapping[Any, Any], depth: int) -> Any:
    if not all(isinstance(key, str) for key in mapping):
        return {"$map": [[encode(key, depth), encode(item, depth)] for key, item in mapping.items()]}
    fields = {key: encode(item, depth) for key, item in mapping.items()}
    # A JavaScript object puts the keys that are whole numbers first, so a plain one would lose this one's order.
    if _tag_of(fields) or any(key.isdecimal() for key in fields):
        return {"$object": list(fields.items())}
    return fields


def _tag_of(fields: dict[str, Any]) -> str | None:
    return next(iter(fields)) if len(fields) == 1 and fields.keys() <= TAGS else None


def decode(data: Any) -> Any:
    if isinstance(data, list):
        return [decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    tag = _tag_of(data)
    if tag is None:
        return {key: decode(item) for key, item in data.items()}
    body = data[tag]
    if tag == "$bytes":
        return base64.b64decode(body)
    if tag == "$int":
        return int(body, 16)
    if tag == "$float":
        return float(body)
    if tag == "$date":
        return datetime.fromisoformat(body.replace("Z", "+00:00"))
    if tag == "$set":
        whole: Any = {_as_key(decode(item)) for item in body}
    else:
        whole = {_as_key(decode(key)): decode(item) for key, item in body}
    if len(whole) < len(body):
        raise ValueError("Two keys that differ in the sandbox are equal in Python.")
    return whole


def _as_key(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_as_key, value))
    if isinstance(value, dict):
        raise TypeError("An object cannot be a key, or a member of a set, in Python.")
    return frozenset(value) if isinstance(value, set) else value
