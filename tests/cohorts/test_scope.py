"""A patient whom the model is not for gets the reason and no risk. All patients are synthetic."""

import json

import pytest

from explainers.cohorts.cohort import read_cohort
from explainers.cohorts.mapping import ImportMapping, UnreadValuesError
from explainers.cohorts.schema import Endpoint, parse_schema
from explainers.errors import Refusal
from tests.cohorts.helpers import PATIENT, ROTTERDAM, as_csv, is_the_patient, read


def read_patient(extra_cells, **decisions):
    patient = PATIENT | extra_cells
    return read(as_csv([patient.keys(), patient.values()]), **decisions)


def read_flagged_cohort(header, flag, outcome="relapse", **decisions):
    """Return a cohort of 40, of whom the first 10 have `flag` under `header`."""
    rows = [[40 + index, flag if index < 10 else "no", index % 2] for index in range(40)]
    data = as_csv([["age", header, "relapse"], *rows]).encode()
    return read_cohort(
        data, "a.csv", ROTTERDAM, Endpoint(column=outcome), ImportMapping(**decisions)
    )


@pytest.mark.parametrize(
    ("header", "inside", "outside", "reason"),
    [
        ("Sex", "F", "M", "men"),
        ("Patient's gender", "Female", "male", "men"),
        ("M stage", "cM0(i+)", "pM1", "metastatic"),
        ("M", "0", "1", "metastatic"),
        ("Distant metastasis", "no", "yes", "metastatic"),
        ("Stage", "IIIA", "Stage IV", "metastatic"),
        ("Stage (AJCC 8)", "2", "4", "metastatic"),
        ("stage_dx", "II", "IVB", "metastatic"),
        ("TNM", "pT2 pN2 (4/12) M0", "pT2N1M1", "metastatic"),
        ("T stage", "4", "ypT1c", "neoadjuvant"),
        ("N stage", "0", "ypN0", "neoadjuvant"),
        ("ypT", "", "0", "neoadjuvant"),
        ("size", "32", "ypT2", "after treatment"),
        ("nodes", "5", "ypN1 (2/9)", "after treatment"),
        ("History of neo-adjuvant treatment", "No", "Yes", "neoadjuvant"),
        ("Chemotherapy", "no neoadjuvant", "Neoadjuvant, 6 cycles", "neoadjuvant"),
        (
            "Cancer type",
            "Invasive ductal carcinoma",
            "Pancreatic ductal carcinoma",
            "only for breast",
        ),
        ("Primary site", "C50.4", "C18.7", "only for breast"),
        ("Diagnosis", "2021-03-04", "Lung adenocarcinoma", "only for breast"),
        ("Histology", "NST with DCIS", "DCIS", "in situ"),
        ("size", "32", "pTis", "in situ"),
        ("PatientSex", "F", "M", "men"),
        ("Combined Summary Stage (2004+)", "Regional", "Distant", "metastatic"),
        ("Derived EOD 2018 Stage Group (2018+)", "1A", "4", "metastatic"),
        ("SEER Combined Mets at DX-bone (2010+)", "No", "Yes", "metastatic"),
        ("Site recode ICD-O-3/WHO 2008", "Breast", "Lung and Bronchus", "only for breast"),
        ("Behavior code ICD-O-3", "Malignant", "In situ", "in situ"),
        ("Distant metastasis at presentation", "No", "Yes", "metastatic"),
        ("Treatment (choice=Neoadjuvant chemotherapy)", "Unchecked", "Checked", "neoadjuvant"),
        ("Diagnosis", "Non-metastatic breast cancer", "Metastatic breast cancer", "metastatic"),
        ("Diagnosis", "DCIS with microinvasion", "High grade DCIS, left breast", "in situ"),
        ("Histology", "Mucinous carcinoma + DCIS", "Ductal carcinoma in situ (DCIS)", "in situ"),
        ("Plan", "neoadjuvant not needed", "neoadjuvant EC", "neoadjuvant"),
        ("ICD-10", "C50.9", "C18.7", "only for breast"),
        ("Morphology", "8500/3", "8201/2", "in situ"),
        ("TNM", "pT1c + pTis pN0", "rpT1 N0", "recurred"),
        ("Spalte 9", "Female", "Male", "men"),
        ("Fernmetastasen", "M0", "pM1", "metastatic"),
        ("Klassifikation", "pT2", "ypT1c", "neoadjuvant"),
        ("Setting", "Adjuvant", "Neoadjuvant", "neoadjuvant"),
    ],
)
def test_a_column_excludes_only_the_patient_that_it_shows_to_be_outside(
    header, inside, outside, reason
):
    assert is_the_patient(read_patient({header: inside}))
    reading = read_patient({header: outside})
    (refusal,) = reading.refused
    assert (reading.records, reading.unread, refusal.out_of_scope) == ([], [], True)
    assert reason in refusal.message


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Stage at recurrence", "Stage IV"),
        ("Stage (at relapse)", "IV"),
        ("Lymph node metastasis at diagnosis", "Yes"),
        ("CKD stage", "Stage IV"),
        ("Sex hormone binding globulin", "45"),
        ("Surgeon gender", "Male"),
        ("Visit", "M1"),
        ("m", "60.4"),
    ],
)
def test_a_column_about_something_else_excludes_nobody(header, cell):
    assert is_the_patient(read_patient({header: cell}))


