"""The exceptions that a tool's failure raises."""

import errno
from collections.abc import Mapping
from typing import Any


class ToolError(Exception):
    """A tool failed. `name` is that of the host's error, and `code`, `status` and `cause` are its own, if any."""

    __module__ = "builtins"
    tool_name: str | None = None
    name: str = "Error"
    code: str | int | None = None
    status: str | int | None = None
    cause: str | int | None = None

    def __init__(self, *args: object, tool_name: str | None = None, details: Mapping[str, Any] | None = None) -> None:
        super().__init__(*args)
        self.tool_name = tool_name
        vars(self).update(details or {})

    @property
    def message(self) -> str:
        return str(self)


def _also_tool_error(kind: type[OSError]) -> type[ToolError]:
    """It is an attribute of `ToolError`, so that a copy of the state can name it."""
    name = kind.__name__
    members = {
        "__module__": "builtins",
        "__qualname__": f"ToolError.{name}",
        "__str__": BaseException.__str__,
        # An OSError keeps these outside its attributes, where a copy would lose them.
        "errno": property(lambda self: getattr(errno, self.code)),
        "strerror": ToolError.message,
    }
    combined = type(name, (ToolError, kind), members)
    setattr(ToolError, name, combined)
    return combined


def _system_errors() -> dict[str, type[ToolError]]:
    """For each code such as ENOENT, the class that Python's own file functions would raise, made a `ToolError` too."""
    kinds = {code: type(OSError(number, "")) for code, number in vars(errno).items() if code.startswith("E")}
    combined = {kind: _also_tool_error(kind) for kind in dict.fromkeys(kinds.values())}
    return {code: combined[kind] for code, kind in kinds.items()}


_SYSTEM_ERRORS = _system_errors()


def tool_error(failure: Mapping[str, Any]) -> ToolError:
    """The exception for a `Failure` of the protocol."""
    details = {"name": failure["name"], **(failure.get("details") or {})}
    kind = _SYSTEM_ERRORS.get(details.get("code", ""), ToolError)
    return kind(failure["message"], tool_name=failure.get("toolName"), details=details)
