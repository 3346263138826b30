"""A client for `sptc serve`. It needs Python 3.9 and the standard library alone: copy this file into your project."""

from __future__ import annotations

import contextlib
import errno
import itertools
import json
import re
import subprocess
import threading
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, Callable, Mapping, Sequence

PROTOCOL_VERSION = 1
MAX_MESSAGE_BYTES = 128_000_000
MAX_ERROR_CHARS = 100_000
# How the server starts a message that has an id, and whether it is a request.
HEAD = re.compile(rb'\{"jsonrpc":"2.0","id":(\d+),("method")?')


class SptcError(Exception):
    """The server refused a request, or has gone. A cell's own failure is not raised: it is in the result."""


@dataclass
class Call:
    """One call to a tool. `cancelled` is set when its result is no longer wanted."""

    tool: str
    input: Any
    args: list[Any]
    speculative: bool
    caller: Any
    cancelled: threading.Event = field(default_factory=threading.Event)
    id: str = ""


class Tool:
    """`execute(input, call)` runs on a thread of its own. `options` are the protocol's, such as effect="pure"."""

    def __init__(self, execute: Callable[[Any, Call], Any], **options: Any) -> None:
        self.execute = execute
        self.options = options


class Server:
    """A running `sptc serve`. If `authorize` is given, every call of every REPL needs it to return True.

    It may return "suspend" instead. The result then has `suspended`, for `repl(snapshot=...)` and its `resume()`.
    """

    def __init__(
        self,
        tools: Mapping[str, Tool] | None = None,
        *,
        authorize: Callable[[Call], bool | str] | None = None,
        command: Sequence[str] = ("sptc", "serve"),
    ) -> None:
        self._tools = dict(tools or {})
        self._authorize = authorize
        self._ids = itertools.count(1)
        self._pending: dict[int, Future[Any]] = {}
        self._calls: dict[int, Call] = {}
        self._gone = False
        self._writing = threading.Lock()
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        try:
            declared = {name: tool.options for name, tool in self._tools.items()}
            self.request("initialize", protocolVersion=PROTOCOL_VERSION, tools=declared)
        except BaseException:
            self.close()
            raise

    def repl(self, **options: Any) -> Repl:
        """Creates a REPL. `options` are those of repl/create, such as variables and speculation."""
        created = self.request("repl/create", authorize=self._authorize is not None, **options)
        return Repl(self, created["repl"], created["description"])

    def request(self, method: str, **params: Any) -> Any:
        request_id = next(self._ids)
        future = self._pending[request_id] = Future()
        try:
            if self._gone:
                raise SptcError("sptc serve has exited")
            self._send(id=request_id, method=method, params=params)
            return future.result()
        finally:
            self._pending.pop(request_id, None)

    def notify(self, method: str, **params: Any) -> None:
        self._send(method=method, params=params)

    def close(self) -> None:
        """Cancels whatever is running, and waits for the server to exit."""
        with self._writing, contextlib.suppress(BrokenPipeError):
            self._process.stdin.close()
        self._process.wait()
        self._reader.join()
        self._process.stdout.close()

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, **message: Any) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}, allow_nan=False).encode() + b"\n"
        # The server cannot tell which request an oversized line was, so its answer would never be matched.
        if len(line) > MAX_MESSAGE_BYTES:
            raise SptcError(f"A message is limited to {MAX_MESSAGE_BYTES} bytes")
        try:
            with self._writing:
                self._process.stdin.write(line)
                self._process.stdin.flush()
        except (OSError, ValueError) as error:
            raise SptcError("sptc serve has exited") from error

    def _read(self) -> None:
        try:
            for line in self._process.stdout:
                try:
                    message = json.loads(line)
                except (RecursionError, ValueError) as error:
                    self._refuse(line, SptcError(f"A value from sptc serve could not be read: {error}"))
                else:
                    self._receive(message)
        finally:
            self._gone = True
            for call in list(self._calls.values()):
                call.cancelled.set()
            while self._pending:
                self._pending.popitem()[1].set_exception(SptcError("sptc serve has exited"))

    def _refuse(self, line: bytes, error: SptcError) -> None:
        """A value may nest deeper than Python can read. That fails its own call or request, and nothing else."""
        head = HEAD.match(line)
        if head and head[2]:
            self._fail(int(head[1]), error)
        elif head and (future := self._pending.pop(int(head[1]), None)):
            future.set_exception(error)

    def _receive(self, message: dict[str, Any]) -> None:
        method, params = message.get("method"), message.get("params", {})
        if method in ("tool/execute", "tool/authorize"):
            call = Call(params["tool"], params["input"], params["args"], params["speculative"], params.get("caller"))
            call.id = params["call"]
            self._calls[message["id"]] = call
            try:
                threading.Thread(target=self._answer, args=(message["id"], method, call), daemon=True).start()
            except RuntimeError as error:
                del self._calls[message["id"]]
                self._fail(message["id"], error)
        elif method == "tool/cancel":
            for call in list(self._calls.values()):
                if call.id == params["call"]:
                    call.cancelled.set()
        elif method is not None and "id" in message:
            self._fail(message["id"], SptcError(f"This client cannot answer {method}"))
        elif method is None and (future := self._pending.pop(message["id"], None)):
            if "error" in message:
                future.set_exception(SptcError(message["error"]["message"]))
            else:
                future.set_result(message["result"])

    def _answer(self, request_id: int, method: str, call: Call) -> None:
        try:
            asked = method == "tool/authorize"
            result = self._authorize(call) if asked else self._tools[call.tool].execute(call.input, call)
            self._send(id=request_id, result=result)
        except BaseException as error:
            self._fail(request_id, error)
        finally:
            del self._calls[request_id]

    def _fail(self, request_id: int, error: BaseException) -> None:
        name = message = type(error).__name__
        data = {"name": name}
        with contextlib.suppress(BaseException):
            message = str(error)[:MAX_ERROR_CHARS]
            if isinstance(error, OSError) and error.errno in errno.errorcode:
                data["code"] = errno.errorcode[error.errno]
        with contextlib.suppress(SptcError):
            self._send(id=request_id, error={"code": -32000, "message": message, "data": data})


