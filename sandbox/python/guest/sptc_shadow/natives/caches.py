"""The caches of `functools`. The real ones would keep an unknown from one pass to the next."""

import functools
from types import MethodType
from typing import Any

from ..runtime.calls import Arguments, Keywords, StandIn, call, method, model, module_models
from ..runtime.heap import before_use
from ..runtime.items import get_item, set_attribute, set_item, unknown_key
from ..runtime.operators import choose, contains
from ..runtime.unknown import OWN_MODULE


class Cached(StandIn):
    def __init__(self, function: Any) -> None:
        self.__wrapped__ = function
        self._results: dict[object, object] = {}

    def __get__(self, instance: object, owner: type) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        key = (args, tuple(kwargs.items()))
        if unknown_key(tuple(part for part in (*args, *kwargs.values()) if not hasattr(part, "__dict__"))) is not None:
            return call(0, self.__wrapped__, *args, **kwargs)

        def compute() -> object:
            value = call(0, self.__wrapped__, *args, **kwargs)
            set_item(value, self._results, key)
            return value

        return choose(contains(key, self._results), lambda: get_item(self._results, key), compute)

    def cache_clear(self) -> None:
        method(0, self._results, "clear")


class _Decorator(StandIn):
    def __call__(self, function: Any) -> Cached:
        return Cached(function)


@model(functools.cache, functools.lru_cache)
def _cache(maxsize: Any = None, typed: object = False) -> Any:
    return Cached(maxsize) if callable(maxsize) else _Decorator()


@model(functools.cached_property)
class _CachedProperty(StandIn):
    def __init__(self, function: Any) -> None:
        self._function = function

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            return self
        value = call(0, self._function, instance)
        set_attribute(value, instance, self._name, object.__setattr__)
        return value


def _copied_cache(callee: Any, _args: Arguments, _kwargs: Keywords) -> Any:
    """One from an earlier cell is a real one, so after it has been used the state must be loaded again."""
    if hasattr(callee, "cache_info"):
        before_use(callee)
    return NotImplemented


module_models[OWN_MODULE] = _copied_cache
