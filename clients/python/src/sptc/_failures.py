"""A tool's exception, as the error that the server passes on to the cell."""

from __future__ import annotations

import contextlib
import errno
from typing import Any

MAX_ERROR_CHARS = 100_000

#: For an exception that was raised with a message alone, and so has no `errno`.
_FILE_CODES: dict[type[BaseException], str] = {
    FileNotFoundError: "ENOENT",
    FileExistsError: "EEXIST",
    PermissionError: "EACCES",
    IsADirectoryError: "EISDIR",
    NotADirectoryError: "ENOTDIR",
}


def to_failure(error: BaseException) -> dict[str, Any]:
    message = type(error).__name__
    data: dict[str, str | int] = {"name": message}
    # An exception's text and attributes are the tool's own code too, and may raise.
    with contextlib.suppress(BaseException):
        message = str(error)[:MAX_ERROR_CHARS] or message
        details = {"code": _code_of(error), "status": getattr(error, "status", getattr(error, "status_code", None))}
        data.update({name: value for name, value in details.items() if _is_brief(value)})
    return {"code": -32000, "message": message, "data": data}


def _code_of(error: BaseException) -> Any:
    if isinstance(error, OSError) and error.errno and error.errno in errno.errorcode:
        return errno.errorcode[error.errno]
    return _FILE_CODES.get(type(error), getattr(error, "code", None))


def _is_brief(value: object) -> bool:
    return isinstance(value, str) and len(value) <= 200 or isinstance(value, int) and abs(value) < 2**53
