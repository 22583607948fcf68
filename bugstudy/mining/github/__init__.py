"""Mining issues and pull requests from GitHub's API."""

from bugstudy.mining.github.miner import Tally
from bugstudy.mining.github.run import mine

__all__ = ["Tally", "mine"]
