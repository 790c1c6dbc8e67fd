"""From synthetic events to a model, and from a new patient's events to an explanation."""

import io
import json
import re

import numpy as np
import polars as pl
import pytest

from explainers.cohorts.ehr import synthetic
from explainers.cohorts.ehr.codes import PRESETS
from explainers.cohorts.ehr.design import Design
from explainers.cohorts.ehr.files import read_events
from explainers.cohorts.ehr.naming import fields_for, level_places
from explainers.cohorts.ehr.rules import Feature
from explainers.cohorts.ehr.timelines import Timelines
from explainers.cohorts.records import read_records
from explainers.cohorts.schema import parse_schema
from explainers.cohorts.template import template_file
from explainers.errors import Refusal
from explainers.models.health_records import select_from_events
from explainers.models.options import TrainingOptions

DISEASE = PRESETS["pancreatic"]
PATIENT = f"""subject_id,time,code,numeric_value,ward
007,,GENDER//M,,
007,1950-06-01,MEDS_BIRTH,,
007,2018-01-01,{synthetic.DIABETES},,
007,2019-01-01,{synthetic.GLUCOSE},100,
007,2020-01-01,{synthetic.GLUCOSE},140,
"""


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    file = tmp_path_factory.mktemp("events") / "events.parquet"
    # Fewer idle codes keep the test quick; the benchmark has them all.
    frame = synthetic.synthetic_events(10_000)
    frame.filter(~pl.col("code").str.contains(r"Idle \w+ \d\d")).write_parquet(file)
    return file


@pytest.fixture(scope="module")
def result(events):
    return select_from_events(read_events(events), DISEASE, TrainingOptions(select=True))


@pytest.fixture(scope="module")
def schema(result):
    return parse_schema(result.cohort.schema.to_toml())


def read(text, schema):
    return read_records(text.encode(), "events.csv", schema)


def test_the_planted_factors_are_found_and_the_late_signs_are_not(result):
    cohort, report = result.cohort, result.selection
    sources = {rule.code or rule.kind for rule in cohort.schema.events.fields.values()}
    assert sources == {*synthetic.PLANTED, "age", "sex"}
    assert synthetic.CANCER not in cohort.schema.events.known_codes
    assert 0.85 < report.stages[-1].auc < 0.93
    assert {feature.name for feature in report.ranking} == set(cohort.schema.names)
    assert cohort.schema.synthetic
    assert not cohort.schema.absolute_risk
    assert "after death" in cohort.notices[1]


