"""Loops. An unknown test, or an exit that is undecided, puts the rest of a loop under a doubt.

Its further rounds are guesses, and are run for as long as they find new calls. Then come two rounds in which all that
the loop has changed is unknown, which show what else it may change. A gap among the items gets two such rounds too.
"""

import sys
from collections.abc import Iterator
from itertools import repeat
from types import TracebackType
from typing import Any, Final, Self

from .doubts import doubts
from .gaps import Gap, gap_of
from .heap import before_use
from .iteration import elements, is_iterator
from .operators import truth
from .progress import progress
from .unknown import MISSING, Unknown, part_of

_MAX_ROUNDS_WITHOUT_CALLS: Final = 8
_BLURRED_ROUNDS: Final = 2


class Loop:
    """The frame of a loop is at `level`, and that of each round at the next. A `while` loop has no `source`."""

    __slots__ = ("entry", "exhausted", "frame", "level", "names", "round", "source")

    def __init__(self, level: int, names: tuple[str, ...], source: Any = MISSING) -> None:
        self.level = level
        self.names = names
        self.source = source
        self.frame = sys._getframe(1)
        self.entry = self.round = doubts.depth
        # The test of a `while` loop has been false, or may have been.
        self.exhausted = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        return doubts.depth > self.entry and doubts.rejoin(self.entry, self.level, error) is not None

    def __iter__(self) -> Iterator[Any]:
        source = self.source
        guesses: _Guesses | None = None
        gap = None
        for item in repeat(None) if source is MISSING else elements(source):
            progress.ticks -= 1
            if progress.ticks < 0:
                progress.poll()
            if doubts.depth > self.entry:
                guesses = guesses or _Guesses(source)
                if not guesses.go_on(self.entry):
                    cause = doubts.close(self.entry, self.level + 1)
                    yield from self._unknown_rounds(Unknown(cause.sources_, (item, source)))
                    return
            if type(item) is Gap:
                gap = item
                yield from self._unknown_rounds(item)
                continue
            self.round = doubts.depth
            yield item
            if doubts.depth > self.round:
                doubts.rejoin(self.round, self.level + 1)
        # The body may have made the list shorter than the place that the loop had reached.
        if gap is None and type(source) is list and (gap := gap_of(source)) is not None:
            yield from self._unknown_rounds(gap)

    def _unknown_rounds(self, item: Unknown) -> Iterator[Any]:
        for _ in range(_BLURRED_ROUNDS):
            self.round = doubts.depth
            doubts.open(self.level + 1, item, self.frame, self.names)
            yield part_of(item)
            doubts.rejoin(self.round, self.level + 1)

    def goes_on(self, test: Any) -> bool:
        decided = truth(test)
        if decided is not True:
            self.exhausted = True
        if type(decided) is bool:
            return decided
        doubts.open(self.level, decided, self.frame, self.names)
        return True

    def survives(self) -> bool:
        """Says whether the exception that is leaving a round ended only a path that might not have been taken."""
        return doubts.depth > self.round and doubts.rejoin(self.round, self.level + 1, sys.exception()) is not None

    def leave(self) -> None:
        doubts.jump(self.entry, self.level, self.names)

    def skip(self) -> None:
        doubts.jump(self.round, self.level + 1, self.names)


class _Guesses:
    """The progress of a loop whose further rounds only might run."""

    def __init__(self, source: object) -> None:
        self.source = source
        self.guessed = 0
        self.without_calls = 0
        self.calls = progress.calls
        self.new_calls = progress.new_calls - 1

    def go_on(self, entry: int) -> bool:
        if is_iterator(self.source):
            before_use(self.source)
        found_call = progress.new_calls > self.new_calls
        self.without_calls = 0 if found_call else self.without_calls + 1
        may_find_one = progress.calls == self.calls and entry == 0 and self.without_calls <= _MAX_ROUNDS_WITHOUT_CALLS
        self.calls, self.new_calls = progress.calls, progress.new_calls
        if doubts.guessing:
            self.guessed += 1
        return self.guessed <= progress.max_guesses and (found_call or may_find_one)
