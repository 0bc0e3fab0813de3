"""One batch, from payloads to results. The transport around it reads, writes and commits."""

import dataclasses
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from msgspec import Raw
from msgspec.structs import replace

from ssad_stream.detector import Detector
from ssad_stream.errors import DamagedModel
from ssad_stream.features import Redactor, value_of
from ssad_stream.features.secrets import Secrets
from ssad_stream.features.values import as_ids
from ssad_stream.records import Alert, Batch, DeadLetter, Digest, Event, Published, Refusal, Result
from ssad_stream.scoring.digest import Notes
from ssad_stream.scoring.rows import ReadRows, pick
from ssad_stream.scoring.sampler import Sampler
from ssad_stream.scoring.stats import ScorerStats
from ssad_stream.scoring.window import WARM_UP_BUCKET
from ssad_stream.settings.learning import LearningSettings

log = logging.getLogger(__name__)

DEAD_LETTER_BYTES = 500_000  # a third more in base64, and still within Kafka's 1 MB
READABILITY_SPAN = 100  # records over which "most are unreadable" is judged


@dataclass(frozen=True, slots=True)
class Output:
    """What a batch gave. Each record is in `results` or in `dead_letters`, or was a tombstone."""

    results: list[Result]
    keys: Sequence[bytes | None]  # of the results
    alerts: list[Alert]
    alert_keys: Sequence[bytes | None]
    dead_letters: list[DeadLetter]
    dead_letter_keys: Sequence[bytes | None]


class Scorer:
    def __init__(self, settings: LearningSettings, bucket: int = 0) -> None:
        """`bucket` is where the window has got to, for events that have no time of their own."""
        self.stats = ScorerStats()
        self._settings = settings
        self._detector: Detector | None = None
        self._hidden: set[str] = set()
        self._redactor = Redactor(settings)
        self._sampler = Sampler(settings.window, settings.window_size, bucket)
        self._notes = Notes()
        self._read = self._unreadable = 0

    @property
    def ready(self) -> bool:
        return self._detector is not None

    def swap(self, model: Published) -> None:
        """Load first and replace second, so that a damaged model leaves the last good one serving."""
        try:
            detector = Detector.from_bytes(model.data)
        except DamagedModel as damage:
            self.stats.models_refused += 1
            serving = f"model {self.stats.model} goes on serving" if self.ready else "there is no other yet"
            log.error("refused model %d: %s; %s", model.version, damage, serving)
        else:
            # A stored or pinned model may be older than this run's --id and --redact.
            schema, secrets = detector.schema, Secrets(self._settings)
            self._detector = dataclasses.replace(detector, schema=schema.identified_by(self._settings.id))
            self._hidden = {field.name for field in schema.fields if secrets.why(field.path)}
            self.stats.model = model.version

    def warm_up(self, batch: Batch) -> None:
        """Sample a batch for the first model. It has to be given to `score` once there is one."""
        rows = np.flatnonzero([payload is not None for payload in batch.payloads])
        if len(rows):
            times = np.full(len(rows), np.nan) if batch.times is None else np.asarray(batch.times, float)[rows]
            read = ReadRows.of(batch, rows, times, self._settings.seed)
            buckets = np.full(len(rows), WARM_UP_BUCKET)
            self._sampler.offer(buckets, read.priorities, lambda at: self._named(read.events_at(at)))

    def _named(self, events: list[Event]) -> list[Event]:
        """Give events the ids that their results will have, though there is no schema to read them by yet."""
        field = self._settings.id
        return [replace(event, id=own_id(event.payload, field) or event.id) for event in events] if field else events

    def score(self, batch: Batch) -> Output:
        detector = self._detector
        assert detector, "events wait until there is a model"
        scored = detector.score(batch.payloads, batch.times)
        table, version = scored.table, self.stats.model
        read = ReadRows.of(batch, table.rows, scored.times, self._settings.seed, table.ids)
        scores, flags = scored.scores.tolist(), scored.flagged.tolist()
        results = list(map(Result, read.ids, read.offsets, scores, flags, repeat(version), read.partitions))

        alerts = []
        flagged = np.flatnonzero(scored.flagged)
        if len(flagged):
            explained = zip(flagged.tolist(), read.events_at(flagged), detector.reasons(scored, flagged), strict=True)
            for row, event, reasons in explained:
                result = results[row]
                if self._hidden:
                    reasons = [reason for reason in reasons if reason.field not in self._hidden]
                result.reasons = reasons
                body = Raw(self._redactor.event(event.payload) or b"null")
                alerts.append(
                    Alert(
                        event.id, result.offset, result.score, True, version, reasons, body, event.partition, event.time
                    )
                )

        refused = dict(sorted((table.refused | batch.refused).items()))
        letters = [self._dead_letter(batch, row, refusal) for row, refusal in refused.items()]

        if results:
            buckets = self._sampler.buckets(scored.times)
            self._sampler.offer(buckets, read.priorities, read.events_at)
            self._notes.shortlist.offer(scored.scores, detector.threshold, read.events_at)
            self._notes.count(scored.times)
            self.stats.scores.observe(scored.scores)
        self._notes.group(alerts)
        self._notes.refuse(letters)
        self._count(len(batch), len(results), len(alerts), letters)

        keys = batch.keys or [None] * len(batch)
        alert_keys = pick(keys, table.rows[flagged])
        return Output(results, pick(keys, table.rows), alerts, alert_keys, letters, [keys[row] for row in refused])

    def digests(self) -> list[Digest]:
        """Hand over all that the learner has not been told yet."""
        notes, self._notes = self._notes, Notes()
        return notes.digests(self._sampler.drain(), self._redactor)

    def _dead_letter(self, batch: Batch, row: int, refusal: Refusal) -> DeadLetter:
        original = batch.values[row] or b""
        value = self._redactor.raw(original[:DEAD_LETTER_BYTES])[:DEAD_LETTER_BYTES]
        partition = batch.partitions[row] if batch.partitions else None
        truncated = len(original) > DEAD_LETTER_BYTES
        return DeadLetter(batch.source, batch.offsets[row], *refusal, value, truncated, partition)

    def _count(self, records: int, results: int, alerts: int, letters: list[DeadLetter]) -> None:
        stats = self.stats
        stats.events += results
        stats.alerts += alerts
        stats.tombstones += records - results - len(letters)
        for letter in letters:
            stats.dead_letters[letter.cause] = stats.dead_letters.get(letter.cause, 0) + 1
        self._read += results + len(letters)
        self._unreadable += len(letters)
        if self._read >= READABILITY_SPAN:
            mostly = 2 * self._unreadable > self._read
            if mostly and not stats.mostly_unreadable:
                log.error("most of the input is unreadable: %d of the last %d records", self._unreadable, self._read)
            stats.mostly_unreadable, self._read, self._unreadable = mostly, 0, 0


def own_id(payload: bytes, field: str | None) -> str | None:
    """One event's id, read slowly and without a model."""
    return as_ids([value_of(payload, field)])[0] if field else None
