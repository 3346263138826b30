"""Built-in functions that can say something of an unknown, or that must not be run at all."""

import ast
import builtins
import copy
import dataclasses
import pprint
import sys
from collections import defaultdict, namedtuple
from functools import partial
from types import SimpleNamespace
from typing import Any

from ..runtime.calls import method, model, models, storing
from ..runtime.doubts import doubts
from ..runtime.gaps import gap_of
from ..runtime.items import delete_attribute, set_attribute
from ..runtime.iteration import blame, collect, concatenate
from ..runtime.operators import truth
from ..runtime.progress import progress
from ..runtime.unknown import MISSING, OWN_MODULE, AtLeast, Inspected, Parts, Unknown, derive

models[id(bool)] = lambda value=False: truth(value)
for _native in (SimpleNamespace, partial, slice, dataclasses.field, dataclasses.replace):
    models[id(_native)] = partial(storing, _native)


@model(copy.copy, copy.deepcopy)
def _copy_unknown(value: Any, *_: object) -> Any:
    return derive(value) if isinstance(value, Unknown) else NotImplemented


@model(defaultdict)
def _default_dict(factory: Any = None, *sources: Any, **named: Any) -> Any:
    return NotImplemented if sources or named or isinstance(factory, Unknown) else defaultdict(factory)


@model(len)
def _len(value: Any) -> Any:
    if type(value) is str:
        return len(value)
    if isinstance(value, Unknown):
        return derive(value)
    if (gap := gap_of(value)) is not None:
        return AtLeast(gap, len(value) - 1)
    try:
        return len(value)
    except (Inspected, TypeError) as error:
        return blame(error, value)


@model(isinstance)
def _isinstance(value: Any, kinds: Any) -> Any:
    return derive(value) if isinstance(value, Unknown) else storing(isinstance, value, kinds)


@model(type)
def _type(value: Any, *rest: object) -> Any:
    return NotImplemented if rest or isinstance(value, Unknown) else type(value)


@model(getattr)
def _getattr(target: Any, name: Any, default: Any = MISSING) -> Any:
    if isinstance(target, Unknown):
        return derive(target, target, name, default)
    if isinstance(name, Unknown):
        methods = [getattr(target, each) for each, member in vars(type(target)).items() if callable(member)]
        return derive(name, Parts(target), methods, default)
    return getattr(target, name) if default is MISSING else getattr(target, name, default)


def _setattr(setter: Any, target: Any, name: Any, value: Any) -> Any:
    if not isinstance(name, Unknown):
        return set_attribute(value, target, name, setter)
    for each, old in list(getattr(target, "__dict__", {}).items()):
        set_attribute(derive(name, old, value), target, each)
    return None


models.update({id(setter): partial(_setattr, setter) for setter in (setattr, object.__setattr__)})
models[id(delattr)] = delete_attribute


@model(namedtuple)
def _named_tuple(*args: Any, **kwargs: Any) -> Any:
    """It would take its module from the frame that calls it, which is not the program's."""
    return storing(namedtuple, *args, **{**kwargs, "module": OWN_MODULE})


@model(sum)
def _sum(source: Any, start: Any = 0) -> Any:
    return concatenate(start, *collect(source)) if type(start) is list else NotImplemented


@model(sys.exit, *[vars(builtins)[name] for name in ("exit", "quit") if name in vars(builtins)])
def _exit(code: object = None) -> None:
    raise SystemExit


@model(globals)
def _globals() -> Any:
    return progress.namespace


@model(print, pprint.pprint)
def quiet_print(*values: Any, sep: Any = " ", end: Any = "\n", file: Any = None, **_: object) -> None:
    if file is not None and hasattr(file, "getvalue"):
        texts = [storing(str, value) for value in values]
        method(0, file, "write", method(0, " " if sep is None else sep, "join", texts) + ("\n" if end is None else end))


# It takes the place of the built-in, for the statements that are run as they were written.
model(quiet_print)(quiet_print)
quiet_print.__module__ = "builtins"


@model(eval)
def _eval(source: Any, *_: object) -> Any:
    """Models use it to parse a reply. Any other code would run untransformed."""
    if isinstance(source, Unknown):
        doubts.risk(source)
        return derive(source)
    try:
        return ast.literal_eval(source.strip())
    except ValueError:
        return progress.arise("value", "eval")


@model(exec)
def _exec(*_: object, **__: object) -> None:
    doubts.unlikely = progress.arise("value", "exec")


def _unknowable(name: str, /, *_: object, **__: object) -> Unknown:
    return progress.arise("value", name)


for _name in ("id", "input", "compile", "breakpoint"):
    models[id(getattr(builtins, _name))] = partial(_unknowable, _name)
