"""Writing a run's outputs as JSON Lines."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import msgspec

from ssad_stream.records import DeadLetter

log = logging.getLogger(__name__)

LOGGED_DEAD_LETTERS = 20

encode_lines = msgspec.json.Encoder().encode_lines


def write_lines(file: IO[bytes], records: Sequence[object]) -> None:
    file.write(encode_lines(records))
    file.flush()


class DeadLetters:
    """Says which records were unreadable, and keeps them in `folder` if there is one."""

    def __init__(self, folder: Path | None) -> None:
        self.path = folder / "dead-letters.jsonl" if folder else None
        self.count = 0

    def add(self, letters: Sequence[DeadLetter]) -> None:
        # With nowhere to keep them, the log is the only record of each.
        shown = letters[: max(0, LOGGED_DEAD_LETTERS - self.count)] if self.path else letters
        for letter in shown:
            log.warning("the record at offset %d is unreadable: %s", letter.offset, letter.detail)
        self.count += len(letters)
        if letters and self.path:
            with self.path.open("ab") as file:
                write_lines(file, letters)

    def summary(self) -> str:
        if not self.count:
            return ""
        return f", {self.count} unreadable" + (f" (kept in {self.path})" if self.path else "")