def test_the_generator_is_seeded():
    first, again, other = (synthetic.synthetic_events(20, seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_a_patient_is_coded_in_use_just_as_in_training(events, result, schema):
    timelines = Timelines.of(read_events(events).frame, DISEASE.codes)
    design = Design.of(timelines, 0.2, seed=0)
    ids = [timelines.ids[patient] for patient in design.patients[:200]]
    cutoffs = pl.DataFrame({"subject_id": list(map(int, ids)), "day": design.cutoffs(0)[:200]})
    cutoffs = cutoffs.with_columns(pl.col("day").cast(pl.Int32).cast(pl.Date).cast(pl.Datetime))
    known = pl.read_parquet(events).join(cutoffs, "subject_id")
    known = known.filter((pl.col("time") <= pl.col("day")).fill_null(True))
    today = cutoffs.select("subject_id", time="day", code=pl.lit("TODAY"))
    reading = read(pl.concat([known, today], how="diagonal").write_csv(), schema)
    in_training = dict(zip(ids, result.cohort.X.to_dict("records"), strict=False))
    assert len(reading.records) > 190
    assert all(record.values == in_training[record.id] for record in reading.records)


def test_a_new_patient_gets_readable_values(schema):
    reading = read(PATIENT, schema)
    (record,) = reading.records
    shown = {schema.field(name).label: level for name, level in record.values.items()}
    assert record.id == "007"
    assert shown["Sex"] == "Male"
    assert shown["Glucose, latest value"].endswith("+ mg/dL")
    assert shown["Weight, trend"] == "No trend known"
    assert "up to 1 January 2020" in reading.notices[0]
    assert ("ward", None) in reading.columns
    assert record.entered
    assert all(
        schema.field(n).read(text, True) == record.values[n] for n, text in record.entered.items()
    )


def test_other_formats_and_spellings_give_the_same_values(schema):
    frame = pl.read_csv(PATIENT.encode(), try_parse_dates=True)
    parquet, workbook = io.BytesIO(), io.BytesIO()
    frame.reverse().write_parquet(parquet)
    frame.write_excel(workbook)
    respelt = PATIENT.replace("E119", "e11.9").replace(",", ";").encode()
    expected = read(PATIENT, schema).records[0].values
    for data in (parquet.getvalue(), workbook.getvalue(), respelt):
        assert read_records(data, "events", schema).records[0].values == expected


def test_a_table_of_the_fields_levels_is_read_too(schema):
    records = read(PATIENT, schema).records
    again = read_records(template_file(schema, records), "table.csv", schema).records
    assert again[0].values == records[0].values


def test_a_diagnosed_patient_is_shown_as_of_a_year_before(schema):
    later = f"007,2020-09-01,{synthetic.GLUCOSE},80,\n007,2020-12-31,C25.0,,\n"
    reading = read(PATIENT + later, schema)
    assert reading.records[0].values == read(PATIENT, schema).records[0].values
    assert reading.records[0].outcome is True
    assert "Already diagnosed" in reading.notices[1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("8,2020-01-01,OTHER CODING,,", "None of the patient's codes"),
        ("8,,GENDER//F,,", "no dated entry"),
        (f"8,2020-01-01,{synthetic.GLUCOSE},5.5,", "5.5 is outside .* its unit"),
        (f"8,2020-01-01,{synthetic.GLUCOSE},high,", "“high” is not one plain number"),
        (f"8,soon,{synthetic.SMOKING},,", "“soon” is not a date"),
        (f"8,,{synthetic.SMOKING},,\n8,2020-01-01,{synthetic.PAIN},,", "needs the date"),
        (f"8,2020-01-01,{synthetic.PAIN},,\n8,2020-02-01,C25.0,,", "already has the diagnosis"),
        (f"8,2020-01-01,{synthetic.PAIN},,\n8,2015-01-01,MEDS_BIRTH,,", "Age: 4 is outside"),
        (f"8,2020-01-01,{synthetic.PAIN},,\n8,2019-01-01,MEDS_DEATH,,", "after death"),
    ],
)
def test_a_patient_who_cannot_be_scored_is_refused_and_the_others_are_not(schema, rows, message):
    reading = read(f"{PATIENT}{rows}\n", schema)
    assert [record.id for record in reading.records] == ["007"]
    (refusal,) = reading.refused
    assert re.match(f"Row 7: .*{message}", str(refusal))


def test_an_event_of_nobody_refuses_the_file(schema):
    with pytest.raises(Refusal, match="Row 7: subject_id"):
        read(f"{PATIENT},2020-01-01,{synthetic.SMOKING},,\n", schema)


def test_a_result_on_a_bands_edge_falls_in_the_band_that_names_it():
    numbers = np.repeat(np.float32([0.1, 0.7, 2.3, np.nan]), 100)
    ((field, rule),) = fields_for([Feature(kind="v", code="LAB//CRP//UNK")], numbers[:, None], {})
    assert field.label == "CRP, latest value"
    levels = [field.levels[place] for place in level_places(rule, numbers[::100])]
    assert levels == ["<0.7", "0.7 to <2.3", "2.3+", "Not measured"]


def test_codes_that_read_alike_are_told_apart():
    features = [Feature(kind="e", code=code) for code in ("ICD9//250", "ICD10//E11")]
    alike = {feature.code: "Diabetes" for feature in features}
    labels = [field.label for field, _ in fields_for(features, np.ones((1, 2), "f"), alike)]
    assert labels == ["Diabetes (ICD9//250), recorded", "Diabetes (ICD10//E11), recorded"]


def test_the_commands_from_events_to_a_verified_explanation(ime, tmp_path):
    events, patient, saved = (tmp_path / name for name in ("events.csv", "new.csv", "saved.json"))
    assert ime("simulate", events, "--patients=700").exit_code == 0
    assert "exists already" in ime("simulate", events).stderr
    assert "No event has the code C22.0" in ime("ehr", events, "--codes=liver", "--name=a").stderr
    trained = ime("ehr", events, "--codes=C25,157", "--name=a")
    assert trained.exit_code == 0, trained.output
    assert "Synthetic" in trained.stdout
    patient.write_text(PATIENT)
    assert "score (not a risk)" in ime("explain", patient, "--model=a").stdout
    assert ime("explain", patient, "--model=a", "--format=json", "--output", saved).exit_code == 0
    (explained,) = json.loads(saved.read_text())["patients"]
    total = explained["prior"] + sum(explained["contributions"].values())
    assert total == pytest.approx(explained["prediction"])
    assert ime("verify", saved).exit_code == 0


def test_a_bare_icd_code_gives_the_same_values_and_unknown_codes_are_named(schema):
    bare_code = synthetic.DIABETES.rpartition("/")[2]
    text = PATIENT.replace(synthetic.DIABETES, f"{bare_code[:3]}.{bare_code[3:]}")
    reading = read(f"{text}007,2019-05-05,Z99.9,,\n", schema)
    assert reading.records[0].values == read(PATIENT, schema).records[0].values
    assert "Z99.9" in reading.notices[-1]
