"""Containers as the deployment files describe them, started as plain processes."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import yaml

ROOT = Path(__file__).parents[2]


def compose(program):
    command = [program("docker-compose"), "--project-directory", ROOT, "config", "--format", "json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["services"]


def kubernetes(program):
    built = subprocess.run([program("kustomize"), "build", ROOT / "deploy/kubernetes"], capture_output=True, check=True)
    return list(yaml.safe_load_all(built.stdout))


def image():
    """The Dockerfile's environment, entry point and health check."""
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    environment = dict(pair.split("=", 1) for pair in re.search(r"^ENV (.*)", text, re.M)[1].split())
    environment["PATH"] = f"{Path(sys.executable).parent}:{os.defpath}"
    entry, check = (
        json.loads(re.search(rf"^{word} .*?(\[.*)", text, re.M)[1]) for word in ("ENTRYPOINT", "HEALTHCHECK")
    )
    return environment, entry, check


@contextmanager
def running(command, environment=None):
    process = subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, process_group=0)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url, timeout=10).is_success
    return False
