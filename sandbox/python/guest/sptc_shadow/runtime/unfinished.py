"""What a loop that is still being written is expected to do to the variables that it has read.

Its first round is run as it stands. Before the next, whatever the rest of its body is likely to change becomes unknown.
Python has no constants to go by, so the signs are a variable's value and its name.
"""

import re
import sys
from typing import Final

from .gaps import MUTABLE, SEQUENCES, cut, gap_of, widen
from .heap import save
from .progress import progress
from .unknown import ATOMS, MISSING, Unknown, derive, is_record, parts

_CARRIED: Final = re.compile(
    r"(?:^|_)(?:acc|best|buffer|carry|current|cursor|draft|history|last|memory|offset|prev|previous|rolling|running"
    r"|so_far|state|summary)(?:_|$)"
)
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


def end_open_round(names: tuple[str, ...], collects: bool) -> None:
    """`names` are what the body reads and has not changed. `collects` says that it keeps a value of each round."""
    progress.open_loop = True
    progress.stateful |= not collects
    variables = sys._getframe(1).f_locals
    for name in names:
        value = variables.get(name, progress.namespace.get(name, MISSING))
        if type(value) in ATOMS:
            if name in variables and (not value or value == 1 or _CARRIED.search(name)):
                variables[name] = unfinished()
        elif isinstance(value, MUTABLE) and gap_of(value) is None:
            progress.stateful = True
            if not value or _CARRIED.search(name):
                _may_grow(value)
            elif len(value) <= _MAX_GROUPS and all(isinstance(part, MUTABLE) and not part for part in parts(value)):
                for group in parts(value):
                    _may_grow(group)
        elif is_record(value):
            progress.stateful = True
