# SPDX-License-Identifier: MIT
"""Child processes, locks and scratch files that do not outlive the command."""

import fcntl
import os
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

from .errors import Failure, say


def scratch_file() -> BinaryIO:
    """A file without a name, so that nothing can leave it behind."""
    return open(os.memfd_create("tally"), "w+b", buffering=0)


@contextmanager
def locked(path: str, activity: str) -> Iterator[None]:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another tally that is {activity}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def child(command: list[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a command. It and its descendants are killed when the block ends."""
    setpriv = shutil.which("setpriv", path=os.defpath)
    even_after_sigkill = [setpriv, "--pdeathsig", "KILL"] if setpriv else []
    with subprocess.Popen(even_after_sigkill + command, stdin=subprocess.DEVNULL,
                          start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def run_step(activity: str, command: list[str], **options: Any) -> None:
    """Run a command that may take long: show that it lives, and its output only if it fails."""
    with scratch_file() as log:
        with child(command, stdout=log, stderr=log, **options) as process:
            waited, pause = 0, 1
            while process.returncode is None:
                try:
                    process.wait(pause)
                except subprocess.TimeoutExpired:
                    waited += pause
                    say(f"{activity}... ({waited} s)" if waited > 1 else f"{activity}...")
                    pause = 10
        if process.returncode:
            log.seek(0)
            os.write(2, b"".join(log.read().splitlines(keepends=True)[-30:]))
            raise Failure(f"{activity} failed")
