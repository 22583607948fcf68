"""``Study``: one SQLite file of mined items and their labels."""

from bugstudy.study.labelling_exchange import Exchange
from bugstudy.study.mining import Mining


class Study(Exchange, Mining):
    """A study file, which is made if it is missing, unless ``create`` is false."""
