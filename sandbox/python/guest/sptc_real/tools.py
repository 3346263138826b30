"""The tools, as the real program sees them."""

import asyncio
import inspect
import sys
from collections.abc import Coroutine, Iterable, Iterator, Mapping
from types import FrameType
from typing import Any

from sptc_common import arguments, values
from sptc_common.errors import ToolError

from .link import Call, link
from .waiting import Reason, scheduler

_MAX_TOOLS_NAMED = 40

_running_file = ""


def set_running_file(filename: str) -> None:
    global _running_file
    _running_file = filename


def _calling_line() -> int | None:
    """The innermost line of the running cell that is on the stack."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename != _running_file:
        frame = frame.f_back
    return frame.f_lineno if frame else None


def _results(calls: list[Call]) -> list[object]:
    for call in calls:
        if call.error:
            raise call.error
    return [call.value for call in calls]


class _Progress:
    """Says whether calls have all ended, without looking at any of them twice."""

    def __init__(self, calls: list[Call]) -> None:
        self._left = calls[::-1]

    def __call__(self) -> bool:
        while self._left and self._left[-1].done:
            self._left.pop()
        return not self._left


class Tool:
    """A tool whose call returns its result."""

    def __init__(self, name: str) -> None:
        self.__name__ = self.__qualname__ = name
        self.reshape(None)

    def reshape(self, shape: Mapping[str, Any] | None) -> None:
        """The object stays, so that a cell's aliases follow the host's changes. Without a shape, it is no tool."""
        self.shape = shape or {"name": self.__name__, "blocking": True, "write": False}
        self.__class__ = Tool if self.shape["blocking"] else AsyncTool
        vars(self).pop("_is_coroutine_marker", None)
        if not self.shape["blocking"]:
            inspect.markcoroutinefunction(self)

    def __repr__(self) -> str:
        return f"<tool {self.__name__}>"

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return self._wait([self._encode(args, kwargs)])[0]

    def map(self, inputs: Iterable[object]) -> Any:
        """Makes one call for each input, all together, and gives the results in order."""
        return self._wait([self._encode((each,), {}) for each in inputs])

    def _encode(self, args: tuple[object, ...], kwargs: dict[str, object]) -> bytes:
        bound = arguments.bind(self.shape, args, kwargs)
        try:
            return values.encode(bound)
        except TypeError as error:
            message = f"The arguments of {self.__name__} cannot be copied: {error}"
            raise ToolError(message, tool_name=self.__name__, details={"name": "TypeError"}) from None

    def _wait(self, encoded: list[bytes]) -> list[object]:
        line = _calling_line()
        calls = [link.call(self.__name__, each, line) for each in encoded]
        scheduler.wait(Reason.CALL, _Progress(calls))
        return _results(calls)


class AsyncTool(Tool):
    """A tool whose call returns a coroutine."""

    def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return self._named(self._one(self._encode(args, kwargs), _calling_line()))

    def map(self, inputs: Iterable[object]) -> Any:
        return self._named(self._all([self._encode((each,), {}) for each in inputs], _calling_line()))

    def _named(self, coroutine: Any) -> Coroutine[Any, Any, Any]:
        # Python's warning that it was never awaited then names the tool.
        coroutine.__name__ = coroutine.__qualname__ = self.__name__
        return coroutine  # type: ignore[no-any-return]

    async def _one(self, encoded: bytes, line: int | None) -> object:
        return (await self._all([encoded], line))[0]

    async def _all(self, encoded: list[bytes], line: int | None) -> list[object]:
        ended = asyncio.get_running_loop().create_future()
        calls = [link.call(self.__name__, each, line) for each in encoded]
        is_over = _Progress(calls)

        def check() -> None:
            if is_over() and not ended.done() and not ended.get_loop().is_closed():
                ended.set_result(None)

        for call in calls:
            call.on_done = check
        check()
        await ended
        return _results(calls)


class Toolbox:
    """`tools.name` and `tools["name"]`."""

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))

    def __getattr__(self, name: str) -> Any:
        more = f" and {len(self) - _MAX_TOOLS_NAMED} more" if len(self) > _MAX_TOOLS_NAMED else ""
        named = ", ".join(list(self)[:_MAX_TOOLS_NAMED]) or "none"
        raise AttributeError(f"There is no tool named {name!r}. The tools are: {named}{more}.")

    def __repr__(self) -> str:
        return f"<tools {', '.join(self)}>"
