"""The learner's state in a folder, for runs without Kafka."""

import fcntl
import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path

from ssad_stream.errors import UserError
from ssad_stream.records import Notice

FILE_NAME = "state.sqlite"


class SqliteStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds event data
            self._lock = (folder / "lock").open("w")
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._database = sqlite3.connect(folder / FILE_NAME, check_same_thread=False)
            self._database.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                "CREATE TABLE IF NOT EXISTS state (key TEXT PRIMARY KEY, value BLOB NOT NULL)"
            )
        except BlockingIOError:
            self._lock.close()
            raise UserError(f"another ssad is using the state in {folder}") from None
        except (OSError, sqlite3.Error) as error:
            raise UserError(f"cannot open the state in {folder}: {error}") from None

    def load(self) -> dict[str, bytes]:
        try:
            return dict(self._database.execute("SELECT key, value FROM state"))
        except sqlite3.Error as error:
            raise UserError(f"cannot read the state in {self._folder}: {error}") from None

    def write(self, changes: Mapping[str, bytes | None], notices: Sequence[Notice] = ()) -> None:
        """Notices have no topic to go to here; the API shows the same queue and incidents."""
        kept = [(key, value) for key, value in changes.items() if value is not None]
        deleted = [(key,) for key, value in changes.items() if value is None]
        try:
            with self._database:
                self._database.executemany("INSERT OR REPLACE INTO state VALUES (?, ?)", kept)
                self._database.executemany("DELETE FROM state WHERE key = ?", deleted)
        except sqlite3.OperationalError as error:
            raise UserError(f"cannot write the state in {self._folder}: {error}") from None

    def close(self) -> None:
        self._database.close()
        self._lock.close()
