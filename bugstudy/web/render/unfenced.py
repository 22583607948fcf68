"""Recognise code and tracebacks that were pasted without a fence, as commit messages have them.

Markdown would strip their indentation and read their asterisks and underscores as emphasis.
"""

import re

from markdown_it.rules_block import StateBlock

from bugstudy.web.render.blocks import FRAME, TRACEBACK_START

_CODE = re.compile(
    r"""[{}]$ | [)\]/\w];$ | \*/$
    | ^\s*(//|/\*|@@\ |\#include\b|import\ [\w.]+(\ as\ \w+)?$|from\ [\w.]+\ import\ )
    | ^\s*(def\ \S+\(|(if|for|while|with|class)\ .*:$|else:$)
    | ^\s*[%\w.\[\],\ ]{1,60}\ [-+*]?=\ .*[)\]\w'"]$
    | ^\s*[\w.:]+\(.*[),]$""",
    re.X,
)
_PROSE = re.compile(r"(\b[A-Za-z']+,? ){7}|`|^\s*([-*>]|\d+\.) ")
_FENCE = re.compile(r"\s*(```|~~~)")


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] : state.eMarks[number]][:1000].rstrip()


def _paragraph_end(state: StateBlock, start: int, end: int) -> int:
    while start < end and not state.isEmpty(start) and not _FENCE.match(_line(state, start)):
        start += 1
    return start


def _is_code(lines: list[str], *, continuing: bool) -> bool:
    if not lines:
        return False
    if any(TRACEBACK_START.search(line) for line in lines[:1]):
        return len(lines) > 1
    if sum(bool(FRAME.match(line)) for line in lines) >= max(2, len(lines) / 3):
        return True
    if lines[0].startswith("@@ "):
        return True
    if _PROSE.search(lines[0]) and not lines[0].startswith("//"):
        return False
    votes = sum(bool(_CODE.search(line)) for line in lines)
    indented = sum(line.startswith("  ") and not _CODE.search(line) for line in lines)
    if len(lines) == 1 and not continuing:
        return bool(votes) and lines[0].startswith(("import ", "from ", "#include"))
    return votes > 0 and votes + indented / 2 >= 0.6 * len(lines)


def unfenced_code(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A markdown-it block rule. Only a traceback may interrupt a paragraph."""
    if state.level:
        return False
    if silent:
        return _line(state, start).startswith("Traceback (most recent call last)")
    last = following = start
    while following < end:
        stop = _paragraph_end(state, following, end)
        lines = [_line(state, number) for number in range(following, min(stop, following + 200))]
        if not _is_code(lines, continuing=last > start):
            break
        last, following = stop, state.skipEmptyLines(stop)
    if last == start:
        return False
    state.push("code_block", "code", 0).content = state.getLines(start, last, 0, True)
    state.line = last
    return True
