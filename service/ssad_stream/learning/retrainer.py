"""Where jobs run: in this process, which is repeatable, or in another, which leaves scoring its core."""

import subprocess
import sys
from multiprocessing import Pipe
from typing import Protocol

import msgspec

from ssad_stream.learning.jobs import Failed, Job, Outcome, perform
from ssad_stream.settings.learning import LearningSettings

LONGEST_JOB_SECONDS = 600


class Retrainer(Protocol):
    def run(self, job: Job) -> Outcome:
        """Block until the job is done. One job runs at a time."""

    def close(self) -> None:
        """Stop, and make a `run` in another thread return."""


class InlineRetrainer:
    def __init__(self, settings: LearningSettings) -> None:
        self._settings = settings

    def run(self, job: Job) -> Outcome:
        return perform(job, self._settings)

    def close(self) -> None:
        pass


class BackgroundRetrainer:
    """A child process that is replaced when it dies or hangs, and ends when its parent does."""

    def __init__(self, settings: LearningSettings) -> None:
        self._settings = settings.model_dump_json(include=set(LearningSettings.model_fields)).encode()
        self._start()

    def _start(self) -> None:
        self._line, far_end = Pipe()
        with far_end:
            command = [sys.executable, "-P", "-m", "ssad_stream.learning.retraining_process", str(far_end.fileno())]
            # Its own process group keeps Ctrl-C for the parent, which knows how to stop.
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[far_end.fileno()],
                process_group=0,
            )
        self._line.send_bytes(self._settings)

    def run(self, job: Job) -> Outcome:
        if self._process.poll() is not None:
            self._line.close()
            self._start()
        try:
            self._line.send_bytes(msgspec.msgpack.encode(job))
            if self._line.poll(LONGEST_JOB_SECONDS):
                outcome: Outcome = msgspec.msgpack.decode(self._line.recv_bytes(), type=Outcome)
                return outcome
            detail = f"the retrainer gave no answer in {LONGEST_JOB_SECONDS} s"
        except (EOFError, OSError):
            detail = "the retrainer's process died"
        self.close()
        return Failed(detail)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
