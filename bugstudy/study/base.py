"""What every part of ``Study`` builds on: the open file."""

import os
import weakref
from collections.abc import Collection
from pathlib import Path
from typing import Self

from bugstudy.store.database import Store


class StudyBase:
    def __init__(self, path: str | os.PathLike[str] = "study.db", *, create: bool = True) -> None:
        self._store = Store(path, create=create)
        # Closing folds the write-ahead log in, so that copying the one file copies the study.
        weakref.finalize(self, self._store.close)

    @property
    def path(self) -> Path:
        return self._store.path

    def close(self) -> None:
        """Release the file. Everything is saved already."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Study({str(self.path)!r})"

    def _fetch_patches(self, item_ids: Collection[int] | None = None) -> None:
        from bugstudy.mining.git import fetch_patches

        fetch_patches(self._store, item_ids)

    def _status_lines(self) -> list[str]:
        """Each part adds its lines to those of ``super()``."""
        return []
