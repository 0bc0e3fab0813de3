"""The service as users run it: the `ssad` command, in processes of its own."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx

from tests.waiting import until


def command(site, *words):
    connection = ["--kafka", site.address, "--topic", site.topic, "--client", site.library]
    return [sys.executable, "-m", "ssad_stream", *map(str, words), *connection]


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def resident_megabytes(pid):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024


class Copy:
    """`ssad run` on a site. Each start is in a new, empty folder."""

    def __init__(self, site, folder, *flags, environment=()):
        self._command = command(site, "run", "--name", site.name, "--port", 0, "--log-format", "text", *flags)
        self._parent, self._environment = folder, os.environ | dict(environment)
        self.start()

    def start(self):
        self.folder = Path(tempfile.mkdtemp(dir=self._parent))
        self._log = self.folder.with_suffix(".log")
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                self._command, cwd=self.folder, env=self._environment, stdin=subprocess.DEVNULL, stderr=log
            )

    @property
    def log(self):
        return self._log.read_text()

    @property
    def url(self):
        return until(lambda: re.search(r"http://127\.0\.0\.1:\d+", self.log))[0]

    def ask(self, path, body=None, timeout=60):
        with httpx.Client(trust_env=False, verify=False, timeout=timeout) as http:
            return http.request("GET" if body is None else "POST", self.url + path, json=body)

    def status(self):
        assert self.process.poll() is None, self.log
        return self.ask("/api/status").json()

    def learner(self):
        return self.status()["learner"] or {}

    def labels(self):
        return {label["id"]: label["label"] for label in self.ask("/api/labels?limit=10000").json()["labels"]}

    def children(self, module=""):
        found = subprocess.run(
            ["pgrep", "-P", str(self.process.pid), "-f", f"ssad_stream.*{module}"], capture_output=True
        )
        return [int(pid) for pid in found.stdout.split()]

    def workers(self):
        return self.children("worker_process")

    def stop(self):
        """Send SIGTERM, and insist on a clean exit within the promised time."""
        self.process.terminate()
        assert self.process.wait(10) == 0, self.log

    def kill(self):
        """SIGKILL all its processes, as when its machine dies."""
        if self.process.poll() is None:
            for pid in [*self.children(), self.process.pid]:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        self.process.wait()

    close = kill
