"""``Study``: one SQLite file of mined items and their labels."""

from bugstudy.study.browsing import Browsing
from bugstudy.study.mining import Mining


class Study(Mining, Browsing):
    """A study file, which is made if it is missing, unless ``create`` is false."""
