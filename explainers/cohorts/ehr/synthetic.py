"""Made-up health records with planted risk factors for pancreatic cancer. No patient is real.

Besides the factors and hundreds of idle codes, the records hold two traps: signs that come only in
the last months before a diagnosis, which a sound cutoff hides, and entries long after a death.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from explainers.cohorts.ehr.codes import BIRTH, DEATH, SYNTHETIC
from explainers.cohorts.ehr.timelines import DAYS_IN_YEAR, Days, Places

DIABETES = "DIAGNOSIS//ICD//10//E119"
PANCREATITIS = "DIAGNOSIS//ICD//10//K861"
CYST = "DIAGNOSIS//ICD//10//K862"
SMOKING = "DIAGNOSIS//ICD//10//F17210"
PAIN = "DIAGNOSIS//ICD//10//R109"
GLUCOSE = "LAB//GLUCOSE//mg/dL"
WEIGHT = "LAB//WEIGHT//kg"
JAUNDICE = "DIAGNOSIS//ICD//10//R17"
CANCER = "DIAGNOSIS//ICD//10//C259"
CHEMOTHERAPY = "MEDICATION//GEMCITABINE"

PLANTED = (DIABETES, PANCREATITIS, CYST, SMOKING, PAIN, GLUCOSE, WEIGHT)  # with age and sex
TOO_LATE = (JAUNDICE, CANCER, CHEMOTHERAPY)

_DESCRIPTIONS = {
    DIABETES: "Type 2 diabetes",
    PANCREATITIS: "Chronic pancreatitis",
    CYST: "Pancreatic cyst",
    SMOKING: "Smoking",
    PAIN: "Abdominal pain",
    GLUCOSE: "Glucose",
    WEIGHT: "Weight",
    JAUNDICE: "Jaundice",
    CANCER: "Pancreatic cancer",
    CHEMOTHERAPY: "Gemcitabine",
    SYNTHETIC: "A made-up patient, for demonstration",
}
# Each condition's share of the patients, and what it adds to the log-odds.
_CONDITIONS = {
    DIABETES: (0.18, 1.0),
    PANCREATITIS: (0.05, 1.8),
    CYST: (0.04, 1.9),
    SMOKING: (0.2, 1.1),
}
_IDLE = {"DIAGNOSIS": 200, "MEDICATION": 100, "LAB": 40}
_FIRST_DAY = 35 * DAYS_IN_YEAR  # 2005


class _People(NamedTuple):
    start: Days
    end: Days
    diagnosis: Days  # NaN without one
    visits: NDArray[np.float64]  # how often the patient is seen, around 1


def synthetic_events(patients: int, seed: int = 0) -> pl.DataFrame:
    """In the MEDS layout, with a description beside each code. About 8% become cases."""
    rng = np.random.default_rng(seed)
    everyone = np.arange(patients)
    start = _FIRST_DAY + DAYS_IN_YEAR * rng.uniform(0, 8, patients)
    end = start + DAYS_IN_YEAR * rng.uniform(4, 10, patients)
    age, male = rng.uniform(40, 80, patients), rng.random(patients) < 0.5
    has = {code: rng.random(patients) < share for code, (share, _) in _CONDITIONS.items()}
    log_odds = -4.0 + 0.06 * (age - 60) + 0.7 * male
    log_odds += sum(has[code] * effect for code, (_, effect) in _CONDITIONS.items())
    is_case = rng.logistic(size=patients) < log_odds
    diagnosis = np.where(is_case, rng.uniform(start + 1.5 * DAYS_IN_YEAR, end), np.nan)
    end = np.fmin(end, diagnosis + rng.uniform(30, 400, patients))
    people = _People(start, end, diagnosis, rng.gamma(6, 1 / 6, patients))
    cases = everyone[is_case]
    died = everyone[rng.random(patients) < np.where(is_case, 0.6, 0.05)]
    misdated = rng.random(len(died)) < 0.03

    parts = [
        _entries(SYNTHETIC, everyone),
        _entries("GENDER//M", everyone[male]),
        _entries("GENDER//F", everyone[~male]),
        _entries(BIRTH, everyone, start - age * DAYS_IN_YEAR),
        _entries(DEATH, died, end[died] + np.where(misdated, -500, 10)),
        _entries(CANCER, cases, diagnosis[cases]),
        _entries(CHEMOTHERAPY, cases, diagnosis[cases] + 21),
        _entries(JAUNDICE, cases, diagnosis[cases] - rng.uniform(0, 120, len(cases))),
        _entries(JAUNDICE, *_dates(people, everyone, 0.005, rng)),
        *(_entries(code, *_dates(people, everyone[has[code]], 1.2, rng)) for code in has),
        *_early_signs(people, rng),
        *_idle(people, rng),
    ]
    return _in_meds_layout(parts)


def _early_signs(people: _People, rng: np.random.Generator) -> list[pl.DataFrame]:
    """Pain, rising glucose and falling weight, over the three years before a diagnosis."""
    everyone = np.arange(len(people.start))

    def nearness(who: Places, days: Days) -> NDArray[np.float64]:
        return np.nan_to_num(1 - (people.diagnosis[who] - days) / (3 * DAYS_IN_YEAR)).clip(0, 1)

    who, days = _dates(people, everyone, 0.8, rng)
    hurts = rng.random(len(who)) < 0.08 + 0.92 * nearness(who, days)
    parts = [_entries(PAIN, who[hurts], days[hurts])]
    for code, mean, between, within, drift in ((GLUCOSE, 100, 9, 7, 18), (WEIGHT, 78, 12, 1.2, -5)):
        who, days = _dates(people, everyone, 1.5, rng)
        own = rng.normal(mean, between, len(everyone)).clip(mean / 2)[who]
        parts.append(
            _entries(code, who, days, rng.normal(own + drift * nearness(who, days), within))
        )
    return parts


def _idle(people: _People, rng: np.random.Generator) -> list[pl.DataFrame]:
    patients, parts = len(people.start), []
    for system, count in _IDLE.items():
        for number in range(1, count + 1):
            chosen = np.flatnonzero(rng.random(patients) < 0.55 * number**-0.6)
            who, days = _dates(people, chosen, 0.4, rng)
            values = rng.normal(10 * number, number, len(who)) if system == "LAB" else None
            parts.append(_entries(f"{system}//Idle {system.lower()} {number}", who, days, values))
    return parts


def _dates(
    people: _People, chosen: Places, a_year: float, rng: np.random.Generator
) -> tuple[Places, Days]:
    years = (people.end - people.start)[chosen] / DAYS_IN_YEAR
    who = np.repeat(chosen, rng.poisson(a_year * years * people.visits[chosen]))
    return who, rng.uniform(people.start[who], people.end[who])


def _entries(
    code: str, who: Places, days: Days | None = None, values: NDArray[np.float64] | None = None
) -> pl.DataFrame:
    return pl.DataFrame({"subject_id": who + 1}).with_columns(
        time=pl.lit(None if days is None else pl.Series(np.floor(days))).cast(pl.Int32),
        code=pl.lit(code, pl.Categorical),
        numeric_value=pl.lit(None if values is None else pl.Series(np.round(values, 1))).cast(
            pl.Float32
        ),
        description=pl.lit(_DESCRIPTIONS.get(code), pl.Categorical),
    )


def _in_meds_layout(parts: list[pl.DataFrame]) -> pl.DataFrame:
    events = pl.concat(parts).sort("subject_id", "time", maintain_order=True)
    time = pl.col("time").cast(pl.Date).cast(pl.Datetime("us"))
    return events.with_columns(time, pl.col("code", "description").cast(pl.String))
