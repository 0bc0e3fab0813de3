"""HTTP: the review page, the API, metrics and health."""

from ssad_stream.web.server import serve
from ssad_stream.web.service import Service

__all__ = ["Service", "serve"]
