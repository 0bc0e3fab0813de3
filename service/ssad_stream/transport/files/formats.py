"""Which format a file is in, judged by its first bytes, and its records."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from io import BufferedIOBase, BufferedReader
from itertools import chain

from ssad_stream.features.limits import MAX_RECORD_BYTES
from ssad_stream.settings.files import FileSettings, Format
from ssad_stream.transport.files.access_log import is_access_line, read_access_log
from ssad_stream.transport.files.blocks import Block, Unreadable
from ssad_stream.transport.files.csv_layout import find_layout, holds_values
from ssad_stream.transport.files.csv_table import read_csv
from ssad_stream.transport.files.json_text import ARRAY, read_json
from ssad_stream.transport.files.parquet import read_parquet

_CHUNK_BYTES = 2**18
_LINES_LOOKED_AT = 20
_OTHER_FILES = {
    b"PK\x03\x04": "a zip archive or an Excel workbook; unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save it as CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it, or pipe it in with zstdcat",
    b"\xfd7zXZ": "compressed with xz; unpack it, or pipe it in with xzcat",
    b"BZh91AY": "compressed with bzip2; unpack it, or pipe it in with bzcat",
    b"PAR1\x15": "Parquet, which must be a plain file, neither piped nor gzipped",
}


def read_blocks(file: BufferedReader, name: str, live: bool, settings: FileSettings) -> Iterator[Block]:
    """Yield all records. `name` only settles what the content leaves open."""
    try:
        magic = file.peek(4)[:4]
        if not live and (settings.format == "parquet" or (magic == b"PAR1" and not settings.format)):
            yield from read_parquet(file)
        else:
            stream = gzip.GzipFile(fileobj=file) if magic.startswith(b"\x1f\x8b") else file
            yield from _read_text(_chunks(stream, settings.encoding), name, live, settings)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise Unreadable("the gzip data is damaged or cut short") from None
    except UnicodeError:
        raise Unreadable(f"not {settings.encoding} text; name the right encoding with --encoding") from None
    except OSError as error:
        raise Unreadable(error.strerror or str(error)) from None


def _chunks(stream: BufferedIOBase, encoding: str) -> Iterator[bytes]:
    chunks = iter(lambda: stream.read1(_CHUNK_BYTES), b"")
    # UTF-8 is checked record by record, so that one bad byte does not end the file.
    if codecs.lookup(encoding).name == "utf-8":
        return chunks
    return map(str.encode, codecs.iterdecode(chunks, encoding))


def _read_text(chunks: Iterator[bytes], name: str, live: bool, settings: FileSettings) -> Iterator[Block]:
    head, lines = _read_head(chunks, live)
    for magic, what in _OTHER_FILES.items():
        if head.startswith(magic):
            raise Unreadable(f"this is {what}")
    if not head.strip():
        return
    if head[:1000].count(0) > len(head[:1000]) // 10 + 1:
        raise Unreadable("not UTF-8 text; if it is text, name its encoding, such as --encoding utf-16")
    everything = chain([head], chunks)
    suffix = name.lower().removesuffix(".gz").rpartition(".")[2]
    found = settings.format or _recognise(head, lines) or ("json" if suffix in ("json", "jsonl", "ndjson") else "csv")
    if found == "json":
        yield from read_json(head, everything)
    elif found == "access-log":
        yield from read_access_log(everything)
    elif found == "parquet":
        raise Unreadable("Parquet must be a plain file, not a pipe")
    else:
        said = settings.format or settings.delimiter or settings.columns or suffix in ("csv", "tsv")
        unknown = Unreadable("not JSON, CSV with a header, an access log or Parquet; if it is, say so with --format")
        if not said and len(lines) == 1 and b" " in lines[0]:
            raise unknown
        layout = find_layout(lines, settings)
        # Any text would pass for a table of one column.
        if not said and len(layout.names) == 1 and not any(holds_values(row.cells or []) for row in layout.first_rows):
            raise unknown
        yield from read_csv(layout, everything, settings)


def _read_head(chunks: Iterator[bytes], live: bool) -> tuple[bytes, list[bytes]]:
    """Read enough to judge by, and return it with its complete lines. A pipe is not kept waiting for more."""
    head = b""
    for chunk in chunks:
        head = (head + chunk).removeprefix(codecs.BOM_UTF8)
        lines = head.splitlines()
        if not head.endswith((b"\n", b"\r")) and len(head) <= MAX_RECORD_BYTES:
            lines = lines[:-1]
        if live:
            enough = (lines and _recognise(head, lines)) or any(char in b"0123456789" for char in b"".join(lines[1:]))
        else:
            enough = len(head) >= _CHUNK_BYTES and (len(lines) >= _LINES_LOOKED_AT or bool(ARRAY.match(head)))
        if enough or (live and len(lines) >= _LINES_LOOKED_AT) or len(head) > MAX_RECORD_BYTES:
            return head, lines
    return head, head.splitlines()


def _recognise(head: bytes, lines: list[bytes]) -> Format | None:
    first = [line.strip() for line in lines[:_LINES_LOOKED_AT] if line.strip()]
    if ARRAY.match(head) or head.lstrip().startswith(b"{"):
        return "json"
    if first and 2 * sum(line.startswith(b"{") and line.endswith(b"}") for line in first) >= len(first):
        return "json"
    if first and 2 * sum(map(is_access_line, first)) >= len(first):
        return "access-log"
    return None
