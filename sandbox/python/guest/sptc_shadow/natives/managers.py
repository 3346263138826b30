"""`with` statements."""

from types import TracebackType
from typing import Any

from ..runtime.calls import is_own
from ..runtime.doubts import ends_only_path
from ..runtime.operators import truth
from ..runtime.progress import progress
from ..runtime.unknown import Signal, Unknown
from .tasks import wait_for

_LOCK_MODULES = ("_thread", "threading", "asyncio.locks")


class Managed:
    """Stands between the statement and its manager, which must neither see a signal nor swallow one."""

    def __init__(self, manager: Any, is_async: bool) -> None:
        self._manager = manager
        self._prefix = "a" if is_async and is_own(getattr(type(manager), "__aenter__", None)) else ""
        self._inert = isinstance(manager, Unknown) or type(manager).__module__ in _LOCK_MODULES

    def _call(self, step: str, *args: object) -> Any:
        value = getattr(self._manager, f"__{self._prefix}{step}__")(*args)
        return wait_for(value) if self._prefix else value

    def __enter__(self) -> object:
        return self._manager if self._inert else self._call("enter")

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        if self._inert or progress.halted or not ends_only_path(error):
            return False
        if isinstance(error, Signal):
            self._call("exit", None, None, None)
            return False
        return truth(self._call("exit", kind, error, trace)) is True
