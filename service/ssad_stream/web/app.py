"""The routes."""

from fastapi import FastAPI

from ssad_stream.web import probes
from ssad_stream.web.service import Service


def create_app(service: Service) -> FastAPI:
    app = FastAPI(title="ssad-stream", docs_url=None, redoc_url=None)
    app.include_router(probes.router(service))
    return app
