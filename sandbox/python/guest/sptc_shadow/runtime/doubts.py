"""Paths that only might run.

Where a branch cannot be decided, the shadow opens a *doubt* and runs the arm anyway. A doubt lasts until a *frame*
ends: the arm, a round of a loop, the loop, or the function. Frames are numbered by their nesting in the function, which
is level 0. There the paths rejoin, and whatever changed under the doubt is *blurred*, that is, made unknown. A jump
made under a doubt is not taken. It is noted, and leaves a new doubt that lasts until the jump's target. So

    if unknown: continue     doubts the rest of this round, and no later one
    if unknown: break        doubts the rest of the loop, and nothing after it

A *mild* doubt is what follows a handler that would jump if a pending reply did not parse. Replies are taken to parse,
so calls under it are not guesses, but nothing that it changes is trusted afterwards.
"""

from collections.abc import Callable, Hashable, Iterable
from types import BuiltinFunctionType, FrameType, FunctionType, ModuleType
from typing import Any, Final

from .undo import Entry
from .unknown import MISSING, Inspected, Signal, Unknown, derive, either

FUNCTION: Final = 0
ARM: Final = 1_000
_DEFINITIONS: Final = (ModuleType, FunctionType, BuiltinFunctionType, type)


class Abandon(Signal):
    """Takes the place of a jump under a doubt. It unwinds to the nearest frame where a path is waiting."""


def ends_only_path(error: BaseException | None) -> bool:
    """Anything else ends the whole pass."""
    return error is None or isinstance(error, (Abandon, Exception, Inspected, SystemExit))


def blurred(old: object, new: object, cause: Unknown) -> object:
    """Gives a variable's value after a doubt. If only the doubt defined or imported it, code that runs needs that."""
    return new if old is MISSING and isinstance(new, _DEFINITIONS) else either(old, new, cause)


class Changes:
    """What has changed since some point: the variables `names` of a Python frame, and whatever `heap` has recorded."""

    __slots__ = ("cause", "entries", "frame", "names", "values")

    def __init__(self, cause: Unknown, frame: FrameType | None, names: tuple[str, ...]) -> None:
        self.cause = cause
        self.frame = frame
        self.names = names
        variables = frame.f_locals if frame and names else {}
        self.values = [variables.get(name, MISSING) for name in names]
        self.entries: dict[Hashable, Entry] = {}

    def blur(self) -> None:
        for blur, *arguments in reversed(self.entries.values()):
            blur(*arguments, self.cause)
        variables = self.frame.f_locals if self.frame and self.names else {}
        for name, old in zip(self.names, self.values, strict=True):
            new = variables.get(name, MISSING)
            if new is not old:
                variables[name] = blurred(old, new, self.cause)


class Doubt(Changes):
    __slots__ = ("escapes", "mild", "until")

    until: int
    mild: bool
    # The levels that jumps under it were for, each with the variables that its frame assigns.
    escapes: dict[int, tuple[str, ...]]


class Doubts:
    def __init__(self) -> None:
        self.stack: list[Doubt] = []
        # Whether an exception that might be raised casts doubt on what follows it.
        self.cautious = False
        self.reset()

    def reset(self) -> None:
        self.stack.clear()
        # A generator resumes under any number of doubts, so depths are counted from where it did.
        self.floor = 0
        self.depth = 0
        # The innermost doubt that is not mild.
        self.guessing: Doubt | None = None
        # Why the rest of the cell will probably not run, or not as the shadow runs it.
        self.unlikely: Unknown | None = None
        # Tells the innermost `try` statement that its body might raise, and holds what that has changed since.
        self.on_risk: Callable[[Unknown], None] | None = None
        self.at_risk: Changes | None = None
        # How many handlers are being run only because their bodies might have raised.
        self.handlers = 0

    def stand_on(self, floor: int) -> None:
        self.floor = floor
        self.depth = len(self.stack) - floor

    def open(
        self,
        until: int,
        cause: Unknown,
        frame: FrameType | None = None,
        names: tuple[str, ...] = (),
        mild: bool = False,
    ) -> None:
        doubt = Doubt(cause, frame, names)
        doubt.until, doubt.mild, doubt.escapes = until, mild, {}
        self.stack.append(doubt)
        self.depth += 1
        if not mild:
            self.guessing = doubt

    def cause(self, entry: int | None = None) -> Unknown:
        """Gives what the doubts opened since depth `entry`, or all of them, depend on."""
        doubted = self.stack if entry is None else self.stack[self.floor + entry :]
        return Unknown(frozenset().union(*[doubt.cause.sources_ for doubt in doubted]))

    def jump(self, entry: int, level: int, names: tuple[str, ...]) -> None:
        """Comes before a jump to the frame at `level`, which was entered at depth `entry`."""
        if self.depth > entry:
            self.stack[-1].escapes[level] = names
            raise Abandon

    def risk(self, cause: Unknown) -> None:
        """Notes an operation on an unknown that fails for some values, such as parsing it."""
        if self.on_risk:
            self.on_risk(cause)

    def may_raise(self, cause: Unknown) -> None:
        """Notes that a check which could only raise is undecided."""
        self.risk(cause)
        if self.cautious:
            self.unlikely = cause

    def rejoin(self, entry: int, level: int, error: BaseException | None = None) -> Unknown | None:
        """Ends a frame, which `error` may be leaving. If a path was waiting here, it goes on, and this gives why."""
        if not ends_only_path(error):
            return None
        waiting = range(self.floor + entry, len(self.stack))
        first = next((index for index in waiting if self.stack[index].until >= level), None)
        if first is None:
            return None
        cause = self.close(first - self.floor, level)
        if not (error is None or isinstance(error, Signal)):
            self.may_raise(cause)
        return cause

    def close(self, entry: int, level: int, jumps_are_mild: bool = False) -> Unknown:
        """Blurs the doubts opened since depth `entry`. Those that reach a frame below `level` are opened anew."""
        cause = self.cause(entry)
        closed = self.stack[self.floor + entry :]
        del self.stack[self.floor + entry :]
        self.depth = entry
        self.guessing = next((doubt for doubt in reversed(self.stack) if not doubt.mild), None)
        for doubt in reversed(closed):
            doubt.cause = cause
            doubt.blur()
        if lasting := [target for target in _targets(closed, jumps_are_mild) if target[0] < level]:
            frame = next((doubt.frame for doubt in closed if doubt.frame), None)
            # Of two for one frame, the one that is not mild sorts last, and wins.
            ordered = sorted(lasting, key=lambda target: (target[0], not target[2]))
            for until, names, mild in {target[0]: target for target in ordered}.values():
                self.open(until, cause, frame, names, mild)
        return cause

    def explore(self, cause: Unknown, work: Callable[..., object], *arguments: object) -> Any:
        """Runs code that only might run, and that assigns no local variable. Gives an unknown for its value."""
        entry = self.depth
        self.open(ARM, cause)
        try:
            value = work(*arguments)
        except BaseException as error:
            if self.rejoin(entry, ARM, error) is None:
                raise
            return derive(cause)
        self.close(entry, FUNCTION)
        return derive(cause, value)


def _targets(closed: list[Doubt], jumps_are_mild: bool) -> Iterable[tuple[int, tuple[str, ...], bool]]:
    for doubt in closed:
        yield doubt.until, doubt.names, doubt.mild or jumps_are_mild
        for level, names in doubt.escapes.items():
            yield level, names, jumps_are_mild


doubts: Final = Doubts()
