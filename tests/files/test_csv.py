"""CSV as people and spreadsheets save it."""

import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssad_stream.errors import UserError
from ssad_stream.features import Redactor
from ssad_stream.settings.fields import FieldSettings
from ssad_stream.transport.files import formats
from tests.files.reading import events, records

EVENTS = [
    {"city": "Zürich", "amount": 1234.5, "items": 2, "paid": True},
    {"city": "Paris, TX", "amount": -0.25, "items": None, "paid": False},
    {"city": None, "amount": 7, "items": 1, "paid": True},
]
PLAIN = 'city,amount,items,paid\nZürich,1234.5,2,true\n"Paris, TX",-0.25,,false\n,7,1,true\n'
GERMAN = "city;amount;items;paid\nZürich;1.234,5;2;TRUE\nParis, TX;-0,25;#N/A;FALSE\n;7;1;TRUE\n"


@pytest.mark.parametrize(
    "content",
    [
        *(PLAIN, "\ufeff" + PLAIN, PLAIN.strip(), PLAIN.replace("\n", "\r\n"), PLAIN.replace("\n", "\r")),
        *(PLAIN.replace("\n", "\n\n  \n,,,\n"), PLAIN.replace("\n", ",\n"), PLAIN.replace("amount", " amount ")),
        *("Sales report\n\n" + PLAIN, "Sales,,,\nRows,3,,\n,Money,,\n" + PLAIN, "sep=;\n" + GERMAN),
        *(GERMAN, GERMAN.replace(";", "\t"), GERMAN.replace(";", "|"), GERMAN.replace("1.234", "1\xa0234")),
        *(PLAIN.replace("1234.5", form) for form in ('"1,234.50"', "1.2345E+03", "+1234.5", "１２３４.5", "1'234.5")),
        *(PLAIN.replace("-0.25", form) for form in ("−0.25", "(0.25)", "0.25-", "-.25")),
        PLAIN.replace("1234.5", "$1234.5").replace("-0.25", "-$0.25").replace(",7", ",$7"),
        PLAIN.replace("1234.5", "1234.5 kg").replace("-0.25", "-0.25 kg").replace(",7", ",7 kg"),
        PLAIN.replace("\n,7", "\n\ufeffcity,amount,items,paid\n,7"),
    ],
)
def test_every_form_gives_the_same_events(tmp_path, content):
    assert events(tmp_path, content) == EVENTS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_has_to_be_named(tmp_path, encoding):
    content = PLAIN.encode(encoding)
    assert events(tmp_path, content, encoding=encoding) == EVENTS
    try:
        said = events(tmp_path, content)[0]
    except UserError as error:
        said = str(error)
    assert "--encoding" in said


def test_codes_and_ids_that_look_like_numbers_stay_as_written(tmp_path):
    rows = [["12e345", "00501", "192.168.100.200"], ["a1b2c3", "90210", "10.0.0.1"], ["ffe001", "02134", "10.0.0.2"]]
    read = events(tmp_path, "hash,zip,ip\n" + "".join(",".join(row) + "\n" for row in rows))
    assert [list(event.values()) for event in read] == rows


def test_columns_get_distinct_names(tmp_path):
    assert events(tmp_path, ',a,a,"Load\n(%)"\n0,1,2,3\n') == [{"column 1": 0, "a": 1, "a.3": 2, "Load (%)": 3}]


def test_a_number_that_could_be_two_is_not_guessed(tmp_path):
    content = "a;b\nx;987\ny;1,234\n"
    with pytest.raises(UserError, match=r"line 3, column 'b'.*--decimal"):
        events(tmp_path, content)
    assert [events(tmp_path, content, decimal=mark)[1]["b"] for mark in ("point", "comma")] == [1234, 1.234]


def test_a_cell_that_is_no_number_is_kept_and_reported_once(tmp_path, caplog):
    read = events(tmp_path, "a,b\n" + "x,1\n" * 20 + "x,about 12\nx,3 g\nx,N/A\n")
    assert [event["b"] for event in read[-3:]] == ["about 12", "3 g", None]
    assert caplog.messages == ["line 22, column 'b': not a number like those above it; such cells count as missing"]


def test_a_file_without_a_header_needs_names(tmp_path):
    with pytest.raises(UserError, match="--columns"):
        events(tmp_path, "1,tcp\n2,udp\n")
    assert events(tmp_path, "1,tcp\n2,udp\n", columns="n,kind") == [{"n": 1, "kind": "tcp"}, {"n": 2, "kind": "udp"}]
    assert events(tmp_path, "shop,2023\nx,5\n", header_line=1) == [{"shop": "x", "2023": 5}]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"x,1,2", "has 3 cells, but there are 2 columns"),
        (b"x", "has 1 cells, but there are 2 columns"),
        (b'"x,1', "has an unmatched quote"),
        (b"\xfc,1", "is not UTF-8"),
    ],
)
@pytest.mark.parametrize("after", [1, 3000])
def test_a_broken_row_is_refused_whole_and_its_neighbours_are_read(tmp_path, row, cause, after):
    read = records(tmp_path, b"a,b\nx,1\nx,1\n" + row + b"\n" + b"x,1\n" * after)
    value, why = read.pop(2)
    assert why.detail.startswith(f"line 4 {cause}")
    assert value == b"a=?, b=?\n" + row
    assert read == [(b'{"a":"x","b":1}', None)] * (2 + after)


def test_rows_of_units_and_totals_are_no_events(tmp_path):
    first, *middle, last = events(tmp_path, "shop,weight\n,kg\n" + "x,1\n" * 9 + "Total,9\n")
    assert "units" in first
    assert "totals" in last
    assert middle == [{"shop": "x", "weight": 1}] * 9


@pytest.mark.parametrize("name", ["Password", "E-mail", '"Name, first"'])
@pytest.mark.parametrize("row", ["a,b,hush,1", "hush,1", 'a,"hush,1'])
def test_a_refused_row_cannot_leak_a_secret_column_even_if_it_has_shifted(tmp_path, name, row):
    value, why = records(tmp_path, f"user,{name},n\na,b,1\na,b,2\n{row}\n")[-1]
    assert why
    assert b"hush" not in Redactor(FieldSettings(redact=("email", "Name, first"))).raw(value)


words = st.text('ab ,;"\n\té', max_size=6).map(lambda text: f"w{text}")
rows = st.tuples(words, st.floats(allow_nan=False, allow_infinity=False), st.none() | st.integers(-(2**70), 2**70))


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(st.lists(rows, min_size=1, max_size=8), st.sampled_from(",;\t"), st.integers(1, 60))
def test_what_a_csv_writer_wrote_is_read_back_however_the_reads_fall(tmp_path_factory, table, delimiter, chunk):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("word", "real", "whole"), *table])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(formats, "_CHUNK_BYTES", chunk)
        read = records(tmp_path_factory.getbasetemp(), text.getvalue(), "written.csv", decimal="point")
    assert [tuple(json.loads(value).values()) for value, _ in read] == table
