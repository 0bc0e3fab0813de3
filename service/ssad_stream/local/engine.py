"""The scorer and the learner, joined by function calls instead of topics."""

import time
from collections.abc import Callable

from ssad_stream.errors import UserError
from ssad_stream.features import refusal
from ssad_stream.learning import Learner
from ssad_stream.learning.schedule import next_fit
from ssad_stream.records import Batch
from ssad_stream.scoring import Output, Scorer

DIGEST_SECONDS = 0.5
MOST_WAITING = 50_000  # records held for a first model that does not come


class Engine:
    """`feed` fits by the count of events, so the same input gives the same output. `tick` adds the clock."""

    def __init__(self, learner: Learner, emit: Callable[[Output], None], live: bool = True) -> None:
        """Input that is not `live` is read at full speed, so its only time is what its events say."""
        self._live = live
        self.learner = learner
        self.scorer = Scorer(learner.settings, learner.window.newest_bucket)
        self.seen = 0
        self._emit = emit
        self._waiting: list[Batch] = []
        self._digested_at = 0.0
        self._swap()
        self._next_fit = learner.schedule.warm_up_events

    def feed(self, batch: Batch) -> None:
        while len(batch):
            head, batch = batch.split(self._next_fit - self.seen)
            self.seen += len(head)
            if self.scorer.ready:
                self._emit(self.scorer.score(head))
            else:
                self.scorer.warm_up(head)
                self._waiting.append(head)
            if self.seen == self._next_fit:
                self.refit()
                if not self.scorer.ready and self.seen >= MOST_WAITING:
                    raise self._no_model()

    def tick(self) -> None:
        """Let the learner act on labels and on the time that has passed."""
        if time.monotonic() - self._digested_at >= DIGEST_SECONDS:
            self._digested_at = time.monotonic()
            self.digest()
        self.learner.step()
        self._swap()

    def digest(self) -> None:
        for digest in self.scorer.digests():
            self.learner.receive(digest)

    def refit(self) -> None:
        self.digest()
        self.learner.refit()
        self._next_fit = next_fit(self.seen)
        self._swap()

    def finish(self) -> None:
        """At the end of the input, score whatever still waits for a first model."""
        if self._waiting:
            self.refit()
        if self._waiting:
            raise self._no_model()
        self.digest()

    def _swap(self) -> None:
        serving = self.learner.history.serving
        if serving and serving.version != self.scorer.stats.model:
            self._check_clock()
            self.scorer.swap(serving)
            waiting, self._waiting = self._waiting, []
            for batch in waiting:
                self._emit(self.scorer.score(batch))

    def _check_clock(self) -> None:
        rate, detector = self.learner.settings.alert_rate, self.learner.history.detector
        if rate and rate.seconds and detector and not detector.schema.clock and not self._live:
            raise UserError("an --alert-rate per time needs a time field, and these events have none: give a share")

    def _no_model(self) -> UserError:
        """The first record that could not be read says more than the fit that had nothing to go on."""
        cause = self.learner.history.records()[0].detail
        if not len(self.learner.window):
            for batch in self._waiting:
                for row, value in enumerate(batch.values):
                    if refused := batch.refused.get(row) or (value is not None and refusal(value)):
                        return UserError(f"no record is readable; at offset {batch.offsets[row]}: {refused.detail}")
        return UserError(f"no model could be fitted on {self.seen} records: {cause}")
