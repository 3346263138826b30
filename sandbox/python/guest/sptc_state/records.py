"""The format of a segment. Snapshots hold it, so every later version must read what this one writes.

A segment's `root` is the JSON of `[VERSION, value]`, and each of its chunks is a JSON list of records. It holds no
bytecode, so it does not depend on the version of Python. A value is a JSON atom, or one of these:

| `[id]`                     | The object that record `id` describes                      |
| `["text", id]`             | A long string, which stands apart so that copies share it  |
| `["bytes", value]`         | Bytes, as a string of Latin-1                              |
| `["int", hex]`             | An integer too long for JSON                               |
| `["name", module, path]`   | Something that a module has, such as a class of a library  |
| `["module", name, *loaded]`| A module, and those below it that had been imported        |
| `["tool", name]`           | A tool, or with no name the object `tools`                 |
| `["globals"]`              | The REPL's own namespace                                   |
| `["lost", description]`    | Something that cannot be kept                              |

A record is `[id, kind, head, items]`, where `head` and `items` are lists of values.

| Kind                                | `head`                                           | `items`               |
|-------------------------------------|--------------------------------------------------|-----------------------|
| `list`, `tuple`, `set`, `frozenset` |                                                  | Members               |
| `dict`                              |                                                  | Keys and values       |
| `object`                            | Class, built-in base, contents, slots            | Attributes and values |
| `call`                              | Callable, arguments, state, members, entries     |                       |
| `made`                              | The name of a maker in makers.py, its arguments  |                       |
| `class`                             | Metaclass, name, bases, what its creation needs  | Attributes and values |
| `function`                          | Source, place, names of the captured variables   | Attributes and values |
| `source`                            | File name, text                                  |                       |
| `cell`                              |                                                  | The value, if any     |
| `more`                              |                                                  | More of record `id`   |
"""

from collections.abc import Sequence
from typing import NamedTuple

VERSION = 1


class Parts(NamedTuple):
    """A record, before the objects in it have been encoded."""

    kind: str
    head: Sequence[object] = ()
    items: Sequence[object] = ()


class Uncopyable(Exception):
    """Its argument says what the object is."""