def test_a_column_is_identified_by_its_cells_unless_the_mapping_ignores_it():
    text = "id,age,Estadio\na,50,IIA\nb,50,IV\nc,50,IB"
    assert [record.id for record in read(text).records] == ["a", "c"]
    assert len(read(text, matches={"Estadio": None}).records) == 3


def test_an_exclusion_applies_to_the_empty_cells_of_the_same_id():
    reading = read("record_id,age,nodes,stage\n1,46,,IV\n1,,5,\n2,50,,0\n2,50,1,II\n3,,2,")
    assert [record.row for record in reading.records] == [5, 6]
    assert [refusal.out_of_scope for refusal in reading.refused] == [True] * 3


def test_json_is_checked_too():
    reading = read(json.dumps([PATIENT | {"sex": "female"}, PATIENT | {"id": "8", "sex": "male"}]))
    assert [record.id for record in reading.records] == ["007"]
    assert [(refusal.id, refusal.out_of_scope) for refusal in reading.refused] == [("8", True)]


def test_an_excluded_patient_has_nothing_else_to_mend():
    reading = read_patient({"sex": "M", "grade": "?!"})
    assert ([refusal.column for refusal in reading.refused], reading.unread) == (["sex"], [])


def test_an_unknown_coding_is_asked_about_and_then_applied():
    text = "id,age,Geschlecht\na,50,1\nb,50,2"
    matches = {"Geschlecht": "sex"}
    asked = read(text, matches=matches)
    assert (asked.records, asked.unread[0].field) == ([], "sex")
    assert len(asked.refused) == 2
    assert not any(refusal.out_of_scope or refusal.entered for refusal in asked.refused)
    mapped = read(text, matches=matches, values={"sex": {"1": "Male", "2": "Female"}})
    assert [record.id for record in mapped.records] == ["b"]
    assert mapped.refused[0].out_of_scope


def test_a_mapping_cannot_bring_a_stage_after_treatment_into_scope():
    assert read_patient({"size": "ypT2"}, values={"size": {"ypT2": "21–50 mm"}}).records == []


def test_a_cohort_loses_its_excluded_patients_with_a_notice_whatever_their_share():
    cohort = read_flagged_cohort("neoadjuvant", "yes")
    assert (len(cohort.y), cohort.unread_rows) == (30, 0)
    assert any("10 patients whom the model is not for" in notice for notice in cohort.notices)


def test_a_cohorts_metastasis_flag_may_be_follow_up_and_is_asked_about():
    with pytest.raises(UnreadValuesError, match="diagnosis or the follow-up"):
        read_flagged_cohort("metastasis", "yes")
    assert len(read_flagged_cohort("metastasis", "M1").y) == 30
    assert (
        len(read_flagged_cohort("metastasis", "yes", values={"metastasis": {"yes": "M1"}}).y) == 30
    )
    assert (
        len(read_flagged_cohort("metastasis", "yes", values={"metastasis": {"yes": None}}).y) == 40
    )
    assert read_flagged_cohort("metastasis", "yes", outcome="metastasis").y.sum() == 10


def test_the_scope_survives_saving_and_names_only_its_own_levels():
    toml = ROTTERDAM.to_toml()
    assert parse_schema(toml).scope == ROTTERDAM.scope
    with pytest.raises(Refusal, match="“Man” is not among the levels"):
        parse_schema(toml.replace('Male = "The model', 'Man = "The model'))


def test_letters_identify_a_sex_column_only_together():
    reading = read("id,age,Sexo\na,50,F\nb,50,M")
    assert [record.id for record in reading.records] == ["a"]
    assert [row.id for row in reading.refused if row.out_of_scope] == ["b"]
    assert read("id,age,Geschlecht\na,50,w\nb,50,m").records == []
    assert len(read("id,age,Lage\na,50,L\nb,50,M").records) == 2
    assert len(read("id,age,Lage\na,50,M").records) == 1