@dataclass
class Repl:
    """A result is a dict of output, value, notes, stats, `text` for the model, and error if the cell failed."""

    server: Server
    id: int
    description: str

    def cell(self, **options: Any) -> Cell:
        return Cell(self.server, self.server.request("cell/open", repl=self.id, **options)["cell"])

    def run(self, source: str, **options: Any) -> dict[str, Any]:
        return self.server.request("repl/run", repl=self.id, source=source, **options)

    def resume(self, **options: Any) -> dict[str, Any]:
        return self.server.request("repl/resume", repl=self.id, **options)

    def get(self, name: str) -> Any:
        return self.server.request("repl/get", repl=self.id, name=name)

    def set(self, name: str, value: Any) -> None:
        self.server.request("repl/set", repl=self.id, name=name, value=value)

    def invalidate(self, **options: Any) -> None:
        self.server.request("repl/invalidate", repl=self.id, **options)

    def snapshot(self) -> str:
        return self.server.request("repl/snapshot", repl=self.id)

    def dispose(self) -> None:
        self.server.request("repl/dispose", repl=self.id)


@dataclass
class Cell:
    server: Server
    id: int

    def write(self, text: str) -> None:
        self.server.notify("cell/write", cell=self.id, text=text)

    def end(self) -> None:
        self.server.notify("cell/end", cell=self.id)

    def run(self, **options: Any) -> dict[str, Any]:
        return self.server.request("cell/run", cell=self.id, **options)

    def abort(self) -> None:
        self.server.notify("cell/abort", cell=self.id)
