"""Places where a pass may resume, so that heavy computation, and calls that have not changed, are gone through once."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from .runtime.doubts import doubts
from .runtime.heap import feeds, spoiled
from .runtime.progress import progress
from .runtime.undo import undo
from .wants import Tally


@dataclass
class Findings:
    """What a pass has learnt, other than its calls."""

    needs: set[str] = field(default_factory=set)
    stops: list[dict[str, Any]] = field(default_factory=list)

    def copy(self) -> Self:
        return replace(self, needs=self.needs.copy(), stops=self.stops.copy())


class Bookmark:
    """Holds all that the undo log does not, as it was after a number of `steps`. Each begins a layer of the log."""

    def __init__(self, steps: int, tally: Tally, findings: Findings) -> None:
        self.steps = steps
        self.tally = tally.copy()
        self.findings = findings.copy()
        self.namespace = progress.namespace.copy()
        self._tables: tuple[dict[Any, Any], ...] = (spoiled.copy(), feeds.copy(), progress.blocked.copy())
        self._flags = (progress.depends_on_results, progress.unfinished, doubts.unlikely)

    def restore(self) -> None:
        tables: tuple[dict[Any, Any], ...] = (progress.namespace, spoiled, feeds, progress.blocked)
        for table, contents in zip(tables, (self.namespace, *self._tables), strict=True):
            table.clear()
            table.update(contents)
        progress.depends_on_results, progress.unfinished, doubts.unlikely = self._flags


class Bookmarks:
    def __init__(self) -> None:
        self.all: list[Bookmark] = []
        # None is made after more steps than this, because the pass went on to use up an iterator that it held.
        self.ceiling: float = float("inf")

    def add(self, bookmark: Bookmark) -> None:
        if self.all:
            undo.mark()
        self.all.append(bookmark)

    def go_back(self, usable: int) -> Bookmark | None:
        """Undoes the last pass as far as the last of the first `usable` bookmarks that can be reached, if any."""
        at = usable - 1
        while at >= 0 and not all(layer.reversible for layer in undo.layers[at:]):
            if at > 0:
                self.ceiling = self.all[at].steps - 1
            at -= 1
        del self.all[at + 1 :]
        undo.undo_to(max(at, 0))
        if at < 0:
            return None
        self.all[at].restore()
        return self.all[at]
