"""Pools, threads and queues. As with `tasks`, each piece of work runs to its end as soon as it is handed over."""

import asyncio
import concurrent.futures
import queue
import threading
from collections import deque
from functools import partial
from typing import Any

from ..runtime.calls import StandIn, call, method, model, models
from ..runtime.gaps import Gap
from ..runtime.items import append
from ..runtime.iteration import collect, newborn
from ..runtime.progress import progress
from ..runtime.unknown import Unknown
from .iterators import mapped
from .tasks import Parked, Permit, Task, as_completed, wait


class _Submit(StandIn):
    def __call__(self, function: Any, /, *args: Any, **kwargs: Any) -> Task:
        return Task(partial(call, progress.line, function, *args, **kwargs)).start()


@model(concurrent.futures.ThreadPoolExecutor)
class _Pool(Permit):
    submit = _Submit()

    def map(self, function: Any, *sources: Any, **_: object) -> Any:
        tasks = collect(mapped(partial(self.submit, function), *sources))
        return newborn(task if type(task) is Gap else task.result() for task in tasks)


@model(threading.Thread)
class _Thread(StandIn):
    def __init__(self, group: None = None, target: Any = None, name: str = "", args: Any = (), **rest: Any) -> None:
        self._task = Task(lambda: call(0, target, *collect(args), **(rest.get("kwargs") or {})))

    def start(self) -> None:
        self._task.start()

    def join(self, timeout: object = None) -> None:
        pass

    def is_alive(self) -> Unknown:
        return self._task.done()


class _Queue(StandIn):
    """A worker that finds it empty is parked. Its frames are gone by then, so the next item runs it from the top."""

    def __init__(self, empty: type[Exception], maxsize: object = 0) -> None:
        self._empty = empty
        self._items: deque[object] = deque()
        self._parked: list[Any] = []

    def put(self, item: object, *_: object, **__: object) -> None:
        append(self._items, item)
        if self._parked and type(self._parked[0]) is not Gap:
            Task(method(0, self._parked, "pop", 0)).start()

    def get(self, block: object = True, timeout: object = None) -> Any:
        if self._items:
            return method(0, self._items, "popleft")
        raise Parked(self._parked) if block is True and timeout is None else self._empty

    def get_nowait(self) -> Any:
        return self.get(block=False)

    def qsize(self) -> Any:
        return call(0, len, self._items)

    def empty(self) -> Any:
        return self.qsize() <= 0

    def join(self) -> None:
        pass

    put_nowait = put
    task_done = join


models[id(queue.Queue)] = partial(_Queue, queue.Empty)
models[id(asyncio.Queue)] = partial(_Queue, asyncio.QueueEmpty)
model(concurrent.futures.as_completed)(as_completed)
model(concurrent.futures.wait)(wait)
model(threading.Lock, threading.RLock, threading.Semaphore, threading.BoundedSemaphore, threading.Event)(Permit)
