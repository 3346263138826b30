"""Finds logical lines. Python's own tokenizer cannot stop in the middle of one and say what is open there."""

import re
from dataclasses import dataclass
from typing import Final

_STRING: Final = (
    r"""(?P<quote>'''|\"\"\")(?:[^\\'"]+|\\.?|(?!(?P=quote))['"])*+(?:(?P<long>(?P=quote))|\Z)"""
    r"""|(?P<mark>['"])(?:[^\\\n'"]+|\\.?|(?!(?P=mark))['"])*+(?P<short>(?P=mark))?"""
)
TOKEN: Final = re.compile(rf"\#[^\n]*|{_STRING}|\\\n|:=|[][(){{}},:\n]|\b(?:if|else|for)\b", re.DOTALL)
_LINE_START: Final = re.compile(r"(?:[ \t\f]*(?:\#[^\n]*)?\n)*+([ \t\f]*)(\w+|[^\s#])")
_LINE_END: Final = re.compile(r"[ \t\f]*(?:\#[^\n]*)?(?:\n|\Z)")


@dataclass
class Line:
    """A logical line, whose `end` is past its line break. It has none yet if it is not `complete`."""

    start: int
    end: int
    indent: str
    # Its first word, or else its first character.
    word: str
    complete: bool = False
    opens_block: bool = False


def next_line(text: str, at: int) -> Line | None:
    """Skips blank lines and comments."""
    found = _LINE_START.match(text, at)
    if not found:
        return None
    line = Line(found.start(1), len(text), found[1], found[2])
    depth = 0
    for token in TOKEN.finditer(text, found.end(1)):
        first = token[0][0]
        if first in "([{":
            depth += 1
        elif first in ")]}":
            depth -= 1
        elif depth <= 0 and first == "\n":
            line.end, line.complete = token.end(), True
            break
        elif depth <= 0 and token[0] == ":":
            line.opens_block = _LINE_END.match(text, token.end()) is not None
    return line
