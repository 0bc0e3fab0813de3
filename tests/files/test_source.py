"""Batches from files and pipes."""

import os
import tracemalloc
from contextlib import contextmanager

import pytest

from ssad_stream.errors import UserError
from ssad_stream.settings.files import FileSettings
from ssad_stream.transport.files import open_source


def opened(path):
    return open_source(str(path), FileSettings())


@contextmanager
def pipe():
    reading, writing = os.pipe()
    with open(reading), open(writing, "wb", buffering=0) as writer, opened(f"/dev/fd/{reading}") as source:
        yield writer, source


def test_offsets_count_records_and_refusals_keep_their_rows(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n1,1\n\n2,2\n3,3\n4\n5,5\n")
    with opened(tmp_path / "a.csv") as source:
        batches = list(source.batches(2))
    assert not source.live
    assert [(batch.offsets, list(batch.refused)) for batch in batches] == [([0, 1], []), ([2, 3], [1]), ([4], [])]


def test_the_name_follows_the_content(tmp_path):
    names = []
    for content in ('{"day":1}', '{"day":1}', '{"day":2}'):
        (tmp_path / "export").write_text(content)
        with opened(tmp_path / "export") as source:
            names.append(source.name)
    assert names[0] == names[1] != names[2]
    assert names[0].startswith("export@")


@pytest.mark.parametrize(("name", "cause"), [("absent", "No such file"), (".", "Is a directory")])
def test_a_wrong_path_is_a_user_error(tmp_path, name, cause):
    with pytest.raises(UserError, match=cause):
        opened(tmp_path / name)


def test_records_before_the_damage_are_delivered(tmp_path):
    (tmp_path / "cut").write_text('[{"n":1},{"n":2}')
    with opened(tmp_path / "cut") as source:
        batches = source.batches()
        assert next(batches).values == [b'{"n":1}', b'{"n":2}']
        with pytest.raises(UserError, match="cut short"):
            next(batches)


@pytest.mark.parametrize(
    ("header", "line"),
    [(b"", b'{"n":1}\n'), (b"a,b\n", b"x,1\n"), (b"", b'::1 - - [10/Oct/2023:13:55:37 +0000] "GET / HTTP/2" 200 1\n')],
)
def test_a_pipe_is_read_line_by_line_and_never_blocks(header, line):
    with pipe() as (writer, source):
        assert source.live
        batches = source.batches()
        writer.write(header + line[:2])
        assert len(next(batches)) == 0
        writer.write(line[2:])
        assert next(filter(len, batches)).offsets == [0]
        writer.write(line)
        assert next(filter(len, batches)).offsets == [1]
        writer.close()
        assert not any(map(len, batches))


def test_a_quiet_pipe_can_be_closed_and_each_has_its_own_name():
    with pipe() as (_, first), pipe() as (_, second):
        assert len(next(first.batches())) == 0
        assert first.name.split("@")[1] != second.name.split("@")[1]


def test_a_failure_on_a_pipe_reaches_the_caller():
    with pipe() as (writer, source), pytest.raises(UserError, match="Excel"):
        writer.write(b"PK\x03\x04")
        writer.close()
        list(source.batches())


@pytest.mark.parametrize(
    ("start", "row", "end"), [("", '{"a":"%s"}\n', ""), ("a,b\n", "%s,1\n", ""), ("[", '{"a":"%s"},', "]")]
)
def test_memory_does_not_grow_with_the_file(tmp_path, start, row, end):
    def peak(rows):
        (tmp_path / "long").write_text(start + row % ("x" * 1000) * rows + end)
        tracemalloc.start()
        try:
            with opened(tmp_path / "long") as source:
                assert sum(map(len, source.batches(100))) == rows
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(10_000) < 1.5 * peak(1000)
