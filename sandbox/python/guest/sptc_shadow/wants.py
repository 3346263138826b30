"""The calls that a pass makes. Each gives its outcome if there is one, and is otherwise wanted and unknown."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Final

from sptc_common import values

from .natives.world import clock
from .runtime.doubts import doubts
from .runtime.gaps import gap_of
from .runtime.progress import progress
from .runtime.unknown import Unknown, unknown_in

type Shape = Mapping[str, Any]
type Want = tuple[int, int, int, int, bool, int, bool]

# A pass stops when this many calls have no result, or when their arguments come to this size.
_MAX_UNANSWERED: Final = 10_000
_MAX_UNANSWERED_BYTES: Final = 64 * 2**20


@dataclass(eq=False)
class KnownCall:
    size: int
    # Given once the host has been sent the call's definition.
    number: int = 0
    outcomes: list[Any] = field(default_factory=list)


@dataclass
class Tally:
    """What a pass has found so far. A bookmark holds a copy."""

    wants: list[Want] = field(default_factory=list)
    counts: dict[KnownCall, int] = field(default_factory=dict)
    # The calls that had no result, those of them that could launch, and the size of their arguments.
    unanswered: int = 0
    open: int = 0
    size: int = 0
    # However often one of these deterministic calls is made, it launches once.
    counted: set[KnownCall] = field(default_factory=set)

    def copy(self) -> Tally:
        return replace(self, wants=self.wants.copy(), counts=self.counts.copy(), counted=self.counted.copy())


def _as_host_sees(value: Any) -> object:
    """The host cannot tell a tuple from a list, or 2.0 from 2, and it names some outcomes by their arguments."""
    if isinstance(value, (list, tuple)):
        return [item if type(item) is str else _as_host_sees(item) for item in value]
    if isinstance(value, dict):
        return {key: _as_host_sees(item) for key, item in value.items()}
    return int(value) if type(value) is float and value.is_integer() and value else value


class Wants:
    def __init__(self) -> None:
        self.tally = Tally()
        # The definitions that the host has not been sent.
        self.definitions: list[dict[str, object]] = []
        self.max_open = 0
        # The pass was halted because it had run far enough ahead.
        self.ahead = False
        self._calls: dict[tuple[str, bytes], KnownCall] = {}
        self._numbered: list[KnownCall] = []

    def forget(self) -> None:
        self._calls.clear()
        self._numbered.clear()
        self.definitions.clear()

    def update(self, updates: list[Any]) -> int | None:
        """Takes in outcomes. Gives the place of the first want of the last pass that one of them concerns."""
        changed = {}
        for update in updates:
            name = update["call"]
            if isinstance(name, int):
                known = self._numbered[name - 1] if name <= len(self._numbered) else None
            else:
                known = self._find(name["tool"], values.decode(name["args"]))
            if known:
                start = update["from"]
                known.outcomes[start:] = [None] * (start - len(known.outcomes)) + update["outcomes"]
                changed[known.number] = start
        concerned = (at for at, want in enumerate(self.tally.wants) if want[1] >= changed.get(want[0], want[1] + 1))
        return next(concerned, None) if changed else None

    def outcome(self, shape: Shape, args: list[Any]) -> Any:
        """Makes one call, and gives its outcome or an unknown."""
        progress.tick()
        if progress.halted:
            progress.halt()
        name = shape["name"]
        doubt = doubts.cause() if doubts.guessing else doubts.unlikely
        if doubt is not None:
            progress.block(name, doubt)
        known = self._find(name, args)
        if known:
            known.number = known.number or self._define(known, name, args=values.encode(args))
        else:
            cause = unknown_in(args)
            progress.block(name, Unknown(frozenset()) if cause is None else cause)
            if not shape["write"]:
                return progress.arise("call", name)
            known = self._partial_write(name, args)
        outcome = self._want(shape, known, doubt is not None)
        return outcome or progress.arise("call", name)

    def _find(self, name: str, args: object) -> KnownCall | None:
        """Gives nothing if the arguments hold an unknown, or cannot cross."""
        try:
            key = values.key(_as_host_sees(args))
        except TypeError, RecursionError:
            return None
        known = self._calls.get((name, key))
        return known or self._calls.setdefault((name, key), KnownCall(len(key)))

    def _define(self, known: KnownCall, name: str, **definition: object) -> int:
        self._numbered.append(known)
        self.definitions.append({"number": len(self._numbered), "tool": name, **definition})
        return len(self._numbered)

    def _partial_write(self, name: str, args: list[Any]) -> KnownCall:
        """A write holds back the reads after it, so the host hears of it even when its arguments are not all known."""
        first = args[0]
        fields = []
        if isinstance(first, dict) and gap_of(first) is None:
            fields = [key for key, value in first.items() if unknown_in(value) is not None]
            first = {key: value for key, value in first.items() if key not in fields}
        # The empty name, which no tool has, keeps these apart from whole calls.
        known = self._find("", [name, first, fields])
        definition = {"args": values.encode([first])} if known else {}
        known = known or self._calls.setdefault(("", name.encode()), KnownCall(0))
        known.number = known.number or self._define(known, name, unknownFields=fields, **definition)
        return known

    def _want(self, shape: Shape, known: KnownCall, guess: bool) -> Any:
        tally = self.tally
        occurrence = tally.counts.get(known, 0)
        if guess and (doubt := doubts.guessing or doubts.at_risk):
            # A guess may never be made, so the count goes back when its doubt closes.
            doubt.entries.setdefault(known, (_count_again, tally, known, occurrence))
        if not shape["deterministic"]:
            tally.counts[known] = occurrence + 1
        progress.calls += 1
        if occurrence == 0 and not (tally.wants and tally.wants[-1][0] == known.number):
            progress.new_calls += 1
        # A round that repeats the last one's call is probably missing the line that moves it on.
        if progress.stateful and occurrence > 0 and not guess:
            guess = True
            progress.block(shape["name"], progress.arise("unfinished"))
        progress.depends_on_results |= guess or shape["write"]
        want = (known.number, occurrence, progress.cell, progress.line, guess, clock.timers, progress.open_loop)
        tally.wants.append(want)
        outcome = known.outcomes[occurrence] if occurrence < len(known.outcomes) else None
        if not outcome:
            self._count_unanswered(shape, known, guess)
        return outcome

    def _count_unanswered(self, shape: Shape, known: KnownCall, guess: bool) -> None:
        tally = self.tally
        tally.unanswered += 1
        if known not in tally.counted:
            tally.size += known.size
            if not guess and (not shape["write"] or shape.get("varies")):
                tally.open += 1
                if shape["deterministic"]:
                    tally.counted.add(known)
        self.ahead = (
            tally.open > self.max_open
            or tally.unanswered > _MAX_UNANSWERED + self.max_open
            or tally.size > _MAX_UNANSWERED_BYTES
        )
        if self.ahead:
            progress.halt()


def _count_again(tally: Tally, known: KnownCall, occurrence: int, _cause: Unknown) -> None:
    tally.counts[known] = occurrence
