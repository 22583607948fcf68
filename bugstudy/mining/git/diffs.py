"""What commits changed, from ``git diff-tree``: file lists, line counts or patches."""

import mmap
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO

from bugstudy.mining.git.clone import Clone, GitFailed
from bugstudy.store.records import FileRecord

FILES, COUNTS, PATCHES = LEVELS = ("files", "counts", "patches")
BINARY, TOO_LARGE, MISSING_BLOB = "binary", "too large", "blob missing"
MAX_FILE_PATCH = 2 << 20
MAX_ITEM_PATCH = 8 << 20

_OPTIONS = {
    # Finding files that moved unchanged needs no blobs; finding those that changed too is slow.
    FILES: ("-M100%",),
    COUNTS: ("-M", "--numstat"),
    PATCHES: ("-M", "--patch"),
}
_STATUSES = {b"A": "added", b"D": "deleted", b"R": "renamed", b"C": "copied"}
_RAW_ENTRY = re.compile(rb"(:[0-9a-f ]+([A-Z])[0-9]*)\0([^\0]*)\0")
_SECTION = b"\ndiff --git "

Change = tuple[str, str | None]
"""A commit and its first parent."""


@dataclass(slots=True)
class _Entry:
    """A changed file, with git's raw description of it (modes, blobs, status) and its paths."""

    file: FileRecord
    raw: bytes
    paths: list[bytes]

    def blobs(self) -> list[str]:
        old_mode, new_mode, old, new, _ = self.raw[1:].decode().split()
        sides = ((old_mode, old), (new_mode, new))
        return [blob for mode, blob in sides if mode not in ("000000", "160000")]


class Diffs:
    """Making one runs git, which threads can do side by side; iterating parses its output.

    The output waits in scratch files, so that no diff is too large for memory.
    """

    def __init__(self, clone: Clone, changes: Sequence[Change], level: str) -> None:
        self._clone, self.level = clone, level
        # Newest first, which is how packs chain their deltas.
        changes = changes[::-1]
        self._outputs: list[tuple[IO[bytes], Sequence[Change]]] = []
        self._incomplete: list[tuple[str, list[FileRecord] | None]] = []
        try:
            self._outputs.append((self._run(changes, level), changes))
        except GitFailed:
            self._salvage(changes)

    def __iter__(self) -> Iterator[tuple[str, list[FileRecord] | None]]:
        """Each commit's SHA with its files, or with None if even its trees are missing."""
        for output, changes in self._outputs:
            for sha, entries in _parse(output, changes, self.level):
                yield sha, [entry.file for entry in entries]
        yield from self._incomplete

    def _run(self, changes: Sequence[Change], level: str, *paths: str) -> IO[bytes]:
        with ExitStack() as on_failure:
            output = on_failure.enter_context(tempfile.TemporaryFile())
            self._clone.run(
                *("diff-tree", "--stdin", "--always", "--root", "-r", "-z", "--raw", "-l1000"),
                *("--no-ext-diff", "--no-textconv", "--ignore-submodules=none"),
                *_OPTIONS[level],
                *("--", *paths),
                stdin="".join(
                    f"{sha} {parent or ''}".strip() + "\n" for sha, parent in changes
                ).encode(),
                stdout=output,
            )
            on_failure.pop_all()
        return output

    def _list(self, changes: Sequence[Change]) -> dict[str, list[_Entry]]:
        """The file lists of those commits whose trees are here."""
        try:
            return dict(_parse(self._run(changes, FILES), changes, FILES))
        except GitFailed:
            if len(changes) == 1:
                return {}
            return {sha: found for one in changes for sha, found in self._list([one]).items()}

    def _salvage(self, changes: Sequence[Change]) -> None:
        """Git stops at the first missing object, so ask it only for what is here."""
        lists = self._list(changes)
        blobs = {blob for entries in lists.values() for e in entries for blob in e.blobs()}
        present = self._clone.present(blobs) if self.level != FILES else blobs
        whole = []
        for change in changes:
            entries = lists.get(change[0])
            if entries is None:
                self._incomplete.append((change[0], None))
            elif all(present.issuperset(entry.blobs()) for entry in entries):
                whole.append(change)
            else:
                self._incomplete.append((change[0], self._readable_part(change, entries, present)))
        try:
            if whole:
                self._outputs.append((self._run(whole, self.level), whole))
        except GitFailed:
            # An object is here but damaged.
            for change in whole:
                self._incomplete.append(
                    (change[0], self._readable_part(change, lists[change[0]], present))
                )

    def _readable_part(
        self, change: Change, entries: list[_Entry], present: set[str]
    ) -> list[FileRecord]:
        files = {entry.file.path: entry.file for entry in entries}
        for file in files.values():
            file.problem = MISSING_BLOB
        readable = [entry for entry in entries if present.issuperset(entry.blobs())]
        for start in range(0, len(readable), 200):
            part = readable[start : start + 200]
            paths = [os.fsdecode(path) for entry in part for path in entry.paths]
            try:
                output = self._run([change], self.level, *paths)
            except GitFailed:
                continue
            for _, found in _parse(output, [change], self.level):
                for entry in part:
                    files.pop(entry.file.path, None)
                files.update((entry.file.path, entry.file) for entry in found)
        return list(files.values())


