"""Checks what must be converted before the server sees it. The server checks the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ._channel import SptcError
from ._host import Host
from ._tools import Call
from ._types import ReplOptions


def _is_collection(value: object) -> bool:
    """Text can be iterated too, but is never meant as a list of its characters."""
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes))


_EXPECTED: dict[str, tuple[Callable[[Any], bool], str]] = {
    "tools": (_is_collection, "a list of functions, or a dict of names and functions"),
    "variables": (lambda value: isinstance(value, Mapping), "a dict of names and values"),
    "packages": (_is_collection, "a list of paths"),
    "authorize": (callable, "a function"),
    "parent": (lambda value: isinstance(value, Call), "what sptc.current_call() gives"),
    "snapshot": (lambda value: isinstance(value, (bytes, bytearray, memoryview)), "bytes"),
    "host": (lambda value: isinstance(value, Host), "an sptc.Host"),
}


def check_options(options: Mapping[str, object]) -> None:
    known = ReplOptions.__annotations__
    for name, value in options.items():
        if name not in known:
            raise SptcError(f"create_repl has no option {name!r}. Its options are {', '.join(known)}.")
        if name in _EXPECTED and value is not None:
            test, expected = _EXPECTED[name]
            if not test(value):
                raise SptcError(f"The option {name} must be {expected}; got {type(value).__name__}.")


def check_source(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"{what} must be a str; got {type(text).__name__}.")
    return text
