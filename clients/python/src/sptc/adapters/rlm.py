"""rlm's recursive language models on sptc.

from sptc.adapters.rlm import sandbox

rlm = RLM(backend="openai", backend_kwargs={"model_name": name}, environment=sandbox())
"""

from __future__ import annotations

import contextlib
import contextvars
import copy
import importlib
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rlm.core.comms_utils import LMRequest, send_lm_request
from rlm.core.types import REPLResult
from rlm.environments import BaseEnv, extract_tool_value, validate_custom_tools

from .._channel import SptcError
from .._tools import Call, Tool, current_call
from .._types import CellResult
from ._common import AdapterOptions, adopt, failure, printed, start_repl, unshown, with_notes

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Environment", "sandbox"]

#: How many queries of a batch rlm itself makes at once.
MAX_QUERIES = 16

# rlm gives a failed query to the cell as text. The tools raise, so that sptc knows of the failure and never delivers
# an early one, and these make the text.
PRELUDE = """
def llm_query(prompt, model=None):
    try:
        return tools.llm_query(prompt, model)
    except ToolError as error:
        return f"Error: {error}"

def llm_query_batched(prompts, model=None):
    return tools.llm_query_batched.map([[prompt, model] for prompt in prompts])

def rlm_query(prompt, model=None):
    try:
        return tools.rlm_query([prompt, model])
    except ToolError as error:
        return f"Error: {error}"

def rlm_query_batched(prompts, model=None):
    return tools.rlm_query.map([[prompt, model] for prompt in prompts])

def _variables():
    return {name: value for name, value in globals().items() if name[0] != "_" and name not in _functions}

def SHOW_VARS():
    types = {name: type(value).__name__ for name, value in _variables().items() if name != "answer"}
    return f"Available variables: {types}"

_functions = {f.__name__: f for f in (llm_query, llm_query_batched, rlm_query, rlm_query_batched, SHOW_VARS)}
answer = {"content": "", "ready": False}

def _settle(aliases):
    # A cell may well have a variable named list or type.
    import builtins as b
    names = b.globals()
    names.update(_functions)
    names.update({alias: names[name] for alias, name in aliases.items() if name in names})
    if not b.isinstance(names.get("answer"), b.dict):
        names["answer"] = {"content": "", "ready": False}
    final = b.str(answer.get("content", "")) if answer.get("ready") else None
    answer["ready"] = False
    plain = (b.str, b.int, b.float, b.list, b.dict, b.tuple)
    types = {name: b.type(value) for name, value in _variables().items()}
    return final, {name: f"<{kind.__name__}>" for name, kind in types.items() if b.issubclass(kind, plain)}
"""

#: In the thread of an `rlm_query`, its call. The REPL of the RLM that it starts is that call's child.
_PARENT: contextvars.ContextVar[Call | None] = contextvars.ContextVar("sptc.rlm.parent", default=None)


class _Queries:
    """The host's side of the four query functions. It does not refer to the environment, which can so be collected."""

    def __init__(self, address: tuple[str, int] | None, depth: int, subcall: Callable[..., Any] | None) -> None:
        self.address = address
        #: The completions since the last result, wasted early ones included, since they were paid for.
        self.completions: list[Any] = []
        self._depth = depth
        self._subcall = subcall

    def llm_query(self, prompt: Any, model: str | None) -> str:
        if not self.address:
            raise RuntimeError("No LM handler configured")
        response = send_lm_request(self.address, LMRequest(prompt=prompt, model=model, depth=self._depth))
        if not response.success:
            raise RuntimeError(response.error)
        return self._text(response.chat_completion)

    def llm_query_batched(self, request: list[Any]) -> str:
        """One query of a batch, whose failure must leave the others alone."""
        try:
            return self.llm_query(*request)
        except RuntimeError as error:
            return _failed(error)

    def rlm_query(self, request: list[Any]) -> str:
        if not self._subcall:
            return self.llm_query_batched(request)
        _PARENT.set(current_call())
        try:
            completion = self._subcall(*request)
        except Exception as error:
            return _failed(f"RLM query failed - {error}")
        # rlm reports a child that failed as a completion that used no model.
        if not completion.usage_summary.model_usage_summaries and completion.response.startswith("Error: "):
            return _failed(completion.response.removeprefix("Error: "))
        return self._text(completion)

    def _text(self, completion: Any) -> Any:
        self.completions.append(completion)
        return completion.response


def _failed(message: object) -> str:
    """A failure as rlm words it. An early call raises instead, so that the real one runs afresh."""
    if (call := current_call()) and call.speculative:
        raise RuntimeError(message)
    return f"Error: {message}"


