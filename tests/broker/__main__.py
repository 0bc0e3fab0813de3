"""Run a throw-away Apache Kafka on loopback until Ctrl-C."""

import argparse
import contextlib
import signal
import sys
import threading

from tests.broker import NoBroker, any_broker

parser = argparse.ArgumentParser(prog="python -m tests.broker", description=__doc__)
parser.add_argument("--port", type=int, default=9092)
port = parser.parse_args().port

signal.signal(signal.SIGTERM, signal.default_int_handler)
try:
    with contextlib.suppress(KeyboardInterrupt), any_broker(port) as address:
        print(f"Kafka is listening on {address}. Ctrl-C stops it and deletes its data.", flush=True)
        threading.Event().wait()
except NoBroker as error:
    sys.exit(str(error))
