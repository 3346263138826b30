"""Natives that go through an iterable. Their models get as far as its known front, and pass a gap on."""

import functools
import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ..runtime.calls import Model, call, call_native, class_models, explore, model, models
from ..runtime.doubts import doubts
from ..runtime.gaps import Gap
from ..runtime.heap import spoil
from ..runtime.iteration import collect, elements, is_iterator, newborn
from ..runtime.operators import first_true, negate, truth
from ..runtime.progress import progress
from ..runtime.unknown import MISSING, Parts, Unknown, derive


def _lazy(*natives: object) -> Callable[[Model], Model]:
    return lambda generate: model(*natives)(lambda *args, **kwargs: newborn(generate(*args, **kwargs)))


@_lazy(enumerate)
def _enumerate(iterable: Any, start: Any = 0) -> Iterator[Any]:
    for item in elements(iterable):
        if type(item) is Gap:
            start = derive(item)
            yield item
        else:
            yield start, item
            start += 1


def _rows(sources: tuple[Any, ...]) -> Iterator[Any]:
    iterators = [iter(elements(source)) for source in sources]
    for row in zip(*iterators, strict=False):
        if Gap in map(type, row):
            gap = next(item for item in row if type(item) is Gap)
            yield Gap(derive(gap, *row, *[Parts(source) for source in sources]))
            return
        yield row


@_lazy(zip)
def _zip(*sources: Any, strict: object = False) -> Iterator[Any]:
    return _rows(sources)


@_lazy(map)
def mapped(function: Any, *sources: Any) -> Iterator[Any]:
    line = progress.line
    for row in _rows(sources):
        yield Gap(explore(function, row)) if type(row) is Gap else call(line, function, *row)


@_lazy(filter)
def _filter(function: Any, source: Any) -> Iterator[Any]:
    for item in elements(source):
        kept = item if type(item) is Gap else truth(item if function is None else call(0, function, item))
        if kept is True:
            yield item
        elif kept is not False:
            yield Gap(derive(kept, item))


@_lazy(itertools.chain)
def _chain(*sources: Any) -> Iterator[Any]:
    return _flatten(sources)


def _flatten(sources: Any) -> Iterator[Any]:
    for source in elements(sources):
        yield from elements(source)


class_models[itertools.chain] = lambda _kind, _name, _callee, args, _kwargs: newborn(_flatten(*args))


@model(iter)
def _iter(source: Any, *sentinel: object) -> Any:
    if sentinel:
        return NotImplemented
    return source if is_iterator(source) else newborn(iter(elements(source)))


@model(next, anext)
def _next(iterator: Any, default: Any = MISSING) -> Any:
    if not is_iterator(iterator):
        return call_native(next, (iterator,), {})
    item = next(iter(elements(iterator)), default)
    if item is MISSING:
        raise StopIteration
    if type(item) is not Gap:
        return item
    doubts.risk(item)
    spoil(iterator, item)
    return derive(item, item, default)


models[id(any)] = lambda source: first_true(source, True)
models[id(all)] = lambda source: negate(first_true(source, False))


def _ordering(native: Any, /, *args: Any, key: Any = None, **options: Any) -> Any:
    """Works out every key before it compares any, since a key may be a call."""
    if key is None:
        return NotImplemented
    items = collect(args[0] if len(args) == 1 else args)
    keys = [Gap(explore(key, item)) if type(item) is Gap else call(0, key, item) for item in items]
    if not items:
        return call_native(native, (items,), options)
    places = call_native(lambda keys, **rest: native(range(len(keys)), key=keys.__getitem__, **rest), (keys,), options)
    if isinstance(places, Unknown):
        return Unknown(places.sources_, Parts(items))
    return [items[place] for place in places] if native is sorted else items[places]


models.update({id(native): partial(_ordering, native) for native in (sorted, min, max)})


@model(functools.reduce)
def _reduce(function: Any, source: Any, initial: Any = MISSING) -> Any:
    for item in collect(source):
        if type(item) is Gap:
            return explore(function, derive(item, item, initial))
        initial = item if initial is MISSING else call(0, function, initial, item)
    if initial is MISSING:
        raise TypeError("reduce() of empty iterable with no initial value")
    return initial
