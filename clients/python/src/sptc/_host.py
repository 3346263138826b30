"""One running server, and the routing of its messages to the REPLs that they are for."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import functools
import itertools
import logging
import os
import reprlib
import threading
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from . import _values
from ._callbacks import Callback, Origin
from ._channel import Channel, Message
from ._locate import find_server
from ._tools import Call, Tool

if TYPE_CHECKING:
    from typing_extensions import Self

logger = logging.getLogger("sptc")


@dataclass
class Route:
    """What the server may ask of one REPL. It does not hold the REPL, so one that is dropped can be collected."""

    tools: dict[str, Tool]
    """By name. This keeps them alive, while the server asks for one by its key."""
    authorize: Callable[[Call], Any] | None
    caller: Any
    origin: Origin
    cells: dict[str, Origin] = field(default_factory=dict)
    listeners: dict[object, tuple[str, Callable[[Message], None]]] = field(default_factory=dict)


class Host:
    """A server of your own, for `create_repl(host=...)`. Closing it disposes its REPLs.

    `command` starts it, and is by default the `sptc serve` that can be found. `trace` is a file to record a trace in.
    """

    _version = 2

    def __init__(self, command: Sequence[str] | None = None, *, trace: str | os.PathLike[str] | None = None) -> None:
        command = [*(command or find_server()), *(["--trace", os.fspath(trace)] if trace else [])]
        self._routes: dict[str, Route] = {}
        self._callbacks: dict[int, Callback] = {}
        self._keys: weakref.WeakKeyDictionary[Tool, str] = weakref.WeakKeyDictionary()
        self._by_key: weakref.WeakValueDictionary[str, Tool] = weakref.WeakValueDictionary()
        self._ids = itertools.count(1)
        # A signal handler may abort a cell while its thread holds this.
        self._lock = threading.RLock()
        #: Belongs to this host's own event loop, which runs until it is done.
        self._exited: asyncio.Future[None] | None = None
        self._channel = Channel(command, self._receive, self._on_exit)
        self._initialized = self._channel.request("initialize", protocolVersion=self._version, **self._terms())

    def close(self) -> None:
        """Cancels whatever is running, and waits for the server to exit."""
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)

    def _terms(self) -> Message:
        return {}

    def _encode(self, value: Any) -> Any:
        return _values.encode(value)

    def _decode(self, data: Any) -> Any:
        return _values.decode(data)

    def _new_id(self) -> str:
        return str(next(self._ids))

    def _declare(self, tool: Tool) -> Message:
        """The server takes declarations with one key for one tool, whose limits hold across REPLs."""
        with self._lock:
            if tool not in self._keys:
                self._keys[tool] = self._new_id()
                self._by_key[self._keys[tool]] = tool
                weakref.finalize(tool, _forget, weakref.ref(self._channel), self._keys[tool])
        return {**declaration_of(tool), "key": self._keys[tool]}

    def _own_loop(self) -> asyncio.AbstractEventLoop:
        """Where the async tools of synchronous REPLs run. It is one loop, since an async client keeps to one."""
        with self._lock:
            if self._channel.ended:
                raise RuntimeError(self._channel.ended)
            if not self._exited:
                self._exited = asyncio.new_event_loop().create_future()
                threading.Thread(target=_run_loop, args=(self._exited,), name="sptc loop", daemon=True).start()
            return self._exited.get_loop()

    def _route(self, params: Message) -> Route:
        gone = Route({}, None, None, Origin(contextvars.Context(), self._own_loop))
        return self._routes.get(params.get("repl", ""), gone)

    def _receive(self, message: Message) -> None:
        method, params = message["method"], message["params"]
        if method == "tool/cancel":
            for callback in list(self._callbacks.values()):
                if callback.call.id == params["call"]:
                    callback.cancel()
        elif method == "repl/event":
            for name, listener in list(self._route(params).listeners.values()):
                if name == params["name"]:
                    listener(params["event"])
        elif method == "repl/dropped":
            logger.warning("%d events were left out, because the listeners did not keep up.", params["count"])
        elif "id" in message:
            self._call_back(message["id"], method, params)

    def _call_back(self, request_id: int, method: str, params: Message) -> None:
        route = self._route(params)
        caller = params.get("caller", route.caller)
        call = Call(params["tool"], None, [], params["speculative"], caller, id=params["call"])
        call.claiming = params.get("claiming", False)
        call.effect = params.get("effect", call.effect)
        call._send_report = lambda amounts: self._channel.tell("tool/report", call=call.id, amounts=amounts)
        call._send_progress = functools.partial(self._progress, call.id)
        # The name may stand for another tool by the time that the call's thread starts.
        keyed = self._by_key.get(params.get("key", ""))

        def work() -> Any:
            call.args = self._decode(params["args"])
            call.input = call.args[0] if call.args else None
            if method == "tool/authorize":
                return route.authorize is not None and route.authorize(call)
            tool = keyed or route.tools[call.tool]
            return (tool.options["stamp"] if method == "tool/stamp" else tool.execute)(call.input, call)

        origin = route.cells.get(params.get("cell", ""), route.origin)
        done = functools.partial(self._callbacks.pop, request_id, None)
        callback = self._callbacks[request_id] = Callback(self._channel, request_id, call, origin, done)
        callback.start(work, self._encode)

    def _progress(self, call_id: str, data: Any) -> None:
        """Progress is only news, so what cannot cross goes as text, and does not fail the tool."""
        try:
            self._channel.tell("tool/progress", call=call_id, data=self._encode(data))
        except (TypeError, ValueError, RecursionError):
            self._channel.tell("tool/progress", call=call_id, data=reprlib.repr(data))

    def _on_exit(self) -> None:
        for callback in list(self._callbacks.values()):
            callback.cancel()
        with self._lock:
            if self._exited:
                self._exited.get_loop().call_soon_threadsafe(self._exited.set_result, None)


def declaration_of(tool: Tool) -> Message:
    return {**tool.options, "stamp": True} if tool.options.get("stamp") else {**tool.options}


def _forget(channel: weakref.ref[Channel], key: str) -> None:
    if living := channel():
        living.tell("tool/forget", key=key)


def _run_loop(exited: asyncio.Future[None]) -> None:
    loop = exited.get_loop()
    while not exited.done():
        # A task that exits, or a tool that stops the loop, must not end it for the tools of every other REPL.
        with contextlib.suppress(SystemExit, KeyboardInterrupt, RuntimeError):
            loop.run_until_complete(exited)
    if cancelled := asyncio.all_tasks(loop):
        loop.run_until_complete(asyncio.wait(cancelled))
    loop.close()


_shared: Host | None = None
_sharing = threading.Lock()


def shared_host() -> Host:
    """The program's own server. If it has died, or this process is a fork, a new REPL gets a new one."""
    global _shared
    with _sharing:
        if _shared is None or _shared._channel.ended:
            _shared = Host()
        return _shared
