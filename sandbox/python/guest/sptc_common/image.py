"""Turns a Python that has just started into the image that every interpreter of one role starts from."""

import gc
import importlib
import sys

from . import host, imports

# An import takes tens of milliseconds in WebAssembly, and a shadow would repeat it in every pass.
_COMMON_MODULES = """
    asyncio base64 bisect collections concurrent.futures.thread copy csv dataclasses datetime enum functools hashlib
    heapq io itertools json math operator os pathlib pprint random re statistics string textwrap time typing unicodedata
""".split()


def prepare(package: str) -> None:
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    for name in _COMMON_MODULES:
        importlib.import_module(name)
    role = importlib.import_module(package)
    host.handle = role.handle
    getattr(role, "warm_up", lambda: None)()
    imports.install()
    vars(sys.modules["__main__"]).pop("sys")
    vars(sys.modules["__main__"]).pop("image")
    gc.collect()
    # The collector need never look at any of this again.
    gc.freeze()
    # At Python's own threshold, a program that makes many objects spends most of its time in the collector.
    gc.set_threshold(20_000)
