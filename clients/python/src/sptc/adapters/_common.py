"""What the adapters share: their options, a framework's functions as tools, and the end of a cell."""

from __future__ import annotations

import builtins
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, cast

from .._repl import Repl, create_repl
from .._signatures import signature_of
from .._tools import Call, Tool, by_name, tool
from .._types import CellResult, EventName, Listener, ReplOptions, ToolOptions

Effects = Mapping[str, Literal["pure", "read", "write"] | ToolOptions]


class AdapterOptions(ReplOptions, total=False):
    effects: Effects
    """By the name of a tool of the framework's, its effect or all its options. A tool that is not here is a write."""
    on: Mapping[EventName, Listener]
    """Listeners for each REPL that the adapter starts, such as one for `progress`."""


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


def with_notes(text: str, notes: Iterable[str]) -> str:
    return text + "".join(f"\nNote: {note}" for note in notes)


def unshown(result: CellResult) -> list[str]:
    """The notes for a framework that can give its model only text."""
    return ["Only text can be shown here, so nothing that was displayed is."] if "attachments" in result else []


def printed(result: CellResult) -> str:
    """The output, and the notes unless `failure` has them."""
    return with_notes(result["output"], () if failure(result) else result["notes"])


def failure(result: CellResult) -> str:
    """The error, with the writes that the cell had made."""
    return "" if has_finished(result) else result.get("errorText", "")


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

    settings: dict[str, Any] = {
        **options,
        "tools": {**by_name(options.get("tools") or {}), **tools},
        "variables": {**options.get("variables", {}), **variables},
        "prelude": f"{prelude}\n{_aliases(tools)}{options.get('prelude', '')}",
        "authorize": authorize and approve,
        **more,
    }
    settings.pop("effects", None)
    listeners = settings.pop("on", {})
    repl = create_repl(**settings)
    for name, listener in listeners.items():
        repl.on(name, listener)
    return repl


def replace_tools(repl: Repl, options: AdapterOptions, old: Iterable[str], tools: Mapping[str, Tool]) -> None:
    """The framework's tools have changed. Those of the user's options stay, and so does the state."""
    repl.set_tools({**dict.fromkeys(old), **by_name(options.get("tools") or {}), **tools})
    if aliases := _aliases(tools):
        repl.run(aliases, speculation="off")


def _aliases(names: Iterable[str]) -> str:
    """The framework's prompt has the model call each of its tools by name, even one that is named as a built-in is."""
    return "".join(f"{name} = tools[{name!r}]\n" for name in names if hasattr(builtins, name))
