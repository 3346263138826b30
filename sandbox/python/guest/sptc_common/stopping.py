"""Stops a program that does not want to stop.

An interrupt is an exception, and a bare `except:` would catch it and go on. So after an interrupt every further line of
the model's code raises it again, handlers included, until none of that code is left on the stack. The runtime and the
standard library unwind as usual, which leaves Python in order and the state as it was.
"""

import sys
from _signal import SIGINT, signal  # type: ignore[import-not-found]
from collections.abc import Callable
from types import CodeType, FrameType

from .source import is_models

_TOOL = 4
_monitoring = sys.monitoring
_halted = False
_listening = False
_shielded: set[CodeType] = set()


class Interrupt(BaseException):
    """The code has run out of time, or has been aborted."""


def _refuse(code: CodeType, *_: int) -> object:
    if is_models(code):
        raise Interrupt
    return _monitoring.DISABLE


def shielded[Function: Callable[..., object]](function: Function) -> Function:
    """No interrupt is raised in this function's own lines, so its handlers can be relied on."""
    _shielded.add(function.__code__)
    return function


def halt() -> None:
    """From now on, the model's code cannot run."""
    global _halted
    if not _halted:
        _halted = True
        _monitoring.set_events(_TOOL, _monitoring.events.LINE | _monitoring.events.JUMP)


def release() -> None:
    """Undoes `halt`."""
    global _halted
    if _halted:
        _halted = False
        _monitoring.set_events(_TOOL, 0)


def halted() -> bool:
    return _halted


def listen() -> None:
    """From now on, the process can interrupt."""
    global _listening
    signal(SIGINT, _interrupted)
    _listening = True


@shielded
def calm() -> None:
    """Ignores interrupts for the rest of this entry, so that the runtime can finish its work."""
    global _listening
    _listening = False


def _is_shielded(frame: FrameType) -> bool:
    """`_refuse`, with the one function that it calls, runs between the lines of any function, a shielded one too."""
    return frame.f_code in _shielded or _refuse.__code__ in (frame.f_code, frame.f_back and frame.f_back.f_code)


def _interrupted(_: int, frame: FrameType | None) -> None:
    if _listening and frame and not _is_shielded(frame):
        halt()
        raise Interrupt


_monitoring.use_tool_id(_TOOL, "sptc")
_monitoring.register_callback(_TOOL, _monitoring.events.LINE, _refuse)
_monitoring.register_callback(_TOOL, _monitoring.events.JUMP, _refuse)
