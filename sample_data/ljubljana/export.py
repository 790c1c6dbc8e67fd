"""Writes cohort.csv from Weka's breast-cancer.arff, and schema.toml as `ime train` infers it.

The levels and bands are inferred; only the words are given here. Debian's `weka` package has the
file in /usr/share/doc/weka/examples. Run: python export.py path/to/breast-cancer.arff
"""

import sys
from pathlib import Path

import pandas as pd
from scipy.io import arff

from explainers.cohorts.preparation import propose, read_cohort_table
from explainers.cohorts.schema import Endpoint
from explainers.explained import Outcome

FOLDER = Path(__file__).parent
ENDPOINT = Endpoint(column="Class", event="recurrence-events")
# Each field's label, its value in a sentence, and its help.
WORDS = {
    "age": ("Age", "age {level}", "In years. The cohort records decades."),
    "menopause": (
        "Menopause",
        "menopause {level}",
        "premeno: not yet reached; lt40: reached before the age of 40; ge40: at 40 or later.",
    ),
    "tumor-size": ("Tumour size", "size {level} mm", "The tumour's largest diameter, in mm."),
    "inv-nodes": ("Involved nodes", "{level} nodes", "The number of axillary nodes with cancer."),
    "node-caps": (
        "Through a node's capsule",
        "capsule breached: {level}",
        "Whether the cancer has grown through the capsule of a lymph node.",
    ),
    "deg-malig": ("Grade", "grade {level}", "The degree of malignancy, from 1 (least) to 3."),
    "breast": ("Side", "{level} breast", "The breast that holds the tumour."),
    "breast-quad": ("Quadrant", "quadrant {level}", "Where in the breast the tumour lies."),
    "irradiat": ("Radiotherapy", "radiotherapy: {level}", "Whether she had radiotherapy."),
}
UNITS = {"age (years)": "age", "tumor-size (mm)": "tumor-size"}
CARD = {
    "description": "The risk that breast cancer recurs after surgery, from a small table that "
    "the IME paper's own institute gave to machine learning research in 1988.",
    "outcome": Outcome(
        event="Recurrence", no_event="No recurrence", people="women", phrase="have a recurrence"
    ),
    "population": "Researchers and teachers who want a small, well-known table of women treated "
    "for breast cancer.",
    "not_for": ["Estimating a present-day patient's risk", "Choosing or withholding a treatment"],
    "data": "286 women treated at the Institute of Oncology, Ljubljana, before July 1988. Of them "
    "85 had a recurrence. Nine values are missing.",
    "credit": "M. Zwitter and M. Soklic, Institute of Oncology, University Medical Centre, "
    "Ljubljana. The Breast Cancer table of the UCI Machine Learning Repository.",
    "limits": [
        "The cohort is small, so the risks and bars are uncertain.",
        "The table gives no follow-up times, and no dates of treatment.",
        "Radiotherapy was not randomised. Its bar shows who was treated, not what treatment does.",
        "A size or count in a band that the cohort lacks is refused.",
    ],
}


def export(source: str) -> None:
    patients = pd.DataFrame(arff.loadarff(source)[0]).map(bytes.decode)
    patients = patients.rename(columns={name: header for header, name in UNITS.items()})
    data = patients.to_csv(index=False, lineterminator="\n").encode()
    (FOLDER / "cohort.csv").write_bytes(data)

    table = read_cohort_table(data, "cohort.csv")
    schema = propose(table, ENDPOINT, "Ljubljana · recurrence").schema
    fields = []
    for field in schema.fields:
        name = UNITS.get(field.name, field.name)
        words = dict(zip(("label", "wording", "help"), WORDS[name], strict=True))
        fields.append(field.model_copy(update={"name": name, "aliases": (), **words}))
    (FOLDER / "schema.toml").write_bytes(schema.changed(fields=fields, **CARD).to_toml().encode())


if __name__ == "__main__":
    export(sys.argv[1])
