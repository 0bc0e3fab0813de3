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
from ssad_stream.records import Archive, Store
from ssad_stream.settings.learning import LearningSettings
from ssad_stream.store.sqlite import FILE_NAME, SqliteStore

log = logging.getLogger(__name__)

# Any file may follow any other in one folder: today's export, then tomorrow's.
SOURCE = "files"
SETTINGS_KEY = "settings"

MakeRetrainer = Callable[[LearningSettings], Retrainer]


@contextmanager
def learning(
    store: Store, settings: LearningSettings, make_retrainer: MakeRetrainer, archive: Archive | None = None
) -> Iterator[Learner]:
    with (
        closing(make_retrainer(settings)) as retrainer,
        closing(Learner(settings, store, retrainer, SOURCE, archive)) as learner,
    ):
        given = settings.model_fields_set & LearningSettings.model_fields.keys()
        store.write({SETTINGS_KEY: settings.model_dump_json(include=given).encode()})
        yield learner


@contextmanager
def reopened(folder: Path, settings: LearningSettings, make_retrainer: MakeRetrainer) -> Iterator[Learner]:
    """The learner that a run left. What `settings` leave open is as in that run, so that it fits as that did."""
    if not (folder / FILE_NAME).exists():
        raise UserError(f"{folder} holds no state: make it with `ssad run FILE --state {folder}`")
    with closing(SqliteStore(folder)) as store:
        last = LearningSettings.model_validate_json(store.load().get(SETTINGS_KEY, b"{}"))
        kept = {name: getattr(last, name) for name in last.model_fields_set - settings.model_fields_set}
        with learning(store, settings.model_copy(update=kept), make_retrainer) as learner:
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
