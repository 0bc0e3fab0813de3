"""A replay's report.html: one page that needs nothing else, and has no script."""

from ssad_stream.local.report.page import write_report
from ssad_stream.local.report.recording import Recording

__all__ = ["Recording", "write_report"]
