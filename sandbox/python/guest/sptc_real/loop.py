"""asyncio on the scheduler of waiting.py, made forgiving in the ways that models need.

`asyncio.run` works inside a cell that already awaits at its top level. And a plain value can be awaited or gathered, so
that `await llm(x)` is right whether or not the tool blocks.
"""

import asyncio
import builtins
import functools
import inspect
import itertools
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from types import TracebackType
from typing import Any

from sptc_common import stopping

from .link import link
from .numbering import Numbered
from .waiting import Reason, outside_asyncio, scheduler

AWAITABLE = "__sptc_awaitable__"
_TURNS_PER_POLL = 50

# Where exceptions had got to when they ended a task. One that has gone no further was never caught.
parked: list[TracebackType | None] = []


class Task(Numbered, asyncio.Task[Any]):
    pass


class EventLoop(asyncio.BaseEventLoop):
    _ready: Any
    _stopping: bool

    def __init__(self) -> None:
        super().__init__()
        self._selector = self
        self._busy_turns = itertools.cycle(reversed(range(_TURNS_PER_POLL)))

    def time(self) -> float:
        return link.now()

    def select(self, timeout: float | None) -> list[object]:
        link.check()
        if timeout != 0:
            scheduler.wait(Reason.LOOP, lambda: self._ready or self._stopping, timeout)
        elif next(self._busy_turns) == 0 and not scheduler.start_job() and link.pending:
            # A task that polls must not keep jobs and results out.
            link.exchange(0)
        return []

    def call_at(self, when: float, callback: Callable[..., object], *args: Any, context: Any = None) -> Any:  # type: ignore[override]
        return super().call_at(when, _fire, callback, *args, context=context)

    def create_task(self, coro: Any, **options: Any) -> Any:
        coro = _as_coroutine(coro)
        is_plain = not self.get_task_factory() and not self.is_closed()
        task = Task(coro, loop=self, **options) if is_plain else super().create_task(coro, **options)
        task.add_done_callback(_park)
        return task

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        """An interrupt may land in one of asyncio's own callbacks, which would report it as the program's failure."""
        if not stopping.halted():
            super().call_exception_handler(context)

    async def shutdown_default_executor(self, timeout: float | None = None) -> None:
        """The cell waits for its jobs anyway."""

    def _process_events(self, events: list[object]) -> None:
        """There are no sockets."""

    def _write_to_self(self) -> None:
        """No other thread can need to wake the loop."""


def _fire(callback: Callable[..., object], *args: object) -> None:
    link.timer_fired()
    callback(*args)


def _park(task: Any) -> None:
    if task._exception is not None:
        parked.append(task._exception.__traceback__)


async def _resolved(value: object) -> object:
    return await value if inspect.isawaitable(value) else value


def _as_coroutine(value: object) -> Coroutine[Any, Any, Any]:
    return value if asyncio.iscoroutine(value) else _resolved(value)


def awaitable(value: object) -> Awaitable[Any]:
    """The value, or else a coroutine that gives it. A function is left to fail: its call was forgotten."""
    return value if inspect.isawaitable(value) or inspect.iscoroutinefunction(value) else _resolved(value)  # type: ignore[return-value]


def _forgive(name: str, convert: Callable[[tuple[Any, ...]], Iterable[object]]) -> None:
    strict = getattr(asyncio, name)

    @functools.wraps(strict)
    def forgiving(*args: Any, **options: Any) -> object:
        return strict(*convert(args), **options)

    setattr(asyncio, name, forgiving)


def _start_in_order(given: Iterable[object]) -> list[Any]:
    """`as_completed` would start them in the order of their addresses."""
    return [asyncio.ensure_future(each) for each in {id(each): each for each in map(awaitable, given)}.values()]


def _allow_nested_runs() -> None:
    strict = asyncio.run

    @functools.wraps(strict)
    def run(main: Any, **options: Any) -> object:
        with outside_asyncio():
            return strict(main if inspect.iscoroutinefunction(main) else _as_coroutine(main), **options)

    vars(asyncio)["run"] = run


def install() -> None:
    policy: Any = asyncio.events._get_event_loop_policy()
    policy._loop_factory = EventLoop
    vars(asyncio).update(EventLoop=EventLoop, SelectorEventLoop=EventLoop)
    setattr(builtins, AWAITABLE, awaitable)
    _allow_nested_runs()
    _forgive("gather", lambda args: map(awaitable, args))
    for name in ("wait_for", "ensure_future", "shield"):
        _forgive(name, lambda args: (*map(awaitable, args[:1]), *args[1:]))
    _forgive("as_completed", lambda args: map(_start_in_order, args))
