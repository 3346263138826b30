"""Expressions. An operator that an unknown can overload is left alone, and the rest become calls of the runtime.

llm(f"Rate {doc}") if doc in seen else n + 1

R.choose(R.contains(doc, seen), lambda: R.call(3, llm, R.text("Rate {0}", doc)), lambda: n + 1)
"""

import ast
from collections.abc import Callable, Sequence
from typing import Any, Final

from ..runtime.calls import CHANGING
from .scope import YIELDER, R, Scope

OPERATORS: Final[dict[type, tuple[str, str]]] = {
    **{ast.Add: ("+", "add"), ast.Sub: ("-", "sub"), ast.Mult: ("*", "mul"), ast.MatMult: ("@", "matmul")},
    **{ast.Div: ("/", "truediv"), ast.FloorDiv: ("//", "floordiv"), ast.Mod: ("%", "mod"), ast.Pow: ("**", "pow")},
    **{ast.LShift: ("<<", "lshift"), ast.RShift: (">>", "rshift")},
    **{ast.BitAnd: ("&", "and_"), ast.BitOr: ("|", "or_"), ast.BitXor: ("^", "xor")},
    **{ast.Eq: ("==", "eq"), ast.NotEq: ("!=", "ne")},
    **{ast.Lt: ("<", "lt"), ast.LtE: ("<=", "le"), ast.Gt: (">", "gt"), ast.GtE: (">=", "ge")},
}
_SIGNS: Final[dict[type, str]] = {ast.USub: "-", ast.UAdd: "+", ast.Invert: "~"}
_ARITHMETIC: Final = (ast.Mult, ast.Div, ast.FloorDiv, ast.Pow, ast.LShift, ast.RShift)
_SCALAR_MAKERS: Final = ("len", "int", "float", "str", "abs", "ord")
# These look at the frame that calls them.
_FRAME_READERS: Final = ("locals", "vars", "dir")

compilers: Final[dict[type, Callable[[Scope, Any], str]]] = {}
"""By the type of a node. `functions` adds the expressions that have a scope of their own."""


def compiles[Compiler: Callable[[Scope, Any], str]](*kinds: type) -> Callable[[Compiler], Compiler]:
    def register(compiler: Compiler) -> Compiler:
        compilers.update(dict.fromkeys(kinds, compiler))
        return compiler

    return register


def expression(scope: Scope, node: ast.expr | None) -> str:
    if node is None:
        return "None"
    kind = type(node)
    if kind not in compilers or (scope.is_open(node) and kind not in (ast.BoolOp, ast.IfExp, ast.Name)):
        return unfinished(scope, node)
    return compilers[kind](scope, node)


def unfinished(scope: Scope, node: ast.expr) -> str:
    """Evaluates only those parts of an expression that will be, however it goes on."""
    parts: list[Any] = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Lambda):
        parts = []
    elif generators := getattr(node, "generators", None):
        parts = [generators[0].iter]
    parts = [part.value if isinstance(part, (ast.keyword, ast.Starred)) else part for part in parts]
    # A name on its own may be only the start of one.
    evaluated = [expression(scope, part) for part in parts if isinstance(part, ast.expr) and holds(part, ast.Call)]
    return f"{R}.unfinished({', '.join(evaluated)})"


def holds(node: ast.AST, kinds: type | tuple[type, ...]) -> bool:
    return any(isinstance(part, kinds) for part in ast.walk(node))


def _each(scope: Scope, nodes: Sequence[ast.expr | None]) -> str:
    return "".join([f"{expression(scope, node)}, " for node in nodes])


def root_name(node: ast.expr) -> str:
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


@compiles(ast.Constant)
def _constant(scope: Scope, node: ast.Constant) -> str:
    return repr(node.value) if type(node.value) is str else f"({ast.unparse(node)})"


@compiles(ast.Name)
def _name(scope: Scope, node: ast.Name) -> str:
    scope.output.reads.append(node.id)
    return node.id


@compiles(ast.Attribute)
def _attribute(scope: Scope, node: ast.Attribute) -> str:
    target = expression(scope, node.value)
    return (
        f"{R}.get_special({target}, {scope.attribute(node.attr)})" if node.attr[:2] == "__" else f"{target}.{node.attr}"
    )


@compiles(ast.Subscript)
def _subscript(scope: Scope, node: ast.Subscript) -> str:
    return f"{R}.get_item({_each(scope, [node.value, node.slice])})"


