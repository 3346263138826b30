"""`concurrent.futures` on the scheduler of waiting.py. A pool is a lane with room for `max_workers` jobs."""

import concurrent.futures
import itertools
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from functools import partial
from typing import Any

from sptc_common.stopping import Interrupt

from .link import link
from .numbering import Numbered
from .threads import running_as
from .waiting import Lane, Reason, scheduler

# What CPython chooses on a large machine.
_DEFAULT_WORKERS = 32
_pool_numbers = itertools.count()


class _Task(Numbered, Future[Any]):
    """A job, and its future."""

    def __init__(self, pool: ThreadPoolExecutor, work: Callable[[], object]) -> None:
        super().__init__()
        self._pool = pool
        self._work: Callable[[], object] | None = work

    def run(self) -> None:
        work, self._work = self._work, None
        try:
            if work and self.set_running_or_notify_cancel():
                self._complete(work)
        finally:
            self._pool._unfinished -= 1

    def _complete(self, work: Callable[[], object]) -> None:
        try:
            result = self._pool._on_worker(work)
        except Interrupt:
            self.set_exception(RuntimeError("The cell was stopped before this task had ended."))
            raise
        except BaseException as error:
            self.set_exception(error)
        else:
            self.set_result(result)

    def __reduce__(self) -> tuple[object, ...]:
        if not Future.done(self):
            raise TypeError("cannot pickle a pending future")
        return Future, (), {name: getattr(self, name) for name in ("_state", "_result", "_exception")}

    def abandon(self) -> None:
        self._done_callbacks.clear()  # type: ignore[attr-defined]
        self.cancel()
        self.run()

    def done(self) -> bool:
        # A program may poll, and never wait.
        if not super().done() and link.is_open:
            scheduler.start_job()
        return super().done()


_Task.__name__ = "Future"


class ThreadPoolExecutor(Executor):
    """Runs tasks so that their tool calls and sleeps overlap."""

    __module__ = "concurrent.futures"

    def __init__(
        self,
        max_workers: int | None = None,
        thread_name_prefix: str = "",
        initializer: Callable[..., object] | None = None,
        initargs: Iterable[object] = (),
    ) -> None:
        if max_workers is not None and max_workers <= 0:
            raise ValueError("max_workers must be greater than 0")
        self._max_workers = max_workers or _DEFAULT_WORKERS
        self._prefix = thread_name_prefix or f"ThreadPoolExecutor-{next(_pool_numbers)}"
        self._initialize = initializer and partial(initializer, *initargs)
        self._lane = Lane(self._max_workers, deque())
        self._idle: list[threading.Thread] = []
        self._workers = 0
        self._unfinished = 0
        self._shutdown = False

    def __reduce__(self) -> tuple[object, ...]:
        return ThreadPoolExecutor, (self._max_workers,), {"_shutdown": self._shutdown}

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        if self._shutdown:
            raise RuntimeError("cannot schedule new futures after shutdown")
        task = _Task(self, partial(fn, *args, **kwargs))
        self._unfinished += 1
        scheduler.add(self._lane, task)
        return task

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._shutdown = True
        for task in list(self._lane.jobs) if cancel_futures else ():
            task.cancel()  # type: ignore[attr-defined]
        if wait:
            scheduler.wait(Reason.THREAD, lambda: self._unfinished == 0)

    def _on_worker(self, work: Callable[[], object]) -> object:
        is_new = not self._idle
        worker = threading.Thread(name=f"{self._prefix}_{self._workers}") if is_new else self._idle.pop()
        self._workers += is_new
        try:
            with running_as(worker):
                if is_new and self._initialize:
                    self._initialize()
                return work()
        finally:
            self._idle.append(worker)


def as_completed(fs: Iterable[Future[Any]], timeout: float | None = None) -> Iterator[Future[Any]]:
    """Yields the futures as they end, but in the order given, so that the shadow can foresee it."""
    futures = list(dict.fromkeys(fs))
    deadline = None if timeout is None else link.now() + timeout
    for future in futures:
        left = None if deadline is None else deadline - link.now()
        if not scheduler.wait(Reason.THREAD, partial(Future.done, future), left):
            unfinished = sum(not Future.done(each) for each in futures)
            raise TimeoutError(f"{unfinished} (of {len(futures)}) futures unfinished")
        yield future


def install() -> None:
    as_completed.__module__ = "concurrent.futures"
    vars(concurrent.futures).update(ThreadPoolExecutor=ThreadPoolExecutor, as_completed=as_completed)
    vars(concurrent.futures.thread).update(ThreadPoolExecutor=ThreadPoolExecutor)
