"""A pass: runs the cells so far, and reports the calls that they made.

A pass leaves its changes in the undo log. The next begins by going back to the last bookmark that its news leaves true:
one from before any statement that has changed, any call whose outcome has, and any variable that was lacking.
"""

from collections.abc import Mapping
from typing import Any, Final

from sptc_common import host, stopping

from .bookmarks import Bookmark, Bookmarks, Findings
from .cells import Cell, Step
from .natives.tasks import Task, unawaited, wait_for
from .natives.world import begin_cell, clock
from .plain import Plain
from .report import blocked_places
from .runtime.calls import call
from .runtime.doubts import FUNCTION, doubts
from .runtime.heap import feeds, large_changes, spoiled
from .runtime.progress import Halt, progress
from .runtime.unknown import Inspected, derive
from .tools import Tool
from .variables import Variables
from .wants import Tally, Wants

_BOOKMARK_AFTER_SECONDS: Final = 0.001
# A long pass reports what it has found this often, so that a call does not wait for computation after it.
_EARLY_REPORT_SECONDS: Final = 0.005
_MAX_BOOKMARKS: Final = 200


class Passes:
    def __init__(self, shapes: list[Any]) -> None:
        self._wants = Wants()
        self._variables = Variables({shape["name"]: Tool(shape, self._wants) for shape in shapes})
        self._bookmarks = Bookmarks()
        self._findings = Findings()
        self._cells: dict[int, Cell] = {}
        self._steps: list[Step] = []
        # How many steps the last pass began. It is missing if that pass was interrupted, at who knows what point.
        self._reached: int | None = None
        self._readings = 0
        self._complete = self._exhausted = False
        self._deadline = self._reported_at = 0.0
        self._reported_wants = 0
        # A pass that only warms the interpreter up sends no early report.
        self._quiet = False
        progress.on_poll = self._poll

    @stopping.shielded
    def run(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """Takes a `PassRequest`, and gives the final `PassReport`."""
        # The host sends each piece of news once, so none may be lost to an interrupt.
        host.calm()
        start = self._prepare(request)
        if start is None:
            return {**self._report(final=True), "complete": self._complete, "needs": self._needs()}
        self._quiet = request.get("quiet", False)
        try:
            stopping.listen()
            self._run_from(start, request["maxMs"] / 1000)
            host.calm()
        except host.Interrupt:
            host.calm()
            self._reached, self._exhausted = None, True
            self._findings.stops.append({"cell": progress.cell, "why": "time"})
        return self._conclude()

    def _prepare(self, request: Mapping[str, Any]) -> int | None:
        """Gives the step to start from, or nothing if the pass would do just what the last did."""
        reached, self._reached = self._reached, None
        names = request.get("variables")
        if names is not None:
            self._wants.forget()
        first_changed = self._wants.update(request["outcomes"])
        for number, text in request["texts"]:
            if text is None:
                self._variables.texts.pop(number, None)
            else:
                self._variables.texts[number] = text
        before = self._steps
        self._read_cells(request["cells"])
        same = next((at for at, pair in enumerate(zip(before, self._steps)) if pair[0] is not pair[1]), None)  # noqa: B905
        same = min(len(before), len(self._steps)) if same is None else same
        readings = sum(len(cell.settings["readings"]) for cell in self._cells.values())
        # A new reading of the clock matters only if a call is held up.
        reread = readings != self._readings and bool(progress.blocked)
        self._readings = readings
        segments = request["segments"]
        self._wants.max_open, progress.max_guesses = request["maxAhead"], request["maxGuesses"]

        if reached is not None and not (names is not None or segments or reread or first_changed is not None):
            stopped = reached < len(before) and all(
                step.cell is before[reached - 1].cell for step in self._steps[reached:]
            )
            if same == len(before) == len(self._steps) or (stopped and same >= reached):
                self._reached = reached
                return None

        def holds(bookmark: Bookmark) -> bool:
            outdated = first_changed is not None and first_changed < len(bookmark.tally.wants)
            return bookmark.steps <= same and not (outdated or reread or (segments and bookmark.findings.needs))

        marks = self._bookmarks.all
        usable = next((at for at in range(1, len(marks)) if not holds(marks[at])), len(marks))
        afresh = reached is None or names is not None or any(segment["name"][0] == "<" for segment in segments)
        return self._go_back(0 if afresh else usable, names, segments)

    def _read_cells(self, updates: list[Any]) -> None:
        self._cells = {update["id"]: self._cells.get(update["id"]) or Cell(update["id"]) for update in updates}
        for update in updates:
            self._cells[update["id"]].update(update)
        self._steps = [step for cell in self._cells.values() for step in cell.steps()]

    def _go_back(self, usable: int, names: list[Any] | None, segments: list[Any]) -> int:
        doubts.reset()
        progress.halted = False
        bookmark = self._bookmarks.go_back(usable)
        if not bookmark:
            for table in (spoiled, feeds, progress.blocked):
                table.clear()
            progress.depends_on_results = progress.unfinished = False
            if names is None:
                self._variables.rebuild()
            else:
                self._variables.forget([name for name, _ in names])
                self._bookmarks.ceiling = float("inf")
        self._variables.load(segments, [each.namespace for each in self._bookmarks.all])
        if not bookmark:
            bookmark = Bookmark(0, Tally(), Findings())
            self._bookmarks.add(bookmark)
        self._wants.tally, self._findings = bookmark.tally.copy(), bookmark.findings.copy()
        self._wants.ahead = self._exhausted = False
        large_changes.clear()
        return bookmark.steps

    def _run_from(self, start: int, seconds: float) -> None:
        marked_at = self._reported_at = host.clock()
        self._reported_wants = self._wants.tally.open
        stops, cell, reached = self._findings.stops, None, start
        for at, step in enumerate(self._steps[start:], start):
            if stops and stops[-1]["cell"] == step.cell.id:
                continue
            if self._wants.ahead:
                stops.append({"cell": step.cell.id, "why": "ahead"})
                continue
            if step.cell is not cell:
                cell = step.cell
                self._enter(cell, seconds)
            reached = at + 1
            self._attempt(step)
            may_mark = step.kind == "closed" and not stops and reached <= self._bookmarks.ceiling
            if (
                may_mark
                and host.clock() - marked_at >= _BOOKMARK_AFTER_SECONDS
                and len(self._bookmarks.all) < _MAX_BOOKMARKS
            ):
                self._bookmarks.add(Bookmark(reached, self._wants.tally, self._findings))
                marked_at = host.clock()
        self._reached = reached

    def _enter(self, cell: Cell, seconds: float) -> None:
        progress.cell = cell.id
        progress.halted = progress.open_loop = progress.stateful = False
        doubts.cautious = cell.settings["level"] == "cautious"
        clock.readings = cell.settings["readings"]
        self._deadline = host.clock() + seconds

    def _attempt(self, step: Step) -> None:
        progress.line = line = step.statement.line if step.statement else 0
        try:
            self._run_step(step)
        except host.Interrupt:
            raise
        except BaseException as error:
            why = "ahead" if self._wants.ahead else "time" if isinstance(error, Halt) else "error"
            line = progress.line if why == "ahead" else line
            self._findings.stops.append({"cell": step.cell.id, "why": why, **({"line": line} if line else {})})
            doubts.reset()

    def _run_step(self, step: Step) -> None:
        variables, needs = self._variables, self._findings.needs
        if step.kind == "start":
            doubts.unlikely = None
            needs.update(variables.hidden())
            begin_cell(step.cell.settings["seed"])
            return
        if step.kind == "ahead":
            self._look_ahead(step.cell)
            return
        if step.plain and self._run_plain(step, step.plain):
            return
        compiled = step.compiled
        if compiled is None:
            if step.kind == "closed":
                raise SyntaxError("The shadow cannot run this statement.")
            return
        needs.update(variables.lacking(compiled.reads), variables.lacking(variables.mentioned))
        # An open statement runs again with every delta, so one that only computes is left until it is closed.
        if step.kind == "open" and not variables.may_reach_tool(compiled.reads):
            return
        try:
            exec(compiled.code, progress.namespace)
        except Inspected as error:
            progress.namespace.update({name: derive(error.unknown) for name in compiled.assigns})
        if doubts.stack:
            doubts.close(0, FUNCTION)

    def _run_plain(self, step: Step, plain: Plain) -> bool:
        try:
            # Nothing can be reported while it runs.
            return plain.run(self._variables.builtins, self._report_early)
        except host.Interrupt:
            # Transformed code can be stopped at less cost.
            step.plain = None
            raise

    def _look_ahead(self, cell: Cell) -> None:
        """A `main` is taken to be called next, and a coroutine to be awaited. Any other such function is a guess."""
        for name in cell.uncalled():
            function = progress.namespace.get(name)
            if name == "main":
                wait_for(call(0, function))
            elif cell.settings["level"] == "aggressive":
                doubts.explore(progress.arise("unfinished"), lambda own: wait_for(call(0, own)), function)
        for task in unawaited:
            if type(task) is Task:
                task.start()

    def _poll(self) -> None:
        now = host.clock()
        if now > self._deadline:
            self._exhausted = True
            progress.halt()
        if now - self._reported_at >= _EARLY_REPORT_SECONDS:
            self._report_early()

    def _report_early(self) -> None:
        if self._wants.tally.open != self._reported_wants and not self._quiet:
            host.post({**self._report(final=False), "wants": self._wants.tally.wants, "needs": [*self._findings.needs]})
            self._reported_at, self._reported_wants = host.clock(), self._wants.tally.open

    def _needs(self) -> list[str]:
        to_come = [word for cell in self._cells.values() for word in cell.words_to_come()]
        # A variable can also be read by its name, through `globals()`.
        missed = {source[1] for sources in progress.blocked.values() for source in sources if source[0] == "value"}
        lacking = self._variables.lacking([*to_come, *self._variables.mentioned])
        return [*progress.uncopied.keys() & {*self._findings.needs, *missed, *lacking}]

    def _report(self, final: bool) -> dict[str, Any]:
        definitions, self._wants.definitions = self._wants.definitions, []
        return {"type": "report", "definitions": definitions, "final": final, "conclusive": False, "exhausted": False}

    def _conclude(self) -> dict[str, Any]:
        findings = self._findings
        behind = any(cell.stream.behind for cell in self._cells.values())
        conclusive = not (findings.stops or findings.needs or progress.unfinished or behind)
        self._complete = conclusive and not progress.blocked and not progress.depends_on_results
        return {
            **self._report(final=True),
            "wants": self._wants.tally.wants,
            "blocked": blocked_places(),
            "stops": findings.stops,
            "conclusive": conclusive,
            "complete": self._complete,
            "exhausted": self._exhausted,
            "needs": self._needs(),
        }
