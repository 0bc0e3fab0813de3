"""Scoring on request. Nothing is learned, kept or published."""

import time
from typing import Any

import msgspec
import numpy as np
from fastapi import APIRouter, HTTPException, Response
from pydantic import Field

from ssad_stream.errors import TryLater
from ssad_stream.web.api.access import ActiveLearner
from ssad_stream.web.api.bodies import MOST_ITEMS, Body, described, is_list
from ssad_stream.web.api.shapes import Reason, Shape

routes = APIRouter(tags=["score"])

_split = msgspec.json.Decoder(list[msgspec.Raw]).decode


class Score(Shape):
    score: float
    anomaly: bool
    reasons: list[Reason] = Field([], description="only where it is flagged")


class Unreadable(Shape):
    error: str


class Scores(Shape):
    model: int
    threshold: float
    results: list[Score | Unreadable] = Field(description="one for each event, in order")


@routes.post(
    "/score", response_model=Scores, openapi_extra=described({"type": "object"}, {"amount": 9000}, or_list=True)
)
def score(body: Body, learner: ActiveLearner) -> Response:
    """Score one event or a list with the serving model. An event with no time of its own is taken to happen now."""
    with learner.lock:
        serving, detector = learner.history.serving, learner.history.detector
    if not (serving and detector):
        raise TryLater("there is no model yet")
    # Events and results bypass pydantic: the detector decodes only the fields that it uses.
    payloads = _events(body) if is_list(body) else [body]
    scored = detector.score(payloads, [time.time()] * len(payloads))
    rows, refused = scored.table.rows.tolist(), scored.table.refused
    if refused and not is_list(body):
        raise HTTPException(422, f"body: {refused[0].detail}")

    results: dict[int, dict[str, Any]] = {row: {"error": refusal.detail} for row, refusal in refused.items()}
    for row, value, flag in zip(rows, scored.scores.tolist(), scored.flagged.tolist(), strict=True):
        results[row] = {"score": value, "anomaly": flag}
    if len(flagged := np.flatnonzero(scored.flagged)):
        for at, reasons in zip(flagged.tolist(), detector.reasons(scored, flagged), strict=True):
            results[rows[at]]["reasons"] = reasons
    ordered = [results[row] for row in range(len(payloads))]
    answer = {"model": serving.version, "threshold": float(detector.threshold), "results": ordered}
    return Response(msgspec.json.encode(answer), media_type="application/json")


def _events(body: bytes) -> list[bytes]:
    try:
        events = _split(body)
    except (ValueError, RecursionError):
        raise HTTPException(422, "body: not a valid JSON array") from None
    if len(events) > MOST_ITEMS:
        raise HTTPException(422, f"body: a list may hold at most {MOST_ITEMS} events")
    return list(map(bytes, events))
