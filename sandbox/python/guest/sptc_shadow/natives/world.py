"""What lies outside the program: the clock, timers, chance, files, and the modules that only the real run can ask."""

import builtins
import io
import os
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import partial
from pathlib import Path, PurePath
from typing import Any, Final

from sptc_common import chance, host

from ..runtime.calls import (
    Arguments,
    Keywords,
    call_native,
    class_models,
    explore_callbacks,
    method_models,
    model,
    models,
    module_models,
)
from ..runtime.doubts import doubts
from ..runtime.heap import before_attribute, before_use, spoil, spoiled, spoiler
from ..runtime.items import set_attribute
from ..runtime.iteration import newborn
from ..runtime.progress import progress
from ..runtime.unknown import Unknown, derive, unknown_in
from .containers import changing

GENERATOR: Final = random._inst
FILES: Final = object()
"""Is spoiled once the program may have changed a file. The shadow changes none."""

_FILE_READS: Final = frozenset(
    {"exists", "getcwd", "getsize", "glob", "is_dir", "is_file", "isdir", "isfile", "iterdir", "listdir", "read_bytes"}
    | {"read_text", "resolve", "rglob", "walk", "fspath", "get", "getenv"}
)
_FILE_MODULES: Final = ("os", "posix", "genericpath", "glob", "shutil", "tempfile", "sqlite3", "_sqlite3", "shelve")
_UNKNOWABLE_MODULES: Final = (
    *("asyncio", "_asyncio", "atexit", "concurrent", "gc", "importlib", "inspect", "logging", "multiprocessing"),
    *("platform", "secrets", "signal", "socket", "subprocess", "sys", "threading", "_thread", "time", "timeit"),
    *("traceback", "uuid", "warnings", "_warnings"),
)


@dataclass
class Clock:
    """The attributes that a pass changes are set through the undo log."""

    # What the real run of this cell has read, and how many readings the pass has taken.
    readings: Sequence[float] = field(default_factory=list)
    taken: Any = 0
    timers: int = 0


clock: Final = Clock()


def begin_cell(seed: int) -> None:
    set_attribute(0, clock, "taken")
    before_use(GENERATOR)
    if not chance.pinned and "<random>" not in progress.uncopied:
        spoiled.pop(id(GENERATOR), None)
    chance.begin_cell(seed)


def pause(seconds: Any) -> None:
    """A read after a sleep waits for its timer. One in a handler that probably will not run would hold it for good."""
    if not doubts.handlers and (isinstance(seconds, Unknown) or seconds > 0):
        before_attribute(clock, "timers")
        clock.timers += 1


def _read_clock(name: str, callee: Any, /, *args: Any, **kwargs: Any) -> Any:
    taken = clock.taken
    set_attribute(taken + 1, clock, "taken")
    if isinstance(taken, Unknown) or taken >= len(clock.readings):
        return progress.arise("value", name)
    host.script_clock([clock.readings[taken]])
    return call_native(callee, args, kwargs)


def _time_function(callee: Any, args: Arguments, kwargs: Keywords) -> Any:
    name = callee.__name__
    given_time = len(args) > (name == "strftime")
    if name in ("time", "time_ns", "asctime", "ctime", "gmtime", "localtime", "strftime") and not given_time:
        return _read_clock(f"time.{name}", callee, *args)
    return NotImplemented if given_time else _unknowable(callee, args, kwargs)


def _date_method(kind: type, name: str, callee: Any, args: Arguments, kwargs: Keywords) -> Any:
    if name in ("now", "today", "utcnow"):
        return _read_clock(f"{kind.__name__}.{name}", callee, *args, **kwargs)
    return NotImplemented


models[id(time.sleep)] = pause
class_models.update({date: _date_method, datetime: _date_method})


def _seeding(callee: Any, /, *args: Any, **kwargs: Any) -> None:
    before_use(GENERATOR)
    before_attribute(chance, "pinned")
    cause = unknown_in((args, kwargs))
    if cause is not None:
        spoil(GENERATOR, cause)
        return
    callee(*args, **kwargs)
    if chance.pinned:
        spoiled.pop(id(GENERATOR), None)


def _random_method(generator: Any, name: str, callee: Any, args: Arguments, kwargs: Keywords) -> Any:
    if isinstance(generator, random.SystemRandom) or (name == "seed" and not args):
        spoil(generator, progress.arise("value", "random"))
    if name != "shuffle":
        return NotImplemented
    outcome = changing(args[0], lambda items, _: callee(items), (*args, generator), {})
    return None if isinstance(outcome, Unknown) else outcome


@model(random.Random)
def _make_generator(seed: Any = None) -> Any:
    return progress.arise("value", "random.Random") if seed is None else NotImplemented


models.update({id(native): partial(_seeding, native) for native in (chance.seed, chance.setstate)})
method_models[random.Random] = _random_method


def _unknowable(callee: Any, args: Arguments, kwargs: Keywords) -> Unknown:
    name = getattr(callee, "__qualname__", type(callee).__name__)
    module = {"posix": "os", None: "builtins"}.get(origin := getattr(callee, "__module__", None), origin)
    cause = progress.arise("value", name if module in ("builtins", "_io") else f"{module}.{name}")
    explore_callbacks([*args, *kwargs.values()], cause)
    return derive(cause)


def _use_files(callee: Any, args: Arguments, kwargs: Keywords) -> Any:
    if getattr(callee, "__name__", "") not in _FILE_READS:
        cause = _unknowable(callee, args, kwargs)
        spoil(FILES, cause)
        return cause
    spoiled_by = spoiler(FILES)
    return NotImplemented if spoiled_by is None else spoiled_by


@model(builtins.open)
def _open(file: Any, mode: Any = "r", *args: Any, **kwargs: Any) -> Any:
    if isinstance(mode, Unknown) or set(mode) & set("wax+"):
        return _use_files(builtins.open, (), {})
    cause = spoiler(FILES) if unknown_in(file) is None else unknown_in(file)
    if cause is not None:
        return cause
    with builtins.open(os.fspath(file), mode, *args, **kwargs) as opened:
        contents = opened.read()
    return newborn(io.BytesIO(contents) if "b" in mode else io.StringIO(contents, newline=""))


def _path_method(path: Path, name: str, callee: Any, args: Arguments, kwargs: Keywords) -> Any:
    if name == "open":
        return _open(path, *args, **kwargs)
    return NotImplemented if hasattr(PurePath, name) else _use_files(callee, args, kwargs)


method_models[Path] = _path_method
# The shadow opens no real file, so these are the standard streams, and files that an earlier cell left open.
for _kind in (io.TextIOWrapper, io.BufferedReader, io.BufferedWriter):
    method_models[_kind] = lambda _file, _name, callee, args, kwargs: _unknowable(callee, args, kwargs)
module_models.update(dict.fromkeys(_FILE_MODULES, _use_files))
module_models.update(dict.fromkeys(_UNKNOWABLE_MODULES, _unknowable))
module_models["time"] = _time_function
