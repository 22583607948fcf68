import warnings

import openpyxl
import pytest

import bugstudy


@pytest.fixture
def write(tmp_path):
    """Save text or bytes under a name, and give the path."""

    def save(content, name="bugs.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def book(tmp_path):
    """Save ``{sheet: rows}`` as a workbook, after ``edit`` has had its first sheet."""

    def save(sheets, edit=None):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for name, rows in sheets.items():
            sheet = workbook.create_sheet(name)
            for row in rows:
                sheet.append(row)
        if edit:
            edit(workbook.worksheets[0])
        workbook.save(tmp_path / "bugs.xlsx")
        return tmp_path / "bugs.xlsx"

    return save


def read(source, **options):
    """The bug table, and all its warnings as one text."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        bugs = bugstudy.load(source, **options)
    return bugs, "\n".join(str(each.message) for each in caught)


def cells(bugs, column):
    return bugs[column].astype(object).where(bugs[column].notna(), None).tolist()
