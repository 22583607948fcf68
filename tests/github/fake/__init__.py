"""A fake GitHub on loopback, for the tests and the benchmark."""

from tests.github.fake.data import Item, Repo, stamp
from tests.github.fake.server import TOKEN, Answer, FakeGitHub

__all__ = ["TOKEN", "Answer", "FakeGitHub", "Item", "Repo", "stamp"]
