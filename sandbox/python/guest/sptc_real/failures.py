"""Turns an exception into the protocol's `Failure`, with a traceback of the model's own lines."""

import itertools
import linecache
import re
import sys
import traceback
from collections.abc import Collection
from os import listdir
from typing import Any

from sptc_common import source
from sptc_common.errors import ToolError
from sptc_common.imports import SITE_PACKAGES
from sptc_common.stopping import Interrupt

_MAX_FRAMES = 12
_MAX_CAUSES = 3
_MAX_LINE_CHARS = 200
_MAX_TOOLS_NAMED = 40
_SHELL = re.compile(r"\s*([!%$]|(ls|cd|cat|echo|grep|find|git|npm|pip3?|python3?|curl|mkdir|rm|sudo|bash) +[^\s=(.])")
_JAVASCRIPT = re.compile(r"^\s*((const|let|var) \w+ *=|function \w+\(|console\.log\()", re.MULTILINE)
_UNSUPPORTED = re.compile("not implemented|not support|build lacks")
_PYTHON_TAGS = (None, "", "python", "python3", "py", "ipython", "repl", "tool_code")

Failure = dict[str, Any]


def _text_of(error: BaseException) -> str:
    try:
        return str(error.msg if isinstance(error, SyntaxError) and error.msg else error)
    except Exception:
        return "Something was raised that cannot be printed."


def _places(error: BaseException) -> list[tuple[str, int, str]]:
    frames = traceback.walk_tb(error.__traceback__)
    return [(f.f_code.co_filename, line, f.f_code.co_name) for f, line in frames if source.is_models(f.f_code) and line]


def _format_places(places: list[tuple[str, int, str]]) -> list[str]:
    entries = []
    for (filename, line, name), run in itertools.groupby(places):
        repeats = sum(1 for _ in run) - 1
        text = linecache.getline(filename, line).strip()[:_MAX_LINE_CHARS]
        repeated = f"\n  [Previous line repeated {repeats} more times]" if repeats else ""
        entries.append(f'  File "{filename}", line {line}, in {name}\n    {text}{repeated}')
    if len(entries) > _MAX_FRAMES:
        entries[_MAX_FRAMES // 2 : -_MAX_FRAMES // 2] = [f"  [{len(entries) - _MAX_FRAMES} more frames]"]
    return ["Traceback (most recent call last):", *entries] if entries else []


def _format_traceback(error: BaseException, causes: int = _MAX_CAUSES) -> list[str]:
    """All but the last line, which has the name and the message."""
    lines = _format_places(_places(error))
    earlier = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    link = "was the direct cause of" if error.__cause__ else "was being handled at the time of"
    if earlier is None and isinstance(error, BaseExceptionGroup):
        earlier, link = error.exceptions[0], "is the first in"
    if earlier is None or causes == 0 or not _places(earlier):
        return lines
    ending = f"{type(earlier).__name__}: {_text_of(earlier)[: 5 * _MAX_LINE_CHARS]}"
    return [*_format_traceback(earlier, causes - 1), ending, f"\nThat exception {link} this one:\n", *lines]


def line_in(error: BaseException, filename: str) -> int | None:
    """The innermost line of that file that the exception passed. For an interrupt, it is where the first one struck."""
    earlier = error.__context__
    if isinstance(error, Interrupt) and isinstance(earlier, Interrupt) and (line := line_in(earlier, filename)):
        return line
    return next((line for name, line, _ in reversed(_places(error)) if name == filename), None)


def describe(error: BaseException, filename: str) -> Failure:
    failure: Failure = {"name": type(error).__name__, "message": _text_of(error), "line": line_in(error, filename)}
    lines = _format_traceback(error)
    if isinstance(error, SyntaxError) and error.filename == filename:
        failure.update(line=error.lineno, column=error.offset or None)
        text = linecache.getline(filename, error.lineno or 0).strip()[:_MAX_LINE_CHARS]
        lines = [f'  File "{filename}", line {error.lineno}', f"    {text}"] if text else []
    if isinstance(error, ToolError) and isinstance(error.tool_name, str):
        failure["toolName"] = error.tool_name
        # A message such as a KeyError's says little without the name.
        if lines and isinstance(error.name, str) and error.name != "Error":
            lines.append(f"The tool failed with {error.name[:_MAX_LINE_CHARS]}.")
    failure["traceback"] = "\n".join(lines) or None
    return {name: value for name, value in failure.items() if value is not None}


def _available(tools: Collection[str]) -> str:
    packages = sorted({re.split(r"[-.]", name)[0] for name in listdir(SITE_PACKAGES)})
    more = " and the others in `tools`" if len(tools) > _MAX_TOOLS_NAMED else ""
    named = f"the tools {', '.join(list(tools)[:_MAX_TOOLS_NAMED])}{more}" if tools else "no tools"
    given = f", the packages {', '.join(packages)}" if packages else ""
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    return (
        "This sandbox has no pip, network, processes or shell, and none of the host's files. "
        f"Available: the standard library of Python {version} (such as re, json, math, statistics, collections, csv, "
        f"datetime and sqlite3){given}, and {named}."
    )


def hint(error: BaseException, raw: str, tools: Collection[str]) -> str | None:
    """A model that reaches for a package or a shell is told what it has instead, which saves it a turn."""
    start = source.normalize(raw[:500])
    tag = source.fence_language(raw)
    foreign = _SHELL.match(start) or _JAVASCRIPT.search(start) or (tag and tag.lower()) not in _PYTHON_TAGS
    if isinstance(error, SyntaxError | NameError) and foreign:
        return f"A cell is Python, not a shell command or another language. {_available(tools)}"
    if type(error).__name__ == "ZoneInfoNotFoundError":
        return "Named zones need the package tzdata from the host. `datetime.timezone` works without it."
    if isinstance(error, ToolError):
        return None
    unsupported = isinstance(error, OSError | NotImplementedError) and _UNSUPPORTED.search(_text_of(error))
    if unsupported and _passed_through(error, ("multiprocessing", "concurrent.futures.process")):
        return "This sandbox has no processes. To make calls together, use concurrent.futures.ThreadPoolExecutor."
    missing = isinstance(error, ModuleNotFoundError) or (unsupported and isinstance(error, OSError))
    return _available(tools) if missing else None


def _passed_through(error: BaseException, modules: tuple[str, ...]) -> bool:
    frames = traceback.walk_tb(error.__traceback__)
    return any(str(frame.f_globals.get("__name__")).startswith(modules) for frame, _ in frames)


def note_on(error: BaseException) -> str | None:
    """Advice on an error that is right as it stands, but that a model is likely to misread."""
    if isinstance(error, ToolError):
        return None
    if isinstance(error, FileNotFoundError):
        return "Python's files are only those that cells have written. The host's can be reached only through tools."
    if isinstance(error, AttributeError | TypeError) and re.search(r"'coroutine'|\bcoroutine found", _text_of(error)):
        return "A coroutine was used as if it were its result. Put `await` before the call that made it."
    return None


def install() -> None:
    """Leaves the runtime's frames out of the tracebacks that a program prints for itself."""
    format_frame = traceback.StackSummary.format_frame_summary

    def format_unless_own(stack: traceback.StackSummary, frame: traceback.FrameSummary, **options: Any) -> str | None:
        return None if "/sptc_" in frame.filename else format_frame(stack, frame, **options)

    traceback.StackSummary.format_frame_summary = format_unless_own  # type: ignore[method-assign, assignment]
