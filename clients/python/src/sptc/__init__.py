"""A sandboxed REPL for agents that starts tool calls while the code is still streaming.

`create_repl` is the way in, and `sptc.aio.create_repl` is the same for asyncio. The REPLs run in `sptc serve`, a Node
program, which this package starts and stops.
"""

from ._channel import MAX_MESSAGE_BYTES, SptcError
from ._host import Host
from ._protocol1 import PROTOCOL_VERSION, Server
from ._repl import Cell, Repl, create_repl
from ._tools import Call, FunctionTool, Tool, current_call, tool
from ._types import Attachment, CellError, CellResult, CellStats, ReplOptions, ToolOptions

__all__ = [
    "MAX_MESSAGE_BYTES",
    "PROTOCOL_VERSION",
    "Attachment",
    "Call",
    "Cell",
    "CellError",
    "CellResult",
    "CellStats",
    "FunctionTool",
    "Host",
    "Repl",
    "ReplOptions",
    "Server",
    "SptcError",
    "Tool",
    "ToolOptions",
    "create_repl",
    "current_call",
    "tool",
]
