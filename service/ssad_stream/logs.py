"""The log, on standard error: readable on a terminal, and one JSON object a line for machines."""

import json
import logging
import sys
from datetime import UTC, datetime

from ssad_stream.settings.logs import LogSettings


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry)


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        level = "" if record.levelno == logging.INFO else f"{record.levelname.lower()}: "
        return f"{self.formatTime(record, '%H:%M:%S')} {level}{printable(record.message)}"


def printable(text: str) -> str:
    """Text that came from events must not be able to drive the terminal."""
    return "".join(one if one.isprintable() else repr(one)[1:-1] for one in text)


def configure(settings: LogSettings) -> None:
    readable = sys.stderr.isatty() if settings.log_format == "auto" else settings.log_format == "text"
    handler = logging.StreamHandler()
    handler.setFormatter(_Text() if readable else _Json())
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.getLogger("ssad_stream").setLevel(level)
