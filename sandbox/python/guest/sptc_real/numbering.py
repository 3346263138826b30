"""Sets of tasks and futures, such as `asyncio.wait` gives, keep an order that a replay of the cell finds again.

Python would hash them by their addresses, which differ from one run to the next.
"""

import itertools

_numbers = itertools.count()


def begin_cell() -> None:
    global _numbers
    _numbers = itertools.count()


class Numbered:
    _number: int | None = None

    def __hash__(self) -> int:
        if self._number is None:
            self._number = next(_numbers)
        return self._number
