"""DSPy's RLM on sptc.

from sptc.adapters.dspy import RLM

rlm = RLM("context, query -> answer", stream=True)
"""

from __future__ import annotations

import collections
import contextlib
import contextvars
import inspect
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import dspy
from dspy.predict.rlm import _LLMCallBudget
from dspy.primitives.code_interpreter import CodeExecutionError, CodeInterpreterError, FinalOutput

from .._channel import SptcError
from .._repl import Cell, Repl
from .._tools import Call, current_call
from .._types import ToolOptions
from ._common import (
    FINISH,
    AdapterOptions,
    adopt,
    failure,
    has_finished,
    replace_tools,
    start_repl,
    unshown,
    with_notes,
)
from ._feeder import Feeder

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["RLM", "Interpreter"]

QUERIES = ("llm_query", "llm_query_batched")
# The field `code` as ChatAdapter and XMLAdapter write it, with or without a fence.
OPENER = r"(?:\[\[ ## code ## \]\]|<code>)\s*(?:```.*\n|(?=[^`\s]))"
CLOSERS = ("```", "[[ ##", "</code>")


class Interpreter:
    """A `CodeInterpreter`, for `interpreter_factory`. In DSPy's own RLM, only what `effects` names may run early."""

    execution_instructions = "Python with its standard library. There is no network, and no package can be installed."

    def __init__(self, **options: Unpack[AdapterOptions]) -> None:
        self.tools: dict[str, Callable[..., Any]] = {}
        self.output_fields: list[dict[str, Any]] | None = None
        self._options = options
        #: The options of the tools that `effects` does not name.
        self._defaults: dict[str, ToolOptions] = {}
        self._repl: Repl | None = None
        self._shut_down = False
        #: The tools and output fields that the REPL has.
        self._terms: tuple[dict[str, Any], object] = ({}, None)
        self._answers: list[Any] = []
        self._feeder: Feeder | None = None
        #: DSPy gives the inputs anew to every cell. These are the ones that the next has been given already.
        self._fresh: dict[str, Any] = {}

    def start(self) -> None:
        self._started()

    def execute(self, code: str, variables: dict[str, Any] | None = None) -> Any:
        feeder, self._feeder = self._feeder, None
        with _as_interpreter_error(), _without_stream():
            repl = self._load(variables or {})
            result = feeder.run(code) if feeder else repl.run(code)
        self._fresh = {}
        if has_finished(result) and self._answers:
            return FinalOutput(self._answers.pop())
        if "error" in result:
            kind = SyntaxError if result["error"]["name"] == "SyntaxError" else CodeExecutionError
            raise kind(failure(result) or result["text"])
        shows = result["output"] or result["notes"] or result["value"] is not None or "attachments" in result
        return with_notes(result["text"], unshown(result)) if shows else None

    def shutdown(self) -> None:
        self._shut_down = True
        if self._repl:
            self._repl.dispose()

    def provide_dspy(self) -> None:
        """This makes an RLM leave sub-agents out of its instructions."""
        raise CodeExecutionError("dspy cannot be imported in the sandbox.")

    def _started(self) -> Repl:
        if self._shut_down:
            raise CodeInterpreterError("The interpreter has been shut down.")
        terms = (dict(self.tools), self.output_fields)
        if self._repl and terms == self._terms:
            return self._repl
        names = [field["name"] for field in self.output_fields or [{"name": "output"}]]
        outputs = inspect.Signature(
            [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names]
        )
        answers = self._answers

        def finish(*_values: Any, **named: Any) -> None:
            answers.append(dict(outputs.bind(*_values, **named).arguments))

        tools = {name: adopt(name, f, self._options, self._defaults.get(name)) for name, f in self.tools.items()}
        tools["_finish"] = adopt("_finish", finish, {})
        with _as_interpreter_error():
            if self._repl:
                replace_tools(self._repl, self._options, self._terms[0], tools)
            else:
                self._repl = start_repl(self._options, tools, {}, FINISH.format(name="SUBMIT"))
        self._terms = terms
        return self._repl

    def _load(self, variables: dict[str, Any]) -> Repl:
        repl = self._started()
        for name, value in variables.items():
            if name not in self._fresh or self._fresh[name] is not value:
                repl.set(name, value)
                self._fresh[name] = value
        return repl


@contextlib.contextmanager
def _as_interpreter_error() -> Iterator[None]:
    try:
        yield
    except (SptcError, TypeError) as error:
        raise CodeInterpreterError(str(error)) from error


def _without_stream() -> Any:
    """For opening a cell, whose tools inherit the context. DSPy can stream only from a thread of its own."""
    return dspy.context(send_stream=None)


