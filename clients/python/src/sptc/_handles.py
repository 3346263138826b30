"""What the synchronous and the asyncio API share: all of a REPL and a cell but the waiting.

This side names its REPLs and cells, and the server takes messages in order. So nothing has to wait for a handle, and
whatever is interrupted can always be let go.
"""

from __future__ import annotations

import base64
import contextlib
import contextvars
import os
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, cast, get_args

from ._callbacks import Origin
from ._channel import Message, SptcError
from ._host import Host, Route, logger, shared_host
from ._options import check_options, check_source
from ._results import event_from, result_from
from ._tools import Tool, as_tool, by_name
from ._types import CellResult, EventName, Listener, ReplOptions, Speculation

if TYPE_CHECKING:
    from typing_extensions import Self

EVENT_NAMES = get_args(EventName)


def present(**params: Any) -> Message:
    return {name: value for name, value in params.items() if value is not None}


class ReplHandle(ABC):
    description: str
    """Instructions for the model, and declarations of the tools."""

    def __init__(self, options: ReplOptions) -> None:
        check_options(options)
        self.server: Host = options.get("host") or shared_host()
        self.id = self.server._new_id()
        self._channel = self.server._channel
        tools = by_name(options.get("tools") or {})
        self._route = Route(tools, options.get("authorize"), options.get("caller"), self._origin())
        self._release = weakref.finalize(self, _release, self.server, self.id)
        self._release.atexit = False

    def describe(self) -> str:
        """Instructions for the model, and declarations of the tools. It changes only with `set_tools`."""
        return self.description

    def on(self, name: EventName, listener: Listener) -> Callable[[], None]:
        """Calls `listener` with each event of that name, in order. Returns a function that removes it."""
        if name not in EVENT_NAMES:
            raise ValueError(f"The name of an event must be one of {', '.join(EVENT_NAMES)}; got {name!r}.")
        if not callable(listener):
            raise TypeError(f"A listener must be a function; got {type(listener).__name__}.")
        host, channel, route, repl_id, key = self.server, self._channel, self._route, self.id, object()
        deliver = self._deliverer(listener)

        def hear(event: Message) -> None:
            try:
                deliver(event_from(host, event))
            except BaseException:
                logger.exception("A %r listener failed", name)

        def announce() -> None:
            with host._lock:
                channel.tell("repl/listen", repl=repl_id, events=[name for name, _ in list(route.listeners.values())])

        def remove() -> None:
            route.listeners.pop(key, None)
            announce()

        route.listeners[key] = (name, hear)
        announce()
        return remove

    def _origin(self) -> Origin:
        return Origin(contextvars.copy_context(), self.server._own_loop)

    @abstractmethod
    def _deliverer(self, listener: Listener) -> Listener:
        """A function that the reader calls with each event, and that takes it to the listener."""

    def _params(self, options: ReplOptions) -> Message:
        host, parent, snapshot = self.server, options.get("parent"), options.get("snapshot")
        variables, packages = options.get("variables") or {}, options.get("packages")
        return present(
            **{
                "language": "python",
                **options,
                "tools": {name: host._declare(tool) for name, tool in self._route.tools.items()},
                "variables": {name: self._encoded(name, value) for name, value in variables.items()},
                "packages": packages and [os.path.abspath(path) for path in packages],
                "authorize": self._route.authorize is not None,
                "parent": parent and parent.id,
                "snapshot": None if snapshot is None else base64.b64encode(snapshot).decode(),
                "caller": None,
                "host": None,
            }
        )

    def _create(self, params: Message) -> Future[Any]:
        self.server._routes[self.id] = self._route
        return self._request("repl/create", **params)

    def _set_tools(self, changes: Mapping[str, Tool | Callable[..., Any] | None]) -> Future[Any]:
        if not isinstance(changes, Mapping):
            raise TypeError(f"set_tools takes a dict of names and functions or None; got {type(changes).__name__}.")
        tools = {name: None if given is None else as_tool(given) for name, given in changes.items()}

        # The cells that are already running keep their tools, so the old ones are let go only with the answer.
        def adopt(answer: Future[Any]) -> None:
            if error := answer.exception():
                return done.set_exception(error)
            self._route.tools = {name: tool for name, tool in {**self._route.tools, **tools}.items() if tool}
            self.description = answer.result()["description"]
            done.set_result(None)

        done: Future[None] = Future()
        done.set_running_or_notify_cancel()
        declared = {name: tool and self.server._declare(tool) for name, tool in tools.items()}
        self._request("repl/setTools", tools=declared).add_done_callback(adopt)
        return done

    def _request(self, method: str, **params: Any) -> Future[Any]:
        return self._channel.request(method, repl=self.id, **params)

    @contextlib.contextmanager
    def _resuming(self, speculation: Speculation | None) -> Iterator[Future[Any]]:
        """Gives the future of the resumed cell, which is aborted if the block is interrupted."""
        cell_id = self.server._new_id()
        self._route.cells[cell_id] = self._origin()
        try:
            yield self._request("repl/resume", cell=cell_id, **present(speculation=speculation))
        except BaseException:
            self._channel.tell("cell/abort", cell=cell_id)
            raise
        finally:
            del self._route.cells[cell_id]

    def _result(self, data: Message) -> CellResult:
        return cast(CellResult, result_from(self.server, data))

    def _encoded(self, name: str, value: Any) -> Any:
        try:
            return self.server._encode(value)
        except (TypeError, ValueError) as error:
            raise TypeError(f"The variable {name} cannot be copied. {error}") from error


