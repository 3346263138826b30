"""A cell's text: what is taken off it before it is parsed, and where it is kept afterwards."""

import linecache
import re
from types import CodeType

_OPENING_FENCE = re.compile(r"\s*(`{3,}|~{3,})[ \t]*([\w+-]*)[^\n`]*\n")
_FIRST_INDENT = re.compile(r"^([ \t]*)[^\s#]", re.MULTILINE)
_STRING_OR_COMMENT = re.compile(
    r"""#[^\n]*|('''|\"\"\")(?:[^\\'"]+|\\.?|(?!\1)['"])*+(?:\1|\Z)|(['"])(?:[^\\\n'"]+|\\.?|(?!\2)['"])*+\2?""",
    re.DOTALL,
)

_sources: dict[str, str] = {}


def fence_language(source: str) -> str | None:
    """The language that a Markdown fence around the cell names, if there is one."""
    fence = _OPENING_FENCE.match(source.removeprefix("\ufeff"))
    return fence[2] if fence else None


def normalize(source: str) -> str:
    """Removes what models wrap code in, keeping every line where it was.

    The result for a prefix of the source is a prefix of the result, for whole lines and until the closing fence begins.
    """
    text = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    fence = _OPENING_FENCE.match(text)
    if fence:
        text = "\n" * fence[0].count("\n") + _before_fence(text[fence.end() :], fence[1])
    first = _FIRST_INDENT.search(text)
    if not first or not first[1]:
        return text
    # As `textwrap.dedent` would, this takes the margin off the lines of a long string too.
    return re.sub(f"(?m)^{first[1]}", "", text)


def without_strings(text: str) -> str:
    """The text with its strings and comments blanked out, roughly, and everything else in its place."""
    return _STRING_OR_COMMENT.sub(lambda found: "_" * len(found[0]), text)


def _before_fence(body: str, marks: str) -> str:
    # The closing fence is on a line of its own, perhaps with prose after it, or else at the very end.
    closing = re.search(rf"(?m)^[ \t]*{marks}+[ \t]*$", without_strings(body))
    if closing:
        return body[: closing.start()]
    return body[: body.rindex(marks)] if body.rstrip().endswith(marks) else body


def is_models(code: CodeType) -> bool:
    """Whether the model wrote this, in a cell or before a restore."""
    return code.co_filename.startswith(("<cell", "<restored"))


def remember(filename: str, text: str) -> None:
    """Keeps the text of a file that exists nowhere else, for tracebacks, `inspect` and the copy of the state."""
    _sources[filename] = text
    linecache.cache[filename] = (len(text), None, [f"{line}\n" for line in text.split("\n")], filename)


def recall(filename: str) -> str | None:
    return _sources.get(filename)
