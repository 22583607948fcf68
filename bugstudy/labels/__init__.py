"""Sampling, verdicts, agreement, rulings, and their exchange between raters."""

from typing import Any


def __getattr__(name: str) -> Any:
    # Loaded on first use: the labelling page needs this package without pandas.
    if name == "agreement":
        from bugstudy.labels.reliability import agreement

        return agreement
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