@compiles(ast.Slice)
def _slice(scope: Scope, node: ast.Slice) -> str:
    return f"{R}.slice({_each(scope, [node.lower, node.upper, node.step])})"


def _items(scope: Scope, nodes: list[ast.expr]) -> str:
    """Gives code for a list."""
    if not any(isinstance(node, ast.Starred) for node in nodes):
        return f"[{_each(scope, nodes)}]"
    pieces = [
        expression(scope, node.value) if isinstance(node, ast.Starred) else f"[{expression(scope, node)}]"
        for node in nodes
    ]
    return f"{R}.concatenate({', '.join(pieces)})"


@compiles(ast.List, ast.Tuple, ast.Set)
def _display(scope: Scope, node: ast.List | ast.Tuple | ast.Set) -> str:
    items = _items(scope, node.elts)
    if isinstance(node, ast.List):
        return items
    if isinstance(node, ast.Tuple):
        return f"({items[1:-1]})" if items[0] == "[" else f"{R}.tuple({items})"
    return (
        f"{{{items[1:-1]}}}" if all(isinstance(item, ast.Constant) for item in node.elts) else f"{R}.make_set({items})"
    )


def _mapping(scope: Scope, keys: Sequence[ast.expr | None], values: list[ast.expr]) -> str:
    pairs = [
        (key and expression(scope, key), expression(scope, value)) for key, value in zip(keys, values, strict=True)
    ]
    if all(isinstance(key, ast.Constant) for key in keys):
        return f"{{{', '.join(f'{key}: {value}' for key, value in pairs)}}}"
    return f"{R}.make_dict({', '.join(f'[({key}, {value})]' if key else value for key, value in pairs)})"


@compiles(ast.Dict)
def _dict(scope: Scope, node: ast.Dict) -> str:
    return _mapping(scope, node.keys, node.values)


@compiles(ast.JoinedStr)
def _text(scope: Scope, node: ast.JoinedStr) -> str:
    values: list[str] = []

    def template(parts: list[ast.expr]) -> str:
        text = ""
        for part in parts:
            if isinstance(part, ast.FormattedValue):
                text += f"{{{len(values)}" + (f"!{chr(part.conversion)}" if part.conversion > 0 else "")
                values.append(expression(scope, part.value))
                text += (
                    f":{template(part.format_spec.values)}}}" if isinstance(part.format_spec, ast.JoinedStr) else "}"
                )
            elif isinstance(part, ast.Constant):
                text += str(part.value).replace("{", "{{").replace("}", "}}")
        return text

    return f"{R}.text({template(node.values)!r}, {', '.join(values)})"


def _operation(scope: Scope, operator: ast.operator | ast.cmpop, left: str, right: str, is_plain: bool) -> str:
    if isinstance(operator, (ast.Is, ast.IsNot, ast.In, ast.NotIn)):
        test = f"{R}.{'same' if isinstance(operator, (ast.Is, ast.IsNot)) else 'contains'}({left}, {right})"
        return f"{R}.negate({test})" if isinstance(operator, (ast.IsNot, ast.NotIn)) else test
    sign, name = OPERATORS[type(operator)]
    if is_plain or isinstance(operator, _ARITHMETIC):
        return f"({left} {sign} {right})"
    return f"{R}.binary({R}.operator.{name}, {left}, {right})"


def _is_scalar(node: ast.expr) -> bool:
    """Whether it is a number or a text, by its look. An operator on one meets no container, and so no gap."""
    if isinstance(node, ast.BinOp):
        return (_is_scalar(node.right) or _is_scalar(node.left)) and not isinstance(node.left, (ast.List, ast.Tuple))
    if isinstance(node, ast.Call):
        return isinstance(node.func, ast.Name) and node.func.id in _SCALAR_MAKERS
    return isinstance(node, (ast.Constant, ast.JoinedStr, ast.UnaryOp))


@compiles(ast.BinOp)
def _binary(scope: Scope, node: ast.BinOp) -> str:
    left, right = expression(scope, node.left), expression(scope, node.right)
    # `%` would print what is on its right.
    is_plain = isinstance(node.right, ast.Constant) if isinstance(node.op, ast.Mod) else _is_scalar(node)
    return _operation(scope, node.op, left, right, is_plain)


@compiles(ast.UnaryOp)
def _unary(scope: Scope, node: ast.UnaryOp) -> str:
    operand = expression(scope, node.operand)
    return f"{R}.negate({operand})" if isinstance(node.op, ast.Not) else f"({_SIGNS[type(node.op)]}{operand})"


