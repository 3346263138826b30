"""Functions are kept as the source of their cell and a place in it, and are compiled again when they are loaded.

Only the function itself is compiled, inside a scope that declares what it had captured, so no other code runs:

    def make(prefix):                          def __sptc_scope__(prefix):
        @cache                          ->         global ask
        def ask(text: str = DEFAULT):              def ask(text):
            return llm(prefix + text)                  return llm(prefix + text)

Its defaults, its captured variables and what its decorators made of it are objects, with records of their own.
"""

import ast
import dataclasses
import zlib
from collections.abc import Callable, Iterator, Sequence
from types import CodeType
from typing import Any

from sptc_common import source

CompileHook = Callable[[ast.Module, str], CodeType]
# The code's name, its first line, and for an expression the line and column of a point in it.
Place = Sequence[Any]

_SCOPE = "__sptc_scope__"
_ITEMS = "__sptc_items__"
_EXPRESSIONS: dict[str, Any] = {"<lambda>": ast.Lambda, "<genexpr>": ast.GeneratorExp}


def keep_generated_sources() -> None:
    """`dataclasses` writes methods as text and then forgets the text, which a copy of them needs."""

    def run_and_remember(text: str, scope: dict[str, Any], names: dict[str, Any]) -> None:
        filename = _name_file("<dataclass", text)
        exec(compile(text, filename, "exec", dont_inherit=True), scope, names)

    vars(dataclasses)["exec"] = run_and_remember


def _name_file(start: str, text: str) -> str:
    filename = f"{start} {zlib.crc32(text.encode(errors='replace')):08x}>"
    while source.recall(filename) not in (None, text):
        filename = f"{filename[:-1]}'>"
    source.remember(filename, text)
    return filename


def place_of(code: CodeType) -> Place:
    if code.co_name not in _EXPRESSIONS:
        return (code.co_name, code.co_firstlineno)
    # Several may start on one line. The narrowest thing that this one evaluates tells them apart.
    spans: list[Any] = [span for span in code.co_positions() if span[3] and span[0] and span[1]]
    line, _, column, _ = min(spans, key=lambda span: (span[1] - span[0], span[3] - span[2]), default=(0, 0, 0, 0))
    return (code.co_name, code.co_firstlineno, line, column)


def _first_line(node: Any) -> int:
    return min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", ()))])  # type: ignore[no-any-return]


def _around(node: ast.AST, line: int, owner: str | None = None) -> Iterator[tuple[Any, str | None]]:
    """The nodes that touch a line, outermost first, each with the class that mangles its private names."""
    for child in ast.iter_child_nodes(node):
        if not hasattr(child, "lineno") or _first_line(child) <= line <= child.end_lineno:  # type: ignore[attr-defined]
            yield child, owner
            yield from _around(child, line, child.name if isinstance(child, ast.ClassDef) else owner)


def _covers(node: Any, point: tuple[int, ...]) -> bool:
    return bool((node.lineno, node.col_offset) <= point < (node.end_lineno, node.end_col_offset))


def _is_at(node: Any, place: Place) -> bool:
    name, line, *rest = place
    point = tuple(rest)
    if name not in _EXPRESSIONS:
        return isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and (node.name, _first_line(node)) == (
            name,
            line,
        )
    if type(node) is not _EXPRESSIONS[name] or node.lineno != line:
        return False
    if isinstance(node, ast.Lambda):
        return not point[0] or _covers(node.body, point)
    return _covers(node, point) and not _covers(node.generators[0].iter, point)


def _parameters(node: Any) -> list[ast.arg]:
    given = node.args
    return [each for each in (*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg) if each]


def _signature(names: Sequence[str]) -> ast.arguments:
    return ast.arguments(args=[ast.arg(name) for name in names])


