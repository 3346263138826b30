"""Containers that are known only in part.

Such a container holds a *gap*, a special unknown that stands for any number of items. In a sequence it comes last, so
the front is known, and a work queue can fan out level by level. In a dict or a set it is a key.

    hits = ["a"]
    if reply: hits.append("b")          ["a", gap]

Because the gap is in the container, a native that reads all of it, such as `join` or `json.dumps`, meets an unknown,
however deep the container lies. The functions here change containers directly: `heap` says when to.
"""

from collections import OrderedDict, deque
from collections.abc import Iterable
from typing import Any, Final

from .unknown import MISSING, Unknown, derive, either

SEQUENCES: Final = (list, deque)
MUTABLE: Final = (list, dict, set, deque)
_HASH: Final = 0x5A17C0DE
_MAX_KEYS: Final = 512


class Gap(Unknown):
    __slots__ = ("keys_",)

    def __init__(self, cause: Unknown, keys: frozenset[object] | None = None) -> None:
        super().__init__(cause.sources_, cause.aliases_)
        # In a dict or a set, the only keys that the gap may stand for. With `None`, it may stand for any.
        self.keys_ = keys

    def __hash__(self) -> int:
        return _HASH

    def __eq__(self, other: object) -> Any:
        return NotImplemented if other is _finder else derive(self)


class _Finder:
    """Equals any gap, and keeps it, because a set has no other way to hand over a member."""

    found: Gap | None = None

    def __hash__(self) -> int:
        return _HASH

    def __eq__(self, other: object) -> bool:
        self.found = other if type(other) is Gap else None
        return self.found is not None


_finder: Final = _Finder()


def base_of(container: object) -> Any:
    """Gives the built-in type whose methods change the container without running any code of the program's."""
    kind = type(container)
    return kind if kind in MUTABLE else next(base for base in (OrderedDict, *MUTABLE) if issubclass(kind, base))


def gap_of(value: Any) -> Gap | None:
    kind = type(value)
    if kind is list or kind is tuple:
        return value[-1] if value and type(value[-1]) is Gap else None
    if issubclass(kind, dict):
        return dict.get(value, _finder)
    if issubclass(kind, SEQUENCES):
        last = next(base_of(value).__reversed__(value), None)
        return last if type(last) is Gap else None
    if issubclass(kind, set):
        return _finder.found if set.__contains__(value, _finder) else None
    return None


def may_hold(gap: Gap | None, key: object) -> bool:
    return gap is not None and (gap.keys_ is None or key in gap.keys_)


def copy_of(container: Any) -> Any:
    base = base_of(container)
    if base is OrderedDict:
        return dict(OrderedDict.items(container))
    return list(deque.__iter__(container)) if base is deque else base.copy(container)


def refill(container: Any, contents: Any) -> None:
    base = base_of(container)
    base.clear(container)
    (base.extend if base in SEQUENCES else base.update)(container, contents)


def front(items: Iterable[Any]) -> list[Any]:
    """Gives the items up to the first gap, and then one gap for all the rest."""
    known = list(items)
    if Gap in map(type, known):
        at = list(map(type, known)).index(Gap)
        known[at:] = [Gap(derive(known[at], *known[at:]))]
    return known


def cut(sequence: Any, length: int, cause: Unknown) -> None:
    """Makes all that follows the first `length` items unknown."""
    base = base_of(sequence)
    dropped = [base.pop(sequence) for _ in range(base.__len__(sequence) - length)]
    if gap_of(sequence) is not None:
        dropped.append(base.pop(sequence))
    base.append(sequence, Gap(derive(cause, cause, *dropped)))


def widen(table: Any, cause: Unknown, key: object = MISSING) -> None:
    """Notes that a dict or a set may have `key`, or, without one, that it may have any."""
    old = gap_of(table)
    keys = frozenset() if old is None else old.keys_
    keys = None if keys is None or key is MISSING or len(keys) > _MAX_KEYS else keys | {key}
    gap = Gap(derive(cause, cause, old), keys)
    if isinstance(table, set):
        set.discard(table, _finder)
        set.add(table, gap)
    else:
        # An older gap keeps its place as the key, since the order is known only up to there.
        base_of(table).__setitem__(table, gap if old is None else _finder, gap)


def wipe(container: Any, cause: Unknown) -> None:
    """Makes all its contents unknown."""
    held = copy_of(container)
    gap = Gap(derive(cause, cause, gap_of(container), tuple(held.values() if isinstance(held, dict) else held)))
    refill(container, {gap: gap} if isinstance(container, dict) else [gap])


def blur_key(table: Any, key: object, old: object, cause: Unknown) -> None:
    """`old` is what a dict had under `key` before a doubt. For a set, it is `True` or `MISSING`."""
    base = base_of(table)
    new = (key in table or MISSING) if base is set else dict.get(table, key, MISSING)
    if old is new:
        return
    if old is not MISSING and new is not MISSING:
        base.__setitem__(table, key, either(old, new, cause))
        return
    if new is not MISSING:
        (set.discard if base is set else base.__delitem__)(table, key)
    widen(table, derive(cause, old, new), key)


def blur_contents(container: Any, old: Any, cause: Unknown) -> None:
    """`old` is a copy from before a doubt. What is the same now stays known."""
    new = copy_of(container)
    if isinstance(old, list):
        if len(old) == len(new) and gap_of(old) is None and gap_of(new) is None:
            refill(container, [either(before, after, cause) for before, after in zip(old, new, strict=True)])
            return
        differing = (at for at, (before, after) in enumerate(zip(old, new, strict=False)) if before is not after)
        same = next(differing, min(len(old), len(new)))
        cut(container, same, derive(cause, *old[same:]))
        return
    for key in {key for keys in (old, new) for key in keys if type(key) is not Gap}:
        blur_key(container, key, old.get(key, MISSING) if isinstance(old, dict) else key in old or MISSING, cause)
    if (gap := gap_of(old)) is not None:
        widen(container, gap)
