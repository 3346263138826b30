"""The exception that a tool's failure raises."""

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


def tool_error(failure: Mapping[str, Any]) -> ToolError:
    """The exception for a `Failure` of the protocol."""
    details = {"name": failure["name"], **(failure.get("details") or {})}
    return ToolError(failure["message"], tool_name=failure.get("toolName"), details=details)
