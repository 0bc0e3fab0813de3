"""The HTTP server."""

from pydantic import Field

from ssad_stream.settings.base import Settings


class WebSettings(Settings):
    host: str = Field("127.0.0.1", description="address that the page, the API and the metrics listen on")
    port: int = Field(8000, ge=0, le=65535, description="their port; 0 takes a free one")
