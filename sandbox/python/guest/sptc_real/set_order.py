"""Restores sets in the order that they had, so that a cell which walks one can be replayed.

A set is walked in the order of its table's slots. A member takes the first free slot on a path that its hash decides,
so the order depends on the table's size and on who came first, and adding the members in their order often gives
another. This works out slots that do give it, and then fills the table so that each member lands in its own.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from sptc_state import Loader

# These are CPython's. If they change, a set is restored in another order, and is otherwise the same.
_MIN_SIZE = 8
_LINEAR_PROBES = 9
_PERTURB_SHIFT = 5
_HASH_MASK = 2**32 - 1

_MAX_PROBES = 60
_SIZES_TRIED = 8
_MAX_MEMBERS = 50_000

# A slot, how far along their paths all the members up to this one are, and the same for the member before.
type _Choice = tuple[int, int, _Choice | None]


class _Filler:
    """Takes up one slot for a while."""

    def __init__(self, slot: int) -> None:
        self.slot = slot

    def __hash__(self) -> int:
        # The high bits keep it from being compared with a small number.
        return self.slot | 0x5A000000


def _path(code: int, size: int) -> Iterator[int]:
    perturb = code & _HASH_MASK
    slot = perturb % size
    while True:
        yield from range(slot, slot + 1 + (_LINEAR_PROBES if slot + _LINEAR_PROBES < size else 0))
        perturb >>= _PERTURB_SHIFT
        slot = (slot * 5 + 1 + perturb) % size


def _find_slots(codes: list[int], size: int) -> list[int] | None:
    """Rising slots, as near to the starts of their paths as can be."""
    # A later slot is worth keeping only if it is cheaper.
    choices: list[_Choice] = [(-1, 0, None)]
    for code in codes:
        earlier, choices, place = choices, [], 0
        for slot, depth in sorted(zip(islice(_path(code, size), _MAX_PROBES), range(_MAX_PROBES), strict=True)):
            while place < len(earlier) and earlier[place][0] < slot:
                place += 1
            if place and (not choices or earlier[place - 1][1] + depth < choices[-1][1]):
                choices.append((slot, earlier[place - 1][1] + depth, earlier[place - 1]))
        if not choices:
            return None
    slots, choice = [], choices[-1]
    while choice[2]:
        slots.append(choice[0])
        choice = choice[2]
    return slots[::-1]


def _fill(target: set[Any], members: list[Any], codes: list[int], slots: list[int], size: int) -> None:
    """Fillers take the members' slots, and all before those on their paths. Then each makes way for its member."""
    taken = set(slots)
    for code, slot in zip(codes, slots, strict=True):
        taken.update(iter(_path(code, size).__next__, slot))
    # An empty set that is given a quarter to a half of `size` members at once makes its table that size.
    least = max(size // 4, 5) if size > _MIN_SIZE else 0
    taken.update([*islice((slot for slot in range(size) if slot not in taken), max(0, least - len(taken)))])
    fillers = {slot: _Filler(slot) for slot in taken}
    target.clear()
    target.update(set(islice(fillers.values(), least)))
    target.update(islice(fillers.values(), least, None))
    for slot, member in zip(slots, members, strict=True):
        target.discard(fillers.pop(slot))
        target.add(member)
    for filler in fillers.values():
        target.discard(filler)


def _is_in_order(container: Any, members: list[Any]) -> bool:
    return list(map(id, container)) == list(map(id, members))


def _arrange(target: set[Any], members: list[Any]) -> None:
    codes = [hash(member) for member in members]
    smallest = max(_MIN_SIZE, 1 << (len(members) * 5 // 3).bit_length())
    for size in (smallest << shift for shift in range(_SIZES_TRIED)):
        if slots := _find_slots(codes, size):
            _fill(target, members, codes, slots, size)
            if _is_in_order(target, members):
                return
    target.clear()
    target.update(members)


class OrderKeepingLoader(Loader):
    def _fill(self, container: object, native: type, contents: Any) -> None:
        super()._fill(container, native, contents)
        if type(container) is not set or not len(container) == len(contents) <= _MAX_MEMBERS:
            return
        if not _is_in_order(container, contents):
            _arrange(container, contents)
