"""Apache Kafka in a container."""

import functools
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from tests.broker import node


@functools.cache
def docker_runs() -> bool:
    return bool(shutil.which("docker")) and subprocess.run(["docker", "info"], capture_output=True).returncode == 0


@contextmanager
def container_broker(port: int) -> Iterator[str]:
    from testcontainers.core.container import DockerContainer
    from testcontainers.core.wait_strategies import LogMessageWaitStrategy

    properties = node.properties(controller_port=9093) | {
        "listeners": "OUTSIDE://:9092,CONTROLLER://:9093,INSIDE://:9094",
        "advertised.listeners": f"OUTSIDE://127.0.0.1:{port},INSIDE://127.0.0.1:9094",
        "listener.security.protocol.map": "OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT,INSIDE:PLAINTEXT",
        "inter.broker.listener.name": "INSIDE",
    }
    container = (
        DockerContainer(f"apache/kafka:{node.VERSION}")
        .with_envs(**{"KAFKA_" + name.upper().replace(".", "_"): str(value) for name, value in properties.items()})
        .waiting_for(LogMessageWaitStrategy("Kafka Server started"))
    )
    container.ports["9092"] = ("127.0.0.1", port)  # `with_bind_ports` would listen on every interface
    with container:
        yield f"127.0.0.1:{port}"