def _parse(
    output: IO[bytes], changes: Sequence[Change], level: str
) -> Iterator[tuple[str, list[_Entry]]]:
    with output:
        if not os.fstat(output.fileno()).st_size:
            return
        with mmap.mmap(output.fileno(), 0, access=mmap.ACCESS_READ) as data:
            reader = _Reader(data)
            for (sha, _), (following, _) in zip(changes, [*changes[1:], ("", None)], strict=True):
                reader.field()
                entries = reader.entries()
                if level == COUNTS:
                    reader.counts(entries)
                elif level == PATCHES and entries:
                    reader.patches(entries, following)
                yield sha, entries


class _Reader:
    """For each commit git prints its SHA, the raw entries, and then counts or patches."""

    def __init__(self, data: mmap.mmap) -> None:
        self.data, self.at = data, 0

    def field(self) -> bytes:
        start, self.at = self.at, self.data.find(b"\0", self.at) + 1
        return self.data[start : self.at - 1]

    def entries(self) -> list[_Entry]:
        entries = []
        while match := _RAW_ENTRY.match(self.data, self.at):
            self.at = match.end()
            raw, letter, path = match.groups()
            file = FileRecord(path=_path(path), status=_STATUSES.get(letter, "modified"))
            paths = [path]
            if letter in b"RC":
                paths.append(self.field())
                file.old_path, file.path = file.path, _path(paths[1])
            entries.append(_Entry(file, raw, paths))
        return entries

    def counts(self, entries: list[_Entry]) -> None:
        for entry in entries:
            added, deleted, path = self.field().split(b"\t", 2)
            if not path:
                self.field(), self.field()
            if added == b"-":
                entry.file.problem = BINARY
            else:
                entry.file.additions, entry.file.deletions = int(added), int(deleted)

    def patches(self, entries: list[_Entry], following: str) -> None:
        # Every line of a hunk has a prefix, so neither marker can be a file's content.
        data = self.data
        end = data.find(f"\n{following}\0".encode(), self.at) + 1 if following else len(data)
        start, self.at, room = self.at, end, MAX_ITEM_PATCH
        for entry in entries:
            file, spans = entry.file, []
            # A file that becomes a link is shown as a deletion and then an addition.
            for _ in range(2 if entry.raw.endswith(b"T") else 1):
                stop = data.find(_SECTION, start, end) + 1 or end
                if hunks := data.find(b"\n@@ ", start, stop) + 1:
                    spans.append((hunks, stop))
                elif data.find(b"\nBinary files ", start, stop) >= 0:
                    file.problem = BINARY
                start = stop
            if file.problem:
                continue
            file.additions = sum(self._count(b"\n+", *span) for span in spans)
            file.deletions = sum(self._count(b"\n-", *span) for span in spans)
            size = sum(stop - first for first, stop in spans)
            if size > min(room, MAX_FILE_PATCH):
                file.problem = TOO_LARGE
            else:
                room -= size
                text = b"".join(data[first:stop] for first, stop in spans)
                file.patch = text.decode(errors="replace").replace("\0", "\ufffd")

    def _count(self, pair: bytes, start: int, stop: int) -> int:
        step = 1 << 20
        return sum(
            self.data[at : min(at + step + 1, stop)].count(pair) for at in range(start, stop, step)
        )


def _path(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")
