"""Results and events as the program gets them.

Each value in them is decoded by itself, so one that Python cannot hold, such as a date in the year 20000, leaves the
rest as it is.
"""

from __future__ import annotations

import base64
from typing import Any

from ._channel import Message
from ._host import Host


def result_from(host: Host, data: Message) -> Message:
    result = dict(data)
    try:
        result["value"] = host._decode(data.get("value"))
    except (TypeError, ValueError) as error:
        result.update(value=None, notes=[*data["notes"], f"The value cannot be copied. {error}"])
    if "writes" in data.get("error", ()):
        result["error"] = {**data["error"], "writes": [_call_from(host, write) for write in data["error"]["writes"]]}
    if "attachments" in data:
        result["attachments"] = [{**one, "data": base64.b64decode(one["data"])} for one in data["attachments"]]
    # Version 1 keeps it in base64, as it does a snapshot.
    if "suspended" in data and host._version > 1:
        result["suspended"] = base64.b64decode(data["suspended"])
    return result


def event_from(host: Host, event: Message) -> Message:
    if event.get("type") == "finished":
        return {**event, "result": result_from(host, event["result"])}
    return _call_from(host, event) if "args" in event else event


def _call_from(host: Host, call: Message) -> Message:
    values: Message = {name: _value_or_text(host, call[name]) for name in ("result", "data") if name in call}
    return {**call, **values, "args": [_value_or_text(host, argument) for argument in call["args"]]}


def _value_or_text(host: Host, data: Any) -> Any:
    try:
        return host._decode(data)
    except (TypeError, ValueError):
        return str(data)
