"""The tools, as the shadow's program sees them. `sptc_real.tools` has the real ones."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from sptc_common import arguments, values
from sptc_common.errors import tool_error

from .natives.tasks import defer
from .runtime.calls import StandIn
from .runtime.gaps import Gap
from .runtime.iteration import collect
from .runtime.unknown import Unknown, derive
from .wants import Shape, Wants


def _value_of(outcome: Any) -> object:
    if isinstance(outcome, Unknown):
        return outcome
    if outcome.get("error"):
        raise tool_error(outcome["error"])
    return values.decode(outcome["value"])


class Tool(StandIn):
    def __init__(self, shape: Shape, wants: Wants) -> None:
        self.__name__ = self.__qualname__ = shape["name"]
        self._shape = shape
        self._wants = wants

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        spread = bool(args) and type(args[-1]) is Gap
        # An unknown on its own may be the whole input, or its first field.
        whole = len(args) == 1 and not kwargs and isinstance(args[0], Unknown)
        bound = [args[-1]] if spread or whole else arguments.bind(self._shape, args, kwargs)
        return self._start(lambda: _value_of(self._wants.outcome(self._shape, bound)))

    def map(self, inputs: Any) -> Any:
        return self._start(partial(self._map, collect(inputs)))

    def _map(self, inputs: list[Any]) -> list[object]:
        outcomes = [self._outcome_for(each) for each in inputs]
        return [_value_of(outcome) for outcome in outcomes]

    def _outcome_for(self, each: Any) -> Any:
        bound = [each] if isinstance(each, Unknown) else arguments.bind(self._shape, (each,), {})
        outcome = self._wants.outcome(self._shape, bound)
        return Gap(derive(each, outcome)) if type(each) is Gap else outcome

    def _start(self, work: Any) -> Any:
        return work() if self._shape["blocking"] else defer(work)


class Display(StandIn):
    """Nothing that a program does depends on what it has displayed."""

    def __call__(self, /, *_args: Any, **_kwargs: Any) -> None:
        pass


class Toolbox(StandIn):
    """`tools.name` and `tools["name"]`."""

    def __init__(self, tools: Mapping[str, Tool]) -> None:
        vars(self).update(tools)

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))
