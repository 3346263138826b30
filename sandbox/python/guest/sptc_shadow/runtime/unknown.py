"""The value of whatever the shadow cannot know yet.

An unknown can be stored and passed on, and an operator or an attribute of one gives another. Anything that needs its
value, such as `str` or `bool`, raises `Inspected`, and whoever called the native catches that.

Each unknown carries its *sources*, which say why a call was blocked, and its *aliases*, which are the objects that it
may turn out to be. `groups[label]` with an unknown label is one of the groups, so appending to it changes one of them.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from types import MemberDescriptorType, NoneType, SimpleNamespace
from typing import Any, Final, NoReturn

type Source = tuple[str, str, int, int]
"""A kind, a name, a cell and a line, as in the protocol's `Source`."""

ATOMS: Final = frozenset({str, int, float, bool, NoneType, bytes, complex, range})
VIEWS: Final[tuple[type, ...]] = (type({}.keys()), type({}.values()), type({}.items()))
MISSING: Final[Any] = object()
OWN_MODULE: Final = "__main__"
MAX_WALK: Final = 50_000


class Signal(BaseException):
    """Unwinds the shadow's own frames. Transformed code lets no handler of the program's catch one."""


class Inspected(Signal):
    def __init__(self, unknown: Unknown) -> None:
        self.unknown = unknown


class Unknown:
    # The trailing underscores keep these apart from the program's attributes, such as `reply.sources`.
    __slots__ = ("aliases_", "sources_")

    def __init__(self, sources: frozenset[Source], aliases: object = None) -> None:
        self.sources_ = sources
        self.aliases_ = aliases

    def __getattr__(self, name: str) -> Unknown:
        if name.startswith("__"):
            raise AttributeError(name)
        return part_of(self)

    def __deepcopy__(self, memo: object) -> Unknown:
        return self


def _refuse(self: Unknown, *_: object) -> NoReturn:
    raise Inspected(self)


def _operate(self: Unknown, other: object = None) -> Unknown:
    return Unknown(self.sources_ | other.sources_ if isinstance(other, Unknown) else self.sources_)


for _name in ("bool", "str", "repr", "format", "hash", "len", "iter", "contains", "getitem", "index", "float"):
    setattr(Unknown, f"__{_name}__", _refuse)
for _name in ("eq", "ne", "lt", "le", "gt", "ge", "neg", "pos", "abs", "invert"):
    setattr(Unknown, f"__{_name}__", _operate)
for _name in (
    "add",
    "sub",
    "mul",
    "matmul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "lshift",
    "rshift",
    "and",
    "or",
    "xor",
):
    setattr(Unknown, f"__{_name}__", _operate)
    setattr(Unknown, f"__r{_name}__", _operate)


class AtLeast(Unknown):
    """The length of a container whose rest is unknown. It answers a comparison that any such length would."""

    __slots__ = ("least_",)

    def __init__(self, cause: Unknown, least: int) -> None:
        super().__init__(cause.sources_)
        self.least_ = least

    def _exceeds(self, other: object, answer: bool, margin: int = 0) -> Any:
        return answer if type(other) is int and self.least_ + margin > other else _operate(self, other)

    def __gt__(self, other: object) -> Any:
        return self._exceeds(other, True)

    def __ge__(self, other: object) -> Any:
        return self._exceeds(other, True, 1)

    def __lt__(self, other: object) -> Any:
        return self._exceeds(other, False, 1)

    def __le__(self, other: object) -> Any:
        return self._exceeds(other, False)


class Parts:
    """Among aliases, stands for what a value holds, and not for the value itself."""

    __slots__ = ("whole",)

    def __init__(self, whole: object) -> None:
        self.whole = whole


def part_of(unknown: Unknown) -> Unknown:
    return Unknown(unknown.sources_, unknown.aliases_)


def derive(cause: Unknown, *values: object) -> Unknown:
    """Gives an unknown that depends on `cause`, and may be any of `values` or a part of one."""
    sources = cause.sources_
    aliases: object = None
    for value in values:
        if isinstance(value, Unknown):
            if not value.sources_ <= sources:
                sources |= value.sources_
            value = value.aliases_
        if type(value) not in ATOMS and value is not MISSING and value is not aliases:
            aliases = value if aliases is None else (aliases, value)
    return Unknown(sources, aliases)


def either(old: object, new: object, cause: Unknown) -> Any:
    """Gives the value of a place that has gone from `old` to `new` on a path that only might run."""
    if old is new or (type(old) is type(new) and type(old) in ATOMS and old == new):
        return new
    return derive(cause, old, new)


def is_record(value: object) -> bool:
    """Whether its state is in attributes that the shadow sees being written."""
    kind = type(value)
    return kind.__module__ == OWN_MODULE or kind is SimpleNamespace


def parts(value: Any) -> Iterable[object]:
    kind = type(value)
    if issubclass(kind, dict):
        return dict.values(value)
    if issubclass(kind, (list, tuple, set, frozenset, deque, *VIEWS)):
        return value  # type: ignore[no-any-return]
    if not is_record(value):
        return ()
    slots = [name for name, member in vars(kind).items() if type(member) is MemberDescriptorType]
    return [*getattr(value, "__dict__", {}).values(), *(getattr(value, name, None) for name in slots)]


def walk(root: object, through_aliases: bool) -> Iterator[Any]:
    """Gives `root` and what it holds at any depth, each once and without atoms, up to a limit."""
    seen: dict[int, object] = {}
    waiting = [root]
    while waiting and len(seen) < MAX_WALK:
        value = waiting.pop()
        if type(value) in ATOMS or id(value) in seen:
            continue
        seen[id(value)] = value
        if type(value) is Parts:
            waiting.extend(parts(value.whole))
            continue
        yield value
        if not isinstance(value, Unknown):
            waiting.extend(parts(value))
        elif through_aliases:
            waiting.append(value.aliases_)


def unknown_in(value: object) -> Unknown | None:
    """Gives one unknown for all that `value` holds, if it holds any."""
    found = [part.sources_ for part in walk(value, through_aliases=False) if isinstance(part, Unknown)]
    return Unknown(frozenset().union(*found)) if found else None
