"""The undo log, with which a pass takes back what the last one did.

An object is saved the first time that it changes after a bookmark, so a loop that appends a million times costs one
copy. A generator or a buffer cannot be saved. If one that is older than a bookmark changes, no pass can go back there.
"""

from collections.abc import Callable, Hashable
from typing import Any, Final

type Entry = tuple[Callable[..., object], *tuple[Any, ...]]
"""A function, and the arguments to call it with."""


class Layer:
    """What has changed since one bookmark."""

    def __init__(self) -> None:
        self.saved: dict[Hashable, Entry] = {}
        # The ids of the objects made since the bookmark that cannot be saved.
        self.born: set[int] = set()
        self.reversible = True


class UndoLog:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.layers: list[Layer] = []
        self.mark()

    def mark(self) -> None:
        layer = Layer()
        self.layers.append(layer)
        self.saved = layer.saved
        self.born = layer.born

    def use(self, stateful: object) -> None:
        """Notes a change to an object that cannot be saved."""
        for layer in reversed(self.layers):
            if id(stateful) in layer.born:
                return
            layer.reversible = False

    def undo_to(self, index: int) -> None:
        """Goes back to the start of the layer at `index`."""
        while len(self.layers) > index:
            for restore, *arguments in reversed(self.layers.pop().saved.values()):
                restore(*arguments)
        self.mark()


undo: Final = UndoLog()
