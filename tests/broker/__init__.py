"""Apache Kafka for tests, benchmarks and people: one that is named, or in a container, or run from its jars."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from tests.broker.container import container_broker, docker_runs
from tests.broker.local import LocalBroker, NoBroker, free_port

__all__ = ["LocalBroker", "NoBroker", "any_broker", "free_port", "runs_from_jars"]


def runs_from_jars() -> bool:
    """Whether `any_broker` would start a `LocalBroker`."""
    return not os.environ.get("SSAD_TEST_KAFKA") and not docker_runs()


@contextmanager
def any_broker(port: int | None = None) -> Iterator[str]:
    """Give the address of a broker, or raise `NoBroker`."""
    if runs_from_jars():
        with LocalBroker(port) as broker:
            yield broker.address
    elif address := os.environ.get("SSAD_TEST_KAFKA"):
        yield address
    else:
        with container_broker(port or free_port()) as address:
            yield address
