"""Credentials, from the same settings for both libraries."""

import base64
import json
import ssl
from http.client import HTTPException
from typing import NamedTuple
from urllib.parse import quote_plus, urlencode
from urllib.request import Request, urlopen

from ssad_stream.errors import TryLater, UserError
from ssad_stream.settings.kafka import ConnectionSettings

# Of a token that comes without one. It is read again this often, as its file may have been renewed.
ASSUMED_LIFETIME = 60.0


class Token(NamedTuple):
    value: str
    lifetime: float


def uses_tls(settings: ConnectionSettings) -> bool:
    return bool(
        settings.tls or settings.tls_ca or settings.tls_cert or (settings.sasl and not settings.sasl_without_tls)
    )


def protocol(settings: ConnectionSettings) -> str:
    return ("SASL_" if settings.sasl else "") + ("SSL" if uses_tls(settings) else "PLAINTEXT")


def key_password(settings: ConnectionSettings) -> str:
    return settings.tls_key_password.get_secret_value() if settings.tls_key_password else ""


def tls_context(settings: ConnectionSettings) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if settings.tls_ca:
            context.load_verify_locations(settings.tls_ca)
        else:
            context.load_default_certs()
    except OSError as error:
        raise UserError(f"cannot load --tls-ca {settings.tls_ca}: {error.strerror}") from None
    try:
        if settings.tls_cert:
            context.load_cert_chain(settings.tls_cert, settings.tls_key, key_password(settings))
    except OSError as error:
        raise UserError(f"cannot load --tls-cert and --tls-key, or their password is wrong: {error.strerror}") from None
    return context


def password(settings: ConnectionSettings) -> str:
    if settings.sasl_password_file:
        try:
            return settings.sasl_password_file.read_text().rstrip("\r\n")
        except OSError as error:
            raise UserError(f"cannot read {settings.sasl_password_file}: {error.strerror}") from None
    return settings.sasl_password.get_secret_value() if settings.sasl_password else ""


def basic_request(url: str, credentials: str | None, body: bytes | None = None) -> Request:
    """Make a request whose credentials do not follow a redirect."""
    request = Request(url, body)
    if credentials:
        request.add_unredirected_header("Authorization", "Basic " + base64.b64encode(credentials.encode()).decode())
    return request


def bearer_token(settings: ConnectionSettings) -> Token:
    """Get a token by OAuth's client-credentials grant or, with no endpoint, take the password as one."""
    if not settings.oauth_url:
        return Token(password(settings), ASSUMED_LIFETIME)
    form = {"grant_type": "client_credentials"} | ({"scope": settings.oauth_scope} if settings.oauth_scope else {})
    credentials = f"{quote_plus(settings.sasl_user or '')}:{quote_plus(password(settings))}"
    request = basic_request(settings.oauth_url, credentials, urlencode(form).encode())
    try:
        with urlopen(request, timeout=settings.kafka_timeout / 2) as response:
            grant = json.load(response)
        return Token(grant["access_token"], float(grant.get("expires_in", ASSUMED_LIFETIME)))
    except (OSError, HTTPException) as error:
        raise TryLater(f"no token from {settings.oauth_url}: {error}") from None
    except (ValueError, KeyError, TypeError):
        raise TryLater(f"no token from {settings.oauth_url}: its answer is no OAuth grant") from None
