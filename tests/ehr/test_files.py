from datetime import datetime

import polars as pl
import pytest

from explainers.cohorts.ehr.files import read_events
from explainers.errors import Refusal

HEADER = "subject_id,time,code,numeric_value\n"
CLEAN = HEADER + "007,,GENDER//F,\n007,2020-03-04 14:30:00,GLUCOSE,5.5\n07,2021-12-31,E11.9,\n"
EVENTS = [
    ("007", None, "GENDER//F", None),
    ("007", datetime(2020, 3, 4, 14, 30), "GLUCOSE", 5.5),
    ("07", datetime(2021, 12, 31), "E11.9", None),
]
TYPED = pl.DataFrame(EVENTS, HEADER.strip().split(","), orient="row")


def read(path):
    return read_events(path).frame.drop("row").rows()


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("2020-03-04", "4 March 2020").replace("2021-12-31", "31DEC2021").encode(),
        CLEAN.replace("2021-12-31", '"Dec 31, 2021"').encode(),
        CLEAN.replace(",", ";").replace("5.5", "5,5").encode(),
        CLEAN.replace(",", "\t").encode(),
        CLEAN.replace("subject_id,time", "Patient ID, Time").replace(",\n", ",NA\n").encode(),
        f"Export of events\n\n{CLEAN}\n".encode(),
        f"{CLEAN},,,\n\n".encode(),
        CLEAN.replace(" 14:30:00", "T14:30:00.000Z").encode(),
        CLEAN.replace("2020-03-04", "04.03.2020").replace("2021-12-31", "31.12.2021").encode(),
        CLEAN.replace("2020-03-04 14:30:00", "3/4/2020 2:30 PM")
        .replace("2021-12-31", "12/31/2021")
        .encode(),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, data):
    (tmp_path / "events[1].csv").write_bytes(data)
    assert read(tmp_path / "events[1].csv") == EVENTS


def test_a_meds_folder_is_read_with_its_list_of_codes(tmp_path):
    for split, part in (("a", TYPED[:2]), ("b", TYPED[2:].drop("numeric_value"))):
        (tmp_path / "data" / split).mkdir(parents=True)
        zoned = part.with_columns(pl.col("time").dt.replace_time_zone("UTC"), ward=pl.lit([1]))
        zoned.write_parquet(tmp_path / "data" / split / "0.parquet")
    (tmp_path / "metadata").mkdir()
    codes = pl.DataFrame({"code": ["E11.9", "GLUCOSE"], "description": ["Diabetes", None]})
    codes.write_parquet(tmp_path / "metadata" / "codes.parquet")
    assert read(tmp_path) == EVENTS
    for path in (tmp_path, tmp_path / "data" / "a" / "0.parquet"):
        assert read_events(path).descriptions == {"E11.9": "Diabetes"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "8,2021-02-30,A,\n", "Row 5: time: “2021-02-30” is not a date"),
        (CLEAN + "8,0021-02-03,A,\n", "Row 5: time: “0021-02-03” is not a date"),
        (CLEAN + "8,43831,A,\n", "Row 5: time: “43831” is not a date"),
        (CLEAN + "8,03/04/2021,A,\n", "Row 5: time: .* whether day or month comes first"),
        (CLEAN + "8,13/04/2021,A,\n8,04/13/2021,A,\n", "2 cells"),
        (CLEAN + "8,2021-01-01,A,<5\n", "Row 5: numeric_value: “<5” is not one plain number"),
        (CLEAN + "8,2021-01-01,A,inf\n", "Row 5: numeric_value"),
        (CLEAN + ",2021-01-01,A,\n", "Row 5: subject_id: the cell is empty"),
        (CLEAN + "8,2021-01-01, ,\n", "Row 5: code: the cell is empty"),
        (CLEAN + "8,2021-01-01,A,5,5\n", "as many cells"),
        (HEADER, "holds no events"),
        ("subject_id,age\n1,60\n", "no column time or code"),
        ("subject_id,patient_id,time,code\n1,1,2020-01-01,A\n", "Two columns hold subject_id"),
        ("PAR1 and then nothing", "neither sound Parquet"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    (tmp_path / "events.csv").write_text(text)
    with pytest.raises(Refusal, match=message):
        read(tmp_path / "events.csv")


def test_text_that_is_not_utf_8_is_decoded_and_the_encoding_named(tmp_path):
    (path := tmp_path / "events.csv").write_text(CLEAN.replace("GLUCOSE", "Hämoglobin"), "cp1252")
    assert read_events(path, "cp1252").frame["code"][1] == "Hämoglobin"
    detected = read_events(path)
    assert "\ufffd" not in detected.frame["code"][1]
    assert "read as" in detected.notices[0]
