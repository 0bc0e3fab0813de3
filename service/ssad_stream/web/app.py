"""The routes."""

from fastapi import FastAPI

from ssad_stream.web import api, probes
from ssad_stream.web.api.problems import explain_failures
from ssad_stream.web.service import Service


def create_app(service: Service) -> FastAPI:
    app = FastAPI(title="ssad-stream", docs_url=None, redoc_url=None, openapi_url="/api/openapi.json")
    app.state.service = service
    explain_failures(app)
    app.include_router(probes.router(service))
    app.include_router(api.routes)
    return app
