"""The classifier in a process of its own, asked and answered in lines of JSON.

It retrains after each verdict. In a thread of the server, that would hold the interpreter's lock
and delay the next save by seconds.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import warnings
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bugstudy.errors import BugstudyError

_MOST_RANKED = 3
_SMALLEST_SHOWN = 0.05


class Classifier:
    """Starts at the first question, so a blind round never loads scikit-learn."""

    def __init__(self, study: Path, data: str | os.PathLike[str] | None) -> None:
        self._paths = [str(Path(path).expanduser().resolve()) for path in (study, data) if path]
        self._process: subprocess.Popen[str] | None = None
        self._turn = threading.Lock()
        self._closed = False

    def suggest(self, item: str, exclude: list[str]) -> dict[str, Any]:
        return dict(self._ask(item=item, exclude=exclude))

    def order(self, items: list[str], by: str, exclude: list[str]) -> list[str]:
        return list(self._ask(items=items, by=by, exclude=exclude))

    def _ask(self, **question: object) -> Any:
        with self._turn:
            if self._closed:
                raise BugstudyError("The page has been stopped.")
            process = self._process = self._process or self._start()
            assert process.stdin and process.stdout
            try:
                print(json.dumps(question), file=process.stdin, flush=True)
                reply = json.loads(process.stdout.readline())
            except (OSError, ValueError):
                self._stop()
                raise BugstudyError("The classifier stopped. The terminal shows why.") from None
        if "error" in reply:
            raise BugstudyError(reply["error"])
        return reply["answer"]

    def _start(self) -> "subprocess.Popen[str]":
        # Not multiprocessing, which would run the user's script again in the new process.
        return subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as c; c.serve()", *self._paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            # Leaving the block closes the pipes, and waits.
            with suppress(OSError), process:
                process.kill()

    def close(self) -> None:
        self._closed = True
        if process := self._process:
            process.kill()
        with self._turn:
            self._stop()


def serve() -> None:
    """Answer until the server goes. Ctrl-C is for the server, which then stops this process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    replies, sys.stdout = sys.stdout, sys.stderr

    from bugstudy.suggest import Adviser
    from bugstudy.suggest.results import percent

    study, *data = sys.argv[1:]
    adviser = Adviser(study, data=data[0] if data else None)

    def answer(question: dict[str, Any]) -> object:
        if "items" in question:
            return adviser.order(**question)
        advice = asdict(adviser.suggest(**question, wait=False))
        for dimension in advice["dimensions"]:
            best, *others = dimension["ranked"][:_MOST_RANKED]
            shown = [best, *(each for each in others if each[1] >= _SMALLEST_SHOWN)]
            dimension["ranked"] = {name: round(probability, 4) for name, probability in shown}
            dimension["hints"] = {name: percent(probability) for name, probability in shown}
        return advice

    for line in sys.stdin:
        try:
            reply = {"answer": answer(json.loads(line))}
        except BugstudyError as error:
            reply = {"error": str(error)}
        try:
            print(json.dumps(reply), file=replies, flush=True)
        except BrokenPipeError:
            return  # The server was killed while it waited.
