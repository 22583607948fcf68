"""Requests, time and memory of `mine github`, against the tests' fake GitHub on loopback.

    python scripts/bench_github.py [--perceval PROGRAM] [--items 150000]

Perceval is under the GPL and is no dependency: install it apart (`uv tool install perceval`).
"""

import argparse
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections import deque
from contextlib import closing
from pathlib import Path

from _bench import Timing, timed

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from tests.github.fake import TOKEN, Answer, FakeGitHub, Item

REPO = "acme/kit"
# VmHWM, unlike ru_maxrss, does not inherit the peak of this process, which holds the fake's data.
MINE_AND_REPORT = """
import atexit, os, re, sys
from bugstudy.cli import main
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print(peak(), sum(os.times()[:2])))
main(sys.argv[1:])
"""


def made_up(count: int, *, issues: bool) -> list[Item]:
    """Threads with long-tailed lists: about one in sixty overflows a page of 100."""
    draw = random.Random(0)
    words = [f"word{n}" for n in range(5000)]

    def text(length: int) -> str:
        return " ".join(draw.choices(words, k=length))

    def some(mu: float, sigma: float) -> range:
        return range(int(draw.lognormvariate(mu, sigma)))

    def login() -> str:
        return f"user-{draw.randrange(50)}"

    shapes = [
        {
            "title": draw.choice(("Fix ", "Add ", "Speed up ", "Document ")) + text(6),
            "body": text(60),
            "author": login(),
            "labels": [f"area {n}" for n in some(0, 0.8)],
            "comments": [(login(), text(20)) for _ in some(0.8, 1.1)],
            "reviews": [(login(), "COMMENTED", text(5)) for _ in some(0.8, 1.2)],
            "files": [(f"src/{n}.cc", 5, 2, None) for n in range(1 + len(some(1.1, 1.6)))],
        }
        for _ in range(1000)
    ]
    return [
        Item(n, pull=False, **shapes[n % 1000])
        if issues and n % 4 == 0
        else Item.merged(n, **shapes[n % 1000])
        for n in range(1, count + 1)
    ]


def mine(github: FakeGitHub, db: Path) -> tuple[Timing, float]:
    """The miner's time, and its peak memory in MB. It must have stored every item."""
    args = ["mine", "github", REPO, "--db", str(db), "--api-url", github.url, "--patches", "none"]
    runs = []
    timing = timed(
        lambda: runs.append(
            subprocess.run(
                [sys.executable, "-c", MINE_AND_REPORT, *args],
                env={**os.environ, "GITHUB_TOKEN": TOKEN},
                capture_output=True,
                text=True,
            )
        )
    )
    if runs[0].returncode:
        sys.exit(runs[0].stderr)
    with closing(sqlite3.connect(db)) as study:
        stored = study.execute(
            "SELECT (SELECT count(*) FROM items), (SELECT count(*) FROM comments)"
        ).fetchone()
    items = github.repos[0].items.values()
    if stored != (len(items), sum(len(item.comments) for item in items)):
        sys.exit(f"The study holds {stored} items and comments, which is not what the fake has.")
    kilobytes, cpu = runs[0].stdout.split()
    return Timing(timing.wall, float(cpu)), int(kilobytes) / 1024


def verdict(value: float, most: float) -> str:
    return f"at most {most:g}: {'met' if value <= most else 'MISSED'}"


def count_requests(folder: Path, perceval: str | None) -> None:
    with FakeGitHub("/api/v3") as github:
        github.repo(REPO, made_up(1000, issues=False))
        mine(github, folder / "requests.db")
        ours = len(github.log)
        print(f"Requests for 1,000 pull requests: {ours}; {verdict(ours, 60)}")
        mine(github, folder / "requests.db")
        print(f"  a rerun with nothing new: {len(github.log) - ours}")

        github.log.clear()
        github.fail(lambda request: len(request.numbers) > 25, Answer(502, b""))
        mine(github, folder / "slow.db")
        print(f"  if every batch of over 25 times out: {len(github.log)}")
        github.faults.clear()

        if not perceval:
            print("  Perceval: not installed, so not counted (see --perceval)")
            return
        github.log.clear()
        options = ["--category", "pull_request", "--no-archive", "--json-line", "-t", TOKEN]
        command = [perceval, "github", *REPO.split("/"), "--enterprise-url", github.origin]
        done = subprocess.run([*command, *options], capture_output=True, text=True)
        if len(done.stdout.splitlines()) != 1000:
            sys.exit(f"Perceval did not fetch all 1,000:\n{done.stderr[-2000:]}")
        print(f"  Perceval: {len(github.log):,}, or {len(github.log) / ours:.0f}x ours")


def scale(folder: Path, largest: int) -> None:
    measured = []
    for count in (largest // 10, largest):
        with FakeGitHub() as github:
            github.repo(REPO, made_up(count, issues=True))
            github.log = deque(maxlen=1)
            timing, memory = mine(github, folder / f"{count}.db")
        print(f"{count:,} items: {timing}, {memory:.0f} MB")
        measured.append((timing.wall / count, timing.cpu / count, memory))
    wall, cpu, memory = (large / small for small, large in zip(*measured, strict=True))
    print(f"Time per item, large over small: {wall:.2f}x ({cpu:.2f}x CPU); {verdict(wall, 1.3)}")
    print(f"Peak memory, large over small: {memory:.2f}x; {verdict(memory, 1.2)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--perceval", default=shutil.which("perceval"), metavar="PROGRAM")
    parser.add_argument("--items", type=int, default=150_000, help="0 skips the test of scale")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        count_requests(Path(folder), options.perceval)
        if options.items:
            scale(Path(folder), options.items)


if __name__ == "__main__":
    main()
