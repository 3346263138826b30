"""Iterating over what may be unknown. Any iterator may give a gap, which stands for any number of items."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, Final

from .doubts import doubts
from .gaps import Gap, front, gap_of
from .heap import before_use, spoiler
from .progress import progress
from .undo import undo
from .unknown import ATOMS, VIEWS, Inspected, Parts, Unknown, derive, part_of, unknown_in

_WHOLE: Final = frozenset({list, tuple, str, bytes, range})


def blame(error: BaseException, *values: object) -> Unknown:
    """Gives the unknown that made a native fail when it was given `values`. If none did, raises `error` again."""
    found = unknown_in(values)
    if isinstance(error, Inspected):
        return derive(error.unknown) if found is None else derive(found, derive(error.unknown))
    if found is not None:
        return found
    # The unknown came from a callback or an iterator, and the native refused it by its type, which it names.
    named = isinstance(error, TypeError) and any(name in str(error) for name in ("Unknown", "Gap", "AtLeast"))
    if named and progress.latest is not None:
        return derive(progress.latest)
    raise error


def is_iterator(value: object) -> bool:
    return hasattr(type(value), "__next__")


def newborn[Native](native: Native) -> Native:
    undo.born.add(id(native))
    return native


def elements(source: Any) -> Iterable[Any]:
    kind = type(source)
    if kind in _WHOLE:
        return source  # type: ignore[no-any-return]
    if isinstance(source, Unknown):
        return (Gap(source),)
    if isinstance(source, (dict, set)) and (gap := gap_of(source)) is not None:
        # One more member would change the order of a set.
        return front(source) if isinstance(source, dict) else (Gap(derive(gap, gap, Parts(source))),)
    if kind in (dict, set, *VIEWS):
        # A doubt in the loop may add a gap, which would count as a change of size.
        return list(source)
    if hasattr(kind, "__next__"):
        before_use(source)
        if (cause := spoiler(source)) is not None:
            return (Gap(cause),)
    return _guarded(iter(source))


def _guarded(iterator: Iterator[Any]) -> Iterator[Any]:
    while True:
        try:
            item = next(iterator)
        except StopIteration:
            return
        except (Inspected, TypeError) as error:
            item = Gap(blame(error))
            yield item
            return
        yield item


def collect(source: Any) -> list[Any]:
    """Gives a new list of the items, which ends in a gap if they are not all known."""
    if type(source) in _WHOLE:
        return list(source)
    items = []
    for item in elements(source):
        progress.tick()
        items.append(item)
    return front(items)


def guess_rest(iterator: Iterable[Any], cause: Unknown) -> Unknown:
    """Goes on through an iterator that the program may have left by now, to find the calls that it might make."""
    doubts.explore(cause, list, islice(iterator, progress.max_guesses))
    return derive(cause)


def concatenate(*pieces: Any) -> list[Any]:
    """For a display or an argument list with stars in it."""
    return front([item for piece in pieces for item in collect(piece)])


def unpack(source: Any, before: int, after: int | None) -> Any:
    """Gives one value for each target of an assignment. `after` counts those that follow a starred one, if any."""
    if after is None and type(source) is tuple and gap_of(source) is None:
        return source
    if type(source) in ATOMS or after is not None:
        items = collect(source)
    else:
        items = front(islice(elements(source), before + 1))
    gap = gap_of(items)
    if gap is None:
        if after is None:
            return items
        if len(items) < before + after:
            raise ValueError("not enough values to unpack")
        end = len(items) - after
        return [*items[:before], items[before:end], *items[end:]]
    doubts.risk(gap)
    known = items[:-1][:before]
    total = before if after is None else before + 1 + after
    return known + [part_of(gap) for _ in range(total - len(known))]
