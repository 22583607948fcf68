"""``Study``: one SQLite file of mined items and their labels."""

from bugstudy.study.browsing import Browsing


class Study(Browsing):
    """A study file, which is made if it is missing, unless ``create`` is false."""
