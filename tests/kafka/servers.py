"""Small HTTP servers on loopback, in place of a Schema Registry and of an OAuth token endpoint."""

import base64
import io
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fastavro


class JsonServer:
    credentials = None  # USER:PASSWORD that it insists on

    def answer(self, path, body):
        """Return a status and a JSON value."""
        raise NotImplementedError

    def __enter__(self):
        server = self
        self.paths = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                server.paths.append(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                given = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
                status, value = server.answer(self.path, body) if server.credentials in (None, given) else (401, {})
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(value).encode())

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()


class SchemaRegistry(JsonServer):
    def __init__(self):
        self.outage = None  # the status that it answers everything with
        self._entries = {}

    def register(self, schema, subject=None, **entry):
        """Return the header of records in this schema."""
        number = len(self._entries) + 1
        self._entries[f"/schemas/ids/{number}"] = entry = {"schema": json.dumps(schema), **entry}
        if subject:
            self._entries[f"/subjects/{subject}/versions/1"] = entry
        return b"\0" + number.to_bytes(4)

    def answer(self, path, body):
        if self.outage:
            return self.outage, {}
        return (200, self._entries[path]) if path in self._entries else (404, {"error_code": 40403})


def avro(schema, event):
    datum = io.BytesIO()
    fastavro.schemaless_writer(datum, schema, event)
    return datum.getvalue()


def unsigned_token(user, lifetime=600):
    parts = {"alg": "none"}, {"sub": user, "iat": int(time.time()) - 600, "exp": int(time.time()) + lifetime}
    return "".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts)


class TokenEndpoint(JsonServer):
    credentials = "ssad:client-secret"

    def answer(self, path, body):
        if body != b"grant_type=client_credentials&scope=kafka":
            return 400, {"error": "invalid_request"}
        return 200, {"access_token": unsigned_token("admin"), "expires_in": 600}
