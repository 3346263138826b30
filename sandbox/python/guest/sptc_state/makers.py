"""Makes again the objects that Python itself cannot pickle. A `made` record names one of `MAKERS`."""

import functools
import os
import re
from collections.abc import Callable, Iterator
from typing import IO, Any

from .functions import Source


class Annotations:
    """Stands in for an `__annotate__` function. As that does, it evaluates annotations only when they are asked for."""

    def __init__(self, texts: dict[str, str], namespace: dict[str, Any]) -> None:
        self.texts = texts
        self.namespace = namespace

    def __call__(self, _format: int, /) -> dict[str, object]:
        return {name: self._evaluate(text) for name, text in self.texts.items()}

    def _evaluate(self, text: str) -> object:
        try:
            return eval(text, self.namespace)
        except Exception:
            return text


def _class_annotations(source: Source, line: int, namespace: dict[str, Any]) -> Annotations:
    return Annotations(source.class_annotations(line), namespace)


def _match(pattern: re.Pattern[Any], text: Any, end: int, spans: tuple[tuple[int, int], ...]) -> re.Match[Any]:
    start, stop = spans[0]
    attempts = (pattern.match(text, start, end), pattern.fullmatch(text, start, stop))
    return next(found for found in attempts if found and found.regs == spans)


def _cached(function: Any, maxsize: int | None, typed: bool, calls: list[Any], attributes: dict[str, Any]) -> object:
    """The only way to put a result in an `lru_cache` is to be called by it."""
    results = [result for *_, result in reversed(calls)]
    wrapper = functools.lru_cache(maxsize, typed)(_Primed(function, results))
    for args, kwargs, _ in calls:
        wrapper(*args, **kwargs)
    results.clear()
    vars(wrapper).update(attributes)
    return wrapper


class _Primed:
    def __init__(self, function: Callable[..., object], results: list[object]) -> None:
        self._function = function
        self._results = results

    def __call__(self, /, *args: object, **kwargs: object) -> object:
        return self._results.pop() if self._results else self._function(*args, **kwargs)


def _finished_generator() -> Iterator[object]:
    nothing: tuple[object, ...] = ()
    generator = (item for item in nothing)
    generator.close()
    return generator


def _closed_file(name: object) -> IO[str]:
    with open(os.devnull) as file:
        file.buffer.raw.name = name  # type: ignore[attr-defined]
        return file


def library_code(module: object, qualname: str) -> Any:
    """The code of a function that a library defines inside another, such as the wrapper of a decorator."""
    outer, *steps = qualname.split(".<locals>.")
    found: Any = module
    for step in outer.split("."):
        found = getattr(found, step)
    code = found.__code__
    for name in ".".join(steps).split("."):
        (code,) = (constant for constant in code.co_consts if getattr(constant, "co_name", None) == name)
    return code


MAKERS: dict[str, Callable[..., object]] = {
    "annotations": Annotations,
    "class annotations": _class_annotations,
    "cached": _cached,
    "closed file": _closed_file,
    "finished generator": _finished_generator,
    "generator": lambda function, args, kwargs: function(*args, **kwargs),
    "match": _match,
    "view": lambda mapping, name: getattr(mapping, name)(),
}
