"""Source code and logs as lines of safe HTML."""

import html
import itertools
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import PurePosixPath

from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, Operator, String, _TokenType

#: A line as (CSS class, text) pieces.
Pieces = list[tuple[str, str]]
Span = tuple[int, int]

# Lexers backtrack badly on minified or generated lines, which nobody reads anyway.
_LONGEST_HIGHLIGHTED = 400
_LONGEST_SHOWN = 5000
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CLASSES = (
    (Comment.Preproc, "k"),
    (Comment.PreprocFile, "s"),
    (Comment, "c"),
    (Keyword.Type, "t"),
    (Keyword, "k"),
    (Operator.Word, "k"),
    (String, "s"),
    (Number, "n"),
    (Name.Function, "f"),
    (Name.Class, "f"),
    (Name.Decorator, "f"),
    (Name.Builtin, "t"),
)
# Suffixes that several languages claim, read as a compiler's repository means them.
_AMBIGUOUS = {
    **dict.fromkeys((".h", ".inc", ".inl", ".def", ".cl", ".metal", ".mm"), "cpp"),
    ".in": "text",
    ".m": "objective-c",
    ".txt": "text",
}


def escape(text: str) -> str:
    """Text as HTML, with the characters that could hide or reorder it spelt out."""
    return html.escape(_INVISIBLE.sub(lambda match: f"‹U+{ord(match[0]):04X}›", text))


@cache
def _languages() -> tuple[dict[str, str], frozenset[str]]:
    """Pygments' languages by file pattern, and their names. Its own look-up takes too long."""
    known = [entry for entry in get_all_lexers(plugins=False) if entry[1]]
    by_pattern = {pattern: names[0] for _, names, patterns, _ in known for pattern in patterns}
    return by_pattern, frozenset(name for _, names, _, _ in known for name in names)


def language_of(path: str) -> str:
    file = PurePosixPath(path)
    by_pattern, _ = _languages()
    suffix = file.suffix.lower()
    return by_pattern.get(file.name) or _AMBIGUOUS.get(suffix) or by_pattern.get(f"*{suffix}", "")


@lru_cache(maxsize=64)
def _lexer(language: str) -> Lexer | None:
    if language not in _languages()[1]:
        return None
    return get_lexer_by_name(language, stripnl=False)


@cache
def _css_class(token: _TokenType) -> str:
    return next((name for parent, name in _CLASSES if token in parent), "")


def highlight(lines: Sequence[str], language: str, *, opening: str = "") -> list[Pieces]:
    """Each line's pieces. ``opening`` is lexed first, for text that starts inside a comment."""
    lexer = _lexer(language.lower())
    if lexer is None:
        return [[("", line)] for line in lines]
    short = [line if len(line) <= _LONGEST_HIGHLIGHTED else "" for line in lines]
    rows: list[Pieces] = [[]]
    for _, token, value in lexer.get_tokens_unprocessed("\n".join([opening, *short, ""])):
        name = _css_class(token)
        for position, text in enumerate(value.split("\n")):
            if position:
                rows.append([])
            row = rows[-1]
            if row and row[-1][0] == name:
                row[-1] = (name, row[-1][1] + text)
            elif text:
                row.append((name, text))
    # Colour is a nicety: wherever a lexer dropped or changed text, show the line plain.
    rows = rows[1:] + [[]] * len(lines)
    return [
        row if "".join(text for _, text in row) == line else [("", line)]
        for row, line in zip(rows, lines, strict=False)
    ]


def line_html(pieces: Pieces, marks: Sequence[Span] = ()) -> str:
    """One line, with the character ranges in ``marks`` emphasised."""
    parts, start = [], 0
    edges = [edge for span in marks for edge in span]
    for name, text in pieces:
        end = start + len(text)
        if end > _LONGEST_SHOWN:
            rest = sum(len(text) for _, text in pieces) - _LONGEST_SHOWN
            parts.append(escape(text[: _LONGEST_SHOWN - start]))
            parts.append(f'<span class="cut">… {rest:,} more characters</span>')
            break
        cuts = [start, *(edge for edge in edges if start < edge < end), end]
        for left, right in itertools.pairwise(cuts):
            part = escape(text[left - start : right - start])
            if name:
                part = f'<span class="{name}">{part}</span>'
            if any(low <= left < high for low, high in marks):
                part = f"<mark>{part}</mark>"
            parts.append(part)
        start = end
    return "".join(parts)
