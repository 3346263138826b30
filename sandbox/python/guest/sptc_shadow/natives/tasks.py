"""`asyncio`, without a loop.

No call ever waits in the shadow: its result is known or it is not. So a coroutine is a plain function that has not been
called yet, and awaiting it, or making a task of it, runs it to its end. A pass stays one synchronous call, and no task
can cut into a doubt.
"""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from types import CoroutineType
from typing import Any, Final, Self

from ..runtime.calls import StandIn, call, is_own, method, model, models
from ..runtime.doubts import FUNCTION, doubts
from ..runtime.gaps import Gap
from ..runtime.items import append, set_attribute
from ..runtime.iteration import collect
from ..runtime.operators import truth
from ..runtime.progress import progress
from ..runtime.unknown import Signal, Unknown, derive, walk
from .world import pause

unawaited: Final[list[Any]] = []
"""The coroutines that the pass has made outside any doubt. While a cell streams, they are taken to be awaited soon."""


class Parked(Signal):
    """Ends a task that would wait for an item of a queue. `waiting` is the queue's list of such tasks."""

    def __init__(self, waiting: list[Any]) -> None:
        self.waiting = waiting


class Task(StandIn):
    """A coroutine, a task or a future."""

    def __init__(self, work: Callable[[], object]) -> None:
        self._work = work
        # A value and an error, once it has started. If it started under a doubt, this is unknown afterwards.
        self._outcome: Any = None

    def start(self) -> Self:
        if self._outcome is None:
            set_attribute((None, None), self, "_outcome")
            entry = doubts.depth
            try:
                outcome: tuple[object, Exception | None] = (self._work(), None)
            except Exception as error:
                outcome = (None, error)
            except Parked as parked:
                doubts.close(entry, FUNCTION)
                append(parked.waiting, self._work)
                outcome = (progress.arise("value", "Queue.get"), None)
            set_attribute(outcome, self, "_outcome")
        return self

    def result(self, timeout: object = None) -> Any:
        if isinstance(self.start()._outcome, Unknown):
            return derive(self._outcome, self._outcome)
        value, error = self._outcome
        if error is not None:
            raise error
        return value

    def exception(self, timeout: object = None) -> Any:
        outcome = self.start()._outcome
        return derive(outcome) if isinstance(outcome, Unknown) else outcome[1]

    def add_done_callback(self, callback: Any) -> None:
        call(0, callback, self.start())

    def done(self) -> Unknown:
        return progress.arise("value", "Future.done")

    cancel = cancelled = running = close = done


def coroutine(function: Any, /, *args: Any) -> Task:
    """What an `async def` gives when it is called."""
    return defer(partial(call, 0, function, *args))


def defer(work: Callable[[], object]) -> Task:
    line = progress.line

    def resume() -> object:
        progress.line = line
        return work()

    task = Task(resume)
    if not doubts.stack:
        append(unawaited, task)
    return task


def wait_for(value: Any) -> Any:
    """For `await`."""
    if type(value) is Task:
        return value.result()
    if isinstance(value, Unknown) and value.aliases_ is not None:
        for alias in walk(value.aliases_, through_aliases=True):
            if type(alias) is Task and alias._outcome is None:
                doubts.explore(value, alias.start)
    elif type(value) is CoroutineType:
        value.close()
        return progress.arise("value", value.__qualname__)
    return value


def async_items(source: Any) -> Any:
    """For `async for`. An async generator is a plain one here."""
    return _pulled(call(0, source.__aiter__)) if is_own(getattr(type(source), "__aiter__", None)) else source


def _pulled(iterator: Any) -> Iterator[object]:
    if not hasattr(type(iterator), "__anext__"):
        yield from iterator
        return
    with contextlib.suppress(StopAsyncIteration):
        while not isinstance(item := wait_for(method(0, iterator, "__anext__")), Unknown):
            yield item
        yield Gap(item)


@model(asyncio.create_task, asyncio.ensure_future, asyncio.shield, asyncio.wrap_future)
def spawn(awaitable: Any, **_: object) -> Task:
    return (awaitable if type(awaitable) is Task else Task(partial(wait_for, awaitable))).start()


def spawn_all(awaitables: Any) -> list[Any]:
    return [wait_for(each) if type(each) is Gap else spawn(each) for each in collect(awaitables)]


@model(asyncio.run)
def _run(main: Any, **_: object) -> Any:
    return wait_for(main)


@model(asyncio.gather)
def _gather(*awaitables: Any, return_exceptions: Any = False) -> Task:
    def result(task: Any) -> object:
        if type(task) is Gap:
            return task
        error = task.exception() if truth(return_exceptions) is True else None
        return task.result() if error is None else error

    tasks = spawn_all(awaitables)
    return Task(lambda: [result(task) for task in tasks]).start()


@model(asyncio.wait_for)
def _within(awaitable: Any, timeout: object = None) -> Task:
    return Task(partial(wait_for, awaitable))


@model(asyncio.as_completed)
def as_completed(fs: Any, timeout: object = None) -> Any:
    return spawn_all(fs)


def wait(fs: Any, timeout: object = None, return_when: object = None) -> Any:
    """The order of a set of tasks depends on their addresses."""
    cause = derive(progress.arise("value", "wait"), spawn_all(fs))
    return cause, (cause if timeout is not None or return_when not in (None, "ALL_COMPLETED") else set())


models[id(asyncio.wait)] = lambda *args, **kwargs: Task(partial(wait, *args, **kwargs))
models[id(contextlib.asynccontextmanager)] = contextlib.contextmanager


@model(asyncio.sleep)
def _sleep(delay: Any, result: object = None) -> Task:
    return Task(lambda: pause(delay) or result)  # type: ignore[func-returns-value]


@model(asyncio.to_thread)
def _to_thread(function: Any, /, *args: Any, **kwargs: Any) -> Task:
    return defer(partial(call, 0, function, *args, **kwargs))


@model(asyncio.Semaphore, asyncio.BoundedSemaphore, asyncio.Lock, asyncio.Event, asyncio.timeout)
class Permit(StandIn):
    """A lock, a semaphore or an event. Nothing waits for one, since the host keeps to the tool's own limits."""

    def __init__(self, *_: object, **__: object) -> None:
        pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def acquire(self, *_: object, **__: object) -> bool:
        return True

    def is_set(self) -> Unknown:
        return progress.arise("value", "Event.is_set")

    release = wait = set = clear = close = shutdown = acquire
    locked = is_set


@model(asyncio.TaskGroup, asyncio.get_event_loop, asyncio.get_running_loop, asyncio.new_event_loop, asyncio.Runner)
class _Loop(Permit):
    def create_task(self, awaitable: Any, **_: object) -> Task:
        return spawn(awaitable)

    def run_until_complete(self, awaitable: Any) -> Any:
        return wait_for(awaitable)

    def run_in_executor(self, executor: object, function: Any, *args: Any) -> Task:
        return Task(partial(call, 0, function, *args)).start()

    def time(self) -> Unknown:
        return progress.arise("value", "loop.time")

    run = run_until_complete
