"""Where the pass is, and how it is stopped."""

from collections.abc import Callable
from typing import Final, NoReturn

from .unknown import Signal, Source, Unknown

_TICKS_PER_POLL: Final = 100


class Halt(Signal):
    """Ends the pass. No frame stands in its way."""


class Progress:
    def __init__(self) -> None:
        self.namespace: dict[str, object] = {}
        # The variables of the real REPL of which there is no copy yet, each with the unknown that takes its place.
        self.uncopied: dict[str, Unknown] = {}
        self.cell = 0
        # The line of the call that is being made.
        self.line = 0
        self.ticks = 0
        self.halted = False
        self.on_poll: Callable[[], None] = lambda: None
        self.max_guesses = 0
        # Calls made so far, and those of them that were the first with their arguments.
        self.calls = 0
        self.new_calls = 0
        # The unknown that last arose from a call or from something unknowable.
        self.latest: Unknown | None = None
        # Something was made unknown only because the code is not finished.
        self.unfinished = False
        # A loop that is still being written has finished its first round, and may yet change what its calls are given.
        self.open_loop = False
        self.stateful = False
        # Which calls are made may depend on a result: there was a guess, a write, a handler or an unknown callee.
        self.depends_on_results = False
        # The places that held a call up, each with its sources.
        self.blocked: dict[tuple[int, int, str | None], frozenset[Source]] = {}

    def tick(self) -> None:
        self.ticks -= 1
        if self.ticks < 0:
            self.poll()

    def poll(self) -> None:
        if self.halted:
            raise Halt
        self.ticks = _TICKS_PER_POLL
        self.on_poll()

    def halt(self) -> NoReturn:
        self.halted = True
        self.ticks = 0
        raise Halt

    def arise(self, kind: str, name: str = "") -> Unknown:
        """Gives a new unknown, whose source is the present line."""
        self.latest = Unknown(frozenset({(kind, name, self.cell, self.line)}))
        return self.latest

    def block(self, tool: str | None, cause: Unknown) -> None:
        place = (self.cell, self.line, tool)
        self.blocked[place] = self.blocked.get(place, cause.sources_) | cause.sources_


progress: Final = Progress()
