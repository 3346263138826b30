"""The places that held a pass's calls up, as the protocol's `Blocked`."""

from typing import Any

from .runtime.progress import progress
from .runtime.unknown import Source


def _described(source: Source, blocked_cell: int) -> dict[str, object]:
    kind, name, cell, line = source
    label = {} if kind == "unfinished" else {"tool" if kind == "call" else "name": name}
    return {"kind": kind, **label, **({"line": line} if line and cell == blocked_cell else {})}


def blocked_places() -> list[dict[str, Any]]:
    return [
        {
            "cell": cell,
            "line": line,
            **({"tool": tool} if tool else {}),
            "sources": [_described(source, cell) for source in sorted(sources, key=lambda source: source[::-1])],
        }
        for (cell, line, tool), sources in progress.blocked.items()
    ]
