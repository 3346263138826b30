"""The frames of functions, generators and comprehensions."""

import sys
from collections.abc import Generator
from types import TracebackType
from typing import Any, Self

from .doubts import FUNCTION, Abandon, doubts
from .gaps import Gap, cut, gap_of
from .items import add, set_item
from .iteration import elements
from .progress import progress
from .unknown import Inspected, Unknown, derive

_returned: list[object] = []
"""What has been returned under doubts. The unknown that a function gives instead may be any of these."""


def returning(entry: int, value: object) -> object:
    if doubts.depth > entry:
        _returned.append(value)
        doubts.jump(entry, FUNCTION, ())
    return value


def recover(entry: int) -> Unknown:
    """Gives the value of a function that an exception is leaving, if another path was waiting. Otherwise raises it."""
    error = sys.exception()
    cause = doubts.rejoin(entry, FUNCTION, error)
    if cause is not None:
        value = derive(cause, *_returned)
        if not doubts.stack:
            _returned.clear()
        return value
    if isinstance(error, Inspected):
        return derive(error.unknown)
    raise


class Yielder:
    """The frame of a generator.

    It is suspended only outside its own doubts. What it would have yielded under them is given later, as one gap.
    """

    def __init__(self) -> None:
        self.gap: Gap | None = None

    def __enter__(self) -> Self:
        self._outer = (doubts.floor, doubts.on_risk, doubts.at_risk)
        doubts.stand_on(len(doubts.stack))
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        if isinstance(error, Dropped):
            progress.halted = error.was_halted
            self._step_out()
            self.gap = None
            return True
        cause = doubts.rejoin(0, FUNCTION, error)
        if cause is None and isinstance(error, Inspected):
            cause = error.unknown
            self.gap = Gap(derive(cause, self.gap))
        self._step_out()
        return cause is not None

    def _step_out(self) -> None:
        floor, doubts.on_risk, doubts.at_risk = self._outer
        doubts.stand_on(floor)

    def give(self, value: object) -> Generator[object, Any, Any]:
        if doubts.depth > 0:
            cause = doubts.cause(0)
            self.gap = Gap(derive(cause, self.gap, value))
            return cause
        if self.gap is not None:
            yield from self.flush()
        own = (doubts.on_risk, doubts.at_risk) if doubts.on_risk != self._outer[1] else None
        self._step_out()
        try:
            return (yield value)
        except GeneratorExit:
            raise Dropped from None
        finally:
            self.__enter__()
            if own:
                doubts.on_risk, doubts.at_risk = own

    def give_all(self, source: object) -> Generator[object, Any]:
        for item in elements(source):
            yield from self.give(item)

    def flush(self) -> Generator[object, Any]:
        if doubts.depth == 0:
            gap, self.gap = self.gap, None
            yield from self.give(gap)


class Dropped(Abandon):
    """Unwinds a generator that is being collected. That can happen at any time, so none of its code may run."""

    def __init__(self) -> None:
        self.was_halted = progress.halted
        progress.halted = True


class Collector:
    """Builds the value of a comprehension. No bookmark and no outer doubt can know of it yet."""

    __slots__ = ("entry", "value")

    def __init__(self, empty: Any) -> None:
        self.value = empty
        self.entry = doubts.depth

    def append(self, item: object) -> None:
        items = self.value
        if doubts.depth > self.entry:
            cut(items, len(items), derive(doubts.cause(self.entry), item))
        elif (gap := gap_of(items)) is None:
            items.append(item)
        else:
            cut(items, len(items), derive(gap, item))

    def add(self, item: object) -> None:
        add(self.value, item)

    def put(self, key: object, item: object) -> None:
        set_item(item, self.value, key)
