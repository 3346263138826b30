"""Which tools a cell can call by their names alone. src/languages/python/names.ts tells the model the same."""

import builtins
import keyword
from collections.abc import Mapping

# Programs use `list` and `open` out of habit, whatever the tools are called, so a built-in keeps its name.
_TAKEN = frozenset({*vars(builtins), *keyword.kwlist, "tools", "ToolError"})


def global_tools[Tool](tools: Mapping[str, Tool]) -> dict[str, Tool]:
    return {name: tool for name, tool in tools.items() if name.isidentifier() and name not in _TAKEN}
