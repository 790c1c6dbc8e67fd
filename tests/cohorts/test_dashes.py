"""A dash is never taken for a negative result where it may stand for an unknown one."""

import numpy as np
import pytest

from tests.cohorts.helpers import HEADER, ROW, prepare, read, simulated


def receptors(*cells, size="32"):
    return read("age,size,er\n" + "".join(f"46,{size},{cell}\n" for cell in cells))


@pytest.mark.parametrize("dash", ["-", "–", "−", "'-"])
@pytest.mark.parametrize("others", [[], ["+"], ["+", "neg"], ["?"]])
def test_a_dash_among_signs_is_negative(dash, others):
    reading = receptors(dash, *others)
    assert (reading.records[0].values["er"], reading.refused) == ("Negative", [])


@pytest.mark.parametrize("others", [["Negative", "Positive"], ["0", "145"]])
def test_a_dash_is_unknown_where_negative_is_written_another_way(others):
    reading = receptors("-", *others)
    assert [record.values["er"] for record in reading.records] == [None, "Negative", "Positive"]
    assert "read “-” as unknown" in reading.notices[0]


@pytest.mark.parametrize("other", ["145", "Positive"])
def test_a_dash_among_other_results_is_refused(other):
    (refused,) = receptors("-", other).refused
    assert (refused.row, refused.column) == (2, "er")
    assert "could mean “Negative” or unknown, as its column has no “+”" in str(refused)


def test_a_dash_is_refused_where_another_column_has_it_for_unknown():
    reading = receptors("-", "+", size="-")
    assert [record.row for record in reading.records] == [3]
    assert "a dash means unknown in the column “size”" in str(reading.refused[0])


def test_a_row_of_dashes_is_given_no_risk():
    reading = read(f"{HEADER}\n,-,-,-,-,-,-,-\n{ROW}")
    assert [record.id for record in reading.records] == ["007"]
    assert {refused.row for refused in reading.refused} == {2}


@pytest.mark.parametrize(
    ("cells", "unknown"), [(["Positive", "Negative", "-"], 100), (["+", "-", "-"], 0)]
)
def test_training_reads_a_dash_as_inference_did(cells, unknown):
    _, cohort = prepare(simulated(300).assign(marker=np.resize(cells, 300)))
    assert (len(cohort.X), cohort.X["marker"].isna().sum()) == (300, unknown)
