"""CSV and TSV text to a grid."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from bugstudy import escaping
from bugstudy.datasets.columns import design_name
from bugstudy.datasets.grid import MAX_CELLS, MAX_FILE_BYTES, Grid, check_cell_count, objects, pad
from bugstudy.errors import InputError

_FEW_LINES = 1000
_DELIMITERS = ",\t;|"
_SPELLED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";"}
_GUARDED = re.compile(r"'[=+\-@\t\n]")


def read_delimited(text: str, delimiter: str | None, origin: str) -> Grid:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        text = text.replace("\0", "")
    if delimiter:
        delimiter = _SPELLED.get(delimiter.lower(), delimiter)
        if len(delimiter) != 1 or delimiter in '"\n\r ':
            raise InputError(f"--delimiter takes one character, or the word tab: {delimiter!r}.")
    # Excel's own way to name the delimiter. The line stays, blank, to keep the row numbers.
    if stated := re.match(r'"?sep=([,;\t|])"?(?=\n)', text):
        delimiter, text = delimiter or stated[1], text[stated.end() :]
    with _long_cells():
        delimiter = delimiter or _sniff(text)
        grid = _read_regular(text, delimiter) or _read_any(text, delimiter, origin)
    if "'" in text and _GUARDED.search(text):
        for column in grid.cells.T:
            for row in [row for row, cell in enumerate(column.tolist()) if cell[:1] == "'"]:
                column[row] = escaping.unguard_cell(column[row]).strip()
    return grid


def _read_regular(text: str, delimiter: str) -> Grid | None:
    """The quick way, for a file whose rows are equally wide and whose quotes are in order.

    pandas pads short rows and forgives stray quotes in silence, so both are ruled out here.
    """
    content = text.encode()
    lines = _count(content, "\n") + (not text.endswith("\n"))
    width = text.count(delimiter, 0, text.find("\n")) + 1
    if lines < _FEW_LINES or lines * width > MAX_CELLS or not delimiter.isascii():
        return None
    try:
        frame = pd.read_csv(
            io.BytesIO(content),
            sep=delimiter,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except ValueError:
        return None
    height, width = frame.shape
    cells = np.empty((height, width), dtype=object, order="F")
    columns = [column.to_numpy().tolist() for _, column in frame.items()]
    if not all(columns[-1]):
        within = sum("".join(texts).count(delimiter) for texts in columns) if '"' in text else 0
        if _count(content, delimiter) - within != height * (width - 1):
            return None
    if height != lines and not _quotes_close(text, delimiter):
        return None
    for at, texts in enumerate(columns):
        is_labels = len(set(texts[:_FEW_LINES])) < _FEW_LINES / 2
        is_clean = is_labels and all(text == text.strip() for text in set(texts))
        cells[:, at] = frame[at].to_numpy() if is_clean else objects(map(str.strip, texts), height)
    return Grid(cells, widths=np.full(height, width))


def _count(content: bytes, character: str) -> int:
    """Several times quicker than ``str.count``, for an ASCII character."""
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord(character)))


def _quotes_close(text: str, delimiter: str) -> bool:
    """Whether every quotation mark opens a cell, closes one, or is doubled within one."""
    outside = text.split('"')[::2]
    ends = ("", delimiter, "\n")
    return all(part[:1] in ends for part in outside[1:]) and all(
        part[-1:] in ends for part in outside[:-1]
    )


def _read_any(text: str, delimiter: str, origin: str) -> Grid:
    try:
        cells, widths = _cells(_reader(text, delimiter, strict=True), origin)
    except csv.Error:
        _refuse_runaway_quotes(text, delimiter, origin)
        cells, widths = _cells(_reader(text, delimiter, strict=False), origin)
    return Grid(
        np.asfortranarray(pad(map(str.strip, cells), widths, origin)), widths=np.array(widths)
    )


@contextmanager
def _long_cells() -> Iterator[None]:
    before = csv.field_size_limit(MAX_FILE_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _reader(text: str, delimiter: str, *, strict: bool) -> Any:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _cells(rows: Iterator[list[str]], origin: str) -> tuple[list[str], list[int]]:
    cells: list[str] = []
    widths: list[int] = []
    while batch := list(islice(rows, 200)):
        for row in batch:
            cells += row
        widths += map(len, batch)
        if max(len(cells), len(widths)) > MAX_CELLS:
            check_cell_count(len(widths), max(1, *widths), origin)
    return cells, widths


def _sniff(text: str) -> str:
    """The delimiter that gives the most even rows, and the header with the most known names."""

    def merit(delimiter: str) -> float:
        rows = list(islice(filter(any, _reader(text[:100_000], delimiter, strict=False)), 200))
        widths = Counter(map(len, rows))
        split = [width for width in widths if width > 1]
        if not split:
            return 0
        usual = max(split, key=widths.__getitem__)
        named = any(len(row) > 1 and any(map(design_name, row)) for row in rows[:20])
        if widths[1] > len(rows) / 2 and not named:
            return 0
        first_splits = len(rows[0]) >= usual
        return widths[usual] / len(rows) + named + first_splits / 2 + min(usual, 20) / 100

    return max(_DELIMITERS, key=merit)


def _refuse_runaway_quotes(text: str, delimiter: str, origin: str) -> None:
    """A stray quote is harmless within its line; past that, it swallows other rows."""
    lines = [f"{line}\n" for line in text.split("\n")]
    reader, start = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    for _ in reader:
        if reader.line_num > start + 1:
            record = "".join(lines[start : reader.line_num])
            # Spaces after a closing quote are only padding.
            record = re.sub(f'" +(?=[{re.escape(delimiter)}\n])', '"', record)
            try:
                list(_reader(record, delimiter, strict=True))
            except csv.Error:
                break
        start = reader.line_num
    else:
        if not lines[-1].count('"') % 2:
            return
        start = len(lines) - 1
    raise InputError(
        f"{origin}, line {start + 1}: a quotation mark opens a cell and is not closed properly. "
        'Close it, and write each quotation mark within the cell as "".'
    )
