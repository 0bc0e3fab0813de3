"""Timing in turns, so that a slow spell of the machine falls on all contenders alike."""

import time
from collections.abc import Callable
from statistics import median


def in_turn(*works: Callable[[], object], rounds: int, clock: Callable[[], float] = time.perf_counter) -> list[float]:
    """The median seconds of each."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for work, own in zip(works, times, strict=True):
            start = clock()
            work()
            own.append(clock() - start)
    return list(map(median, times))
