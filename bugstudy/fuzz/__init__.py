"""A fuzzer for TVM's Relax, after the study's TVMfuzz. Only its command imports it."""

from bugstudy.fuzz.campaign import run
from bugstudy.fuzz.tables import report

__all__ = ["report", "run"]
