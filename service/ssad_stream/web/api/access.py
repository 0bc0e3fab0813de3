"""What a route can ask for."""

from typing import Annotated

from fastapi import Depends, Request

from ssad_stream.learning import Learner
from ssad_stream.web.api.problems import NoLearner
from ssad_stream.web.atlas import Atlas, Atlases
from ssad_stream.web.claims import Claims
from ssad_stream.web.rates import Rates
from ssad_stream.web.service import Service


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]


async def _learner(service: TheService) -> Learner:
    if learner := service.learner:
        return learner
    raise NoLearner(service.learner_address)


ActiveLearner = Annotated[Learner, Depends(_learner)]


async def _claims(request: Request) -> Claims:
    claims: Claims = request.app.state.claims
    return claims


async def _rates(request: Request) -> Rates:
    rates: Rates = request.app.state.rates
    return rates


def _atlas(request: Request, learner: ActiveLearner) -> Atlas | None:
    atlases: Atlases = request.app.state.atlases
    return atlases.current(learner)


TheClaims = Annotated[Claims, Depends(_claims)]
TheRates = Annotated[Rates, Depends(_rates)]
TheAtlas = Annotated[Atlas | None, Depends(_atlas)]