def _release(host: Host, repl_id: str) -> Future[None]:
    """Disposes a REPL. This cannot fail: if the REPL or its server has gone already, there is nothing left to do."""
    ended: Future[None] = Future()
    ended.set_running_or_notify_cancel()

    def finish(_: object = None) -> None:
        host._routes.pop(repl_id, None)
        ended.set_result(None)

    if request := host._channel.tell("repl/dispose", repl=repl_id):
        request.add_done_callback(finish)
    else:
        finish()
    return ended


class CellHandle:
    def __init__(self, repl: ReplHandle, speculation: Speculation | None) -> None:
        self.server = repl.server
        self.id = self.server._new_id()
        self._repl = repl
        self._channel = repl._channel
        self._aborted = False
        self._ended = False
        self._running: Future[Any] | None = None
        repl._route.cells[self.id] = repl._origin()
        self._opened = repl._request("cell/open", cell=self.id, **present(speculation=speculation))

    def write(self, text: str) -> None:
        """Adds source, and returns at once."""
        check_source(text, "The text of cell.write")
        # A stream may well outlive an abort.
        if self._aborted:
            return
        if self._ended:
            raise SptcError("cell.write was called after cell.end or cell.run.")
        self._channel.request("cell/write", cell=self.id, text=text)

    def end(self) -> None:
        """Says that the source is complete, though the model may still be talking. Optional."""
        self._ended = True
        self._channel.tell("cell/end", cell=self.id)

    def abort(self) -> None:
        """Cancels at any stage, from any thread. `run` then gives a result with an `AbortError`."""
        if self._aborted or (self._running and self._running.done()):
            return
        self._aborted = True
        # The server forgets an aborted cell, unless it is told that its result will be asked for.
        self._channel.tell("cell/abort", cell=self.id, keep=True)
        with contextlib.suppress(SptcError):
            self._run(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.abort()

    def _run(self, source: str | None) -> Future[Any]:
        if source is not None:
            check_source(source, "The source of a cell")
        with self.server._lock:
            if not self._running:
                self._ended = True
                self._running = self._channel.request("cell/run", cell=self.id, **present(source=source))
                cells, cell_id = self._repl._route.cells, self.id
                self._running.add_done_callback(lambda _: cells.pop(cell_id, None))
            return self._running
