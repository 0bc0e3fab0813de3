"""What machines ask: health, readiness and metrics. They need no token and show no event data."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from ssad_stream.web.metrics import registry
from ssad_stream.web.service import Service


def router(service: Service) -> APIRouter:
    routes = APIRouter(include_in_schema=False)
    metrics = registry(service)

    @routes.get("/healthz")
    async def healthy() -> Response:
        return _verdict(dict(service.faults))

    @routes.get("/readyz")
    async def ready() -> Response:
        problems = service.faults | service.waits
        if not (service.scorers or service.learner or service.learner_address or problems):
            problems["service"] = "starting"
        if any(not stats.model for stats in list(service.scorers.values())):
            problems["model"] = "waiting for the first one"
        return _verdict(problems)

    @routes.get("/metrics")
    def scrape() -> Response:
        return Response(generate_latest(metrics), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return routes


def _verdict(problems: dict[str, str]) -> Response:
    lines = [f"{part}: {problem}\n" for part, problem in problems.items()]
    return PlainTextResponse("".join(lines) or "ok\n", 503 if problems else 200)
