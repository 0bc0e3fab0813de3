"""The HTTP server, in a thread beside the service."""

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

from ssad_stream.errors import UserError
from ssad_stream.settings.web import WebSettings
from ssad_stream.web.service import Service

log = logging.getLogger(__name__)


@contextmanager
def serve(service: Service, settings: WebSettings) -> Iterator[None]:
    # Slow to import, and a run on a file does without them.
    import uvicorn

    from ssad_stream.web.app import create_app

    with _listen(settings) as listener:
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        service.address = f"http://{host}:{listener.getsockname()[1]}"
        config = uvicorn.Config(create_app(service), log_config=None, access_log=False, timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = Thread(target=server.run, args=([listener],), name="http", daemon=True)
        thread.start()
        log.info("serving on %s", service.address)
        try:
            yield
        finally:
            server.should_exit = True
            thread.join(3)


def _listen(settings: WebSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        if "port" in settings.model_fields_set:
            raise UserError(f"cannot listen on {settings.host} port {settings.port}: {error.strerror}") from None
        # A second copy on one machine should start without being told a port.
        log.warning("port %d cannot be had, so a free one is used", settings.port)
        return _listen(settings.model_copy(update={"port": 0}))
