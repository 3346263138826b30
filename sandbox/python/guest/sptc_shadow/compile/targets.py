"""The targets of assignments. A variable is assigned as it is, and a doubt compares it before and after.

first, row["n"] = reply            first, t = R.unpack(reply, 2, None)
                                   R.set_item(t, row, "n")
"""

import ast

from .expressions import OPERATORS, expression, root_name
from .scope import R, Scope


def _place(scope: Scope, target: ast.Attribute | ast.Subscript) -> tuple[str, str, str]:
    """Gives the word that the runtime has for it, and code for its object and its key."""
    scope.output.changed.append(root_name(target))
    holder = expression(scope, target.value)
    if isinstance(target, ast.Attribute):
        return "attribute", holder, scope.attribute(target.attr)
    return "item", holder, expression(scope, target.slice)


def assign(scope: Scope, target: ast.expr, value: str) -> None:
    if isinstance(target, ast.Name):
        scope.emit(f"{scope.store(target.id)} = {value}")
    elif isinstance(target, (ast.Attribute, ast.Subscript)):
        word, holder, key = _place(scope, target)
        scope.emit(f"{R}.set_{word}({value}, {holder}, {key})")
    elif isinstance(target, (ast.Tuple, ast.List)):
        _unpack(scope, target.elts, value)


def _unpack(scope: Scope, targets: list[ast.expr], value: str) -> None:
    star = next((at for at, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
    counts = f"{len(targets)}, None" if star is None else f"{star}, {len(targets) - star - 1}"
    parts = [target.value if isinstance(target, ast.Starred) else target for target in targets]
    names = [part.id for part in parts if isinstance(part, ast.Name)]
    # Targets are assigned from left to right, and a later one may depend on an earlier one's old value.
    direct = len(names) == len(parts)
    names = [scope.store(name) for name in names] if direct else [scope.temporary() for _ in parts]
    scope.emit(f"[{', '.join(names)}] = {R}.unpack({value}, {counts})")
    for part, name in () if direct else zip(parts, names, strict=True):
        assign(scope, part, name)


def augment(scope: Scope, target: ast.expr, operator: ast.operator, value: str) -> None:
    operate = f"{R}.in_place({R}.operator.i{OPERATORS[type(operator)][1].rstrip('_')}"
    if not isinstance(target, (ast.Attribute, ast.Subscript)):
        assign(scope, target, f"{operate}, {expression(scope, target)}, {value})")
        return
    word, *place = _place(scope, target)
    holder, key = scope.temporary(), scope.temporary()
    read = "get_item" if word == "item" else "get_special"
    scope.emit(f"{holder}, {key} = {', '.join(place)}")
    scope.emit(f"{R}.set_{word}({operate}, {R}.{read}({holder}, {key}), {value}), {holder}, {key})")


def delete(scope: Scope, target: ast.expr) -> None:
    if isinstance(target, ast.Name):
        scope.emit(f"del {scope.store(target.id)}")
    elif isinstance(target, (ast.Attribute, ast.Subscript)):
        word, holder, key = _place(scope, target)
        scope.emit(f"{R}.delete_{word}({holder}, {key})")
    elif isinstance(target, (ast.Tuple, ast.List)):
        for part in target.elts:
            delete(scope, part)
