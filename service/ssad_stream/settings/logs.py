"""The log."""

from typing import Literal

from pydantic import Field

from ssad_stream.settings.base import Settings


class LogSettings(Settings):
    log_level: Literal["debug", "info", "warning", "error"] = Field("info", description="least level that is logged")
    log_format: Literal["auto", "text", "json"] = Field("auto", description="auto is text on a terminal, else JSON")
