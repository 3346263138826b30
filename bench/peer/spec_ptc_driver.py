"""Runs one program under spec-ptc as its README shows: install the hooks, feed a turn, and then execute the code."""

import asyncio
import builtins
import io
import sys
import time
from collections.abc import Callable
from typing import Any

from plain_python import awaited, evaluate
from python_link import Message, ToolError, serve, start_call
from spec_ptc import Speculator

speculator = Speculator(max_inflight=16)
given = {**vars(builtins), "ToolError": ToolError, "__awaited__": awaited}
names: Message = {"__name__": "__main__", "__builtins__": given}
# The request that is being answered, whose tools are the ones to call.
request = 0


def register(shape: Message) -> None:
    name = shape["name"]

    def blocking(*args: Any, **kwargs: Any) -> Any:
        return start_call(request, name, [*args, kwargs] if kwargs else list(args)).result()

    async def coroutine(prompt: str) -> Any:
        return await asyncio.wrap_future(start_call(request, name, [prompt]))

    def batched(prompts: list[str]) -> list[Any]:
        futures = [start_call(request, name, [prompt]) for prompt in prompts]
        return [future.result() for future in futures]

    marks = {"speculatable": shape["pure"], "pure": shape["pure"], "deterministic": shape["deterministic"]}
    speculator.tool(name=name, **marks)(blocking if shape["blocking"] else coroutine)
    if name == "llm":
        speculator.tool(name="llm_batched", batched=True, **marks)(batched)


def stream(source: str, feed: Callable[[str], None], pace: Message) -> None:
    """Each delta is due at a fixed time from the start, as in harness/stream.ts."""
    start = time.perf_counter()
    for number, offset in enumerate(range(0, len(source), pace["chars"]), 1):
        time.sleep(max(0, start + number * pace["ms"] / 1000 - time.perf_counter()))
        feed(source[offset : offset + pace["chars"]])


def set_up(job: Message) -> None:
    for shape in job["tools"]:
        register(shape)
    names.update(job["variables"], **speculator.hooks())
    for source in job["earlier"]:
        evaluate(source, names)


def run(job: Message) -> Message:
    output = sys.stdout = io.StringIO()
    # Neither its copy of the state nor the fences that it needs are on the clock.
    with speculator.turn(repl_locals=names, safe_builtins=given, peek=job["peek"]) as turn:
        time.sleep(job["firstTokenMs"] / 1000)
        start = time.perf_counter()
        for source in job["cells"]:
            turn.feed("```repl\n")
            stream(source, turn.feed, job["pace"])
            turn.feed("\n")
            turn.feed("```\n")
    try:
        ending = {"value": evaluate("\n".join(job["cells"]), names)}
    except Exception as error:
        ending = {"error": {"message": str(error)}}
    wall_ms = (time.perf_counter() - start) * 1000
    speculator.end_turn()
    speculator.close()
    return {**ending, "output": output.getvalue(), "wallMs": wall_ms}


def handle(job: Message) -> Message | None:
    global request
    request = job["request"]
    return set_up(job) if job["do"] == "set up" else run(job)


serve(handle)
