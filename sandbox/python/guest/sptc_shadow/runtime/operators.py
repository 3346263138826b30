"""The operators that an unknown cannot answer by overloading, or that a gap would lead astray."""

import operator
from collections.abc import Callable
from typing import Any

from .doubts import doubts
from .gaps import MUTABLE, SEQUENCES, Gap, front, gap_of, may_hold, wipe
from .heap import before_change, change_through
from .items import extend, update
from .iteration import blame, collect, elements, guess_rest, is_iterator
from .progress import progress
from .unknown import ATOMS, AtLeast, Inspected, Parts, Unknown, derive

type Operator = Callable[[Any, Any], Any]


def truth(value: Any) -> Any:
    """Gives `True`, `False` or an unknown."""
    if type(value) in ATOMS:
        return bool(value)
    if isinstance(value, Unknown):
        return True if type(value) is AtLeast and value.least_ > 0 else value
    if (gap := gap_of(value)) is not None:
        return len(value) > 1 or derive(gap)
    try:
        return bool(value)
    except (Inspected, TypeError) as error:
        return blame(error, value)


def negate(value: Any) -> Any:
    decided = truth(value)
    return not decided if type(decided) is bool else derive(decided)


def both(left: Any, right: Callable[[], Any]) -> Any:
    decided = truth(left)
    if type(decided) is bool:
        return right() if decided else left
    return _one_of(decided, right, lambda: left)


def any_of(left: Any, right: Callable[[], Any]) -> Any:
    decided = truth(left)
    if type(decided) is bool:
        return left if decided else right()
    return _one_of(decided, right, lambda: left)


def choose(test: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    decided = truth(test)
    if type(decided) is bool:
        return then() if decided else otherwise()
    return _one_of(decided, then, otherwise)


def _one_of(cause: Unknown, *arms: Callable[[], Any]) -> Unknown:
    return derive(cause, *(doubts.explore(cause, arm) for arm in arms))


def binary(operate: Operator, left: Any, right: Any) -> Any:
    if type(left) in ATOMS and type(right) in ATOMS:
        return operate(left, right)
    if operate is operator.add and type(left) in (list, tuple):
        if isinstance(right, Unknown):
            return type(left)(front([*left, Gap(right)]))
        if type(right) is type(left):
            return left + right if gap_of(left) is None else type(left)(front(left + right))
    for operand in (left, right):
        cause = operand if isinstance(operand, Unknown) else gap_of(operand)
        if cause is not None:
            if type(operand) is AtLeast and operate in _ORDERS:
                break
            held = [
                part if isinstance(part, Unknown) else Parts(part) for part in (left, right) if type(part) not in ATOMS
            ]
            return derive(cause, *held)
    try:
        return operate(left, right)
    except (Inspected, TypeError) as error:
        return blame(error, left, right)


_ORDERS = (operator.lt, operator.le, operator.gt, operator.ge)


def in_place(operate: Operator, left: Any, right: Any) -> Any:
    if type(left) in ATOMS and type(right) in ATOMS:
        return operate(left, right)
    if isinstance(left, Unknown):
        if type(right) not in ATOMS:
            change_through(left, MUTABLE, "grow" if operate is operator.iadd else "any", None, derive(left, right))
        return derive(left, left, right)
    if not isinstance(left, MUTABLE):
        return binary(operator.add if operate is operator.iadd and type(left) is tuple else operate, left, right)
    if operate is operator.iadd and isinstance(left, SEQUENCES):
        extend(left, right)
    elif operate is operator.ior and type(left) in (dict, set):
        update(left, right)
    else:
        before_change(left)
        result = binary(operate, left, right)
        if not isinstance(result, Unknown):
            return result
        wipe(left, result)
    return left


def same(left: Any, right: Any) -> Any:
    if isinstance(left, Unknown):
        return derive(left)
    return derive(right) if isinstance(right, Unknown) else left is right


def contains(item: Any, container: Any) -> Any:
    if isinstance(container, Unknown):
        return Unknown(derive(container, item).sources_)
    if is_iterator(container):
        return first_true(
            (binary(operator.eq, item, each) if type(each) is not Gap else each for each in elements(container)), True
        )
    if isinstance(item, Unknown):
        return derive(item)
    try:
        if item in container:
            return True
        if type(container) is str:
            return False
        gap = gap_of(container)
        return derive(gap) if gap is not None and may_hold(gap, item) else False
    except (Inspected, TypeError) as error:
        return blame(error, item, container)


def first_true(source: Any, sought: bool) -> Any:
    """Says whether any item has the truth value `sought`. Those after an undecided one only might be reached."""
    iterator = iter(elements(source))
    for item in iterator:
        progress.tick()
        decided = truth(item)
        if decided is sought:
            return True
        if type(decided) is not bool:
            return guess_rest(iterator, decided)
    return False


def text(template: str, *values: Any) -> Any:
    """For an f-string."""
    try:
        return template.format(*values)
    except (Inspected, TypeError) as error:
        return blame(error, *values)


def make_set(items: Any) -> Any:
    made: set[object] = set()
    update(made, collect(items))
    return made


def check(test: Any) -> bool:
    """For `assert`. Says whether it fails."""
    decided = truth(test)
    if type(decided) is bool:
        return not decided
    doubts.may_raise(decided)
    return False


def raisable(error: Any) -> Any:
    """For `raise`."""
    return RuntimeError() if isinstance(error, Unknown) else error