@compiles(ast.Compare)
def _compare(scope: Scope, node: ast.Compare) -> str:
    first, second = node.left, node.comparators[0]
    left, right = expression(scope, first), expression(scope, second)
    if len(node.ops) == 1:
        return _operation(scope, node.ops[0], left, right, _is_scalar(first) or _is_scalar(second))
    before, middle = scope.temporary(), scope.temporary()
    rest = _compare(scope, ast.Compare(ast.Name(middle, end_lineno=0), node.ops[1:], node.comparators[1:]))
    test = _operation(scope, node.ops[0], before, middle, is_plain=False)
    return f"(lambda {before}, {middle}: {R}.both({test}, lambda: {rest}))({left}, {right})"


def _can_defer(scope: Scope, code: str) -> bool:
    """A lambda can neither see a class's variables nor yield for its function."""
    return scope.kind != "class" and f"{YIELDER}.give" not in code


@compiles(ast.BoolOp)
def _logical(scope: Scope, node: ast.BoolOp) -> str:
    word, name = ("and", "both") if isinstance(node.op, ast.And) else ("or", "any_of")
    *operands, code = [expression(scope, value) for value in node.values]
    for operand in reversed(operands):
        code = f"{R}.{name}({operand}, lambda: {code})" if _can_defer(scope, code) else f"({operand} {word} {code})"
    return code


@compiles(ast.IfExp)
def _conditional(scope: Scope, node: ast.IfExp) -> str:
    test, then, otherwise = [expression(scope, part) for part in (node.test, node.body, node.orelse)]
    if _can_defer(scope, then + otherwise):
        return f"{R}.choose({test}, lambda: {then}, lambda: {otherwise})"
    return f"({then} if {test} else {otherwise})"


@compiles(ast.Call)
def _call(scope: Scope, node: ast.Call) -> str:
    callee = node.func
    if isinstance(callee, ast.Name) and not node.args and not node.keywords:
        if callee.id == "super" and scope.owner and scope.receiver:
            return f"super(__class__, {scope.receiver})"
        if callee.id in _FRAME_READERS:
            return f"{callee.id}()"
    line = scope.line(callee.end_lineno if isinstance(callee, ast.Attribute) else node.lineno)
    if any(isinstance(part, ast.Starred) for part in node.args) or any(not part.arg for part in node.keywords):
        function, items = expression(scope, callee), _items(scope, node.args)
        keys = [ast.Constant(part.arg, end_lineno=0) if part.arg else None for part in node.keywords]
        return (
            f"{R}.apply({line}, {function}, {items}, {_mapping(scope, keys, [part.value for part in node.keywords])})"
        )
    if isinstance(callee, ast.Attribute):
        start = f"method({line}, {expression(scope, callee.value)}, {scope.attribute(callee.attr)}"
        if callee.attr in CHANGING:
            scope.output.changed.append(root_name(callee.value))
    else:
        start = f"call({line}, {expression(scope, callee)}"
    given = _each(scope, node.args) + "".join(
        [f"{part.arg}={expression(scope, part.value)}, " for part in node.keywords]
    )
    return f"{R}.{start}, {given})"


@compiles(ast.Await)
def _await(scope: Scope, node: ast.Await) -> str:
    return f"{R}.wait_for({expression(scope, node.value)})"


@compiles(ast.Yield, ast.YieldFrom)
def _yield(scope: Scope, node: ast.Yield | ast.YieldFrom) -> str:
    scope.yields += 1
    give = "give" if isinstance(node, ast.Yield) else "give_all"
    return f"(yield from {YIELDER}.{give}({expression(scope, node.value)}))"


@compiles(ast.NamedExpr)
def _named(scope: Scope, node: ast.NamedExpr) -> str:
    """It may be inside a lambda or a function that the transform has made, so it assigns through a function."""
    name, value = node.target.id, expression(scope, node.value)
    home = scope
    while home.kind == "comprehension" and home.parent:
        home = home.parent
    if home.kind == "class":
        return f"({name} := {value})"
    is_global = home.kind == "module" or home.declared.get(name) == "global"
    home.captured.add(name)
    scope.output.changed.append(name)
    setter, inner = scope.temporary(), scope.enter("function")
    inner.declared[name] = "global" if is_global else "nonlocal"
    with scope.block(f"def {setter}({R}_value):"):
        scope.emit(f"{inner.declared[name]} {name}")
        scope.emit(f"{inner.store(name)} = {R}_value", f"return {R}_value")
    return f"{setter}({value})"
