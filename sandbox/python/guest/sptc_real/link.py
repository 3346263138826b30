"""The running cell's calls and clock, as its process keeps them."""

from collections.abc import Callable
from typing import Any

from sptc_common import host, stopping, values
from sptc_common.errors import ToolError, tool_error

# The arguments of the calls in progress, past which the program waits before it makes another.
_MAX_ARGUMENT_BYTES = 128_000_000


class Call:
    """One call of a tool. When it is `done` it has a `value` or an `error`."""

    def __init__(self, tool: str, line: int | None, size: int = 0) -> None:
        self.tool = tool
        self.line = line
        self.size = size
        self.done = False
        self.value: object = None
        self.error: ToolError | None = None
        self.on_done: Callable[[], object] | None = None


class Link:
    """It is open while a cell runs."""

    def __init__(self) -> None:
        self.is_open = False
        self.pending: dict[int, Call] = {}
        self.failed: list[Call] = []
        self.out_of_memory = False
        self.copy_slice: Callable[..., object] = lambda *_: None
        self._last_id = 0
        self._argument_bytes = 0
        self._held_seconds = 0.0

    def open(self) -> None:
        self.is_open = True
        self._last_id = self._argument_bytes = 0
        self._held_seconds = 0.0

    def close(self) -> None:
        self.is_open = False
        self.pending = {}
        self.failed = []
        self.out_of_memory = False

    def now(self) -> float:
        """Seconds, by a clock that stands still while the host holds the cell."""
        return host.clock() - self._held_seconds

    def check(self) -> None:
        if stopping.halted():
            raise stopping.Interrupt
        if not self.is_open:
            raise RuntimeError("No cell is running.")

    def call(self, tool: str, arguments: bytes, line: int | None) -> Call:
        self.check()
        while self._argument_bytes > _MAX_ARGUMENT_BYTES:
            self.exchange(None)
        if self._last_id == 0:
            # From here on, the shadow may read the clock in another order.
            host.script_clock([])
        self._last_id += 1
        host.post(("call", self._last_id, tool, arguments, line))
        call = self.pending[self._last_id] = Call(tool, line, len(arguments))
        self._argument_bytes += call.size
        return call

    def timer_fired(self) -> None:
        host.post(("timer",))

    def exchange(self, seconds: float | None) -> None:
        """Sleeps until a call ends, or for at most so long. Meanwhile the process may ask for part of the state."""
        self.check()
        try:
            answer = host.ask(("wait", None if seconds is None else seconds * 1000))
            self._held_seconds = answer["heldMs"] / 1000
            for number, value, failure in answer["settled"]:
                self._settle(number, value, failure)
        except MemoryError:
            # A result may have been lost, and then nothing that waits for it can go on.
            self.out_of_memory = True
            stopping.halt()
        else:
            if answer["stop"]:
                stopping.halt()
            elif answer["slice"]:
                host.post(("sliced", self.copy_slice(answer["slice"])))
        self.check()

    def _settle(self, number: int, value: bytes | None, failure: Any) -> None:
        call = self.pending.pop(number)
        self._argument_bytes -= call.size
        if value is None:
            call.error = tool_error(failure)
            self.failed.append(call)
        else:
            call.value = values.decode(value)
        call.done = True
        if call.on_done:
            call.on_done()


link = Link()
