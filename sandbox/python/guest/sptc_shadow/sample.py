"""Passes over a typical cell, to warm an interpreter up with."""

from collections.abc import Iterator
from typing import Any, Final

_SOURCE: Final = '''import json, re
docs = [f"Report {n:>2}" for n in range(3)]
def ask(text, tries=2):
    """Asks."""
    try:
        return json.loads(llm("%s" % text))["label"]
    except ValueError:
        return None
found = {}
for i, doc in enumerate(docs[:2]):
    label = ask(doc)
    if label is not None and re.match("a+", label):
        found[i] = llm(", ".join(word.lower() for word in sorted(doc.split())))
'''
_TOOLS: Final = [{"name": "llm", "blocking": True, "deterministic": False, "write": False}]


def sample_requests() -> Iterator[dict[str, Any]]:
    for end in (_SOURCE.rindex("("), len(_SOURCE)):
        cell = {"id": 1, "from": 0, "text": _SOURCE[:end], "ended": False, "seed": 0, "readings": []}
        yield {
            **{"tools": _TOOLS, "variables": [], "segments": [], "texts": [], "outcomes": []},
            "cells": [{**cell, "level": "balanced", "reachesTools": True}],
            **{"maxAhead": 256, "maxGuesses": 4, "maxMs": 60_000, "quiet": True},
        }
