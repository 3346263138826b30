"""Makes `random` draw the same numbers in the real REPL and in the shadow.

Each cell seeds it with a number from the host. Once the program has chosen a seed of its own, that one goes on from
cell to cell, and the generator's state is part of the REPL's.
"""

import random
from typing import Any

_generator: random.Random = random._inst
_cell_seed = 0
pinned = False


def begin_cell(cell_seed: int) -> None:
    global _cell_seed
    _cell_seed = cell_seed
    if not pinned:
        _generator.seed(cell_seed)


def seed(a: Any = None, version: int = 2) -> None:
    """Initialize the generator's state, as `random.Random.seed` does."""
    global pinned
    pinned = a is not None
    _generator.seed(a if pinned else f"{_cell_seed} {_generator.random()}", version)


def setstate(state: tuple[Any, ...]) -> None:
    """Restore the state that `getstate` returned."""
    global pinned
    _generator.setstate(state)
    pinned = True


random.seed = seed
random.setstate = setstate
