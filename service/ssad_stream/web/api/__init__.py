"""The JSON API behind the page and the commands."""

from fastapi import APIRouter

from ssad_stream.web.api import labels, models, queue, status
from ssad_stream.web.api.problems import PROBLEMS

routes = APIRouter(prefix="/api", responses=PROBLEMS)
for part in (status, queue, labels, models):
    routes.include_router(part.routes)
