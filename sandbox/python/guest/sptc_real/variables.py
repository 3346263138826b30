"""The REPL's variables: the globals of `__main__`, with the tools behind them among the built-ins."""

import builtins
import gc
import sys
from collections.abc import Mapping
from typing import Any

from sptc_common import source, values
from sptc_common.errors import ToolError
from sptc_common.names import global_tools
from sptc_state import Copier, keep_generated_sources

from .compiling import forgive_awaits
from .link import link
from .set_order import OrderKeepingLoader
from .tools import Tool, Toolbox

namespace = vars(sys.modules["__main__"])
tools: dict[str, Tool] = {}
# One object for each name that is or was a tool's, and for `display`.
callables: dict[str, Tool] = {}
_toolbox = Toolbox()
_known: dict[str, object] = {}
_copier = Copier(namespace)


def _callable(name: str) -> Tool:
    if name not in callables:
        callables[name] = Tool(name)
        _copier.add_tool(name, callables[name])
    return callables[name]


def start(shapes: list[Mapping[str, Any]], max_copy_chars: int, former_tools: list[str]) -> None:
    # The collector skips what it can reach from the modules, but cannot follow a frozen one.
    gc.unfreeze()
    for name in former_tools:
        _callable(name)
    set_tools(shapes)
    _copier.configure(_toolbox, max_copy_chars)


def set_tools(shapes: list[Mapping[str, Any]]) -> None:
    for name, tool in tools.items():
        tool.reshape(None)
        vars(_toolbox).pop(name, None)
    for name in _known:
        vars(builtins).pop(name, None)
    tools.clear()
    _known.clear()
    for shape in shapes:
        tool = tools[shape["name"]] = _callable(shape["name"])
        tool.reshape(shape)
    vars(_toolbox).update(tools)
    _known.update(global_tools(tools), tools=_toolbox)
    vars(builtins).update(_known, display=_callable("display"))


def name_file(cell: int) -> str:
    """A name for a cell's source that no earlier one has."""
    filename = f"<cell {cell}>"
    while source.recall(filename) is not None:
        filename = f"{filename[:-1]}'>"
    return filename


def restore(segments: list[Any], texts: list[Any]) -> list[str]:
    """Returns the variables of which a part could not be made again."""
    loader = OrderKeepingLoader(namespace, tools=callables, toolbox=_toolbox, compile_hook=forgive_awaits)
    loader.texts.update(texts)
    loader.load_all(segments)
    return loader.damaged


def read(name: str) -> bytes | str | None:
    """The value, encoded, or else why it cannot be."""
    try:
        return values.encode(namespace[name]) if name in namespace else None
    except TypeError as error:
        return str(error)


def write(encoded: bytes) -> None:
    namespace.update(values.decode(encoded))


def begin_copy(first_text: int | None, first: Mapping[str, Any] | None) -> dict[str, object]:
    names, kept_texts = _copier.begin(first_text)
    reachable = _known if tools else {}
    hiding = [name for name in names if name in reachable and namespace[name] is not reachable[name]]
    return {"names": names, "hiding": hiding, "keptTexts": kept_texts, "sliced": first and _copier.slice(first)}


def abandon_copy() -> None:
    _copier.release()


def copy_slice(request: Mapping[str, Any]) -> object:
    return _copier.slice(request)


def install() -> None:
    vars(builtins)["ToolError"] = ToolError
    link.copy_slice = copy_slice
    keep_generated_sources()
