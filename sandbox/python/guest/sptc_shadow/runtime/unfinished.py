"""What a loop that is still being written is expected to do to the variables that it has read.

Its first round is run as it stands. Before the next, whatever the rest of its body is likely to change becomes unknown.
"""

import sys
from typing import Final

from .gaps import MUTABLE, SEQUENCES, cut, gap_of, widen
from .heap import save
from .progress import progress
from .unknown import MISSING, Unknown, derive, is_record, parts

_MAX_GROUPS: Final = 64


def unfinished(*values: object) -> Unknown:
    """Gives the unknown that replaces a value which code that has yet to stream may change."""
    progress.unfinished = True
    return derive(progress.arise("unfinished"), *values)


def _may_grow(container: object) -> None:
    save(container)
    if isinstance(container, SEQUENCES):
        cut(container, len(container), unfinished())
    else:
        widen(container, unfinished())


def end_open_round(names: tuple[str, ...], carried: tuple[str, ...], piling: tuple[str, ...], collects: bool) -> None:
    """`names` are what the body reads and has not changed, of which the `carried` look as if they are meant to change.

    It both adds to and reads the `piling` ones. `collects` says that it keeps a value of each round, so that identical
    calls are probably samples.
    """
    progress.open_loop = True
    progress.stateful |= not collects
    variables = sys._getframe(1).f_locals
    for name in piling:
        value = variables.get(name, progress.namespace.get(name))
        if type(value) is list:
            _may_grow(value)
        elif type(value) is str and name in variables:
            variables[name] = unfinished()
    for name in names:
        value = variables.get(name, progress.namespace.get(name, MISSING))
        if not isinstance(value, MUTABLE):
            progress.stateful |= is_record(value)
            if name in carried and name in variables:
                variables[name] = unfinished()
        elif gap_of(value) is None:
            progress.stateful = True
            if not value or name in carried:
                _may_grow(value)
            elif len(value) <= _MAX_GROUPS and all(isinstance(part, MUTABLE) and not part for part in parts(value)):
                for group in parts(value):
                    _may_grow(group)
