"""Keep users' text as text in LaTeX, Markdown, spreadsheets and terminals."""

import re

_LATEX = str.maketrans(
    {
        **{char: f"\\{char}" for char in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a row's end, LaTeX would read these as arguments of the line break.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
    }
)
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def terminal(text: str) -> str:
    """Drop the control characters that could move the cursor or reorder a line."""
    return _CONTROL.sub("", text)


def latex(text: str) -> str:
    return terminal(" ".join(text.split())).translate(_LATEX)


def markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", terminal(" ".join(text.split())))


def guard_cell(text: str) -> str:
    """Put an apostrophe before CSV text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard_cell(text: str) -> str:
    """The inverse of ``guard_cell``."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
