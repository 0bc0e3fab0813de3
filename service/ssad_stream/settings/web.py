"""The HTTP server, and how the commands reach it."""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from ssad_stream.errors import UserError
from ssad_stream.settings.base import Settings


def _url(url: str) -> str:
    if not re.fullmatch(r"https?://([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?(/[\w./~%-]*)?", url, re.ASCII):
        raise ValueError("expected a URL such as http://localhost:8000")
    return url.rstrip("/")


ServiceUrl = Annotated[str, AfterValidator(_url)]


class AccessSettings(Settings):
    port: int = Field(8000, ge=0, le=65535, description="port of the page, the API and the metrics; 0 takes a free one")
    token: SecretStr | None = Field(None, description="secret that the page and the API ask for")
    token_file: Path | None = Field(None, description="file that holds it")

    @model_validator(mode="after")
    def _one_token(self) -> Self:
        if self.token is not None and self.token_file:
            raise ValueError("give --token or --token-file, not both")
        return self

    def read_token(self) -> str | None:
        if self.token_file:
            where, token = str(self.token_file), self.token_file.read_text("utf-8-sig", "replace").strip()
        elif self.token is not None:
            where, token = "--token", self.token.get_secret_value()
        else:
            return None
        if not re.fullmatch(r"[!-~]+", token):
            raise UserError(f"{where}: a token is one word of printable ASCII")
        return token


class WebSettings(AccessSettings):
    host: str = Field("127.0.0.1", description="address to listen on; any but loopback needs a token, or makes one")
    public_url: ServiceUrl | None = Field(
        None, description="URL by which standbys send people to this copy (default: from its host name and port)"
    )


class ClientSettings(AccessSettings):
    url: ServiceUrl | None = Field(None, description="of the running service (default: this machine, at --port)")
    state: Path | None = Field(None, description="work on this folder instead, while no service runs on it")
