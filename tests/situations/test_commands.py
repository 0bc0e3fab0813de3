"""Users' files, through the real command."""

import csv
import json
import subprocess

import pytest

from tests.plant import SSAD, readings, ssad, write_events


def results(text):
    return [{**json.loads(line), "id": None} for line in text.splitlines()]


def test_a_spreadsheet_export_scores_as_the_same_events_in_json_lines(tmp_path):
    events = readings(30)
    with (tmp_path / "export.csv").open("w", encoding="utf-8-sig", newline="") as file:
        rows = [[str(value).replace(".", ",") for value in event.values()] for event in events]
        csv.writer(file, delimiter=";").writerows([["Line readings"], [], list(events[0]), *rows])
    from_json = results(ssad("run", write_events(tmp_path / "events.jsonl", events)).stdout)
    assert len(from_json) == 30
    assert results(ssad("run", tmp_path / "export.csv").stdout) == from_json


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "holds no events"), ("id,password\n" + "".join(f"{n},x\n" for n in range(60)), "no field is usable")],
    ids=["empty", "no usable field"],
)
def test_a_file_that_gives_no_results_gives_one_clear_line(tmp_path, content, cause):
    (tmp_path / "file").write_text(content)
    done = ssad("run", tmp_path / "file")
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


def test_the_truth_is_found_under_a_header_in_another_letter_case(tmp_path):
    rows = "".join(f"{event['heat']},{event['flow']},No\n" for event in readings(100))
    (tmp_path / "file.csv").write_text("Heat,Flow,Is Fraud \n" + rows)
    done = ssad("replay", tmp_path / "file.csv", "--truth", "is_fraud", "--budget", 1, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "asked.jsonl").read_text())["label"] == "normal"


def test_a_reader_that_stops_early_ends_the_run_quietly(tmp_path):
    command = [*SSAD, "run", write_events(tmp_path / "events.jsonl", readings(3000)), "--log-level", "warning"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline())["offset"] == 0
        process.stdout.close()
        assert process.stderr.read() == b""
