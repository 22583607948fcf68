"""Time `mine git` beside PyDriller and `git log --numstat`, and see how it scales.

    python scripts/bench_mining.py --tvm CLONE --glow CLONE [--pydriller PYTHON]

PYTHON is an interpreter that has PyDriller. A part whose clone is not given is left out; the
scaling part makes its own histories.
"""

import argparse
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from _bench import BUGSTUDY, command, print_ratio, side_by_side, timed

NEWEST = 1500
SIZES = (15_000, 150_000)

# Merges have no files in PyDriller, so its side can only be the lighter one.
PYDRILLER = f"""
import itertools, json, sys
from pydriller import Repository
commits = Repository(sys.argv[1], order="reverse").traverse_commits()
rows = {{
    c.hash: (c.msg, [(f.new_path, f.added_lines, f.deleted_lines) for f in c.modified_files])
    for c in itertools.islice(commits, {NEWEST})
}}
json.dump(rows, open(sys.argv[2], "w"))
"""


def git(repository: Path, *args: str) -> str:
    return subprocess.check_output(["git", "-C", repository, *args], text=True).strip()


def fresh_run(folder: Path, *args: object) -> Callable[[], None]:
    """`mine git` into a new study each time. The latest is the folder's ``study.db``."""
    mine = command(*BUGSTUDY, "mine", "git", *args, "--db", folder / "study.db")

    def run() -> None:
        (folder / "study.db").unlink(missing_ok=True)
        mine()

    return run


def peak_memory(*args: object) -> tuple[float, float]:
    """The most MB in use at once, by the command alone and with its git processes. Linux only."""

    def resident(pid: str, field: str) -> int:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        return next((int(line.split()[1]) for line in lines if line.startswith(field)), 0)

    own = together = 0
    with subprocess.Popen([str(arg) for arg in args], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                tasks = Path(f"/proc/{process.pid}/task").glob("*/children")
                family = [str(process.pid), *(p for t in tasks for p in t.read_text().split())]
                own = max(own, resident(family[0], "VmHWM"))
                together = max(together, sum(resident(pid, "VmRSS") for pid in family))
            except OSError:
                pass  # One of them has just ended.
            time.sleep(0.05)
    if process.returncode:
        sys.exit(f"{args} failed")
    return own / 1024, max(own, together) / 1024


def newest_commits(clone: Path, folder: Path) -> Path:
    """A shallow view of the clone: its newest commits, and the parent to compare the last to."""
    view = folder / "newest"
    subprocess.run(["git", "init", "-q", "-b", "main", view], check=True)
    objects = clone / git(clone, "rev-parse", "--git-path", "objects")
    (view / ".git/objects/info/alternates").write_text(f"{objects.resolve()}\n")
    (view / ".git/shallow").write_text(git(clone, "rev-parse", f"HEAD~{NEWEST}") + "\n")
    git(view, "update-ref", "refs/heads/main", git(clone, "rev-parse", "HEAD"))
    return view


def against_pydriller(glow: Path, python: str, folder: Path, runs: int) -> None:
    view, output = newest_commits(glow, folder), folder / "pydriller.json"
    theirs, ours, plain = side_by_side(
        [
            command(python, "-c", PYDRILLER, view, output),
            fresh_run(folder, view, "--repo", "pytorch/glow", "--line-counts", "--patches", "none"),
            command("git", "-C", view, "log", "--numstat", f"-{NEWEST}"),
        ],
        runs,
    )
    print_ratio(f"PyDriller / mine git, Glow's newest {NEWEST:,}", theirs, ours, at_least=5)
    print(f"  git log --numstat: {plain}")
    expected = json.loads(output.read_text())
    with closing(sqlite3.connect(folder / "study.db")) as db:
        totals = db.execute(
            "SELECT sha, count(path), total(additions), total(deletions) FROM commits "
            "LEFT JOIN changed_files USING (item_id) GROUP BY sha"
        )
        same = sum(
            (len(files), sum(f[1] for f in files), sum(f[2] for f in files)) == tuple(counts)
            for sha, *counts in totals
            if sha in expected
            for files in [expected[sha][1]]
        )
    print(f"  same number of files and of lines as PyDriller: {same:,} of {len(expected):,}")


def all_of_tvm(tvm: Path, folder: Path, runs: int) -> None:
    source = (tvm, "--repo", "apache/tvm")
    numstat = command("git", "-C", tvm, "log", "--numstat")
    ours, plain = side_by_side([fresh_run(folder, *source), numstat], runs)
    print_ratio("mine git / git log --numstat, all of TVM", ours, plain, at_most=0.5)
    db = ("--db", folder / "study.db")
    again = [command(*BUGSTUDY, "mine", "git", *source, *db), command(*BUGSTUDY, "status", *db)]
    print_ratio("rerun / status", *side_by_side(again, max(runs, 5)), at_most=2)
    own, together = peak_memory(*BUGSTUDY, "mine", "git", *source, "--db", folder / "memory.db")
    verdict = "met" if together < 400 else "MISSED"
    print(f"memory, all of TVM: {own:.0f} MB, {together:.0f} MB with git; under 400 MB: {verdict}")


def made_up_history(path: Path, size: int) -> None:
    """Squashed pull requests that change one of 1,000 files each; every fourth is a fix."""
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", path], check=True)
    importing = ["git", "-C", str(path), "fast-import", "--quiet"]
    with subprocess.Popen(importing, stdin=subprocess.PIPE, text=True) as process:
        for n in range(1, size + 1):
            message = f"{'Add' if n % 4 else 'Fix'} operator {n} (#{n})\n\n" + f"Why {n}. " * 20
            content = "".join(f"line {line} {n * (line == 9)}\n" for line in range(20))
            process.stdin.write(
                f"commit refs/heads/main\ncommitter A <a@example.org> {10**9 + n * 600} +0000\n"
                f"data {len(message)}\n{message}\n"
                f"M 100644 inline d{n % 10}/e{n // 10 % 10}/f{n // 100 % 10}.py\n"
                f"data {len(content)}\n{content}\n"
            )
    if process.returncode:
        sys.exit("git fast-import failed")


def measure_size(folder: Path, size: int) -> tuple[float, float, float]:
    clone, peaks = folder / f"{size}.git", []
    made_up_history(clone, size)
    mine = (*BUGSTUDY, "mine", "git", clone, "--repo", "example/big", "--db", folder / f"{size}.db")
    timing = timed(lambda: peaks.extend(peak_memory(*mine)))
    print(f"{size:,} items: {timing}, {peaks[0]:.0f} MB, {peaks[1]:.0f} MB with git")
    return timing.wall / size, timing.cpu / size, peaks[0]


def scaling(folder: Path) -> None:
    small, large = (measure_size(folder, size) for size in SIZES)
    names = ("time per item", "CPU per item", "memory, git's aside")
    for name, first, last in zip(names, small, large, strict=True):
        verdict = "met" if last / first <= 1.25 else "MISSED"
        print(f"{name}, large / small: {last / first:.2f}x; at most 1.25x: {verdict}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--tvm", type=Path)
    parser.add_argument("--glow", type=Path)
    parser.add_argument("--pydriller", default=sys.executable, metavar="PYTHON")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--no-scaling", action="store_true")
    args = parser.parse_args()
    os.environ["GIT_NO_LAZY_FETCH"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        if args.glow:
            against_pydriller(args.glow.resolve(), args.pydriller, Path(scratch), args.runs)
        if args.tvm:
            all_of_tvm(args.tvm.resolve(), Path(scratch), args.runs)
        if not args.no_scaling:
            scaling(Path(scratch))


if __name__ == "__main__":
    main()
