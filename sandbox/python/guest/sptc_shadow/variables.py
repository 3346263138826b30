"""The shadow's copy of the top-level variables. One that has not been copied yet is unknown, and is asked for."""

import ast
import builtins
from collections.abc import Iterable, Mapping
from itertools import islice
from types import CodeType
from typing import Any, Final

from sptc_common import chance
from sptc_common.errors import ToolError
from sptc_common.names import global_tools
from sptc_state import Loader

from . import support
from .compile import Compiled, compile_stored
from .compile.scope import R
from .natives.core import quiet_print
from .natives.world import FILES, GENERATOR
from .runtime.calls import StandIn, holds_code
from .runtime.heap import spoil, spoiled
from .runtime.iteration import is_iterator
from .runtime.progress import progress
from .runtime.undo import undo
from .runtime.unknown import ATOMS, OWN_MODULE, Unknown, parts
from .tools import Display, Tool, Toolbox

_HIDDEN_STATE: Final = {"<random>": GENERATOR, "<files>": FILES}
_SAMPLE: Final = 16


def _value(name: str) -> Unknown:
    return Unknown(frozenset({("value", name, 0, 0)}))


def _may_hold_code(value: object, depth: int) -> bool:
    if type(value) in ATOMS:
        return False
    kind = value if isinstance(value, type) else type(value)
    if holds_code(value) or isinstance(value, StandIn) or kind.__module__ == OWN_MODULE or is_iterator(value):
        return True
    if hasattr(kind, "cache_info"):
        return True
    return depth > 0 and any(_may_hold_code(part, depth - 1) for part in islice(parts(value), _SAMPLE))


class Variables:
    def __init__(self, tools: Mapping[str, Tool]) -> None:
        self._tools = {"display": Display(), **tools}
        self._toolbox = Toolbox(tools)
        self.builtins = {
            **vars(builtins),
            "print": quiet_print,
            "ToolError": ToolError,
            "tools": self._toolbox,
            **global_tools(self._tools),
            R: support,
        }
        self.texts: dict[int, str] = {}
        self.forget([])

    def forget(self, names: list[str]) -> None:
        """The real state has changed, and has these variables."""
        self._names = names
        self._segments: list[Any] = []
        self._compiled: dict[str, Compiled] = {}
        # What the functions of the copy read.
        self.mentioned: set[str] = set()
        self.rebuild()

    def rebuild(self) -> None:
        """Makes the variables afresh, for when the undo log cannot bring them back."""
        namespace = progress.namespace
        progress.uncopied = {name: _value(name) for name in self._names}
        namespace.clear()
        namespace.update({name: value for name, value in progress.uncopied.items() if name[0] != "<"})
        namespace.update(__name__=OWN_MODULE, __builtins__=self.builtins)
        chance.pinned = False
        for name, state in _HIDDEN_STATE.items():
            if name in progress.uncopied:
                spoil(state, progress.uncopied[name])
        self._name = ""
        self._loader = Loader(
            namespace, tools=self._tools, toolbox=self._toolbox, compile_hook=self._compile, lost=self._lose
        )
        self._loader.texts = self.texts
        segments, self._segments = self._segments, []
        self.load(segments, [])

    def load(self, segments: list[Any], kept: Iterable[dict[str, object]]) -> None:
        """Puts each value wherever its unknown still stands: in the namespace, and in the `kept` copies of that."""
        if not segments:
            return
        self._segments += segments
        namespace = progress.namespace
        current = namespace.copy()
        self._name = next((segment for segment in segments if segment["partial"]), segments[0])["name"]
        values = self._loader.load_all(segments)
        # A generator of the copy is older than any bookmark.
        undo.born.clear()
        for name, value in values.items():
            unknown = progress.uncopied.pop(name, None)
            spoiled.pop(id(_HIDDEN_STATE.get(name)), None)
            for variables in (current, *kept):
                if name in variables and variables[name] is unknown:
                    variables[name] = _value(name) if isinstance(value, Unknown) else value
        namespace.clear()
        namespace.update(current)

    def lacking(self, names: Iterable[str]) -> list[str]:
        """Gives those of the names that have no copy, and no value that the pass has given them."""
        uncopied = progress.uncopied
        return [name for name in uncopied.keys() & names if progress.namespace.get(name) is uncopied[name]]

    def hidden(self) -> list[str]:
        return [name for name in progress.uncopied if name[0] == "<"]

    def may_reach_tool(self, names: Iterable[str]) -> bool:
        """Whether code that reads these might call a tool, by a quick look."""
        namespace = progress.namespace
        return any(
            _may_hold_code(namespace[name] if name in namespace else self.builtins.get(name), 3) for name in names
        )

    def _lose(self, _description: str) -> Unknown:
        return _value(self._name)

    def _compile(self, module: ast.Module, _filename: str) -> CodeType:
        key = ast.dump(module)
        if key not in self._compiled:
            self._compiled[key] = compile_stored(module)
        self.mentioned |= self._compiled[key].reads
        return self._compiled[key].code
