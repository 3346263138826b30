"""The synchronous API. Every method may be called from any thread."""

from __future__ import annotations

import base64
import contextvars
import inspect
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from ._handles import CellHandle, ReplHandle, present
from ._options import check_source
from ._tools import Tool
from ._types import CellResult, Listener, ReplOptions, Speculation

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


def create_repl(**options: Unpack[ReplOptions]) -> Repl:
    """Starts a sandboxed REPL. Raises for a wrong option, a bad snapshot or a prelude that fails."""
    return Repl(options)


class Repl(ReplHandle):
    """Made by `create_repl`. It ends with its `with` block, at `dispose`, or when nothing refers to it any more."""

    def __init__(self, options: ReplOptions) -> None:
        super().__init__(options)
        try:
            self._wait(self.server._initialized)
            self.description = self._wait(self._create(self._params(options)))["description"]
        except BaseException:
            self._release()
            raise

    def cell(self, *, speculation: Speculation | None = None) -> Cell:
        """Opens a cell to stream code into."""
        cell = Cell(self, speculation)
        self._wait(cell._opened)
        return cell

    def run(self, source: str, *, speculation: Speculation | None = None) -> CellResult:
        """Runs a whole cell in one step."""
        check_source(source, "The source of a cell")
        return Cell(self, speculation).run(source=source)

    def resume(self, *, speculation: Speculation | None = None) -> CellResult:
        """Goes on with a suspended cell, and asks `authorize` again. The result has only the output since."""
        self._channel.check_may_wait()
        with self._resuming(speculation) as running:
            return self._result(running.result())

    def get(self, name: str) -> Any:
        """A copy of a variable, after the cells already running. None if there is none."""
        return self.server._decode(self._wait(self._request("repl/get", name=name)))

    def set(self, name: str, value: Any) -> None:
        self._wait(self._request("repl/set", name=name, value=self._encoded(name, value)))

    def set_tools(self, changes: Mapping[str, Tool | Callable[..., Any] | None]) -> None:
        """Adds, replaces or, with None, removes tools, after the cells already running. The state stays."""
        self._wait(self._set_tools(changes))

    def invalidate(self, resources: Sequence[str] | None = None) -> None:
        """Says that something outside the REPL changed these resources. Default: everything."""
        self._wait(self._request("repl/invalidate", **present(resources=resources)))

    def snapshot(self) -> bytes:
        """The state, for the `snapshot` option."""
        return base64.b64decode(self._wait(self._request("repl/snapshot")))

    def dispose(self) -> None:
        """Cancels everything and frees the sandbox."""
        if ended := self._release():
            self._wait(ended)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.dispose()

    def _wait(self, future: Future[Any]) -> Any:
        self._channel.check_may_wait()
        return future.result()

    def _deliverer(self, listener: Listener) -> Listener:
        if inspect.iscoroutinefunction(listener):
            raise TypeError("An async listener needs a REPL from sptc.aio.")
        context = contextvars.copy_context()
        return lambda event: context.run(listener, event)


class Cell(CellHandle):
    """Made by `repl.cell`. As a context manager, it is aborted if the block ends before it has run."""

    def run(self, *, source: str | None = None) -> CellResult:
        """Runs the cell, once, after those already running. `source` overrides what streamed. Ctrl-C aborts it."""
        self._channel.check_may_wait()
        try:
            running = self._run(source)
            self._opened.result()
            return self._repl._result(running.result())
        except BaseException:
            self.abort()
            raise
