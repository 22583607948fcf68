"""Where the package's own files are, and how it writes users' files safely."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def bundled(*parts: str) -> Path:
    """``taxonomy.yaml`` or a file under ``data/``, in a wheel or in a checkout."""
    package = Path(__file__).parent
    in_wheel = package / "_bundled"
    return (in_wheel if in_wheel.is_dir() else package.parent).joinpath(*parts)


def cache_dir(*parts: str) -> Path:
    """A path in the user's cache, which ``BUGSTUDY_CACHE`` can move. Nothing is created."""
    import platformdirs

    root = os.environ.get("BUGSTUDY_CACHE") or platformdirs.user_cache_path("bugstudy")
    return Path(root).joinpath(*parts)


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces ``target`` only if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.stem}-{secrets.token_hex(4)}{target.suffix}")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
