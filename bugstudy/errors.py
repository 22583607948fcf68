"""What bugstudy raises and warns with."""

import difflib
import warnings
from collections.abc import Iterable


class BugstudyError(Exception):
    """A run or a check failed. The command line exits with 1."""


class InputError(BugstudyError, ValueError):
    """The input is wrong; the message names the cause and the cure. Exit 2."""


class BugstudyWarning(UserWarning):
    """Something was left out, assumed or looks wrong, and the work went on."""


def warn(message: str) -> None:
    warnings.warn(message, BugstudyWarning, stacklevel=3)


def did_you_mean(typed: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest choice, with a leading space, or nothing."""
    by_folded = {choice.casefold(): choice for choice in choices}
    near = difflib.get_close_matches(typed.casefold(), by_folded, n=1, cutoff=0.5)
    return f" Did you mean {by_folded[near[0]]!r}?" if near else ""
