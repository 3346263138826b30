"""Writes variables as segments, a little at a time, and without recursion."""

import json
from collections import deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from .records import VERSION, Parts, Uncopyable
from .shapes import Shapes
from .surroundings import FileBytes

# A string this long is a text, which the next copy does not send again.
_TEXT_CHARS = 2048
_TEXT_PART_CHARS = 1_000_000
_ITEMS_PER_RECORD = 256
_CHARS_PER_ITEM = 6
_MAX_JSON_INT = 1 << 2000
_SMALL_ATOMS = frozenset(map(id, (bool, float, type(None))))
_COLLECTIONS = {id(kind): kind.__name__ for kind in (list, tuple, set, frozenset)}

to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


class Texts:
    """The long strings that the host has.

    One is known again by its address, length and hash. A reference to it would keep it from being freed.
    """

    def __init__(self, first_number: int) -> None:
        self.parts: list[tuple[int, str]] = []
        self._next = first_number
        self._sent: dict[Hashable, int] = {}
        self._used: dict[Hashable, int] = {}
        self._checkpointed: dict[Hashable, int] = {}

    def start_copy(self) -> None:
        self._sent = self._checkpointed | self._used
        self._used = {}

    def end_copy(self) -> None:
        self._sent = self._checkpointed = dict(self._used)

    def kept(self) -> list[int]:
        return list(self._sent.values())

    def find(self, key: Hashable) -> int | None:
        number = self._sent.get(key)
        if number is not None:
            self._used[key] = number
        return number

    def reserve(self) -> int:
        self._next += 1
        return self._next - 1

    def note_sent(self, key: Hashable, number: int) -> None:
        self._sent[key] = self._used[key] = number


class Segment:
    """One variable's part of a copy."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.root = ""
        self.records: list[object] = []
        self.dependencies: set[str] = set()
        self.texts: set[int] = set()
        self.partial = False
        self.done = False
        self.pending: deque[tuple[int, Parts]] = deque()
        self.pending_texts: list[tuple[Hashable, int, Any]] = []


class Writer:
    """One copy. An object is written by the first segment that reaches it, and the others depend on that one."""

    def __init__(self, texts: Texts, special: Mapping[int, list[object]]) -> None:
        # About how many characters the records take, and how many the texts do, sent or not.
        self.chars = 0
        self.text_chars = 0
        # The least that the records which have been found will come to.
        self.promised = 0
        self._texts = texts
        self._special = special
        self._shapes = Shapes()
        # Each object is held, so that no other can take its address.
        self._seen: dict[int, tuple[object, object, Segment | None]] = {}
        self._seen_texts: dict[Hashable, tuple[int, Segment]] = {}

    def write(self, segment: Segment, value: object) -> Iterator[None]:
        """Yields whenever it could stop."""
        segment.root = to_json([VERSION, self._encode(value, segment)])
        pending, records = segment.pending, segment.records
        while pending or segment.pending_texts:
            if segment.pending_texts:
                yield from self._send_text(*segment.pending_texts.pop())
                continue
            number, (kind, head, items) = pending.popleft()
            self.chars += 16
            encoded_head = self._encode_all(head, segment) if head else ()
            for start in range(0, len(items) or 1, _ITEMS_PER_RECORD):
                some = self._encode_all(items[start : start + _ITEMS_PER_RECORD], segment)
                records.append((number, "more", (), some) if start else (number, kind, encoded_head, some))
                yield
        segment.done = True

    def _encode_all(self, values: Sequence[Any], segment: Segment) -> list[object]:
        encoded = []
        chars = 0
        for value in values:
            kind = type(value)
            if kind is str and len(value) < _TEXT_CHARS:
                chars += len(value)
            elif not (kind is int and -_MAX_JSON_INT < value < _MAX_JSON_INT) and id(kind) not in _SMALL_ATOMS:
                value = self._encode(value, segment)
            encoded.append(value)
        self.chars += chars + _CHARS_PER_ITEM * len(encoded)
        return encoded

    def _encode(self, value: Any, segment: Segment) -> object:
        kind = type(value)
        seen = self._seen.get(id(value))
        if seen:
            _, encoded, owner = seen
            if owner is not None and owner is not segment:
                segment.dependencies.add(owner.name)
            return encoded
        if id(value) in self._special:
            return self._special[id(value)]
        if kind is dict:
            return self._record(value, ("dict", (), list(chain.from_iterable(value.items()))), segment)
        if id(kind) in _COLLECTIONS:
            return self._record(value, (_COLLECTIONS[id(kind)], (), tuple(value)), segment)
        if kind is str or kind is bytes or kind is FileBytes:
            return self._encode_text(value, segment)
        if kind is int and not -_MAX_JSON_INT < value < _MAX_JSON_INT:
            self.chars += value.bit_length() // 4
            return ["int", hex(value)]
        if kind is int or id(kind) in _SMALL_ATOMS:
            return value
        return self._encode_object(value, segment)

    def _encode_object(self, value: object, segment: Segment) -> object:
        try:
            shape = self._shapes.of(value)
        except MemoryError:
            raise
        except Exception as error:
            segment.partial = True
            return ["lost", str(error) if isinstance(error, Uncopyable) else "object"]
        if isinstance(shape, Parts):
            self.chars += 64
            return self._record(value, shape, segment)
        self._seen[id(value)] = (value, shape, None)
        return shape

    def _record(self, value: object, parts: Any, segment: Segment) -> object:
        reference = (len(self._seen),)
        self._seen[id(value)] = (value, reference, segment)
        segment.pending.append((reference[0], parts))
        self.promised += _CHARS_PER_ITEM * len(parts[2])
        return reference

    def _encode_text(self, value: Any, segment: Segment) -> object:
        is_file = type(value) is FileBytes
        if not is_file and len(value) < _TEXT_CHARS:
            self.chars += len(value)
            return value if type(value) is str else ["bytes", value.decode("latin-1")]
        key = value.key if is_file else (id(value), len(value), hash(value), type(value) is str)
        if key not in self._seen_texts:
            number = self._texts.find(key)
            if number is None:
                number = self._texts.reserve()
                segment.pending_texts.append((key, number, value))
            self._seen_texts[key] = (number, segment)
            self.text_chars += value.size if is_file else len(value)
        number, owner = self._seen_texts[key]
        if not owner.done and owner is not segment:
            segment.dependencies.add(owner.name)
        segment.texts.add(number)
        return ["text", number] if type(value) is str else ["bytes", ["text", number]]

    def _send_text(self, key: Hashable, number: int, value: Any) -> Iterator[None]:
        whole = value.read() if type(value) is FileBytes else value
        for start in range(0, len(whole) or 1, _TEXT_PART_CHARS):
            part = whole[start : start + _TEXT_PART_CHARS]
            self._texts.parts.append((number, part if isinstance(part, str) else part.decode("latin-1")))
            yield
        self._texts.note_sent(key, number)
