"""Blocks of code and tracebacks in a discussion, with their long parts folded."""

import re
from collections.abc import Sequence
from itertools import groupby

from bugstudy.web.render.code import highlight, line_html

TRACEBACK_START = re.compile(r"Traceback \(most recent call last\)|^\s*Stack (trace|dump)\b")
FRAME = re.compile(r'\s*(File ".{1,400}", line \d+|\[bt\] \(\d+\)|#\d+\s+0x|\d+: +\w+::|@\s+0x)')
_ERROR = re.compile(
    r"^\s*(E\s+)?[\w.]{0,80}(Error|Exception)(:|$)|Check failed|Assertion .{0,300}failed"
    r"|\berror:|Segmentation fault"
)
_COLOURS = re.compile(r"\x1b\[[0-9;]*[mK]")
_GUESSES = (
    ("diff", re.compile(r"^@@ ", re.M)),
    ("python", re.compile(r"^ *(import \w|from [\w.]+ import|def \w+\(|(if|for|with) .*:$)", re.M)),
    ("cpp", re.compile(r"^ *#include|[;{]$", re.M)),
)
_LONG_TRACEBACK, _LONG_CODE = 12, 36
_SHORTEST_FOLD = 4
_MOST_HIGHLIGHTED = 200
_MOST_ERRORS_SHOWN = 6


def code_block(text: str, language: str = "") -> str:
    lines = _COLOURS.sub("", text).strip("\n").split("\n")
    if TRACEBACK_START.search(text) or sum(bool(FRAME.match(line)) for line in lines) > 2:
        return _traceback(lines)
    head, rest = lines[:_MOST_HIGHLIGHTED], lines[_MOST_HIGHLIGHTED:]
    sample = "\n".join(line[:200] for line in head)
    language = language or next((name for name, sign in _GUESSES if sign.search(sample)), "")
    if language in ("diff", "patch"):
        rows = [[({"+": "plus", "-": "minus"}.get(line[:1], ""), line)] for line in lines]
    else:
        rows = highlight(head, language) + highlight(rest, "")
    count = len(lines)
    shown = [count <= _LONG_CODE or not 18 <= row < count - 4 for row in range(count)]
    return _folded([line_html(row) for row in rows], shown, "code")


def _traceback(lines: Sequence[str]) -> str:
    """Where it started, what was raised and the last frames stay; the frames between fold."""
    count = len(lines)
    errors = [row for row, line in enumerate(lines) if _ERROR.search(line[:1000])]
    kept = {*range(3), *range(count - 5, count), *errors[-_MOST_ERRORS_SHOWN:]}
    raised = set(errors)
    rows = [
        line_html([("raised" if row in raised else "", line)]) for row, line in enumerate(lines)
    ]
    shown = [count <= _LONG_TRACEBACK or row in kept for row in range(count)]
    return _folded(rows, shown, "code traceback")


def _folded(rows: Sequence[str], shown: Sequence[bool], css_class: str) -> str:
    runs: list[tuple[bool, list[str]]] = []
    for visible, group in groupby(zip(shown, rows, strict=True), key=lambda pair: pair[0]):
        run = [row for _, row in group]
        visible = visible or len(run) < _SHORTEST_FOLD
        if visible and runs and runs[-1][0]:
            runs[-1][1].extend(run)
        else:
            runs.append((visible, run))
    parts = []
    for visible, run in runs:
        block = "<pre>\n" + "\n".join(run) + "</pre>"
        summary = f"<summary>{len(run):,} more lines</summary>"
        parts.append(block if visible else f'<details class="fold">{summary}{block}</details>')
    return f'<div class="{css_class}">{"".join(parts)}</div>\n'
