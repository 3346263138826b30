"""The shapes of options and results. Their keys are the protocol's, so the whole manual applies to them as it is."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict

if TYPE_CHECKING:
    from ._host import Host
    from ._tools import Call, Tool

Speculation = Literal["off", "cautious", "balanced", "aggressive"] | Mapping[str, Any]
Verdict = bool | Literal["suspend"]
EventName = Literal["output", "call", "progress", "cell", "report"]
Listener = Callable[[dict[str, Any]], object]


class ToolOptions(TypedDict, total=False):
    """`pure` and `read` tools may run early. The default, `write`, never does."""

    effect: Literal["pure", "read", "write"]
    effectOf: Mapping[Literal["pure", "read"], Mapping[str, Any]]
    """For each effect that is weaker than `effect`, a JSON Schema of the inputs that have it."""
    description: str
    concurrency: int
    rateLimit: Mapping[str, float]
    deterministic: bool
    blocking: bool
    resources: Sequence[str]
    stamp: Callable[..., object]
    """For a `read`: takes the tool's arguments, and gives a cheap value that changes whenever the result would."""
    inputSchema: Mapping[str, Any]
    outputSchema: Mapping[str, Any]


class ReplOptions(TypedDict, total=False):
    language: str
    """Any that the server has. Default: `python`."""
    tools: Iterable[Callable[..., Any]] | Mapping[str, Tool | Callable[..., Any]]
    toolSearch: bool | Mapping[str, Sequence[str]]
    """For a large catalogue: cells search for their tools. `{"declare": names}` keeps some in the description."""
    variables: Mapping[str, Any]
    speculation: Speculation
    limits: Mapping[str, float]
    prelude: str
    packages: Sequence[str | os.PathLike[str]]
    """Folders or wheels of pure Python, which cells can import."""
    authorize: Callable[[Call], Verdict | Awaitable[Verdict]] | None
    """Asked before each early launch, and again before each real call. Only `True` is a yes. "suspend" puts it off."""
    caller: Any
    """Any object, such as a user or a tenant. It becomes `call.caller`, and never leaves this process."""
    parent: Call | None
    """The call that this REPL serves, from `current_call()`."""
    scope: str
    snapshot: bytes | None
    durable: bool
    dedicated: bool
    warmMs: float
    host: Host | None
    """Default: one server that the whole program shares, which starts when it is first needed."""


class _Error(TypedDict):
    name: str
    message: str


class CellError(_Error, total=False):
    line: int
    column: int
    traceback: str
    toolName: str
    writes: list[dict[str, Any]]
    """The writes that the cell had made, each a `tool` and its `args`. One that had not returned has `inFlight`."""


class Attachment(TypedDict):
    mimeType: str
    data: bytes


class _Stats(TypedDict):
    launched: int
    claimed: int
    missed: int
    wasted: int
    savedMs: float
    streamMs: float
    runMs: float
    burst: bool


class CellStats(_Stats, total=False):
    reported: dict[str, float]
    """The sums of `call.report`, with those of child REPLs."""
    reportedWasted: dict[str, float]


class _Result(TypedDict):
    output: str
    value: Any
    notes: list[str]
    stats: CellStats
    text: str
    """The output, the value or the error, and the notes, as text for the model."""


class CellResult(_Result, total=False):
    """A cell that fails still gives a result, which then has an `error`."""

    error: CellError
    errorText: str
    """With an `error`: the text for the model without the output. It tells of the error, the writes and the notes."""
    attachments: list[Attachment]
    """What the cell passed to `display`."""
    printed: str
    """In Python: the `repr` of a value that is not a string."""
    suspended: bytes
    """With a `SuspendedError`: the bytes to resume the cell from, once. They go in the `snapshot` option."""
