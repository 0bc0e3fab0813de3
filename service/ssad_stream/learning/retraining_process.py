"""The background retrainer's process: settings, then jobs, arrive on the socket that its argument names."""

import os
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

import msgspec
import scipy.optimize  # noqa: F401  loaded now, so that the first fit does not wait for it

from ssad_stream.learning.jobs import Job, perform
from ssad_stream.process import reuse_memory
from ssad_stream.settings.learning import LearningSettings


def main() -> None:
    os.nice(10)  # scorers go first
    reuse_memory()
    with suppress(EOFError, ConnectionError), Connection(int(sys.argv[1])) as line:
        settings = LearningSettings.model_validate_json(line.recv_bytes())
        while True:
            job = msgspec.msgpack.decode(line.recv_bytes(), type=Job)
            line.send_bytes(msgspec.msgpack.encode(perform(job, settings)))


if __name__ == "__main__":
    main()
