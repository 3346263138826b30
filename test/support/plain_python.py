"""The Python end of plain-python.ts: cells run by exec, with real threads and the real asyncio."""

import ast
import asyncio
import builtins
import inspect
import io
import sys
import time
from collections.abc import Iterable
from concurrent.futures import Future, wait
from typing import Any

from python_link import Message, ToolError, serve, start_call

FLAGS = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT


class Cell:
    """What one run has printed and called."""

    def __init__(self, request: int) -> None:
        self.request = request
        self.output = io.StringIO()
        self.calls: list[Future[Any]] = []
        self.first_call_at: float | None = None

    def call(self, tool: str, args: list[Any]) -> Future[Any]:
        self.first_call_at = self.first_call_at or time.perf_counter()
        future = start_call(self.request, tool, args)
        self.calls.append(future)
        return future


class Tool:
    def __init__(self, repl: "Repl", name: str, parameters: list[str] | None) -> None:
        self.repl = repl
        self.__name__ = name
        self.parameters = parameters

    def start(self, *args: Any, **kwargs: Any) -> Future[Any]:
        is_whole_input = len(args) == 1 and isinstance(args[0], dict) and not kwargs
        if self.parameters is None or is_whole_input:
            return self.repl.cell.call(self.__name__, [*args, kwargs] if kwargs else list(args))
        return self.repl.cell.call(self.__name__, [dict(zip(self.parameters, args, strict=False), **kwargs)])


class BlockingTool(Tool):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.start(*args, **kwargs).result()

    def map(self, inputs: Iterable[Any]) -> list[Any]:
        futures = [self.start(item) for item in list(inputs)]
        wait(futures)
        return [future.result() for future in futures]


class AsyncTool(Tool):
    async def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return await asyncio.wrap_future(self.start(*args, **kwargs))

    async def map(self, inputs: Iterable[Any]) -> list[Any]:
        futures = [self.start(item) for item in list(inputs)]
        await asyncio.gather(*map(asyncio.wrap_future, futures), return_exceptions=True)
        return [future.result() for future in futures]


class Tools(dict[str, Tool]):
    def __getattr__(self, name: str) -> Tool:
        if name not in self:
            raise AttributeError(name)
        return self[name]


async def awaited(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


class AwaitAnything(ast.NodeTransformer):
    """Makes `await x` into `await __awaited__(x)`, so that awaiting a plain value gives the value."""

    def visit_Await(self, node: ast.Await) -> ast.Await:
        node.value = ast.Call(ast.Name("__awaited__", ast.Load()), [self.visit(node.value)], [])
        return node


def evaluate(source: str, names: Message) -> Any:
    """Runs a cell, and gives the value of its last expression."""
    tree = AwaitAnything().visit(ast.parse(source, "<cell>"))
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        tree.body[-1] = ast.copy_location(ast.Assign([ast.Name("__value__", ast.Store())], last.value), last)
    running = eval(compile(ast.fix_missing_locations(tree), "<cell>", "exec", FLAGS), names)
    if running is not None:
        asyncio.run(running)
    return names.pop("__value__", None)


class Repl:
    def __init__(self, shapes: list[Message], variables: Message) -> None:
        self.cell = Cell(0)
        tools = Tools()
        for shape in shapes:
            kind = BlockingTool if shape["blocking"] else AsyncTool
            tools[shape["name"]] = kind(self, shape["name"], shape["parameters"])
        given = {**vars(builtins), **tools, "tools": tools, "ToolError": ToolError, "__awaited__": awaited}
        self.names: Message = {"__name__": "__main__", "__builtins__": given, **variables}

    def run(self, request: int, source: str) -> Message:
        cell = self.cell = Cell(request)
        sys.stdout = sys.stderr = cell.output
        start = time.perf_counter()
        try:
            ending = {"value": evaluate(source, self.names)}
        except BaseException as error:
            ending = {"error": {"name": type(error).__name__, "message": str(error)}}
        compute_ms = ((cell.first_call_at or time.perf_counter()) - start) * 1000
        wait(cell.calls)
        return {**ending, "output": cell.output.getvalue(), "computeMs": compute_ms}


repls: dict[int, Repl] = {}


def handle(message: Message) -> Any:
    if message["do"] == "open":
        repls[message["repl"]] = Repl(message["tools"], message["variables"])
        return None
    repl = repls[message["repl"]]
    if message["do"] == "run":
        return repl.run(message["request"], message["source"])
    if message["do"] == "output":
        return repl.cell.output.getvalue()
    if message["do"] == "has":
        return message["name"] in repl.names
    del repls[message["repl"]]
    return None


if __name__ == "__main__":
    serve(handle)
