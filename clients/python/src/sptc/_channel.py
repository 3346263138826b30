"""The server's process, and JSON-RPC with it.

One thread reads and another writes, so no caller ever blocks on a pipe: not an event loop, not a finalizer, and not a
thread that Ctrl-C could interrupt in the middle of a line. Every request ends, at the latest when the server does.
"""

from __future__ import annotations

import atexit
import contextlib
import io
import itertools
import json
import os
import queue
import re
import subprocess
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, cast

from ._failures import to_failure

MAX_MESSAGE_BYTES = 128_000_000
#: How long a server has to dispose its REPLs and leave, before it is killed.
EXIT_SECONDS = 5
#: How the server starts a message that has an id, and whether it is a request.
_HEAD = re.compile(rb'\{"jsonrpc":"2.0","id":(\d+),("method")?')

Message = dict[str, Any]


class SptcError(Exception):
    """The server refused a request, or has gone. A cell's own failure is not raised: it is in the result."""


class Channel:
    """`receive` gets the server's own requests and notifications, and `on_exit` is last. Both run on the reader."""

    def __init__(self, command: Sequence[str], receive: Callable[[Message], None], on_exit: Callable[[], None]) -> None:
        try:
            # In a session of its own the server is not sent the terminal's Ctrl-C, which should end only a cell. It
            # still ends with this process, since its input then closes.
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, start_new_session=True
            )
        except OSError as error:
            raise SptcError(f"The sptc server could not be started: {error}") from error
        self._input = cast(io.FileIO, self.process.stdin)
        self._output = cast(io.FileIO, self.process.stdout)
        self._receive = receive
        self._on_exit = on_exit
        self._ids = itertools.count(1)
        self._pending: dict[int, Future[Any]] = {}
        self._lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        #: Why no more can be sent, once that is so.
        self.ended: str | None = None
        self._reader = threading.Thread(target=self._read, name="sptc reader", daemon=True)
        self._writer = threading.Thread(target=self._write, name="sptc writer", daemon=True)
        _channels.add(self)
        self._writer.start()
        self._reader.start()

    def request(self, method: str, **params: Any) -> Future[Any]:
        request_id = next(self._ids)
        future: Future[Any] = Future()
        # Whoever stops waiting cannot cancel it, so it can always be given its answer.
        future.set_running_or_notify_cancel()
        self._pending[request_id] = future
        try:
            self.send(id=request_id, method=method, params=params)
        except BaseException:
            self._pending.pop(request_id, None)
            raise
        return future

    def tell(self, method: str, **params: Any) -> Future[Any] | None:
        """For letting something go, where it does not matter if it, or the server, has gone already."""
        with contextlib.suppress(SptcError):
            return self.request(method, **params)
        return None

    def send(self, **message: Any) -> None:
        if self.ended:
            raise SptcError(self.ended)
        line = json.dumps({"jsonrpc": "2.0", **message}, allow_nan=False, separators=(",", ":")).encode() + b"\n"
        # The server cannot tell which message an oversized line was, so whatever waits for it would wait for ever.
        if len(line) > MAX_MESSAGE_BYTES:
            raise SptcError(f"A message is limited to {MAX_MESSAGE_BYTES} bytes")
        self._lines.put(line)

    def fail(self, request_id: int, error: BaseException) -> None:
        """Answers a request of the server's with an error, whatever was raised."""
        with contextlib.suppress(SptcError):
            self.send(id=request_id, error=to_failure(error))

    def check_may_wait(self) -> None:
        if threading.current_thread() is self._reader:
            raise SptcError("A listener cannot wait for the server, since it runs on the thread that reads the answer.")

    def close(self) -> None:
        if self not in _channels:
            return
        self.check_may_wait()
        self.ended = self.ended or "sptc serve has exited, since its host was closed"
        self._lines.put(None)
        self._reap()
        self._reader.join(EXIT_SECONDS)

    def _reap(self) -> int:
        try:
            return self.process.wait(EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            return self.process.wait()

    def _write(self) -> None:
        with contextlib.suppress(OSError), self._input:
            while (line := self._lines.get()) is not None:
                rest = memoryview(line)
                while rest:
                    rest = rest[self._input.write(rest) :]

    def _read(self) -> None:
        fault = ""
        try:
            with io.BufferedReader(self._output, 1 << 16) as lines:
                for line in lines:
                    try:
                        message = json.loads(line)
                    except RecursionError:
                        self._refuse(line)
                    else:
                        self._take(message)
        except Exception as error:
            fault = f", after a message that could not be read ({error!r})"
        finally:
            self._lines.put(None)
            status = self._reap()
            self.ended = self.ended or f"sptc serve has exited with status {status}{fault}"
            with contextlib.suppress(KeyError):
                while True:
                    self._pending.popitem()[1].set_exception(SptcError(self.ended))
            self._on_exit()
            self._writer.join(EXIT_SECONDS)
            _channels.discard(self)

    def _refuse(self, line: bytes) -> None:
        """A value may nest deeper than Python can read. That fails its own call or request, and nothing else."""
        error = SptcError("A value from sptc serve nests too deeply to be read.")
        head = _HEAD.match(line)
        if head and head[2]:
            self.fail(int(head[1]), error)
        elif head and (future := self._pending.pop(int(head[1]), None)):
            future.set_exception(error)

    def _take(self, message: Message) -> None:
        if "method" in message:
            self._receive(message)
        elif future := self._pending.pop(message["id"], None):
            if "error" in message:
                future.set_exception(SptcError(message["error"]["message"]))
            else:
                future.set_result(message["result"])

    def _disown(self) -> None:
        """A forked child has the pipes but not the threads. While it held them, the server could not end."""
        self.ended = "This REPL belongs to the process that this one was forked from. Create another."
        self._input.close()
        self._output.close()


_channels: set[Channel] = set()


@atexit.register
def _close_all() -> None:
    for channel in list(_channels):
        channel.close()


def _disown_all() -> None:
    while _channels:
        _channels.pop()._disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)
