"""One library's running benchmark program. bench.c describes the conversation."""
import os
import select
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from libraries import Environment

PATIENCE_SECONDS = 30
POLL_SECONDS = 0.1


class JobFailed(Exception):
    pass


@dataclass
class Sample:
    value: float
    # A cache line's time between the CPUs, in nanoseconds, before and after.
    crossings: tuple[float, float] = (0, 0)


class Job:
    def __init__(self, name: str, command: list[str], environment: Environment) -> None:
        self.name = name
        self.command = command
        self.environment = environment
        self.case: str | None = None
        self.unit = ""
        self.start()

    def start(self) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="job")
        self.commands = self.open_fifo("commands")
        self.replies = self.open_fifo("replies")
        self.log = Path(self.folder.name, "log")
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                self.command,
                env=self.environment | {"BENCH_FOLDER": self.folder.name},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def open_fifo(self, name: str) -> int:
        path = Path(self.folder.name, name)
        os.mkfifo(path)
        return os.open(path, os.O_RDWR)

    def read_reply(self) -> str:
        for _ in range(int(PATIENCE_SECONDS / POLL_SECONDS)):
            ended = self.process.poll() is not None
            if select.select([self.replies], [], [], 0 if ended else POLL_SECONDS)[0]:
                return os.read(self.replies, 4096).decode().strip()
            if ended:
                output = self.log.read_text(errors="replace").strip()
                raise JobFailed(f"exit status {self.process.returncode}: {output[:500]}")
        raise JobFailed(f"no answer in {PATIENCE_SECONDS} s")

    def read_case(self) -> None:
        """Learns which case the program offers now; None after the last."""
        self.case = None
        reply = self.read_reply()
        if reply != "end":
            _, self.unit, self.case = reply.split(" ", 2)

    def next_case(self) -> None:
        os.write(self.commands, b"n")
        self.read_case()

    def sample(self) -> Sample:
        os.write(self.commands, b"s")
        value, before, after = map(float, self.read_reply().split())
        return Sample(value, (before, after))

    def restart(self) -> None:
        """Starts afresh after a failure, and returns to the same case."""
        case = self.case
        self.stop()
        self.start()
        self.read_case()
        while self.case not in (case, None):
            self.next_case()

    def stop(self) -> None:
        # A rank that reads the end of its commands ends its job.
        os.close(self.commands)
        try:
            self.process.wait(0 if self.case else 2)
        except subprocess.TimeoutExpired:
            self.process.terminate()
            try:
                self.process.wait(3)
            except subprocess.TimeoutExpired:
                os.killpg(self.process.pid, signal.SIGKILL)
                self.process.wait()
        os.close(self.replies)
        self.folder.cleanup()
