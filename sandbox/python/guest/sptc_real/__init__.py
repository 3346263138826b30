"""The runtime inside the real isolate. real/messages.ts lists what it is asked, and what it answers."""

import warnings
from collections.abc import Callable
from typing import Any

from sptc_common import stopping

from . import cell, failures, loop, pools, reads, threads, unawaited, variables

_HANDLERS: dict[str, Callable[..., object]] = {
    "start": variables.start,
    "tools": variables.set_tools,
    "restore": variables.restore,
    "get": variables.read,
    "set": variables.write,
    "begin": variables.begin_copy,
    "slice": variables.copy_slice,
    "abandon": variables.abandon_copy,
    "run": cell.run,
    "reads": reads.names_read,
}


@stopping.shielded
def handle(message: list[Any]) -> object:
    name, *arguments = message
    return _HANDLERS[name](*arguments)


# A coroutine that the runtime lets go of would be blamed on a line of the runtime.
warnings.filterwarnings("ignore", module="sptc_")
threads.install()
pools.install()
loop.install()
unawaited.install()
failures.install()
variables.install()
