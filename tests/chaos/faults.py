"""Scorers, learners and a broker, and the ways in which each can fail. Every fault ends with its part back."""

import os
import signal
import time
from contextlib import contextmanager, suppress

import httpx

from tests.waiting import until


@contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        with suppress(ProcessLookupError):  # its supervisor may have replaced it
            os.kill(pid, signal.SIGCONT)


def active(copies):
    """Return a copy whose learner is active, once there is one."""

    def leads(copy):
        with suppress(httpx.HTTPError):
            return copy.learner()

    return until(lambda: next(filter(leads, copies), None), 300)


class Faults:
    def __init__(self, broker, scorers, learners, session_timeout, rng):
        self._broker, self._scorers, self._learners = broker, scorers, learners
        self._session_timeout, self._rng = session_timeout, rng

    def kill_worker(self):
        os.kill(self._worker(), signal.SIGKILL)

    def kill_scorer(self):
        self._kill(self._rng.choice(self._scorers))

    def kill_learner(self):
        self._kill(active(self._learners))

    def freeze_scorer(self):
        """It wakes after the group has moved on, with results and offsets that are out of date."""
        with frozen(self._worker()):
            time.sleep(2 * self._session_timeout)

    def freeze_learner(self):
        """It wakes beside its successor, and believes that it still leads."""
        stale = active(self._learners)
        with frozen(stale.process.pid):
            active([copy for copy in self._learners if copy is not stale])

    def restart_broker(self):
        self._await_starts()
        self._broker.stop()
        self._broker.start()

    def kill_broker(self):
        self._await_starts()
        self._broker.kill()
        self._broker.start()

    def _await_starts(self):
        """A copy that finds no broker when it starts takes its address to be wrong, and exits."""
        until(lambda: all("connected to" in copy.log for copy in self._scorers + self._learners))

    def _worker(self):
        return until(self._rng.choice(self._scorers).workers)[0]

    def _kill(self, copy):
        copy.kill()
        copy.start()
