"""`ssad demo`: the whole service on generated traffic."""

import time
from collections.abc import Iterator
from itertools import islice
from uuid import uuid4

import msgspec

from ssad_stream import logs
from ssad_stream.cli import traffic
from ssad_stream.cli.signals import stop_on_signal
from ssad_stream.learning import Learner
from ssad_stream.local.run import run
from ssad_stream.records import Batch, LabelRequest
from ssad_stream.scoring import Output
from ssad_stream.settings.commands import DemoSettings
from ssad_stream.web import Service, serve

HISTORY = 3000  # events that are there at the start, so that nobody waits for a warm-up
TICK_SECONDS = 0.05
NARRATION: dict[traffic.Scene, str] = {
    "export": "A partner starts a bulk export: slow, large and harmless. Label it normal, and its alerts stop.",
    "card testing": "A thief starts testing cards with small payments from new accounts. Label a few as anomaly.",
}


class _Demo:
    def __init__(self, settings: DemoSettings, service: Service) -> None:
        self._settings, self._service = settings, service
        self._name = f"demo-{uuid4().hex[:4]}"
        self._anomalies: set[int] = set()  # their offsets

    def batches(self) -> Iterator[Batch]:
        settings, start = self._settings, time.time()
        story = traffic.events(settings.seed, settings.rate, start - HISTORY / settings.rate)
        untold, sent, answered = dict(NARRATION), 0, 0
        while (elapsed := time.time() - start) < (settings.duration or float("inf")):
            due = list(islice(story, min(HISTORY + int(elapsed * settings.rate) - sent, HISTORY)))
            for offset, (_, scene) in enumerate(due, sent):
                if scene in traffic.ANOMALOUS:
                    self._anomalies.add(offset)
                if scene in untold:
                    print(f"\n>> {untold.pop(scene)}\n", flush=True)
            yield Batch(
                self._name, [msgspec.json.encode(event) for event, _ in due], list(range(sent, sent + len(due)))
            )
            sent += len(due)
            if settings.answer and self._service.learner and elapsed > answered + 1:
                answered = int(elapsed)
                self._answer(self._service.learner)
            time.sleep(TICK_SECONDS)

    def _answer(self, learner: Learner) -> None:
        with learner.lock:
            questions = [one.question for one in learner.queue.items() if one.question.event.id.startswith(self._name)]
        for question in questions[:1]:
            request = LabelRequest(
                "anomaly" if question.event.offset in self._anomalies else "normal", question.event.id
            )
            learner.label([request], "simulated reviewer")
            print(f"label  {request.id:<16} {request.label} (asked as {question.why})", flush=True)


def _show(output: Output) -> None:
    for alert in output.alerts:
        reasons = "; ".join(f"{reason.field} = {reason.value} ({reason.usual})" for reason in alert.reasons[:2])
        print(f"ALERT  {alert.id:<16} score {alert.score:.2f}  model {alert.model}  {reasons}", flush=True)


def demo(settings: DemoSettings) -> None:
    if settings.log_format == "auto":
        logs.configure(settings.model_copy(update={"log_format": "text"}))
    service = Service("generated traffic")
    with serve(service, settings):
        print(
            f"\n>> A shop's payment API, {settings.rate:g} requests a second. Review at {service.address}\n", flush=True
        )
        run(_Demo(settings, service).batches(), settings, settings.state, _show, service, stop_on_signal())
