"""Makes a set again in the order that it had, since a prompt such as `", ".join(labels)` depends on that.

The order follows from the size of the set's table, and from which of two colliding members came first. Python lets us
choose neither. But a set grown from a list and one sized for a dict have the two usual sizes, and the collisions can be
searched: take the first place that is wrong, and add one of its two members first or last.
"""

import random
from typing import Any

# Hashing these runs none of the model's code, and gives the same in every interpreter.
_SIMPLE = frozenset({str, int, float, bytes})
_MAX_MEMBERS = 200
_MAX_TRIES = 100
# All the searches of one copy add only so many members, so that a state of many sets is not slow to load.
_BUDGET = 50_000


class SetMaker:
    def __init__(self) -> None:
        self._left = _BUDGET
        self._chance = random.Random(0)

    def make(self, kind: type, members: list[Any]) -> object | None:
        """Gives nothing if it has not found the order."""
        if self._left <= 0 or len(members) > _MAX_MEMBERS or not _SIMPLE.issuperset(map(type, members)):
            return None
        order = members.copy()
        for _ in range(_MAX_TRIES):
            wrong = []
            for source in (order, dict.fromkeys(order)):
                made = kind(source)
                pairs = enumerate(zip(made, members, strict=False))
                first = next(((at, pair) for at, pair in pairs if pair[0] is not pair[1]), None)
                if first is None:
                    return made  # type: ignore[no-any-return]
                wrong.append(first)
            self._left -= len(order)
            member = self._chance.choice(max(wrong, key=lambda place: place[0])[1])
            order.remove(member)
            order.insert(self._chance.choice((0, len(order))), member)
        return None
