"""The JSON API behind the page and the commands."""

from fastapi import APIRouter

from ssad_stream.web.api import context, fields, incidents, labels, models, overview, queue, score, status
from ssad_stream.web.api.problems import PROBLEMS

routes = APIRouter(prefix="/api", responses=PROBLEMS)
for part in (status, overview, fields, score, queue, incidents, context, labels, models):
    routes.include_router(part.routes)
