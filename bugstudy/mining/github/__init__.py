"""Mining issues and pull requests from GitHub's API."""

from bugstudy.mining.github.miner import Tally
from bugstudy.mining.github.run import carry_out, mine
from bugstudy.mining.github.scope import make_plan

__all__ = ["Tally", "carry_out", "make_plan", "mine"]
