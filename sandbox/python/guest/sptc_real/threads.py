"""Makes `threading` and `time.sleep` work on the scheduler of waiting.py.

The standard library builds conditions, events, semaphores and queues on a lock, so a lock that waits by the scheduler
is nearly all that it takes.
"""

import itertools
import queue
import sys
import threading
import time
import traceback
from _threading_local import local
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sptc_common.stopping import Interrupt

from .link import link
from .waiting import Lane, Reason, scheduler

_threading: Any = threading
_idents = itertools.count(threading.get_ident() + 1)
_current = [threading.get_ident()]


class _Signal:
    """The lock that a condition sleeps on. Unlike the program's locks, it guards nothing."""

    def __init__(self) -> None:
        self._locked = False

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        limit = None if timeout < 0 else timeout
        if self._locked and not (blocking and scheduler.wait(Reason.THREAD, lambda: not self._locked, limit)):
            return False
        self._locked = True
        return True

    def release(self) -> None:
        if not self._locked:
            raise RuntimeError("release unlocked lock")
        self._locked = False

    def locked(self) -> bool:
        return self._locked


class Lock(_Signal):
    __module__ = "threading"

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        acquired = super().acquire(blocking, timeout)
        if acquired:
            scheduler.held.add(id(self))
        return acquired

    def release(self) -> None:
        super().release()
        scheduler.held.discard(id(self))

    def __reduce__(self) -> tuple[object, ...]:
        return Lock, ()

    __enter__ = acquire

    def __exit__(self, *_: object) -> None:
        self.release()


class RLock(_threading._PyRLock):  # type: ignore[misc]
    __module__ = "threading"

    def __init__(self) -> None:
        super().__init__()
        self._block = Lock()

    def __reduce__(self) -> tuple[object, ...]:
        return RLock, ()


@contextmanager
def running_as(thread: Any) -> Iterator[None]:
    """Makes `thread` the current thread."""
    thread._ident = thread._ident or next(_idents)
    _current.append(thread._ident)
    _threading._active[thread._ident] = thread
    try:
        yield
    finally:
        del _threading._active[_current.pop()]


def return_to_main() -> None:
    """After an interrupt, which may have struck anywhere."""
    del _current[1:]


class _ThreadJob:
    """It stands in for the thread's handle, too."""

    def __init__(self, thread: Any) -> None:
        self._thread = thread
        self._done = False

    def run(self) -> None:
        try:
            with running_as(self._thread):
                self._thread.run()
        except Interrupt:
            raise
        except SystemExit:
            pass
        except BaseException:
            threading.excepthook(threading.ExceptHookArgs([*sys.exc_info(), self._thread]))
        finally:
            self._done = True

    def abandon(self) -> None:
        self._done = True

    def is_done(self) -> bool:
        # A program may poll, and never wait.
        if not self._done and link.is_open:
            scheduler.start_job()
        return self._done

    def join(self, timeout: float | None = None) -> None:
        scheduler.wait(Reason.THREAD, lambda: self._done, timeout)


def _start(thread: Any) -> None:
    if thread._started.is_set():
        raise RuntimeError("threads can only be started once")
    thread._ident = next(_idents)
    thread._os_thread_handle = job = _ThreadJob(thread)
    thread._started.set()
    scheduler.add(Lane(1, deque(), is_pool=False, is_daemon=thread.daemon), job)


def _report(failure: Any) -> None:
    print(f"Exception in thread {failure.thread.name}:", file=sys.stderr)
    traceback.print_exception(failure.exc_value)


def sleep(seconds: float, /) -> None:
    """Delay execution for a given number of seconds."""
    if not isinstance(seconds, int | float):
        raise TypeError(f"'{type(seconds).__name__}' object cannot be interpreted as an integer or float")
    if not seconds >= 0:
        raise ValueError("sleep length must be non-negative")
    if seconds > 0:
        scheduler.wait(Reason.SLEEP, lambda: False, seconds)
    else:
        scheduler.start_job()


def _watch_semaphores() -> None:
    acquire = threading.Semaphore.acquire

    def watched_acquire(self: Any, blocking: bool = True, timeout: float | None = None) -> bool:
        acquired = acquire(self, blocking, timeout)
        if acquired and self._value == 0:
            scheduler.held.add(id(self))
        return acquired

    def watch_release(kind: Any) -> None:
        release = kind.release

        def watched_release(self: Any, n: int = 1) -> None:
            release(self, n)
            scheduler.held.discard(id(self))

        kind.release = watched_release

    _threading.Semaphore.acquire = _threading.Semaphore.__enter__ = watched_acquire
    watch_release(threading.Semaphore)
    watch_release(threading.BoundedSemaphore)


def install() -> None:
    vars(threading).update(
        _allocate_lock=_Signal,
        Lock=Lock,
        RLock=RLock,
        local=local,
        get_ident=lambda: _current[-1],
        excepthook=_report,
        _time=link.now,
    )
    vars(sys.modules["_threading_local"]).update(RLock=RLock)
    vars(queue).update(SimpleQueue=vars(queue)["_PySimpleQueue"], time=link.now)
    _threading.Thread.start = _start
    _watch_semaphores()
    sleep.__module__ = "time"
    time.sleep = sleep  # type: ignore[assignment]
