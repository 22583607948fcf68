"""Two studies side by side."""

from bugstudy.comparison.comparing import compare
from bugstudy.comparison.result import Comparison

__all__ = ["Comparison", "compare"]