def _strip(node: Any) -> ast.stmt:
    """Takes away all that would be evaluated outside the function. A generator expression becomes a lambda."""
    if isinstance(node, ast.GeneratorExp):
        node.generators[0].iter = ast.copy_location(ast.Name(_ITEMS, ast.Load()), node.generators[0].iter)
        node = ast.copy_location(ast.Lambda(_signature([_ITEMS]), node), node)
    node.args.defaults = []
    node.args.kw_defaults = [None] * len(node.args.kw_defaults)
    if isinstance(node, ast.Lambda):
        return ast.copy_location(ast.Expr(node), node)
    for parameter in _parameters(node):
        parameter.annotation = None
    node.decorator_list, node.returns, node.type_params = [], None, []
    return node  # type: ignore[no-any-return]


def _enclose(statement: ast.stmt, owner: str | None, captured: Sequence[str]) -> ast.Module:
    if owner:
        statement = ast.copy_location(ast.ClassDef(owner, body=[statement]), statement)
    name = getattr(statement, "name", None)
    body: list[ast.stmt] = [ast.Global([name]), statement] if name and name not in captured else [statement]
    scope = ast.copy_location(ast.FunctionDef(_SCOPE, _signature(captured), body), statement)
    return ast.fix_missing_locations(ast.Module([scope]))


def _inner(code: CodeType, name: str) -> CodeType:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return next((each for each in reversed(inner) if each.co_name == name), inner[-1])


def _requalify(code: CodeType, old: str, new: str) -> CodeType:
    """Gives what is defined inside a function the names that it would have had."""

    def rename(constant: object) -> object:
        if isinstance(constant, CodeType):
            return _requalify(constant, old, new)
        return (
            new + constant[len(old) :] if isinstance(constant, str) and constant.startswith(f"{old}.<l") else constant
        )

    qualname = new + code.co_qualname.removeprefix(old) if code.co_qualname.startswith(old) else code.co_qualname
    return code.replace(co_qualname=qualname, co_consts=tuple(map(rename, code.co_consts)))


class Source:
    """The text of one cell, as a loader has it."""

    def __init__(self, filename: str, text: str, compile_hook: CompileHook | None) -> None:
        is_cell = filename.startswith("<cell")
        self.filename = _name_file(f"<restored {filename[1:-1]}", text) if is_cell else filename
        source.remember(self.filename, text)
        self._text = text
        self._compile = compile_hook or (lambda tree, name: compile(tree, name, "exec", dont_inherit=True))
        self._tree: ast.Module | None = None
        # The lines of the nodes that have been taken from the tree, and changed.
        self._taken: set[int] = set()
        self._compiled: dict[tuple[object, ...], tuple[CodeType, dict[str, str]]] = {}

    def function(self, place: Place, qualname: str, captured: Sequence[str]) -> tuple[CodeType, dict[str, str]]:
        """The code of the function at a place, and the text of its annotations."""
        key = (*place, *captured)
        if key not in self._compiled:
            node, owner = self._take(place)
            annotated = [(each.arg, each.annotation) for each in _parameters(node)] if hasattr(node, "args") else []
            annotated.append(("return", getattr(node, "returns", None)))
            annotations = {name: ast.unparse(annotation) for name, annotation in annotated if annotation}
            code = _inner(self._compile(_enclose(_strip(node), owner, captured), self.filename), _SCOPE)
            code = _inner(_inner(code, owner) if owner else code, place[0])
            self._compiled[key] = (_requalify(code, code.co_qualname, qualname), annotations)
        return self._compiled[key]

    def class_annotations(self, line: int) -> dict[str, str]:
        """The text of the annotations of the innermost class at a line."""
        classes = [node for node, _ in _around(self._parsed(), line) if isinstance(node, ast.ClassDef)]
        fields = [field for field in (classes[-1].body if classes else []) if isinstance(field, ast.AnnAssign)]
        return {ast.unparse(field.target): ast.unparse(field.annotation) for field in fields if field.simple}

    def _parsed(self) -> ast.Module:
        self._tree = self._tree or ast.parse(self._text, self.filename)
        return self._tree

    def _take(self, place: Place) -> tuple[Any, str | None]:
        found = [each for each in _around(self._parsed(), place[1]) if _is_at(each[0], place)]
        lines = range(place[1], found[-1][0].end_lineno + 1) if found else [place[1]]
        if not self._taken.isdisjoint(lines):
            self._tree, self._taken = None, set()
            return self._take(place)
        self._taken.update(lines)
        return found[-1]
