"""smolagents' CodeAgent on sptc.

from sptc.adapters.smolagents import CodeAgent

agent = CodeAgent(tools=[search], model=model, stream_outputs=True, executor_kwargs={"effects": {"search": "read"}})
"""

from __future__ import annotations

import inspect
import io
import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import PIL.Image
import smolagents
from smolagents.local_python_executor import DEFAULT_MAX_LEN_OUTPUT, CodeOutput, InterpreterError, PythonExecutor
from smolagents.utils import truncate_content

from .._repl import Repl
from .._tools import Tool
from .._types import CellResult
from ._common import (
    FINISH,
    AdapterOptions,
    adopt,
    failure,
    has_finished,
    printed,
    replace_tools,
    start_repl,
    unshown,
    with_notes,
)
from ._feeder import Feeder

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["CodeAgent", "Executor"]

# smolagents' own executor has these without an import.
PRELUDE = "from math import acos, asin, atan, atan2, ceil, cos, degrees, exp, floor, log, radians, sin, sqrt, tan\n"
# The bytes come from a cell, so no other decoder gets to see them.
IMAGE_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


class Executor(PythonExecutor):
    """For `CodeAgent(executor=...)`. By itself it gets each cell whole, since an executor never sees the stream."""

    def __init__(self, max_print_outputs_length: int | None = None, **options: Unpack[AdapterOptions]) -> None:
        #: The agent looks here for what a cell printed before it failed.
        self.state = {"_print_outputs": ""}
        self._max_length = max_print_outputs_length or DEFAULT_MAX_LEN_OUTPUT
        self._options = options
        self._tools: dict[str, Any] = {}
        self._unsent: dict[str, Any] = {}
        self._answers: list[Any] = []
        self._repl: Repl | None = None
        self._feeder: Feeder | None = None
        #: The agent's step, which takes the images that its cell displays. The framework's own agent gives none.
        self._step: Any = None

    @property
    def repl(self) -> Repl:
        """For events and snapshots. It lasts until `cleanup`."""
        self._repl = self._repl or self._start()
        return self._repl

    def send_variables(self, variables: dict[str, Any]) -> None:
        if not self._repl:
            self._unsent.update(variables)
            return
        for name, value in variables.items():
            self._repl.set(name, value)

    def send_tools(self, tools: dict[str, Any]) -> None:
        old, self._tools = self._tools, dict(tools)
        if not self._repl:
            self._repl = self._start()
        elif tools != old:
            replace_tools(self._repl, self._options, old.keys() - {"final_answer"}, self._adopted())

    def __call__(self, code_action: str) -> CodeOutput:
        self.state["_print_outputs"] = ""
        result = self._feeder.run(code_action) if self._feeder else self.repl.run(code_action)
        shown = with_notes(printed(result), self._show(result) if self._step else unshown(result))
        logs = self.state["_print_outputs"] = truncate_content(shown, self._max_length)
        if has_finished(result) and self._answers:
            return CodeOutput(output=self._answers.pop(), logs=logs, is_final_answer=True)
        if "error" in result:
            raise InterpreterError(f"Code execution failed:\n{failure(result) or result['text']}")
        return CodeOutput(output=result["value"], logs=logs, is_final_answer=False)

    def cleanup(self) -> None:
        if self._repl:
            self._repl.dispose()
            self._repl = None

    def _show(self, result: CellResult) -> list[str]:
        """Gives the step the images. Returns a note for each attachment that is not one."""
        notes = []
        for number, attachment in enumerate(result.get("attachments", ()), 1):
            try:
                # The framework sends each as a PNG, which cannot hold every mode of colour.
                image = PIL.Image.open(io.BytesIO(attachment["data"]), formats=IMAGE_FORMATS).convert("RGBA")
            except Exception:
                notes.append(f"attachment {number} ({attachment['mimeType']}) is not shown: it is not an image.")
            else:
                self._step.observations_images = [*(self._step.observations_images or ()), image]
        return notes

    def _start(self) -> Repl:
        prelude = PRELUDE + FINISH.format(name="final_answer")
        repl = start_repl(self._options, self._adopted(), self._unsent, prelude)
        self._unsent = {}
        return repl

    def _adopted(self) -> dict[str, Tool]:
        # No tool refers to this executor, so an agent that is dropped without `cleanup` takes its REPL with it.
        answers, conclude = self._answers, self._tools.get("final_answer", smolagents.FinalAnswerTool())
        tools = {name: self._adopt(name, given) for name, given in self._tools.items() if name != "final_answer"}
        tools["_finish"] = adopt("_finish", lambda *_values, **named: answers.append(conclude(*_values, **named)), {})
        return tools

    def _adopt(self, name: str, given: Any) -> Tool:
        # The tool itself says which are missing. It also takes one dict in place of them all.
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        named = [inspect.Parameter(key, kind, default=None) for key in given.inputs]
        signature = inspect.Signature([*named, inspect.Parameter("_keywords", inspect.Parameter.VAR_KEYWORD)])
        return adopt(name, _set_up_once(given), self._options, signature=signature)


def _set_up_once(given: Any) -> Callable[..., Any]:
    """A tool sets itself up in its first call, and now many may be first at once."""
    lock = threading.Lock()

    def call(*args: Any, **kwargs: Any) -> Any:
        with lock:
            if not getattr(given, "is_initialized", True):
                given.setup()
                given.is_initialized = True
        return given(*args, **kwargs)

    return call


class CodeAgent(smolagents.CodeAgent):
    """`executor_kwargs` are sptc's options. With `stream_outputs=True`, calls start while the model writes."""

    def create_python_executor(self) -> PythonExecutor:
        if self.executor_type != "local":
            raise ValueError(f"This agent runs its code in sptc, so executor_type cannot be {self.executor_type!r}.")
        return Executor(**{"max_print_outputs_length": self.max_print_outputs_length, **self.executor_kwargs})

    def _step_stream(self, memory_step: Any) -> Iterator[Any]:
        executor = self.python_executor
        if not isinstance(executor, Executor):
            yield from super()._step_stream(memory_step)
            return
        opener, closer = self.code_block_tags
        feeder = None if self._use_structured_outputs_internally else Feeder(executor.repl.cell, opener, [closer])
        executor._feeder, executor._step = feeder, memory_step
        try:
            for event in super()._step_stream(memory_step):
                if feeder and isinstance(event, smolagents.ChatMessageStreamDelta):
                    feeder.write(event.content or "")
                yield event
        finally:
            executor._feeder = executor._step = None
            if feeder:
                feeder.abort()
