"""A dataset and toolkit for empirical bug studies.

The names in ``__all__`` are the public API. They load on first use, so that importing the
package is quick and does no I/O.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOME_OF = {
    "BugstudyError": "errors",
    "BugstudyWarning": "errors",
    "InputError": "errors",
    "Taxonomy": "taxonomy",
    "load_taxonomy": "taxonomy",
    "load": "datasets",
    "export": "datasets",
    "draft_taxonomy": "datasets",
    "compare": "comparison",
    "Study": "study",
    "agreement": "labels",
    "suggest_labels": "suggest",
    "evaluate": "suggest",
}

__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'bugstudy' has no attribute {name!r}")
    return getattr(import_module(f"bugstudy.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
