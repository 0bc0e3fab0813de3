"""The HTTP server, in a thread beside the service."""

import logging
import secrets
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address
from threading import Thread

from ssad_stream.errors import UserError
from ssad_stream.settings.web import WebSettings
from ssad_stream.web.service import Service

log = logging.getLogger(__name__)

# A request waits for the interpreter dozens of times. Beside a busy scorer each wait is this long, or 5 ms by default.
SWITCH_SECONDS = 0.0005


@contextmanager
def serve(service: Service, settings: WebSettings) -> Iterator[str]:
    """Yield the URL of the page, for a browser on this machine."""
    token = settings.read_token()
    with _listen(settings) as listener:
        host, port = listener.getsockname()[:2]
        bound = ip_address(host)
        named = f"[{settings.host}]" if ":" in settings.host else settings.host
        here, outside = ("localhost", socket.gethostname()) if bound.is_unspecified else (named, named)
        page = f"http://{here}:{port}"
        service.address = settings.public_url or f"http://{outside}:{port}"
        log.info("serving on %s", page)
        # A public URL means a proxy, which lets others in even on loopback.
        if not token and (settings.public_url or not bound.is_loopback):
            token = secrets.token_urlsafe(24)
            link = f"{settings.public_url or page}/#token={token}"
            print(f"No --token is set, so one was made for this run. Sign in at {link}", file=sys.stderr, flush=True)
        with answering(listener, service, token):
            yield page


@contextmanager
def answering(listener: socket.socket, service: Service, token: str | None) -> Iterator[None]:
    # Slow to import, and a run on a file does without them.
    import uvicorn

    from ssad_stream.web.app import create_app

    sys.setswitchinterval(SWITCH_SECONDS)
    config = uvicorn.Config(
        create_app(service, token),
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    thread = Thread(target=server.run, args=([listener],), name="http", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(3)


def _listen(settings: WebSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        if "port" in settings.model_fields_set:
            raise UserError(f"cannot listen on {settings.host} port {settings.port}: {error.strerror}") from None
        # A second copy on one machine should start without being told a port.
        log.warning("port %d cannot be had, so a free one is used", settings.port)
        return _listen(settings.model_copy(update={"port": 0}))
    # Connections inherit it as they arrive. Without it, each answer on a reused one waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
