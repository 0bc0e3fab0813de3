"""A state folder, and the learner on it."""

import logging
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ssad_stream.errors import UserError
from ssad_stream.learning import Learner, Retrainer
from ssad_stream.local.archive import RecentAlerts
from ssad_stream.records import Store
from ssad_stream.settings.base import Settings
from ssad_stream.settings.fields import FieldSettings
from ssad_stream.settings.learning import LearningSettings
from ssad_stream.store.sqlite import FILE_NAME, SqliteStore

log = logging.getLogger(__name__)

# Any file may follow any other in one folder: today's export, then tomorrow's.
SOURCE = "files"
SETTINGS_KEY, ALERTS_KEY = "settings", "alerts"

MakeRetrainer = Callable[[LearningSettings], Retrainer]


@contextmanager
def learning(
    store: Store, settings: LearningSettings, make_retrainer: MakeRetrainer, inherited: type[Settings] = FieldSettings
) -> Iterator[tuple[Learner, RecentAlerts]]:
    """Of the `inherited` settings, those left open are as in the last run: a forgotten --redact must not leak."""
    stored = store.load()
    last = LearningSettings.model_validate_json(stored.get(SETTINGS_KEY, b"{}"))
    names = (last.model_fields_set & inherited.model_fields.keys()) - settings.model_fields_set
    if names and inherited is FieldSettings:
        log.info(
            "as in the last run on this state: %s", ", ".join(f"--{name}".replace("_", "-") for name in sorted(names))
        )
    settings = settings.model_copy(update={name: getattr(last, name) for name in names})
    alerts = RecentAlerts(stored.get(ALERTS_KEY))
    with (
        closing(make_retrainer(settings)) as retrainer,
        closing(Learner(settings, store, retrainer, SOURCE, alerts)) as learner,
    ):
        yield learner, alerts
        with learner.lock:
            store.write({ALERTS_KEY: alerts.to_bytes()})


def remember_settings(store: Store, learner: Learner) -> None:
    given = learner.settings.model_fields_set & LearningSettings.model_fields.keys()
    with learner.lock:
        store.write({SETTINGS_KEY: learner.settings.model_dump_json(include=given).encode()})


@contextmanager
def reopened(folder: Path, settings: LearningSettings, make_retrainer: MakeRetrainer) -> Iterator[Learner]:
    """The learner that a run left, fitting as that run did."""
    if not (folder / FILE_NAME).exists():
        raise UserError(f"{folder} holds no state: make it with `ssad run FILE --state {folder}`")
    with (
        closing(SqliteStore(folder)) as store,
        learning(store, settings, make_retrainer, LearningSettings) as (learner, _),
    ):
        yield learner


@contextmanager
def spare_state() -> Iterator[Path]:
    """A new folder for a run that takes labels but names no --state. It stays only if it holds some."""
    home = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "ssad"
    home.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=home, prefix="run-"))
    try:
        yield folder
    finally:
        with closing(SqliteStore(folder)) as store:
            labelled = any(key.startswith("label/") for key in store.load())
        if labelled or (folder / "dead-letters.jsonl").exists():
            log.info("to carry on with this run's labels and model, pass --state %s", folder)
        else:
            shutil.rmtree(folder)
