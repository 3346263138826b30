"""Python functions as the tools of Python cells, and the values that pass between the two."""

from __future__ import annotations

import collections
import enum
import functools
import random
import sys
import threading
import unittest
from dataclasses import dataclass
from datetime import date, datetime, timezone
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypedDict
from uuid import UUID

from support import PATIENCE, ReplTest

import sptc

if TYPE_CHECKING:
    from decimal import Decimal


class Colour(enum.Enum):
    RED = "red"


@dataclass
class Point:
    x: float
    next: Point | None = None


class Hit(TypedDict):
    url: str


def search(query: Annotated[str, "What to find."], limit: int = 5, *, mode: Literal["a", "b"] = "a") -> list[Hit]:
    """Searches the web."""
    return [{"url": f"{query} {limit} {mode}"}]


def anything(first, /, second=2, *rest, only=None, **more):
    return repr((first, second, rest, only, more))


def typed(at: Point, pair: tuple[float, Colour], tags: frozenset[str], by: dict[int, float], odd: Decimal = 0):
    return repr((at, pair, tags, by, odd))


def written(path: Path, days: list[date], key: UUID | None = None, colour: Colour = Colour.RED):
    return repr((path, days, key, colour))


def random_value(chance, depth=3):
    keys = ["a", "10", "2", "$int", "$map", "__proto__", "\ud800", 1, None, (1, "b"), b"k"]
    leaves = [None, True, 0, -(2**53), 7**200, 0.1, float("nan"), float("-inf"), -0.0, 1e300, "é😀\0", b"\xff", {3}]
    kind = chance.randrange(3) if depth else 0
    if kind == 0:
        return chance.choice([*leaves, datetime(2020, 1, 2, 3, 4, 5, 6000, timezone.utc)])
    parts = [random_value(chance, depth - 1) for _ in range(chance.randrange(4))]
    return parts if kind == 1 else {chance.choice(keys): part for part in parts}


def in_any_order(value):
    """Keys such as "10" come first when a dict leaves a cell."""
    if isinstance(value, dict):
        return {ascii(key): in_any_order(item) for key, item in value.items()}
    return [in_any_order(item) for item in value] if isinstance(value, list) else ascii(value)


class FunctionTest(ReplTest):
    @classmethod
    def setUpClass(cls):
        tools = [search, anything, typed, written, functools.partial(abs)]
        cls.shared = sptc.create_repl(tools=tools)
        cls.addClassCleanup(cls.shared.dispose)

    def test_describe_shows_signatures_and_docstrings(self):
        text = self.shared.describe()
        self.assertIn('def search(query: str, limit: int = 5, *, mode: Literal["a", "b"] = "a") -> list[', text)
        for part in ("Searches the web.", "query: What to find.", "url: str", "*rest: Any", "**kwargs: Any"):
            self.assertIn(part, text)

    def test_arguments_arrive_as_in_a_call_within_python(self):
        calls = ["1", "{'second': 1}", "{}, {'a': 1}", "1, second=[3]", "1, 2, 3, {'x': 4}, only=5, other=b'6'"]
        for source in (f"anything({call})" for call in calls):
            self.assertEqual(self.value(self.shared, source), eval(source))
        self.assertEqual(self.value(self.shared, "search.map(['q'])"), [search("q")])
        self.assertEqual(self.value(self.shared, "tools.abs(-(2 ** 64))"), 2**64)

    def test_arguments_take_the_types_that_are_annotated(self):
        given = "typed({'x': 1.0, 'next': {'x': 2}}, (3.0, 'red'), {'a'}, {4: 5.0}, 'as it came')"
        expected = typed(Point(1.0, Point(2.0)), (3.0, Colour.RED), frozenset("a"), {4: 5.0}, "as it came")
        self.assertEqual(self.value(self.shared, given), expected)

    def test_a_path_a_date_and_a_uuid_are_given_as_text(self):
        key = UUID(int=1)
        expected = written(Path("a/b"), [date(2020, 1, 2)], key)
        self.assertEqual(self.value(self.shared, f"written('a/b', ['2020-01-02'], '{key}')"), expected)
        self.assertIn("date", self.shared.run("written('a', ['today'])")["error"]["message"])
        self.assertIn('colour: Literal["red"] = "red"', self.shared.describe())

    @unittest.skipUnless(sys.version_info >= (3, 14), "annotations are evaluated late from Python 3.14")
    def test_an_annotation_may_name_what_does_not_exist(self):
        names = {}
        exec(compile("def late(n: int, odd: Missing): pass", "late", "exec", dont_inherit=True), names)
        self.assertEqual(
            sptc.tool(names["late"]).options["inputSchema"]["properties"], {"n": {"type": "integer"}, "odd": {}}
        )

    def test_wrong_arguments_fail_in_the_cell_and_name_the_cause(self):
        causes = {"": "query", "1": "string", "'q', 1, 2": "positional", "'q', query='r'": "query", "'q', top=1": "top"}
        for call, cause in causes.items():
            self.assertIn(cause, self.shared.run(f"search({call})")["error"]["message"])

    def test_values_arrive_whole_both_ways(self):
        chance = random.Random(1)
        values = [random_value(chance) for _ in range(300)]
        self.shared.set("values", values)
        self.assertEqual(self.value(self.shared, "ascii(values)").replace("UTC", "timezone.utc"), ascii(values))
        self.assertEqual(in_any_order(self.shared.get("values")), in_any_order(values))

    def test_classes_go_as_their_data_and_anything_else_is_refused(self):
        self.shared.set("given", [Point(2.0), Colour.RED, collections.Counter("aa"), 10**5000 + 1])
        self.assertEqual(self.value(self.shared, "repr(given[:3])"), "[{'x': 2.0, 'next': None}, 'red', {'a': 2}]")
        self.assertEqual(self.shared.get("given")[3], 10**5000 + 1)
        for odd in (object(), datetime.min, iter([])):
            self.assertRaisesRegex(TypeError, "The variable odd cannot be copied", self.shared.set, "odd", [odd])

    def test_a_plain_loop_streams_and_its_state_resumes(self):
        together = threading.Barrier(4, timeout=PATIENCE)

        @sptc.tool(effect="pure")
        def shout(text: str) -> str:
            together.wait()
            return text.upper()

        repl = self.repl(tools=[shout], variables={"words": ["a", "b", "c"]})
        cell = repl.cell()
        cell.write("out = []\nfor word in words:\n    out.append(shout(word))\n")
        together.wait()
        self.assertEqual(cell.run()["stats"]["claimed"], 3)
        self.assertEqual(self.repl(snapshot=repl.snapshot()).get("out"), ["A", "B", "C"])
