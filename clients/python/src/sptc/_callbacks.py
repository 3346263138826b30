"""Answers the server's requests: to run a tool, to take its stamp, and to ask whether it may run.

Each starts on a thread of its own, in a copy of the context in which its cell was opened. If the function gives an
awaitable, an event loop takes over. However it ends, the server gets one answer, and only once it has stopped, since
the call holds its place under `concurrency` until then.
"""

from __future__ import annotations

import asyncio
import contextvars
import inspect
import threading
import weakref
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from ._channel import Channel
from ._tools import CURRENT_CALL, Call


@dataclass(frozen=True)
class Origin:
    """Where a REPL or a cell was opened."""

    context: contextvars.Context
    loop: Callable[[], asyncio.AbstractEventLoop]


class Callback:
    def __init__(
        self, channel: Channel, request_id: int, call: Call, origin: Origin, done: Callable[[], object]
    ) -> None:
        self.call = call
        self._channel = channel
        self._id = request_id
        self._origin = origin
        self._done = done
        self._task: asyncio.Task[None] | None = None

    def start(self, work: Callable[[], Any], encode: Callable[[Any], Any]) -> None:
        context = self._origin.context.copy()
        thread = threading.Thread(target=context.run, args=(self._run, work, encode), name="sptc call", daemon=True)
        try:
            thread.start()
        except RuntimeError as error:
            self._fail(error)

    def cancel(self) -> None:
        self.call.cancelled.set()
        if task := self._task:
            try:
                task.get_loop().call_soon_threadsafe(task.cancel)
            except RuntimeError as closed:
                self._fail(closed)

    def _run(self, work: Callable[[], Any], encode: Callable[[Any], Any]) -> None:
        CURRENT_CALL.set(self.call)
        try:
            result = work()
            if inspect.isawaitable(result):
                self._hand_over(result, encode)
            else:
                self._answer(encode(result))
        except BaseException as error:
            self._fail(error)

    def _hand_over(self, awaitable: Awaitable[Any], encode: Callable[[Any], Any]) -> None:
        waiting = self._await(awaitable, encode)
        # A loop that is closing drops, or cancels, what it has not started.
        self._unstarted = weakref.finalize(waiting, self._fail, RuntimeError("The tool's event loop has closed."))
        try:
            asyncio.run_coroutine_threadsafe(waiting, self._origin.loop())
        except RuntimeError:
            self._unstarted.detach()
            waiting.close()
            if inspect.iscoroutine(awaitable):
                awaitable.close()
            raise

    async def _await(self, awaitable: Awaitable[Any], encode: Callable[[Any], Any]) -> None:
        self._unstarted.detach()
        task = self._task = asyncio.current_task()
        if task and self.call.cancelled.is_set():
            task.cancel()
        try:
            self._answer(encode(await awaitable))
        except BaseException as error:
            self._fail(error)

    def _answer(self, result: Any) -> None:
        self._channel.send(id=self._id, result=result)
        self._done()

    def _fail(self, error: BaseException) -> None:
        self._channel.fail(self._id, error)
        self._done()
