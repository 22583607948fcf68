"""The generated reference is current, and the manual's links lead somewhere."""

import re

import pytest

from scripts.write_reference import PAGES
from tests.conftest import ROOT

MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


@pytest.mark.parametrize("name", PAGES)
def test_the_reference_is_current(name):
    written = (ROOT / "docs" / name).read_text(encoding="utf-8")
    assert written.split() == PAGES[name]().split(), "run scripts/write_reference.py"


@pytest.mark.parametrize("page", MANUAL, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    readme = MANUAL[0].read_text(encoding="utf-8")
    assert [page.name for page in MANUAL[1:] if f"docs/{page.name}" not in readme] == []
