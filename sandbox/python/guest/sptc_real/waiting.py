"""Threads without threads.

WebAssembly here has one stack, and cannot set it aside. So a thread is a *job*, which starts when some other code has
to wait, and runs on top of the code that waits:

    main: future.result()  ->  job 1: llm(a)  ->  job 2: llm(b)  ->  job 3: llm(c), and the isolate sleeps

All three calls are then in progress at once. The price is that a wait cannot end before the jobs on top of it have.
Two rules keep that from doing harm. No job starts on top of a call while a lock is held, since it might need that
lock. And a wait that will end by itself starts jobs only before it first sleeps, so that finished calls are not buried
again and again.
"""

import asyncio
import contextvars
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Protocol

from .link import link

_MAX_NESTED_JOBS = 128
_FRAMES_PER_JOB = 20

# A thread that only sleeps and wakes, as a progress display does, may hold up the code below it for so long.
_LOITER_SECONDS = 10

_tasks: Any = asyncio.tasks
_policy: Any = asyncio.events._get_event_loop_policy()

_DEADLOCK = (
    "This would wait forever. Threads take turns here: one that waits lets others start, and goes on when they have "
    "ended. So two threads cannot pass work back and forth. Use ThreadPoolExecutor.map or asyncio."
)


class Reason(Enum):
    """What a wait is for."""

    CALL = auto()
    SLEEP = auto()
    THREAD = auto()
    LOOP = auto()


class Job(Protocol):
    def run(self) -> None: ...

    def abandon(self) -> None:
        """The cell has ended, and the job will never run."""


@dataclass(eq=False)
class Lane:
    """Jobs that start in order, of which so many may run at once. Those of a pool are taken to end by themselves."""

    room: int
    jobs: deque[Job]
    is_pool: bool = True
    is_daemon: bool = False
    # When its thread began to hold up the cell without calling a tool.
    idle_since: float | None = None


class Retired(SystemExit):
    """Ends a thread that is idle, and in the way of the code below it."""


@dataclass(eq=False)
class _Wait:
    ready: Callable[[], object]
    deadline: float | None


@contextmanager
def outside_asyncio() -> Iterator[None]:
    """Hides the running loop and its task, which asyncio keeps for each thread."""
    running = asyncio._get_running_loop()
    task = running and _tasks._swap_current_task(running, None)
    current = _policy._local._loop
    asyncio._set_running_loop(None)
    try:
        yield
    finally:
        asyncio.set_event_loop(current)
        asyncio._set_running_loop(running)
        if running:
            _tasks._swap_current_task(running, task)


def forget_running_task(loop: asyncio.AbstractEventLoop) -> None:
    """An interrupt can strike while asyncio is leaving a task, and then it would refuse to enter another."""
    asyncio._set_running_loop(loop)
    _tasks._swap_current_task(loop, None)
    asyncio._set_running_loop(None)


class Scheduler:
    def __init__(self) -> None:
        # The locks that are held, and the semaphores that are used up.
        self.held: set[int] = set()
        self.retired = 0
        self._lanes: dict[Lane, None] = {}
        self._running: list[Lane] = []
        self._waits: list[_Wait] = []

    def add(self, lane: Lane, job: Job) -> None:
        lane.jobs.append(job)
        self._lanes[lane] = None

    def wait(self, reason: Reason, ready: Callable[[], object], timeout: float | None = None) -> bool:
        """Runs jobs and takes in results until `ready`. Returns false if the time is up first."""
        if ready():
            return True
        wait = _Wait(ready, None if timeout is None else link.now() + timeout)
        ends_by_itself = reason in (Reason.CALL, Reason.SLEEP)
        may_start = not (ends_by_itself and self.held)
        # A thread may never end, so the cell's own calls do not start one.
        pools_only = reason is Reason.CALL and all(lane.is_pool for lane in self._running)
        self._waits.append(wait)
        try:
            while not ready():
                link.check()
                if may_start and self.start_job(pools_only=pools_only):
                    continue
                left = None if wait.deadline is None else wait.deadline - link.now()
                if left is not None and left <= 0:
                    if reason is not Reason.LOOP:
                        link.timer_fired()
                    return False
                self._check_progress(reason, left)
                link.exchange(left if left is not None or link.pending else self._next_deadline())
                may_start = not ends_by_itself
            return True
        finally:
            self._waits.remove(wait)

    def start_job(self, *, pools_only: bool = False, daemons: bool = True) -> bool:
        """Runs one job to its end, if any can start."""
        if len(self._running) >= _MAX_NESTED_JOBS:
            return False
        for lane in self._lanes:
            if lane.room > 0 and (lane.is_pool or not pools_only) and (daemons or not lane.is_daemon):
                self._run(lane)
                return True
        return False

    def reset(self) -> int:
        """Forgets the jobs that are left at a cell's end, and returns how many there were."""
        jobs = [job for lane in self._lanes for job in lane.jobs]
        for lane in self._lanes:
            lane.jobs.clear()
        self._lanes, self._running, self._waits, self.held, self.retired = {}, [], [], set(), 0
        for job in jobs:
            job.abandon()
        return len(jobs)

    def _run(self, lane: Lane) -> None:
        job = lane.jobs.popleft()
        if not lane.jobs:
            del self._lanes[lane]
        lane.room -= 1
        try:
            self._running.append(lane)
            sys.setrecursionlimit(sys.getrecursionlimit() + _FRAMES_PER_JOB)
            with outside_asyncio():
                contextvars.Context().run(job.run)
        finally:
            lane.room += 1
            self._running.pop()
            sys.setrecursionlimit(sys.getrecursionlimit() - _FRAMES_PER_JOB)

    def _next_deadline(self) -> float | None:
        times = (wait.deadline - link.now() for wait in self._waits if wait.deadline is not None)
        return min((left for left in times if left > 0), default=None)

    def _is_over(self, wait: _Wait) -> bool:
        return bool(wait.ready()) or (wait.deadline is not None and wait.deadline <= link.now())

    def _loiters(self, lane: Lane, reason: Reason) -> bool:
        if reason is Reason.CALL or not self._is_over(self._waits[0]):
            lane.idle_since = None
            return False
        lane.idle_since = lane.idle_since or link.now()
        return lane.is_daemon or link.now() - lane.idle_since > _LOITER_SECONDS

    def _check_progress(self, reason: Reason, left: float | None) -> None:
        """Raises if the wait on top can never end, or is that of an idle thread that holds up the cell."""
        lane = self._running[-1] if self._running else None
        is_thread = lane is not None and not lane.is_pool
        stuck = left is None and not link.pending and self._next_deadline() is None
        loiters = lane is not None and is_thread and self._loiters(lane, reason)
        if loiters or (stuck and is_thread and any(map(self._is_over, self._waits[:-1]))):
            self.retired += 1
            raise Retired
        if stuck and reason is Reason.LOOP and lane is None:
            raise RuntimeError("The cell awaits something that nothing can finish: no call or timer is pending.")
        if stuck:
            raise RuntimeError(_DEADLOCK)


scheduler = Scheduler()
