"""Tools, and the calls that cells make to them."""

from __future__ import annotations

import contextvars
import functools
import inspect
import math
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, overload

from ._signatures import Signature, written_function

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._types import ToolOptions

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


@dataclass
class Call:
    """One call to a tool. For a function, `input` is a dict of its arguments by name."""

    tool: str
    input: Any
    args: list[Any]
    speculative: bool
    """No real program had asked for this call when it started."""
    caller: Any
    cancelled: threading.Event = field(default_factory=threading.Event)
    """Set when the result is no longer wanted. An async tool's task is cancelled too."""
    id: str = ""
    """The id in this call's events."""
    claiming: bool = False
    """True in `authorize` when it has already allowed this call early, so that a quota can count the call once."""
    effect: str = "write"
    """The tool's effect, or what its `effectOf` made of this input."""
    _send_report: Callable[[Mapping[str, float]], object] | None = field(default=None, repr=False, compare=False)
    _send_progress: Callable[[Any], object] | None = field(default=None, repr=False, compare=False)

    def progress(self, data: Any) -> None:
        """While the tool runs, gives a `progress` event with this value. The cell does not see it."""
        if self._send_progress:
            self._send_progress(data)

    def report(self, amounts: Mapping[str, float | None] | None = None, /, **named: float | None) -> None:
        """While the tool runs, adds to what the call has cost, as in `report(tokens=12, usd=0.01)`."""
        given = {name: amount for name, amount in {**(amounts or {}), **named}.items() if amount is not None}
        for name, amount in given.items():
            if isinstance(amount, bool) or not isinstance(amount, int | float) or not math.isfinite(amount):
                raise TypeError(f"The amount {name!r} of call.report must be a finite number; got {amount!r}.")
        if self._send_report:
            self._send_report(given)


CURRENT_CALL: contextvars.ContextVar[Call | None] = contextvars.ContextVar("sptc.call", default=None)


def current_call() -> Call | None:
    """Inside a tool, the call that it serves. Anywhere else, None."""
    return CURRENT_CALL.get()


class Tool:
    """A tool that takes its input raw, as `execute(input, call)`. REPLs that are given one Tool share its limits."""

    def __init__(self, execute: Callable[[Any, Call], Any], **options: Unpack[ToolOptions]) -> None:
        if callable(options.get("effectOf")):
            raise TypeError(
                "effectOf cannot be a function here, since the server needs the answer at once. "
                'Give a JSON Schema of the inputs that have a weaker effect, as {"read": schema}.'
            )
        self.execute = execute
        self.options = options


class FunctionTool(Tool, Generic[Parameters, Result]):
    """What `tool` makes. It can still be called as the function was."""

    def __init__(self, function: Callable[Parameters, Result], **options: Unpack[ToolOptions]) -> None:
        if not callable(function):
            raise TypeError(f"A tool must be a function; got {type(function).__name__}.")
        written = written_function(function)
        signature = Signature(function)
        functools.update_wrapper(self, function, updated=())
        self.__name__: str = getattr(self, "__name__", getattr(written, "__name__", type(written).__name__))
        self._function = function
        traits: ToolOptions = {"inputSchema": signature.input_schema()}
        if output := signature.output_schema():
            traits["outputSchema"] = output
        if description := inspect.getdoc(written):
            traits["description"] = description
        traits.update(options)
        if stamp := options.get("stamp"):
            traits["stamp"] = lambda input, _call: signature.call(stamp, input)
        super().__init__(lambda input, _call: signature.call(function, input), **traits)

    def __call__(self, *args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        return self._function(*args, **kwargs)


@overload
def tool(
    function: Callable[Parameters, Result], /, **options: Unpack[ToolOptions]
) -> FunctionTool[Parameters, Result]: ...
@overload
def tool(
    **options: Unpack[ToolOptions],
) -> Callable[[Callable[Parameters, Result]], FunctionTool[Parameters, Result]]: ...
def tool(function: Any = None, /, **options: Unpack[ToolOptions]) -> Any:
    """Makes a tool of a plain or async function, from its signature and docstring. It works as a decorator too."""
    if function is None:
        return lambda decorated: tool(decorated, **options)
    first = next(iter(getattr(getattr(function, "__code__", None), "co_varnames", ())), None)
    if inspect.isfunction(function) and first == "self":
        raise TypeError(f"{function.__name__} is a method. Make the tool from an instance: tool(instance.method).")
    return FunctionTool(function, **options)


def as_tool(given: Tool | Callable[..., Any]) -> Tool:
    """A function that was not given to `tool` has declared no effect, so it is a write."""
    return given if isinstance(given, Tool) else tool(given)


def by_name(tools: Iterable[Callable[..., Any]] | Mapping[str, Tool | Callable[..., Any]]) -> dict[str, Tool]:
    if isinstance(tools, Mapping):
        return {name: as_tool(given) for name, given in tools.items()}
    named: dict[str, Tool] = {}
    for given in tools:
        made = as_tool(given)
        name = getattr(made, "__name__", "")
        if not name.isidentifier() or name in named:
            problem = f"Two tools are named {name}" if name in named else "A tool has no name"
            raise ValueError(f"{problem}. Give `tools` as a dict of names and tools.")
        named[name] = made
    return named
