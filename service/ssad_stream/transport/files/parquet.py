"""Parquet files, through the optional pyarrow."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import msgspec

from ssad_stream.transport.files.blocks import Block, Unreadable

_ROWS = 1000


def read_parquet(file: BinaryIO) -> Iterator[Block]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise Unreadable("reading Parquet needs pyarrow: pip install 'ssad-stream[parquet]'") from None
    encode = msgspec.json.Encoder(decimal_format="number", enc_hook=str).encode
    try:
        for batch in pyarrow.parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False).iter_batches(_ROWS):
            plain = pyarrow.RecordBatch.from_arrays(list(map(_plain, batch.columns)), batch.schema.names)
            yield Block(list(map(encode, plain.to_pylist(maps_as_pydicts="lossy"))))
    except (pyarrow.ArrowException, ValueError, OverflowError, TypeError) as error:
        raise Unreadable(f"not a readable Parquet file: {str(error).splitlines()[0]}") from None


def _plain(column: Any) -> Any:
    """Python's times have no nanoseconds, and a duration is best read as a number of seconds."""
    import pyarrow
    import pyarrow.compute

    if pyarrow.types.is_timestamp(column.type):
        return column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    if pyarrow.types.is_duration(column.type):
        per_second = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[column.type.unit]
        return pyarrow.compute.divide(column.cast(pyarrow.int64()).cast(pyarrow.float64(), safe=False), per_second)
    return column
