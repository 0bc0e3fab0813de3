"""Files and pipes in any of the usual formats, as batches of JSON events."""

from ssad_stream.transport.files.source import FileSource, open_source
from ssad_stream.transport.files.verdicts import read_verdict

__all__ = ["FileSource", "open_source", "read_verdict"]
