"""Python's end of the line to its process. guest/machine/ports.ts is the other end."""

import struct
import time
import traceback
from collections.abc import Callable, Iterable
from marshal import dumps
from os import read, write
from typing import Any

from . import stopping, values
from .stopping import Interrupt, calm

__all__ = ["Interrupt", "ask", "calm", "clock", "files_version", "post", "script_clock", "unscripted_readings"]

_POST, _ASK, _INBOX, _RESULT, _CLOCK, _STATUS, _STOPWATCH = range(5000, 5007)
_OWN_CLOCK = 3

# The image sets this to the function of its role's package.
handle: Callable[[Any], object] = repr


def post(message: object) -> None:
    """Sends a message, and does not wait."""
    write(_POST, values.encode(message))


def ask(message: object) -> Any:
    """Sends a message, and sleeps until the answer."""
    return values.decode(read(_INBOX, write(_ASK, values.encode(message))))


def script_clock(readings: Iterable[float], report: int = 0) -> None:
    """The next readings of the date give these milliseconds. The process hears of `report` more after them.

    Once `report` has been given in an entry, it also hears of the first reading of any clock.
    """
    numbers = [report, *readings]
    write(_CLOCK, struct.pack(f"<{len(numbers)}d", *numbers))


def unscripted_readings() -> int:
    """How often this entry has read the date past the end of the script."""
    return write(_STATUS, b"\0")


def clock() -> float:
    """Seconds, for the runtime's own use. The process hears when the program reads any other clock."""
    return time.clock_gettime(_OWN_CLOCK)


def stopwatch() -> int:
    """Milliseconds since this entry began, for work that a replay would not repeat. They are on no tape."""
    return write(_STOPWATCH, b"?")


def files_version() -> int:
    """A number that stays the same for as long as the in-memory files do."""
    return write(_STATUS, b"\1")


@stopping.shielded
def enter() -> None:
    """The machine calls this for each message."""
    try:
        try:
            stopping.listen()
            result = handle(values.decode(read(_INBOX, write(_INBOX, b"?"))))
        finally:
            calm()
        write(_RESULT, values.encode((True, result)))
    except BaseException:
        calm()
        write(_RESULT, dumps((False, traceback.format_exc())))
    finally:
        stopping.release()