class _Tee:
    """Stands in for DSPy's stream, and feeds the interpreter each reply that passes."""

    def __init__(self, stream: Any, interpreter: Interpreter) -> None:
        self.inputs: dict[str, Any] = {}
        self._stream = stream
        self._interpreter = interpreter
        self._context = contextvars.copy_context()
        self._replying = False

    async def send(self, item: Any) -> None:
        for choice in getattr(item, "choices", None) or ():
            interpreter = self._interpreter
            if not (self._replying and interpreter._feeder):
                # A reply that DSPy could not parse was never run.
                if interpreter._feeder:
                    interpreter._feeder.abort()
                interpreter._feeder = Feeder(lambda: self._context.run(self._open_cell), OPENER, CLOSERS)
            self._replying = not choice.finish_reason
            interpreter._feeder.write(choice.delta.content or "")
        await self._stream.send(item)

    def _open_cell(self) -> Cell:
        with _without_stream():
            return self._interpreter._load(self.inputs).cell()


class _Meter:
    """Charges `max_llm_calls` for real calls alone, so that a wasted early call cannot make a program fail."""

    def __init__(self, budget: Any, limit: int, authorize: Callable[[Call], Any] | None) -> None:
        self._budget = budget
        self._authorize = authorize
        #: Early calls have an allowance of the same size, which bounds the waste.
        self._early = _LLMCallBudget(limit)

    def __call__(self, call: Call) -> Any:
        allowed = self._authorize(call) if self._authorize else True
        return self._charge_later(call, allowed) if inspect.isawaitable(allowed) else self._charge(call, allowed)

    async def _charge_later(self, call: Call, allowed: Any) -> bool:
        return self._charge(call, await allowed)

    def _charge(self, call: Call, allowed: object) -> bool:
        if allowed is True and call.tool in QUERIES:
            count = 1 if call.tool == "llm_query" else len(call.input["prompts"] or ())
            (self._early if call.speculative else self._budget).reserve(count)
        return allowed is True


def _never_fail_early(batched: Callable[..., list[str]]) -> Callable[..., list[str]]:
    """DSPy gives a batch's failures as text. One in an early call may be speculation's own doing, such as a 429."""

    def llm_query_batched(prompts: Any) -> list[str]:
        replies, call = batched(prompts), current_call()
        if call and call.speculative and any(reply.startswith("[ERROR] ") for reply in replies):
            raise RuntimeError("A query in the batch failed.")
        return replies

    return llm_query_batched


class RLM(dspy.RLM):
    """`sptc` holds sptc's options. With `stream=True`, or under `streamify`, calls start while the model writes."""

    def __init__(self, *args: Any, stream: bool = False, sptc: AdapterOptions | None = None, **kwargs: Any) -> None:
        super().__init__(*args, interpreter_factory=_Factory(sptc or {}), **kwargs)
        self.stream = stream

    def forward(self, **inputs: Any) -> Any:
        if not self.stream or dspy.settings.send_stream is not None:
            return super().forward(**inputs)
        return collections.deque(dspy.streamify(super().forward, async_streaming=False)(**inputs), 1).pop()

    async def aforward(self, **inputs: Any) -> Any:
        if not self.stream or dspy.settings.send_stream is not None:
            return await super().aforward(**inputs)
        return [item async for item in dspy.streamify(super().aforward)(**inputs)][-1]

    @contextlib.contextmanager
    def _setup_facade(self, repl: Any, budget: Any, *rest: Any) -> Iterator[str]:
        """DSPy calls this around each run, with the new interpreter, and takes its instructions for sub-agents."""
        if not isinstance(repl, Interpreter):
            with super()._setup_facade(repl, budget, *rest) as instructions:
                yield instructions
            return
        repl.tools.update(self._make_llm_tools(_LLMCallBudget(sys.maxsize)))
        repl.tools["llm_query_batched"] = _never_fail_early(repl.tools["llm_query_batched"])
        repl._defaults = {name: {"effect": "pure"} for name in QUERIES}
        repl._options = {
            **repl._options,
            "authorize": _Meter(budget, self.max_llm_calls, repl._options.get("authorize")),
        }
        stream = dspy.settings.send_stream
        with dspy.context(send_stream=stream and _Tee(stream, repl)):
            yield ""

    def _prepare_serializable_vars(self, input_args: dict[str, Any], repl: Any) -> Any:
        """The shadow needs the inputs before the first cell has been written."""
        inputs = super()._prepare_serializable_vars(input_args, repl)
        if isinstance(tee := dspy.settings.send_stream, _Tee):
            tee.inputs = inputs
        return inputs


class _Factory:
    """DSPy copies a module deeply, as its optimizers do, and the options may hold what cannot be copied."""

    execution_instructions = Interpreter.execution_instructions

    def __init__(self, options: AdapterOptions) -> None:
        self._options = options

    def __call__(self) -> Interpreter:
        return Interpreter(**self._options)

    def __deepcopy__(self, _memo: object) -> _Factory:
        return self
