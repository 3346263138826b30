"""Completes the statement that is being written, so that it parses.

Its last line is cut after a closing token, and given the closers that it lacks. Then a `pass` goes where the next line
will, and each `try` gets a `finally`. All that is supplied lies on lines past the end of the text, which is how the
transform tells an open call or block from a closed one.

    for doc in docs:                 for doc in docs:
        print(llm(doc), le               print(llm(doc),
                                     )
                                         pass

A comprehension's call streams before its loop, and until then its names would mean the wrong variables. So the first
item in a bracket where a `for` may follow is completed as a comprehension, which is not run while it is open.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Final

from .lines import TOKEN, Line

_CLOSERS: Final = {"(": ")", "[": "]", "{": "}"}
_HEADERS: Final = frozenset({"if", "elif", "while", "for", "with", "async", "except"})
_TAKES_GENERATOR: Final = frozenset(
    {"all", "any", "as_completed", "chain", "Counter", "deque", "dict", "enumerate", "extend", "from_iterable", "join"}
    | {"frozenset", "list", "map", "max", "mean", "min", "next", "set", "sorted", "sum", "tuple", "update", "zip"}
    | {"and", "await", "else", "if", "in", "not", "or", "return", "yield"}
)
_KEYWORDS: Final = frozenset({"and", "await", "else", "if", "in", "not", "or", "return", "yield"})
_BEFORE_BRACKET: Final = re.compile(r"""(\w+|[])"'])?[ \t]*$""")
_MAY_BE_IF: Final = re.compile(r" i?\Z")
_LOOK_BEHIND: Final = 24
_MAX_CUTS_TRIED: Final = 2


@dataclass
class Completed:
    text: str
    tree: ast.Module
    # Counted from the statement's first line: where its unfinished line starts, and where the text ends.
    partial_line: int
    last_line: int
    # A call may have streamed that this leaves out.
    behind: bool


@dataclass
class _Bracket:
    closer: str
    # Where its present item starts.
    start: int
    may_loop: bool = False
    loops: bool = False
    awaits_else: bool = False


@dataclass
class _Cut:
    end: int
    brackets: list[_Bracket]
    has_colon: bool


def _may_loop(text: str, at: int) -> bool:
    found = _BEFORE_BRACKET.search(text, max(0, at - _LOOK_BEHIND), at)
    before = found and found[1]
    if text[at + 1 : at + _LOOK_BEHIND].lstrip().startswith("*"):
        return False
    return not before or before in (_TAKES_GENERATOR if text[at] == "(" else _KEYWORDS)


def _cuts(text: str, line: Line) -> tuple[list[_Cut], bool]:
    """Gives the places where the line can be cut, and whether a call is held back by a conditional expression."""
    cuts: list[_Cut] = []
    brackets = [_Bracket("", line.start)]
    has_colon = has_call = False
    for token in TOKEN.finditer(text, line.start):
        word, inner = token[0], brackets[-1]
        is_text_with_call = bool(token["long"] or token["short"]) and "(" in word and "{" in word
        if word in _CLOSERS:
            brackets.append(_Bracket(_CLOSERS[word], token.end(), _may_loop(text, token.start())))
        elif word == inner.closer:
            brackets.pop()
        elif word == ",":
            inner.start, inner.may_loop = token.end(), False
        elif word == "for":
            inner.loops, inner.may_loop = len(brackets) > 1, False
        elif word == "else":
            inner.awaits_else = False
        elif word == "if" and not inner.loops and token.start() > line.start + len(line.indent):
            inner.awaits_else = True
            cuts = [cut for cut in cuts if cut.end <= inner.start]
        elif word == ":" and len(brackets) == 1:
            has_colon, inner.start = True, token.end()
        has_call = has_call or word == ")" or is_text_with_call
        ends_item = word in (")", "]", "}") or is_text_with_call or (word == "," and inner.closer and not inner.loops)
        if has_call and ends_item and not any(bracket.awaits_else for bracket in brackets):
            cuts.append(_Cut(token.end(), [replace(bracket) for bracket in brackets[1:]], has_colon))
    if cuts and text[cuts[-1].end - 1] == ")" and _MAY_BE_IF.match(text, cuts[-1].end):
        return [cut for cut in cuts if cut.end <= brackets[-1].start], True
    return cuts, any(bracket.awaits_else for bracket in brackets)


def _endings(cut: _Cut, line: Line) -> Iterator[tuple[str, bool]]:
    """Gives the text to supply after a cut, best first, and whether the line then opens a block."""
    is_header = line.word in _HEADERS and not cut.has_colon
    held = "".join(f"\n{'for _ in _' * each.may_loop}{each.closer}" for each in reversed(cut.brackets))
    plain = "".join(f"\n{each.closer}" for each in reversed(cut.brackets))
    for closers in dict.fromkeys((held, plain)):
        yield closers + ":" * is_header, is_header


def _close_blocks(lines: list[Line], indent: str | None) -> str:
    """`indent` is that of the next line, if it has begun."""
    blocks: list[Line] = []
    for line in lines:
        while blocks and len(blocks[-1].indent) >= len(line.indent):
            blocks.pop()
        if line.opens_block or line.word == "try":
            blocks.append(line)
    last = lines[-1]
    if last.opens_block and (indent is None or len(indent) <= len(last.indent)):
        indent = f"{last.indent} "
    indent = last.indent if indent is None else indent
    around = [block for block in blocks if len(block.indent) < len(indent)]

    def finish(open_blocks: list[Line]) -> list[str]:
        return [f"{block.indent}finally: pass" for block in reversed(open_blocks) if block.word == "try"]

    filler = "case _ if 0: pass" if around and around[-1].word == "match" else "pass"
    return "\n".join(["", *finish(blocks[len(around) :]), indent + filler, *finish(around), ""])


def _candidates(text: str, lines: list[Line], partial: Line | None) -> Iterator[tuple[int, str, bool]]:
    """Gives, best first, where to cut the text, what to put after it, and whether that leaves out a call."""
    cuts, behind = _cuts(text, partial) if partial else ([], False)
    for cut in reversed(cuts[-_MAX_CUTS_TRIED:]):
        assert partial
        for ending, opens_block in _endings(cut, partial):
            yield cut.end, ending + _close_blocks([*lines, replace(partial, opens_block=opens_block)], None), behind
        behind = True
    while lines and lines[-1].word == "@":
        lines, partial = lines[:-1], lines[-1]
    if lines:
        yield lines[-1].end - 1, _close_blocks(lines, partial.indent if partial else None), behind


def complete(text: str, lines: list[Line], partial: Line | None, previous: Completed | None) -> Completed | None:
    """Takes the open statement's complete lines, and its last one. Gives `previous` itself if that still holds."""
    start = (lines[0] if lines else partial or Line(0, 0, "", "")).start
    for end, supplied, behind in _candidates(text, lines, partial):
        written = text[start:end]
        if previous and previous.text == written + supplied:
            previous.behind = behind
            return previous
        try:
            tree = ast.parse(written + supplied)
        except SyntaxError, ValueError, RecursionError, MemoryError:
            continue
        last_line = written.count("\n") + 1
        partial_line = text.count("\n", start, partial.start) + 1 if partial and end > partial.start else last_line + 1
        return Completed(written + supplied, tree, partial_line, last_line, behind)
    return None
