"""The frames of `if`, `match` and `try` statements."""

import sys
from types import FrameType
from typing import Any

from .doubts import ARM, FUNCTION, Abandon, Changes, doubts, ends_only_path
from .operators import truth
from .progress import progress
from .unknown import Unknown, derive, part_of, unknown_in


class Fork:
    """An undecided `if`. Its first arm's doubt is open from the start."""

    __slots__ = ("cause", "entry", "frame", "mild", "names")

    def __init__(self, cause: Unknown, frame: FrameType, names: tuple[str, ...], mild: bool = False) -> None:
        self.cause = cause
        self.mild = mild
        self.frame = frame
        self.names = names
        self.enter()

    def enter(self) -> None:
        self.entry = doubts.depth
        doubts.open(ARM, self.cause, self.frame, self.names, self.mild)

    def leave(self) -> None:
        doubts.close(self.entry, ARM)


def fork(test: Any, names: tuple[str, ...]) -> bool | Fork:
    if test is True or test is False:
        return test
    decided = truth(test)
    return decided if type(decided) is bool else Fork(decided, sys._getframe(1), names)


def survives(arm: bool | Fork) -> bool:
    """Says whether the exception that is leaving an arm ended only a path that might not have been taken."""
    return type(arm) is Fork and doubts.rejoin(arm.entry, ARM, sys.exception()) is not None


def undecided_subject(subject: object) -> Unknown | None:
    """A pattern may look at any part of what it is matched against."""
    cause = unknown_in(subject)
    return None if cause is None else derive(cause, subject)


class Attempt:
    """A `try` statement that has handlers.

    A pending call is taken to succeed, so that the body's calls are wanted. But once the body has done something that
    fails for some values of an unknown, it is *at risk*. Then what it goes on to change is blurred at its end, and
    every handler is run under a doubt.
    """

    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names
        self.frame = sys._getframe(1)
        self.error: Any = None
        self.completed = False
        self._unhandled = False
        self._changes: Changes | None = None
        self._ended = False
        self._outer = (doubts.on_risk, doubts.at_risk, doubts.unlikely)
        doubts.on_risk = self._put_at_risk

    def _put_at_risk(self, cause: Unknown) -> None:
        if self._changes is None and not self._ended:
            self._changes = doubts.at_risk = Changes(derive(cause), self.frame, self.names)

    def result(self, value: object) -> object:
        """For a `return` in the body."""
        return value if self._changes is None else derive(self._changes.cause, value)

    def fail(self) -> None:
        self.error = sys.exception()
        self._unhandled = True

    def end_body(self) -> None:
        self._ended = True
        # Unless the body has completed or raised, a jump of its own is in progress.
        self._jumping = not (self.completed or self._unhandled or isinstance(sys.exception(), Abandon))
        doubts.on_risk, doubts.at_risk = self._outer[:2]
        if progress.halted:
            self._changes = None
        if self._changes is not None:
            progress.depends_on_results = True
            self._changes.blur()
            doubts.unlikely = self._outer[2]

    def needs_handler(self) -> bool:
        return self._unhandled or self._changes is not None

    def handles(self, kinds: Any, names: tuple[str, ...]) -> bool:
        if self._unhandled or self._changes is None:
            self._unhandled = unknown_in(kinds) is None and not isinstance(self.error, kinds)
            self._changes = None
            return not self._unhandled
        self._entry = doubts.depth
        self.error = part_of(self._changes.cause)
        doubts.open(ARM, self._changes.cause, self.frame, names)
        doubts.handlers += 1
        return True

    def end_handler(self, error: BaseException | None) -> bool:
        """Says whether `error`, which is leaving the handler, stops here."""
        if self._changes is None or not ends_only_path(error):
            return False
        doubts.handlers -= 1
        doubts.close(self._entry, FUNCTION if self._jumping else ARM, jumps_are_mild=not doubts.cautious)
        return True

    def otherwise(self, names: tuple[str, ...]) -> bool | Fork:
        """For the `else` clause."""
        if self._changes is None or not self.completed:
            return self.completed
        return Fork(self._changes.cause, self.frame, names, mild=not doubts.cautious)

    def finish(self) -> None:
        if self._unhandled:
            raise self.error
