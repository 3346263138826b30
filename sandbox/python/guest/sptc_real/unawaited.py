"""Notices the coroutines that a cell makes and never awaits. None of their code runs, and nothing raises."""

import inspect
import warnings
from collections.abc import Iterable, Mapping
from types import CoroutineType
from typing import Any

_MAX_NAMED = 5

# The names of the functions whose coroutines were freed unstarted, in order.
_dropped: dict[str, None] = {}


def _warn(coroutine: Any) -> None:
    _dropped[coroutine.__qualname__] = None
    message = f"coroutine '{coroutine.__qualname__}' was never awaited"
    warnings.warn(message, RuntimeWarning, stacklevel=2, source=coroutine)


def _unstarted_in(value: Any) -> str | None:
    """A container is judged by its first item, so that a large one costs nothing."""
    if type(value) in (list, tuple, set, dict):
        value = next(iter(value.values() if type(value) is dict else value), None)
    is_unstarted = type(value) is CoroutineType and inspect.getcoroutinestate(value) == inspect.CORO_CREATED
    return value.__qualname__ if is_unstarted else None


def begin_cell() -> None:
    _dropped.clear()


def notes(used: Iterable[object], tools: Mapping[str, Any]) -> list[str]:
    """`used` are the values of the variables that the cell names."""
    names = [*{**_dropped, **dict.fromkeys(filter(None, map(_unstarted_in, used)))}]
    return [
        f"`{name}` gave a coroutine, which has not run. Put `await` before the call."
        + (" That call was not made, so it wrote nothing." if name in tools and tools[name].shape["write"] else "")
        for name in names[:_MAX_NAMED]
    ]


def install() -> None:
    # The interpreter calls this for each coroutine that is freed unstarted.
    vars(warnings)["_warn_unawaited_coroutine"] = _warn
