"""How commands reach the API: that of a running service, or one started for the moment on a state folder."""

import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import msgspec

from ssad_stream.errors import TryLater, UserError
from ssad_stream.logs import printable
from ssad_stream.settings.web import ClientSettings, ServiceUrl

PATIENCE_SECONDS = 300  # the service may have to read a topic to find labelled events
CHUNK_BYTES = 2**16

# Events and the token go straight to the service, whatever proxy the environment names.
_open = build_opener(ProxyHandler({})).open


class _Problem(msgspec.Struct):
    detail: str
    learner_address: ServiceUrl | None = None


class Client:
    def __init__(self, url: str, token: str | None) -> None:
        self.url, self._token = url, token

    def call(self, method: str, path: str, body: object = None, **query: object) -> Any:
        try:
            return msgspec.json.decode(b"".join(self.stream(method, path, body, **query)))
        except msgspec.DecodeError:
            raise UserError(f"what answers at {self.url} is not ssad") from None

    def stream(self, method: str, path: str, body: object = None, **query: object) -> Iterator[bytes]:
        """A standby names the active learner, which is then asked instead."""
        data = None if body is None else msgspec.json.encode(body)
        given = {name: value for name, value in query.items() if value is not None}
        for may_follow in (True, False):
            request = Request(f"{self.url}/api/{path}?{urlencode(given, errors='replace')}", data, method=method)
            if self._token:
                request.add_unredirected_header("Authorization", f"Bearer {self._token}")
            try:
                with _open(request, timeout=PATIENCE_SECONDS) as response:
                    yield from iter(lambda: response.read(CHUNK_BYTES), b"")
                    return
            except HTTPError as error:
                problem = self._problem(error)
                if not (may_follow and problem.learner_address):
                    hint = ": pass --token-file or SSAD_TOKEN" if error.code == 401 else ""
                    raise (TryLater if error.code >= 500 else UserError)(printable(problem.detail) + hint) from None
                self.url = problem.learner_address
            except (OSError, HTTPException, OverflowError) as error:
                cause = error.reason if isinstance(error, URLError) else error
                words = printable(str(getattr(cause, "strerror", None) or cause))
                raise TryLater(
                    f"no answer from {self.url} ({words}): give the service's --url, or --state DIR"
                ) from None

    def learner_status(self) -> dict[str, Any]:
        self.call("GET", "fields")  # which leads from a standby to the learner
        status: dict[str, Any] | None = self.call("GET", "status")["learner"]
        if not status:
            raise TryLater("the learner has just stopped")
        return status

    def _problem(self, error: HTTPError) -> _Problem:
        with error, suppress(msgspec.DecodeError, OSError, HTTPException):
            return msgspec.json.decode(error.read(CHUNK_BYTES), type=_Problem)
        return _Problem(f"what answers at {self.url} is not ssad, or has failed (HTTP {error.code})")


@contextmanager
def connect(settings: ClientSettings) -> Iterator[Client]:
    if settings.state and not settings.url:
        with _on_state(settings.state) as client:
            yield client
    else:
        yield Client(settings.url or f"http://127.0.0.1:{settings.port}", settings.read_token())


@contextmanager
def _on_state(folder: Path) -> Iterator[Client]:
    # Slow to import, and a running service has them already.
    from ssad_stream.learning import InlineRetrainer
    from ssad_stream.local.folder import reopened
    from ssad_stream.settings.learning import LearningSettings
    from ssad_stream.web import Service
    from ssad_stream.web.server import answering

    token = secrets.token_urlsafe()
    with (
        reopened(folder, LearningSettings.model_validate({}), InlineRetrainer) as learner,
        socket.create_server(("127.0.0.1", 0)) as listener,
        answering(listener, Service(f"the state in {folder}", learner=learner), token),
    ):
        revision = learner.labels.revision
        yield Client(f"http://127.0.0.1:{listener.getsockname()[1]}", token)
        if learner.labels.revision != revision:
            # The next run then scores its very first event with what these labels teach.
            learner.refit()
