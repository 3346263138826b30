"""Copies the state in slices, as sandbox/process/copies.ts asks for them."""

import gc
from collections.abc import Iterator, Mapping
from typing import Any

from sptc_common import host

from . import shapes, surroundings
from .writer import Segment, Texts, Writer, to_json

# What one more variable costs beyond its text.
_CHARS_PER_VARIABLE = 64
_STEPS_PER_CLOCK_CHECK = 16
# Python keeps these in every module.
_NOT_VARIABLES = frozenset(
    """__name__ __doc__ __package__ __loader__ __spec__ __builtins__ __annotate__ __conditional_annotations__
    __warningregistry__""".split()
)


class Copier:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._special: dict[int, list[object]] = {id(namespace): ["globals"]}
        self._max_chars = 0
        self._texts = Texts(0)
        self._names: list[str] = []
        self._writer: Writer | None = None
        self._started: dict[str, tuple[Segment, Iterator[None]]] = {}
        # The names before this one are copied.
        self._cursor = 0

    def configure(self, toolbox: object, max_chars: int) -> None:
        self._special[id(toolbox)] = ["tool"]
        self._max_chars = max_chars
        shapes.note_preloaded()
        surroundings.note_initial_settings()

    def add_tool(self, name: str, tool: object) -> None:
        self._special[id(tool)] = ["tool", name]

    def begin(self, first_text: int | None) -> tuple[list[str], list[int]]:
        """Starts over. With `first_text`, the host's texts are not to be relied on, and new ones start at that number.

        Returns the names of the variables, and the numbers of the texts that the host must keep.
        """
        if first_text is not None:
            self._texts = Texts(first_text)
        self._texts.start_copy()
        self._writer = Writer(self._texts, self._special)
        self._started = {}
        self._cursor = 0
        self._names = [name for name, (read, _) in surroundings.HIDDEN.items() if _is_touched(read)]
        self._names += [name for name in self._namespace if type(name) is str and name not in _NOT_VARIABLES]
        return self._names, self._texts.kept()

    def slice(self, request: Mapping[str, Any]) -> dict[str, object]:
        """Copies more of the variables that are named, or of all. No finalizer of the program's runs meanwhile."""
        collecting = gc.isenabled()
        gc.disable()
        try:
            return self._slice(request)
        except MemoryError:
            self.release()
            return {"crowded": True}
        finally:
            self._texts.parts = []
            if collecting:
                gc.enable()

    def release(self) -> None:
        """Lets go of the objects that the copy holds. It cannot go on after this."""
        self._writer = None
        self._started = {}

    def _slice(self, request: Mapping[str, Any]) -> dict[str, object]:
        writer = self._writer
        if writer is None:
            return {"crowded": True}
        deadline = host.stopwatch() + request["maxMs"]
        max_chars = writer.chars + request["maxChars"]
        parts = self._texts.parts
        touched: list[Segment] = []
        finished = True
        for step, _ in enumerate(self._steps(writer, request.get("names"), touched), 1):
            if writer.chars + writer.text_chars > self._max_chars:
                self.release()
                return {"overflow": touched[-1].name}
            is_late = step % _STEPS_PER_CLOCK_CHECK == 0 and host.stopwatch() > deadline
            if is_late or writer.chars + (sum(len(text) for _, text in parts) if parts else 0) > max_chars:
                finished = False
                break
        complete = finished and request.get("names") is None and request["pristine"]
        if complete:
            self._texts.end_copy()
            self.release()
        return {
            "progress": {"pieces": [_take_piece(each) for each in touched], "textParts": parts, "complete": complete},
            "finished": finished,
            "chars": max(writer.chars, writer.promised),
            "keptTexts": self._texts.kept() if complete else None,
        }

    def _steps(self, writer: Writer, wanted: list[str] | None, touched: list[Segment]) -> Iterator[None]:
        if wanted is None:
            while self._cursor < len(self._names):
                yield from self._advance(writer, self._names[self._cursor], touched)
                self._cursor += 1
            return
        names = [name for name in wanted if name in self._names]
        for name in names:
            yield from self._advance(writer, name, touched)
            names += self._started[name][0].dependencies.difference(names)

    def _advance(self, writer: Writer, name: str, touched: list[Segment]) -> Iterator[None]:
        if name not in self._started:
            value = surroundings.HIDDEN[name][0]() if name in surroundings.HIDDEN else self._namespace.get(name)
            segment = Segment(name)
            self._started[name] = (segment, writer.write(segment, value))
            writer.chars += _CHARS_PER_VARIABLE
        segment, steps = self._started[name]
        if not segment.done:
            touched.append(segment)
            # With `yield from`, the end of the slice would close the segment's generator.
            for _ in steps:
                yield


def _is_touched(read: Any) -> bool:
    try:
        return bool(read())
    except OSError:
        # The program has removed the folder that it was in.
        return False


def _take_piece(segment: Segment) -> dict[str, object]:
    chunks = [to_json(segment.records)] if segment.records else []
    segment.records.clear()
    return {
        "name": segment.name,
        "kind": "global",
        "chunks": chunks,
        "root": segment.root,
        "dependencies": sorted(segment.dependencies) if segment.done else [],
        "texts": sorted(segment.texts) if segment.done else [],
        "partial": segment.partial,
        "done": segment.done,
    }
