"""What programs that were written for the one-file client expect: protocol 1, JavaScript, and snapshots as text."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._channel import Message
from ._host import Host, Route, declaration_of
from ._repl import Repl
from ._tools import Call, Tool
from ._types import ReplOptions

PROTOCOL_VERSION = 1


class Server(Host):
    """The one-file client's server, in which values are plain JSON. A new program should use `create_repl`."""

    _version = PROTOCOL_VERSION

    def __init__(
        self,
        tools: Mapping[str, Tool] | None = None,
        *,
        authorize: Callable[[Call], bool | str] | None = None,
        command: Sequence[str] | None = None,
    ) -> None:
        self._tools = dict(tools or {})
        self._authorize = authorize
        super().__init__(command)
        try:
            self._initialized.result()
        except BaseException:
            self.close()
            raise

    def repl(self, **options: Any) -> Repl:
        """Creates a REPL. `options` are those of repl/create, such as variables and speculation."""
        return _Repl(self, {"authorize": self._authorize is not None, **options})

    def request(self, method: str, **params: Any) -> Any:
        return self._channel.request(method, **params).result()

    def notify(self, method: str, **params: Any) -> None:
        self._channel.send(method=method, params=params)

    def _terms(self) -> Message:
        return {"tools": {name: declaration_of(tool) for name, tool in self._tools.items()}}

    def _encode(self, value: Any) -> Any:
        return value

    def _decode(self, data: Any) -> Any:
        return data

    def _route(self, params: Message) -> Route:
        route = super()._route(params)
        route.tools, route.authorize = self._tools, self._authorize
        return route


class _Repl(Repl):
    def __init__(self, server: Server, params: Message) -> None:
        self._given = params
        super().__init__({"host": server})

    def snapshot(self) -> Any:
        return self._wait(self._request("repl/snapshot"))

    def _params(self, options: ReplOptions) -> Message:
        return self._given
