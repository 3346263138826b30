"""What the adapters share: their options, a framework's functions as tools, and the end of a cell."""

from __future__ import annotations

import builtins
import inspect
from collections.abc import Callable, Mapping
from typing import Any, Literal, cast

from .._repl import Repl, create_repl
from .._signatures import signature_of
from .._tools import Call, Tool, by_name, tool
from .._types import CellResult, ReplOptions, ToolOptions

Effects = Mapping[str, Literal["pure", "read", "write"] | ToolOptions]


class AdapterOptions(ReplOptions, total=False):
    effects: Effects
    """By the name of a tool of the framework's, its effect or all its options. A tool that is not here is a write."""


#: A cell gives its final answer through a tool, and then stops with an exception that `except Exception` lets pass.
FINISH = """
class _Finished(BaseException):
    pass

def {name}(*args, **kwargs):
    _finish(*args, **kwargs)
    raise _Finished
"""


def has_finished(result: CellResult) -> bool:
    return "error" in result and result["error"]["name"] == "_Finished"


def printed(result: CellResult) -> str:
    return result["output"] + "".join(f"\nNote: {note}" for note in result["notes"])


def failure(result: CellResult) -> str:
    if not (error := result.get("error")):
        return ""
    place = f" (line {error['line']})" if "line" in error and "traceback" not in error else ""
    return f"{error.get('traceback', '')}\n{error['name']}: {error['message']}{place}".lstrip()


def adopt(
    name: str,
    function: Callable[..., Any],
    options: AdapterOptions,
    default: ToolOptions | None = None,
    signature: inspect.Signature | None = None,
) -> Tool:
    """A framework's function as a tool. Its arguments are not checked here: the framework has its own rules."""
    if isinstance(function, Tool):
        return function

    def call(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    parameters = (signature or signature_of(function)).parameters.values()
    cast(Any, call).__signature__ = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
    given = options.get("effects", {}).get(name, ToolOptions())
    traits: ToolOptions = {**(default or {}), **(ToolOptions(effect=given) if isinstance(given, str) else given)}
    return tool(call, **traits)


def start_repl(
    options: AdapterOptions, tools: Mapping[str, Tool], variables: Mapping[str, Any], prelude: str, **more: Any
) -> Repl:
    """A REPL with the user's options and the adapter's own. The user is not asked to approve a final answer."""
    authorize = options.get("authorize")

    def approve(call: Call) -> Any:
        return call.tool == "_finish" or (authorize and authorize(call))

    # The framework's prompt has the model call each of its tools by name, even one that is named as a built-in is.
    aliases = "".join(f"{name} = tools[{name!r}]\n" for name in tools if hasattr(builtins, name))
    settings: dict[str, Any] = {
        **options,
        "tools": {**by_name(options.get("tools") or {}), **tools},
        "variables": {**options.get("variables", {}), **variables},
        "prelude": f"{prelude}\n{aliases}{options.get('prelude', '')}",
        "authorize": authorize and approve,
        **more,
    }
    settings.pop("effects", None)
    return create_repl(**settings)
