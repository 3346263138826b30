"""The API for asyncio. It is the synchronous one with `await`, except that opening and writing to a cell need none.

Async tools and listeners run on the caller's event loop. Plain tools run on threads, so they never hold it up.
"""

from __future__ import annotations

import asyncio
import base64
import contextvars
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._callbacks import Origin
from ._handles import CellHandle, ReplHandle, present
from ._options import check_source
from ._tools import Tool
from ._types import CellResult, Listener, ReplOptions, Speculation

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

__all__ = ["Cell", "Repl", "create_repl"]


async def create_repl(**options: Unpack[ReplOptions]) -> Repl:
    """Starts a sandboxed REPL. Raises for a wrong option, a bad snapshot or a prelude that fails."""
    repl = Repl(options)
    try:
        await asyncio.wrap_future(repl.server._initialized)
        repl.description = (await asyncio.wrap_future(repl._create(repl._params(options))))["description"]
    except BaseException:
        repl._release()
        raise
    return repl


class Repl(ReplHandle):
    """Made by `create_repl`. It ends with its `async with` block, at `dispose`, or when nothing refers to it."""

    def cell(self, *, speculation: Speculation | None = None) -> Cell:
        """Opens a cell to stream code into."""
        return Cell(self, speculation)

    async def run(self, source: str, *, speculation: Speculation | None = None) -> CellResult:
        """Runs a whole cell in one step."""
        check_source(source, "The source of a cell")
        return await Cell(self, speculation).run(source=source)

    async def resume(self, *, speculation: Speculation | None = None) -> CellResult:
        """Goes on with a suspended cell, and asks `authorize` again. The result has only the output since."""
        with self._resuming(speculation) as running:
            return self._result(await asyncio.wrap_future(running))

    async def get(self, name: str) -> Any:
        """A copy of a variable, after the cells already running. None if there is none."""
        return self.server._decode(await self._ask("repl/get", name=name))

    async def set(self, name: str, value: Any) -> None:
        await self._ask("repl/set", name=name, value=self._encoded(name, value))

    async def set_tools(self, changes: Mapping[str, Tool | Callable[..., Any] | None]) -> None:
        """Adds, replaces or, with None, removes tools, after the cells already running. The state stays."""
        await asyncio.wrap_future(self._set_tools(changes))

    async def invalidate(self, resources: Sequence[str] | None = None) -> None:
        """Says that something outside the REPL changed these resources. Default: everything."""
        await self._ask("repl/invalidate", **present(resources=resources))

    async def snapshot(self) -> bytes:
        """The state, for the `snapshot` option."""
        return base64.b64decode(await self._ask("repl/snapshot"))

    async def dispose(self) -> None:
        """Cancels everything and frees the sandbox."""
        if ended := self._release():
            await asyncio.wrap_future(ended)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.dispose()

    async def _ask(self, method: str, **params: Any) -> Any:
        return await asyncio.wrap_future(self._request(method, **params))

    def _origin(self) -> Origin:
        loop = asyncio.get_running_loop()
        return Origin(contextvars.copy_context(), lambda: loop)

    def _deliverer(self, listener: Listener) -> Listener:
        loop, context = asyncio.get_running_loop(), contextvars.copy_context()
        # A loop holds its tasks only weakly.
        tasks: set[asyncio.Future[Any]] = set()

        def hear(event: dict[str, Any]) -> None:
            if inspect.isawaitable(result := listener(event)):
                task = asyncio.ensure_future(result)
                tasks.add(task)
                task.add_done_callback(tasks.discard)

        return lambda event: loop.is_closed() or loop.call_soon_threadsafe(hear, event, context=context)


class Cell(CellHandle):
    """Made by `repl.cell`. As a context manager, it is aborted if the block ends before it has run."""

    async def run(self, *, source: str | None = None) -> CellResult:
        """Runs the cell, once, after those already running. `source` overrides what streamed. Cancelling aborts it."""
        try:
            running = self._run(source)
            await asyncio.wrap_future(self._opened)
            return self._repl._result(await asyncio.wrap_future(running))
        except BaseException:
            self.abort()
            raise
