"""Read a unified diff as the runs of lines that it removes and adds, file by file."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

#: Lines of one file beyond this many say little more, and a generated file may have millions.
_MOST_LINES_PER_FILE = 300

_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@ ?(.*)")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_GIT_HEADER = re.compile(r'diff --git .* "?[a-z]/(.*?)"?$')
_ROLES = {
    "build": r"cmake|makefile|dockerfile|jenkinsfile|(^|/)(setup\.(py|cfg)|build|workspace)$"
    r"|requirements|\.(mk|sh|bat|toml|ya?ml|gradle|bazel|bzl|in|cfg|ini)$|pom\.xml|(^|/)\.",
    "test": r"(^|/)((unit_?)?tests?|testdata)/|(^|/)test_|[a-z_]tests?\.\w+$",
    "docs": r"(^|/)docs?/|\.(md|rst|txt)$",
}


@lru_cache(maxsize=2**15)
def role_of(path: str) -> str:
    """``build``, ``test``, ``docs`` or ``code``, by conventions that most projects share."""
    return next((role for role, rule in _ROLES.items() if re.search(rule, path.lower())), "code")


@dataclass
class Edit:
    """Neighbouring changed lines."""

    removed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)


@dataclass
class FileChange:
    path: str
    edits: list[Edit] = field(default_factory=list)
    #: The unchanged lines around the edits, and the functions that the hunks name.
    context: list[str] = field(default_factory=list)
    changed_lines: int = 0


def _path(header: str) -> str:
    name = header[4:].split("\t")[0].strip().strip('"').replace("\\", "/")
    return re.sub(r"^[abciwo]/", "", name)


def parse(diff: str) -> list[FileChange]:
    """The files of a diff. Text around it, such as a commit's message, is passed over."""
    changes: list[FileChange] = []
    edit: Edit | None = None
    old_left = new_left = 0
    old_path, named_by_git = "", False
    for line in _COLOUR.sub("", diff).replace("\r\n", "\n").split("\n"):
        mark = line[:1]
        if (old_left > 0 or new_left > 0) and mark in ("+", "-", " ", "", "\\"):
            change = changes[-1]
            old_left -= mark not in ("+", "\\")
            new_left -= mark not in ("-", "\\")
            if mark in ("+", "-"):
                change.changed_lines += 1
                if change.changed_lines <= _MOST_LINES_PER_FILE:
                    if edit is None:
                        change.edits.append(edit := Edit())
                    (edit.added if mark == "+" else edit.removed).append(line[1:500])
            elif mark != "\\":
                edit = None
                if change.changed_lines < _MOST_LINES_PER_FILE:
                    change.context.append(line[1:500])
            continue
        old_left = new_left = 0
        if header := _GIT_HEADER.match(line):
            changes.append(FileChange(header[1]))
            named_by_git = True
        elif line.startswith("--- "):
            old_path = _path(line)
        elif line.startswith("+++ "):
            path = old_path if _path(line) == "/dev/null" else _path(line)
            if named_by_git:
                changes.pop()
            changes.append(FileChange(path))
            named_by_git = False
        elif changes and (hunk := _HUNK.match(line)):
            old_left, new_left, edit = int(hunk[1] or 1), int(hunk[2] or 1), None
            changes[-1].context.append(hunk[3][:500])
            named_by_git = False
    return changes


def parse_patch(path: str, patch: str) -> FileChange:
    """One file's hunks, as a study stores them."""
    change = parse(f"+++ file\n{patch}")[0]
    change.path = path
    return change
