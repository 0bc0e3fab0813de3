"""What a route can ask for."""

from typing import Annotated

from fastapi import Depends, Request

from ssad_stream.learning import Learner
from ssad_stream.web.api.problems import NoLearner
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
