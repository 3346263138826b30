"""Every change to an object is announced here first, so that a pass can undo it and a doubt can blur it."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from types import CellType, MemberDescriptorType
from typing import Any, Final

from .doubts import blurred, doubts
from .gaps import MUTABLE, SEQUENCES, base_of, blur_contents, blur_key, copy_of, cut, gap_of, refill, widen, wipe
from .progress import progress
from .undo import Entry, undo
from .unknown import MISSING, Unknown, derive, either, is_record, walk

_LARGE_WALK: Final = 200

spoiled: Final[dict[int, tuple[object, Unknown]]] = {}
"""By id, the iterators, buffers and other natives whose state is unknown. They have no room for a gap."""

feeds: Final[dict[int, tuple[object, list[object]]]] = {}
"""By id, the natives that were made around others, as a `csv.writer` is around its buffer."""

large_changes: Final[dict[Hashable, object]] = {}
"""The changes through an unknown that reached many objects in this pass. Each is made once."""


def _record(key: Hashable, entry: Callable[[], Entry]) -> None:
    for changes in (doubts.stack[-1] if doubts.stack else None, doubts.at_risk):
        if changes is not None and key not in changes.entries:
            changes.entries[key] = entry()


def save(container: object) -> None:
    """Comes before a change that only makes a container less known, which no doubt needs to hear of."""
    if id(container) not in undo.saved:
        undo.saved[id(container)] = (refill, container, copy_of(container))


def before_change(container: object) -> None:
    save(container)
    if doubts.stack or doubts.at_risk:
        _record(id(container), lambda: (blur_contents, container, copy_of(container)))


def before_append(sequence: Any) -> None:
    save(sequence)
    if doubts.stack or doubts.at_risk:
        _record((id(sequence),), lambda: (cut, sequence, base_of(sequence).__len__(sequence)))


def before_key(table: Any, key: Hashable) -> None:
    save(table)
    if doubts.stack or doubts.at_risk:
        old = (key in table or MISSING) if isinstance(table, set) else dict.get(table, key, MISSING)
        _record((id(table), key), lambda: (blur_key, table, key, old))


def _own_attribute(target: object, name: str) -> object:
    if type(getattr(type(target), name, None)) is MemberDescriptorType:
        return getattr(target, name, MISSING)
    return getattr(target, "__dict__", {}).get(name, MISSING)


def _put_attribute(target: Any, name: str, value: object) -> None:
    if _own_attribute(target, name) is value:
        return
    base: Any = type if isinstance(target, type) else object
    with suppress(AttributeError, TypeError):
        if value is MISSING:
            base.__delattr__(target, name)
        else:
            base.__setattr__(target, name, value)


def _blur_attribute(target: object, name: str, old: object, cause: Unknown) -> None:
    _put_attribute(target, name, either(old, _own_attribute(target, name), cause))


def before_attribute(target: object, name: str) -> None:
    key = (id(target), name, None)
    if key not in undo.saved:
        undo.saved[key] = (_put_attribute, target, name, _own_attribute(target, name))
    if doubts.stack or doubts.at_risk:
        _record(key, lambda: (_blur_attribute, target, name, _own_attribute(target, name)))


def _contents(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


def _put_cell(cell: CellType, value: object) -> None:
    if value is MISSING:
        del cell.cell_contents
    else:
        cell.cell_contents = value


def _blur_cell(cell: CellType, old: object, cause: Unknown) -> None:
    _put_cell(cell, blurred(old, _contents(cell), cause))


def before_nonlocal(reader: Any) -> None:
    """`reader` is a lambda that closes over the one variable."""
    (cell,) = reader.__closure__
    undo.saved.setdefault(id(cell), (_put_cell, cell, _contents(cell)))
    _record(id(cell), lambda: (_blur_cell, cell, _contents(cell)))


def _blur_global(name: str, old: object, cause: Unknown) -> None:
    new = progress.namespace.get(name, MISSING)
    if new is not old:
        progress.namespace[name] = blurred(old, new, cause)


def before_global(name: str) -> None:
    """A bookmark holds all the globals, so only doubts need to hear of this."""
    _record(name, lambda: (_blur_global, name, progress.namespace.get(name, MISSING)))


def spoil(native: object, cause: Unknown) -> None:
    spoiled[id(native)] = (native, derive(cause))
    for inner in feeds.get(id(native), (None, ()))[1]:
        if id(inner) not in spoiled:
            spoil(inner, cause)


def spoiler(native: object) -> Unknown | None:
    """Gives the reason why a native's state is unknown, if it is."""
    entry = spoiled.get(id(native))
    return derive(entry[1]) if entry else None


def before_use(native: Any) -> None:
    """Comes before anything that may move a native on, such as taking an item from an iterator."""
    if id(native) not in undo.born and id(native) not in undo.saved:
        if hasattr(type(native), "getstate"):
            undo.saved[id(native)] = (native.setstate, native.getstate())
        else:
            undo.use(native)
    for inner in feeds.get(id(native), (None, ()))[1]:
        before_use(inner)
    if doubts.stack or doubts.at_risk:
        _record(id(native), lambda: (spoil, native))


def change_through(target: Unknown, kinds: tuple[type, ...], change: str, key: Any, cause: Unknown) -> None:
    """Changes an unknown object, which is one of its aliases that is of these `kinds`.

    `change` is `grow`, `key`, `attribute` or `any`. With `key` and `attribute`, `key` says which, unless it is unknown.
    """
    if target.aliases_ is None:
        return
    cause = derive(Unknown(target.sources_), cause)
    if isinstance(key, Unknown):
        change, key = "any", None
    root = getattr(target.aliases_, "whole", target.aliases_)
    repeated = (id(root), kinds, change, key)
    if repeated in large_changes:
        return
    candidates = list(walk(target.aliases_, through_aliases=True))
    if len(candidates) > _LARGE_WALK:
        large_changes[repeated] = root
    for candidate in candidates:
        progress.tick()
        if change == "attribute":
            if is_record(candidate):
                before_attribute(candidate, key)
                _put_attribute(candidate, key, derive(cause, cause, _own_attribute(candidate, key)))
        elif isinstance(candidate, kinds) and isinstance(candidate, MUTABLE):
            _may_change(candidate, change, key, cause)


def _may_change(container: Any, change: str, key: Any, cause: Unknown) -> None:
    save(container)
    if change == "grow":
        if isinstance(container, SEQUENCES):
            cut(container, len(container), cause)
        else:
            widen(container, cause)
    elif change != "key":
        wipe(container, cause)
    elif isinstance(container, dict):
        if key in container:
            container[key] = derive(cause, cause, container[key])
        else:
            widen(container, cause, key)
    elif type(key) is int and gap_of(container) is None:
        if -len(container) <= key < len(container):
            container[key] = derive(cause, cause, container[key])
    elif type(key) is not str:
        wipe(container, cause)
