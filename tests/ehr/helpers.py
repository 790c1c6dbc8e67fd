from datetime import datetime, timedelta

import polars as pl

from explainers.cohorts.ehr.timelines import Timelines

CASE = "DIAGNOSIS//ICD//10//C250"


def frame(events):
    """From (patient, day from 1970 or None, code, value or None)."""
    rows = [
        (row, str(who), None if day is None else datetime(1970, 1, 1) + timedelta(day), code, value)
        for row, (who, day, code, value) in enumerate(events, 2)
    ]
    types = {
        "row": pl.UInt32,
        "subject_id": pl.Categorical,
        "time": pl.Datetime("us"),
        "code": pl.Categorical,
        "numeric_value": pl.Float32,
    }
    return pl.DataFrame(rows, types, orient="row")


def timelines(events):
    return Timelines.of(frame(events), ["C25.0"])
