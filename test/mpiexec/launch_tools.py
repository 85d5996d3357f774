"""What the tests of mpiexec and of dynamic processes share."""

import contextlib
import os
import secrets
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import PREFIX, TIMEOUT, build_program

MPIEXEC = PREFIX / "bin" / "mpiexec"
MARK = "TEST_JOB_MARK"


def actor():
    return build_program("mpiexec/actor.c")


def find_launcher(name):
    """Debian has no prterun; bench/run installs conda-forge's Open MPI, which has, in $TENON_PEERS."""
    peers = Path(os.environ.get("TENON_PEERS", "/opt/peers"))
    folders = f"{os.environ['PATH']}:{peers / 'openmpi' / 'bin'}"
    return shutil.which(name, path=folders) or pytest.skip(f"{name} is not installed")


def lines(text):
    return sorted(text.splitlines())


def messages(job):
    return [line for line in job.stderr.splitlines() if line.startswith("tenon: ")]


def new_mark():
    """An environment entry by which all descendants of a command can be found."""
    return {MARK: secrets.token_hex(8)}


def marked_processes(mark):
    entry = f"{MARK}={mark[MARK]}".encode()
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if entry in (folder / "environ").read_bytes():
                found.append(int(folder.name))
    return found


def wait_until(condition, what):
    deadline = time.monotonic() + TIMEOUT / 3
    while not condition():
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.02)


def wait_until_gone(mark):
    wait_until(lambda: not marked_processes(mark), "the job's processes to end")


@contextlib.contextmanager
def background(*command, env=None, **keywords):
    """Yields a running command with pipes on its streams. Its `mark` finds its descendants."""
    mark = new_mark()
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **keywords}
    with subprocess.Popen([str(word) for word in command], env={**os.environ, **mark, **(env or {})},
                          text=True, **streams) as process:
        process.mark = mark
        try:
            yield process
        finally:
            for pid in marked_processes(mark):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
