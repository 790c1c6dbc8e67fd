import csv
import io

import numpy as np
import pandas as pd

from dashboard.settings import SAMPLE_DATA
from explainers.cohorts.files.limits import COHORT
from explainers.cohorts.files.reader import read_table
from explainers.cohorts.mapping import ImportMapping
from explainers.cohorts.preparation import prepared_cohort, propose, read_cohort_table
from explainers.cohorts.records import read_records
from explainers.cohorts.schema import Endpoint, load_schema

ROTTERDAM = load_schema(SAMPLE_DATA / "rotterdam" / "schema.toml")
HEADER = "id,age,meno,size,grade,nodes,pgr,er"
ROW = "007,46,0,32,3,5,210,145"
PATIENT = dict(zip(HEADER.split(","), ROW.split(","), strict=True))
LEVELS = {
    "age": "40–49",
    "meno": "Pre",
    "size": "21–50 mm",
    "grade": "3",
    "nodes": "4–9",
    "pgr": "Positive",
    "er": "Positive",
}


def read(data, schema=ROTTERDAM, **decisions):
    data = data.encode() if isinstance(data, str) else data
    return read_records(data, "file", schema, ImportMapping(**decisions))


def read_cells(data, **options):
    """Read a table with no schema, as training does."""
    return read_table(data.encode() if isinstance(data, str) else data, "file", COHORT, **options)


def get_rows(table):
    return [list(row) for row in zip(*table.columns, strict=True)]


def is_the_patient(reading, count=1):
    assert (reading.refused, reading.missing) == ([], [])
    assert [(record.id, record.values) for record in reading.records] == [("007", LEVELS)] * count
    return True


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def simulated(rows=400, seed=0):
    """A made-up cohort in which older patients and higher grades relapse more."""
    random = np.random.default_rng(seed)
    age, grade = random.integers(30, 85, rows), random.integers(1, 4, rows)
    relapse = random.logistic(size=rows) < (age - 60) / 20 + (grade - 2) * 0.6
    return pd.DataFrame({"age": age, "grade": grade, "relapse": relapse.astype(int)})


def prepare(frame, features=None, schema=None, column="relapse", mapping=None, **endpoint):
    table = read_cohort_table(frame.to_csv(index=False).encode(), "cohort.csv", schema)
    proposal = propose(
        table, Endpoint(column=column, **endpoint), "Test", features, schema, mapping
    )
    return proposal, prepared_cohort(table, proposal)


# The first record is PATIENT, in codes that mean something else without the dictionary.
REDCAP_EXPORT = """record_id,v1,meno,v3,v4,nodes,pgr,er,v8,baseline_complete
007,46,1,3.2,1,5,2,1,0,2
008,61,2,1.5,3,0,1,0,1,2
"""
REDCAP_DICTIONARY = as_csv(
    [
        [
            *("Variable / Field Name", "Form Name", "Field Type", "Field Label"),
            *("Choices, Calculations, OR Slider Labels", "Field Note"),
        ],
        ["record_id", "baseline", "text", "Record ID", "", ""],
        ["v1", "baseline", "calc", "Age at surgery", "datediff([dob], [op], 'y')", ""],
        ["meno", "baseline", "radio", "Status", "1, Premenopausal | 2, Postmenopausal", ""],
        ["v3", "baseline", "text", "<b>Tumour size</b>", "", "in cm"],
        ["v4", "baseline", "dropdown", "Grade:", "1, High | 2, Intermediate | 3, Low", ""],
        ["nodes", "baseline", "text", "Positive nodes", "", ""],
        ["pgr", "baseline", "radio", "PgR", "1, Negative | 2, Positive, strong", ""],
        ["er", "baseline", "yesno", "ER positive?", "", ""],
        ["v8", "baseline", "yesno", "Had neoadjuvant therapy?", "", ""],
    ]
)
