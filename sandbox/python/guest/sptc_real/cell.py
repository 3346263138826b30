"""Runs one cell: compiles it, runs it, waits for what it started, and says how it ended."""

import asyncio
import gc
import inspect
import io
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from sptc_common import chance, host, source, stopping, values

from . import failures, loop, numbering, printing, threads, tools, unawaited, variables
from .compiling import Compiled, TooDeep, compile_cell, may_keep_tools
from .link import link
from .waiting import Reason, forget_running_task, scheduler

# Until its first call, a cell reads the clock in the same order as the shadow does. So many readings are passed on.
_MAX_READINGS = 8
_MAX_WRITES_NAMED = 20
# A task that is left over goes on while it has calls to make. One that only spins is cancelled after so many turns.
_TURNS_WITHOUT_A_CALL = 100

Report = dict[str, Any]

_event_loop = loop.EventLoop()
_streams: list[Any] = [sys.stdout, sys.stderr]


def _count(number: int, noun: str) -> str:
    return f"A {noun}" if number == 1 else f"{number} {noun}s"


async def _evaluate_async(compiled: Compiled) -> object:
    value = None
    for code in filter(None, (compiled.body, compiled.value)):
        value = eval(code, variables.namespace)
        if code.co_flags & inspect.CO_COROUTINE:
            value = await value
    return value


def _evaluate(compiled: Compiled) -> object:
    global _event_loop
    if _event_loop.is_closed():
        _event_loop = loop.EventLoop()
    asyncio.set_event_loop(_event_loop)
    if any(code and code.co_flags & inspect.CO_COROUTINE for code in (compiled.body, compiled.value)):
        main = _event_loop.create_task(_evaluate_async(compiled))
        try:
            return _event_loop.run_until_complete(main)
        finally:
            main.cancel()
    exec(compiled.body, variables.namespace)
    return eval(compiled.value, variables.namespace) if compiled.value else None


def _run_ready_tasks() -> None:
    while _event_loop._ready and not _event_loop.is_closed() and asyncio.all_tasks(_event_loop):
        calls = len(link.pending)
        for _ in range(_TURNS_WITHOUT_A_CALL):
            _event_loop.call_soon(_event_loop.stop)
            _event_loop.run_forever()
            if not _event_loop._ready:
                return
        if len(link.pending) <= calls:
            return


def _finish_leftovers(report: Report) -> None:
    """The cell waits for its threads, as a script would, and for its calls and the tasks that make them."""
    while True:
        _run_ready_tasks()
        if scheduler.start_job(daemons=False):
            continue
        if not link.pending:
            break
        count = len(link.pending)
        scheduler.wait(Reason.CALL, lambda count=count: len(link.pending) != count)  # type: ignore[misc]
    tasks = asyncio.all_tasks(_event_loop)
    if tasks and not _event_loop.is_closed():
        report["notes"].append(f"{_count(len(tasks), 'task')} had not ended with the cell, and got cancelled.")
        for task in tasks:
            task.cancel()
        _event_loop.run_until_complete(asyncio.wait(tasks))


def _keep_value(value: object, limits: Mapping[str, Any], report: Report) -> None:
    if value is None:
        return
    try:
        report["value"] = encoded = values.encode(value)
    except TypeError:
        report["printed"] = repr(value)
        report["value"] = values.encode(report["printed"])
        return
    if type(value) is not str:
        with suppress(MemoryError, ValueError):
            report["printed"] = printing.printed(value, len(encoded), limits)


def _note_unawaited(compiled: Compiled, report: Report) -> None:
    names = [name for code in (compiled.body, compiled.value) if code for name in code.co_names]
    notes = unawaited.notes(map(variables.namespace.get, names), variables.tools)
    report["notes"].extend(notes)
    report["missedAwait"] = bool(notes)


def _note_failed_writes(ending: BaseException | None, report: Report) -> None:
    """The program has dealt with a failure if one of its own `except` blocks was the last to catch it."""
    unheard = []
    for call in link.failed:
        error = call.error
        if error is ending or not error or not variables.callables[call.tool].shape["write"]:
            continue
        place = error.__traceback__
        if place is None or place in loop.parked or not source.is_models(place.tb_frame.f_code):
            unheard.append(f"{call.tool}{f' on line {call.line}' if call.line else ''} ({str(error)[:200]})")
    if unheard:
        more = f" and {len(unheard) - _MAX_WRITES_NAMED} more" if len(unheard) > _MAX_WRITES_NAMED else ""
        listed = ", ".join(unheard[:_MAX_WRITES_NAMED])
        # Only the host knows whether a call to a tool with `effectOf` was a write.
        kind = "calls" if any(variables.callables[call.tool].shape.get("varies") for call in link.failed) else "writes"
        report["notes"].append(f"These {kind} failed, and no `except` caught it: {listed}{more}.")