class Environment(BaseEnv):
    """It takes what rlm gives its local environment, and sptc's options as `sptc`. `sandbox` makes these."""

    def __init__(
        self,
        lm_handler_address: tuple[str, int] | None = None,
        context_payload: Any = None,
        setup_code: str | None = None,
        subcall_fn: Callable[..., Any] | None = None,
        custom_tools: dict[str, Any] | None = None,
        compaction: bool = False,
        sptc: AdapterOptions | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        validate_custom_tools(custom_tools)
        self.custom_tools = custom_tools or {}
        self._options = sptc or AdapterOptions()
        self._recursive = subcall_fn is not None
        self._queries = _Queries(lm_handler_address, self.depth, subcall_fn)
        self._parent = _PARENT.get()
        self._counts = {"context": 0, "history": 0}
        self._compacted: list[Any] | None = [] if compaction else None
        self._locals: dict[str, str] = {}
        #: The notes that came with the adapter's own cells, such as the writes of a cell that was interrupted.
        self._unheard: list[str] = []
        self.setup()
        try:
            if compaction:
                self._put("_compacted", [])
            if context_payload is not None:
                self.load_context(context_payload)
            if setup_code:
                self.execute_code(setup_code)
        except BaseException:
            self.cleanup()
            raise

    def setup(self) -> None:
        custom = {name: extract_tool_value(entry) for name, entry in self.custom_tools.items()}
        tools = {name: adopt(name, f, self._options) for name, f in custom.items() if _is_tool(f)}
        children = self.max_concurrent_subcalls if self._recursive else MAX_QUERIES
        limits = {"llm_query": MAX_QUERIES, "llm_query_batched": MAX_QUERIES, "rlm_query": children}
        for name, limit in limits.items():
            tools[name] = adopt(
                name, getattr(self._queries, name), self._options, {"effect": "pure", "concurrency": limit}
            )
        variables = {name: value for name, value in custom.items() if name not in tools}
        # A child's state is its own, whatever snapshot its parent started from.
        child = {"parent": self._parent, "snapshot": None} if self._parent else {}
        self.repl = start_repl(self._options, tools, variables, PRELUDE, **child)

    def execute_code(self, code: str) -> REPLResult:
        started = time.perf_counter()
        result = self.repl.run(code)
        if self._parent and self._parent.cancelled.is_set():
            raise SptcError("The call that this RLM serves has been cancelled.")
        final = self._final_answer(result)
        completions, self._queries.completions = self._queries.completions, []
        seconds = time.perf_counter() - started
        stdout = with_notes(printed(result), [*unshown(result), *self._unheard])
        self._unheard.clear()
        return REPLResult(stdout, failure(result), dict(self._locals), seconds, completions, final)

    def load_context(self, context_payload: Any) -> None:
        self.add_context(context_payload, 0)

    def add_context(self, context_payload: Any, context_index: int | None = None) -> int:
        return self._add("context", context_payload, context_index)

    def add_history(self, message_history: list[dict[str, Any]], history_index: int | None = None) -> int:
        return self._add("history", message_history, history_index)

    def get_context_count(self) -> int:
        return self._counts["context"]

    def get_history_count(self) -> int:
        return self._counts["history"]

    def update_handler_address(self, address: tuple[str, int]) -> None:
        self._queries.address = address

    def append_compaction_entry(self, entry: Any) -> None:
        if self._compacted is not None:
            self._compacted.append(copy.deepcopy(entry))
            for name in ("_compacted", "history"):
                self.repl.set(name, self._compacted)

    def cleanup(self) -> None:
        self.repl.dispose()

    def _add(self, kind: str, value: Any, index: int | None) -> int:
        index = self._counts[kind] if index is None else index
        self._put(f"{kind}_{index}", value)
        self._counts[kind] = max(self._counts[kind], index + 1)
        return index

    def _put(self, name: str, value: Any) -> None:
        self.repl.set(name, value)
        self._settle()

    def _final_answer(self, result: CellResult) -> str | None:
        stats = result["stats"]
        if stats["launched"] <= stats["claimed"] + stats["wasted"]:
            return self._settle()
        # A failed cell's early calls are kept for its retry, but only until another cell ends.
        with contextlib.suppress(SptcError):
            answer = self.repl.get("answer")
            if isinstance(answer, dict) and answer.get("ready"):
                return self._settle()
        return None

    def _settle(self) -> str | None:
        """Puts back the names that belong to rlm, notes the variables, and takes the answer if it is ready."""
        aliases = {"context": "context_0", "history": "history_0" if self._compacted is None else "_compacted"}
        result = self.repl.run(f"_settle({aliases!r})", speculation="off")
        self._unheard += result["notes"]
        if "error" in result:
            return None
        final: str | None
        final, self._locals = result["value"]
        return final


def _is_tool(value: object) -> bool:
    return callable(value) or isinstance(value, Tool)


class _Sandbox(str):
    """rlm allows recursion, persistence and compaction by an environment's name, so this passes for "local"."""

    options: AdapterOptions


def sandbox(**options: Unpack[AdapterOptions]) -> Any:
    """The value for `RLM(environment=...)`. The RLMs that it starts in turn get it too."""
    environment = _Sandbox("local")
    environment.options = options
    return environment


def _get_environment(environment: str, settings: dict[str, Any]) -> Any:
    if isinstance(environment, _Sandbox):
        return Environment(**settings, sptc=environment.options)
    return _rlms_own(environment, settings)


# rlm has no way to register an environment, so its look-up is wrapped. Every other environment goes through as before.
_core: Any = importlib.import_module("rlm.core.rlm")
_rlms_own, _core.get_environment = _core.get_environment, _get_environment
