"""Which variables some code may read. The host asks before it suspends a cell whose state is not all saved."""

import dis
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from types import CodeType
from typing import Any

from sptc_common import source
from sptc_state import Loader

from .compiling import compile_cell, forgive_awaits

_LOADS = {"LOAD_NAME", "LOAD_GLOBAL", "LOAD_FROM_DICT_OR_GLOBALS"}


class _FunctionFinder(Loader):
    """Compiles the model's functions in some segments, and makes nothing else of them."""

    def find(self, segments: Iterable[Mapping[str, Any]]) -> Iterator[CodeType]:
        for segment in segments:
            for chunk in segment["chunks"]:
                self._add_records(json.loads(chunk))
        for _, kind, head, _ in list(self._records.values()):
            text, place, qualname = self._decode_all(head[:3]) if kind == "function" else (None, None, None)
            if text:
                with suppress(Exception):
                    yield text.function(place, qualname, self._records[head[4][0]][3][::2])[0]


def _reads_of(codes: list[CodeType]) -> set[str]:
    """A variable that the top level is sure to have assigned is not read as it was, there or in a function."""
    reads: set[str] = set()
    replaced: set[str] = set()
    top_level = len(codes)
    for place, code in enumerate(codes):
        # For each place that a jump leads to, what had been assigned at every such jump.
        landings: dict[int, set[str]] = {}
        for instruction in dis.get_instructions(code):
            name = instruction.argval
            if instruction.offset in landings:
                replaced &= landings.pop(instruction.offset)
            if instruction.opcode in dis.hasjrel and place < top_level:
                landings[instruction.argval] = replaced & landings.get(instruction.argval, replaced)
            if instruction.opname in _LOADS and name not in replaced:
                reads.add(name)
            elif instruction.opname in ("STORE_NAME", "STORE_GLOBAL") and place < top_level:
                replaced.add(name)
        codes.extend(inner for inner in code.co_consts if isinstance(inner, CodeType))
    return reads


def names_read(sources: list[str], segments: list[Any], texts: list[Any], nesting_depth: int) -> list[str]:
    finder = _FunctionFinder({}, tools={}, compile_hook=forgive_awaits)
    finder.texts.update(texts)
    reads = {name for code in finder.find(segments) for name in _reads_of([code])}
    for text in sources:
        # An earlier cell may not have compiled.
        with suppress(Exception):
            compiled = compile_cell(source.normalize(text), "<reads>", nesting_depth)
            reads |= _reads_of([code for code in (compiled.body, compiled.value) if code])
    return sorted(reads)