def _keep_failure(error: BaseException, filename: str, raw: str, report: Report) -> None:
    report["error"] = failure = failures.describe(error, filename)
    report["outOfMemory"] = isinstance(error, MemoryError)
    hint = failures.hint(error, raw, variables.tools)
    if hint:
        # Pyodide's own advice is to load a package, which a cell cannot do.
        message = failure["message"].partition(" On Pyodide you must")[0]
        failure["message"] = f"{message.rstrip().rstrip('.')}. {hint}"
    if note := failures.note_on(error):
        report["notes"].append(note)


def _execute(
    compiled: Compiled, filename: str, raw: str, limits: Mapping[str, Any], report: Report
) -> BaseException | None:
    ending: BaseException | None = None
    try:
        _keep_value(_evaluate(compiled), limits, report)
    except BaseException as error:
        if stopping.halted():
            raise
        if not (isinstance(error, SystemExit) and error.code in (None, 0)):
            ending = error
            _keep_failure(error, filename, raw, report)
    _finish_leftovers(report)
    # What only an unfinished copy was keeping alive is freed now, so that its finalizers run within the cell.
    variables.abandon_copy()
    _note_unawaited(compiled, report)
    return ending


def _restore_streams() -> None:
    """A cell that failed while its output was redirected would otherwise silence all the rest."""
    for descriptor, stream in enumerate(_streams, 1):
        try:
            stream.flush()
        except ValueError:
            raw = open(descriptor, "wb", closefd=False)
            _streams[descriptor - 1] = io.TextIOWrapper(raw, "utf-8", "backslashreplace", line_buffering=True)
    sys.stdout, sys.stderr = _streams


def _clean_up(report: Report) -> None:
    """Leaves nothing of the cell that could run later."""
    global _event_loop
    _restore_streams()
    unfinished = scheduler.retired + scheduler.reset()
    link.close()
    loop.parked.clear()
    if not stopping.halted():
        if unfinished:
            report["notes"].append(f"{_count(unfinished, 'thread')} had to be ended while idle, or never ran.")
        return
    # Coroutines run their `finally` blocks when they are freed. That happens now, while they are refused.
    hook, sys.unraisablehook = sys.unraisablehook, lambda _: None
    _event_loop.set_exception_handler(lambda *_: None)
    forget_running_task(_event_loop)
    threads.return_to_main()
    for task in asyncio.all_tasks(_event_loop):
        with suppress(BaseException):
            task.get_coro().close()  # type: ignore[union-attr]
    _event_loop = loop.EventLoop()
    asyncio.set_event_loop(_event_loop)
    gc.collect()
    sys.unraisablehook = hook


def _has_room(size: int) -> bool:
    try:
        bytes(size)
    except MemoryError:
        return False
    return True


@stopping.shielded
def run(number: int, raw: str, seed: int, limits: Mapping[str, Any]) -> Report:
    filename = variables.name_file(number)
    report: Report = {"notes": [], "ran": False}
    ending = None
    try:
        text = source.normalize(raw)
        source.remember(filename, text)
        compiled = compile_cell(text, filename, limits["nestingDepth"])
        report.update(ran=True, holdsTools=may_keep_tools(compiled, text, {"tools", *variables.tools}))
        tools.set_running_file(filename)
        chance.begin_cell(seed)
        numbering.begin_cell()
        unawaited.begin_cell()
        host.script_clock([], _MAX_READINGS)
        link.open()
        ending = _execute(compiled, filename, raw, limits, report)
        stopping.calm()
    except BaseException as error:
        stopping.calm()
        if isinstance(error, TooDeep):
            report.update(limit="nestingDepth", line=error.line)
        elif stopping.halted():
            report["line"] = failures.line_in(error, filename)
        else:
            _keep_failure(error, filename, raw, report)
    report["stopped"] = stopping.halted()
    report["outOfMemory"] = report.get("outOfMemory") or link.out_of_memory
    report["full"] = report["outOfMemory"] and not _has_room(limits["memoryMb"] * 2**20 // 8)
    _note_failed_writes(ending, report)
    _clean_up(report)
    return report
