"""The text of a cell's value."""

import reprlib
import sys
from collections.abc import Mapping
from typing import Any

# A value that is this many times `outputChars` would mostly be cut anyway, so it is not worth printing whole.
_FAR_PAST = 4
_MIN_WHOLE_BYTES = 100_000
_BYTES_KEPT = 8


class _Brief(reprlib.Repr):
    """Keeps to the limits on depth and items, and stops once it has more than can be shown."""

    def __init__(self, limits: Mapping[str, Any]) -> None:
        depth, items, chars = (min(limits[name], sys.maxsize) for name in ("valueDepth", "valueItems", "outputChars"))
        super().__init__(maxlevel=depth + 1, maxstring=chars, maxother=chars, maxlong=chars)
        self.maxlist = self.maxtuple = self.maxdict = self.maxset = self.maxfrozenset = self.maxdeque = items
        self._left = chars

    def repr1(self, x: Any, level: int) -> str:
        if self._left <= 0:
            return self.fillvalue
        left = self._left
        text = super().repr1(x, level)
        self._left = left - len(text)
        return text

    def repr_bytes(self, x: bytes, level: int) -> str:
        if len(x) <= self.maxstring:
            return repr(x)
        return f"{x[:_BYTES_KEPT]!r}... {len(x) - _BYTES_KEPT} more bytes"


def printed(value: object, encoded_bytes: int, limits: Mapping[str, Any]) -> str:
    is_readable = encoded_bytes <= max(_MIN_WHOLE_BYTES, _FAR_PAST * limits["outputChars"])
    return repr(value) if is_readable else _Brief(limits).repr(value)
