"""The Python shadow, which runs inside its isolate. sandbox/python/README.md says how it works."""

import sys
import warnings
from collections.abc import Mapping
from typing import Any, Final

from . import natives  # noqa: F401
from .passes import Passes
from .sample import sample_requests

# Each call of the program's takes three frames here.
_RECURSION_LIMIT: Final = 3000

_passes: Passes


def handle(request: Mapping[str, Any] | None) -> dict[str, Any] | None:
    """Answers a `PassRequest`. The first has `tools`, and so may a later one, to start over. Without one, warms up."""
    global _passes
    if request is None:
        warm_up()
        return None
    if request.get("tools") is not None:
        warnings.simplefilter("ignore")
        _passes = Passes(request["tools"])
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    return _passes.run(request)


def warm_up() -> None:
    """Runs a sample cell, so that the first real pass finds the code that it needs already compiled."""
    for request in sample_requests():
        handle(request)
