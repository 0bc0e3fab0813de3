"""What the log says about a fit."""

import logging
from collections import defaultdict

from ssad_stream.detector import Detector
from ssad_stream.learning.history import FitRecord, History

log = logging.getLogger(__name__)

NAMES_SHOWN = 12


def announce(record: FitRecord, before: Detector | None, history: History) -> None:
    if record.version is None:
        serving = f"model {history.serving.version} goes on serving" if history.serving else "there is no model yet"
        log.warning("fit %s: %s; %s", record.outcome, record.detail, serving)
        return
    pinned = f"; model {history.pinned} stays pinned" if history.pinned else ""
    log.info("fitted model %d on %d events and %d labels%s", record.version, record.events, record.labels, pinned)
    if history.detector:
        _field_changes(before, history.detector)


def _field_changes(before: Detector | None, after: Detector) -> None:
    old = {field.name: field.kind for field in before.schema.fields} if before else {}
    changed: dict[str, list[str]] = defaultdict(list)
    for field in after.schema.fields:
        if old.pop(field.name, None) != field.kind:
            changed[f"{'now ' if before else ''}taken as {field.kind}"].append(field.name)
    if old:
        changed["no longer seen"] = list(old)
    for how, names in changed.items():
        more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
        log.info("%s: %s%s", how, ", ".join(names[:NAMES_SHOWN]), more)
    for warning in after.schema.warnings:
        if not before or warning not in before.schema.warnings:
            log.warning("%s", warning)
