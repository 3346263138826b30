"""The Python end of python-link.ts: JSON lines on standard input and output, with tools served from JavaScript."""

import itertools
import json
import math
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

MAX_SAFE_INTEGER = 2**53 - 1
STACK_BYTES = 16 << 20

Message = dict[str, Any]

_sending = threading.Lock()
_numbers = itertools.count()
_waiting: dict[int, Future[Any]] = {}
_output = sys.stdout
_DECODERS: dict[str, Callable[[Any], Any]] = {
    "bytes": bytes.fromhex,
    "int": int,
    "float": float,
    "set": set,
    "map": dict,
}


class ToolError(Exception):
    """A tool's failure."""


def _encode(value: Any) -> Any:
    """A value as JSON. What JSON lacks is tagged, and what JavaScript lacks becomes its repr."""
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, int):
        return value if abs(value) <= MAX_SAFE_INTEGER else {"$int": str(value)}
    if isinstance(value, float):
        return value if math.isfinite(value) else {"$float": json.dumps(value)}
    if isinstance(value, bytes | bytearray):
        return {"$bytes": value.hex()}
    if isinstance(value, list | tuple):
        return [_encode(item) for item in value]
    if isinstance(value, set | frozenset):
        return {"$set": _encode(list(value))}
    if not isinstance(value, dict):
        return repr(value)
    if all(isinstance(key, str) for key in value):
        return {key: _encode(item) for key, item in value.items()}
    return {"$map": _encode(list(value.items()))}


def _decode(fields: Message) -> Any:
    tag = next(iter(fields), "")
    decoder = _DECODERS.get(tag[1:]) if len(fields) == 1 and tag.startswith("$") else None
    return decoder(fields[tag]) if decoder else fields


def _send(message: Message) -> None:
    line = json.dumps(_encode(message))
    with _sending:
        print(line, file=_output, flush=True)


def start_call(request: int, tool: str, args: list[Any]) -> Future[Any]:
    """Calls one of the tools that came with a request. Any thread may."""
    number = next(_numbers)
    future = _waiting[number] = Future()
    future.set_running_or_notify_cancel()
    _send({"request": request, "call": number, "tool": tool, "args": args})
    return future


def _answer(handle: Callable[[Message], Any], message: Message) -> None:
    try:
        _send({"request": message["request"], "value": handle(message)})
    except BaseException as error:
        _send({"request": message["request"], "failure": repr(error)})


def serve(handle: Callable[[Message], Any]) -> None:
    """Answers requests until the input ends. Each has a thread of its own, so one that waits for ever holds up none."""
    threading.stack_size(STACK_BYTES)
    for line in sys.stdin.buffer:
        message = json.loads(line, object_hook=_decode)
        if "call" not in message:
            threading.Thread(target=_answer, args=(handle, message), daemon=True).start()
        elif "failure" in message:
            _waiting.pop(message["call"]).set_exception(ToolError(message["failure"]))
        else:
            _waiting.pop(message["call"]).set_result(message.get("value"))
