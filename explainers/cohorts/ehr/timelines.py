"""Events as flat arrays, sorted by patient, code and time. Dates are whole days from 1970."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from explainers.cohorts.ehr.codes import (
    BIRTH,
    DEATH,
    SYNTHETIC,
    find_case_codes,
    has_marker,
    sex_of,
)

Days = NDArray[np.float64]  # NaN where there is no such date
Places = NDArray[np.intp]

DAYS_IN_YEAR = 365.25
UNDATED = -np.inf  # true from the start


@dataclass(frozen=True, eq=False)
class Timelines:
    # One for each patient, in the order of their ids:
    ids: list[str]
    rows: NDArray[np.uint32]  # the first in the file
    starts: Places  # where each patient's entries begin, and lastly where all end
    first: Days  # of an entry; births, deaths and sexes are not entries
    last: Days
    birth: Days
    death: Days
    diagnosis: Days  # the first case code
    female_since: Days
    male_since: Days
    # One for each entry:
    code: NDArray[np.uint32]  # a place in `codes`
    day: NDArray[np.int32]
    value: NDArray[np.float32]  # NaN without a result

    codes: list[str]
    synthetic: bool

    @classmethod
    def of(
        cls, events: pl.DataFrame, case_codes: Sequence[str], entry_codes: Sequence[str] = ()
    ) -> Self:
        """`entry_codes`, which a stored model uses, stay entries even if they mark a birth."""
        ids, patient = _numbered(events["subject_id"])
        codes, code = _numbered(events["code"])
        table = events.select(
            "row",
            "time",
            patient=patient,
            code=code,
            day=pl.col("time").dt.date().cast(pl.Int32),
            value="numeric_value",
        )

        def among(wanted: Sequence[bool]) -> pl.Expr:
            return pl.col("code").is_in(np.flatnonzero(wanted).tolist())

        def by_patient(rows: pl.Expr, summary: pl.Expr) -> Days:
            found = table.lazy().filter(rows).group_by("patient").agg(summary).collect()
            result = np.full(len(ids), np.nan)
            result[found["patient"].to_numpy()] = found[:, 1].cast(pl.Float64).to_numpy()
            return result

        sexes = [sex_of(text) for text in codes]
        is_female, is_male = (among([sex == letter for sex in sexes]) for letter in "FM")
        is_birth, is_death = (
            among([has_marker(text, mark) for text in codes]) for mark in (BIRTH, DEATH)
        )
        is_marker = is_female | is_male | is_birth | is_death
        is_entry = (~is_marker | among(np.isin(codes, entry_codes).tolist())) & pl.col(
            "day"
        ).is_not_null()
        matched_codes = set(find_case_codes(codes, case_codes))
        day = pl.col("day")
        since = day.cast(pl.Float64).fill_null(UNDATED).min()
        # The value settles a tie in time, so the order of the file's rows changes nothing.
        entries = table.filter(is_entry).drop("row").sort("patient", "code", "time", "value")
        return cls(
            ids=ids,
            rows=by_patient(pl.lit(True), pl.col("row").min()).astype(np.uint32),
            starts=np.searchsorted(entries["patient"].to_numpy(), np.arange(len(ids) + 1)),
            first=by_patient(is_entry, day.min()),
            last=by_patient(is_entry, day.max()),
            birth=by_patient(is_birth, day.min()),
            death=by_patient(is_death, day.min()),
            diagnosis=by_patient(among([text in matched_codes for text in codes]), since),
            female_since=by_patient(is_female, since),
            male_since=by_patient(is_male, since),
            code=entries["code"].to_numpy(),
            day=entries["day"].to_numpy(),
            value=entries["value"].to_numpy(),
            codes=codes,
            synthetic=SYNTHETIC in codes,
        )

    def patient_of_entries(self) -> NDArray[np.int32]:
        return np.repeat(np.arange(len(self.ids), dtype=np.int32), np.diff(self.starts))


def _numbered(column: pl.Series) -> tuple[list[str], pl.Series]:
    """A Categorical's different texts in order, and each cell's place among them."""
    texts = column.unique().cast(pl.String).sort()
    return texts.to_list(), column.cast(pl.Enum(texts)).to_physical().cast(pl.UInt32)
