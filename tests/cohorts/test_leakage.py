"""Columns that derive from the outcome or from record keeping, under headers that say nothing."""

import numpy as np
import pytest

from explainers.cohorts.mapping import ImportMapping
from tests.cohorts.helpers import prepare, simulated

RNG = np.random.default_rng(4)
FRAME = simulated(200).assign(maanden=RNG.integers(1, 120, 200))
COIN = RNG.random(200) < 0.55
FOLLOW_UP = {"time": "maanden", "horizon": 60}


def list_left_out(values, header="veld", **endpoint):
    proposal, _ = prepare(FRAME.assign(**{header: values}), **endpoint)
    return [column.column for column in proposal.left_out if column.column != "maanden"]


@pytest.mark.parametrize("endpoint", [{}, FOLLOW_UP])
@pytest.mark.parametrize(
    "values",
    [
        FRAME.relapse & COIN,
        np.where(FRAME.relapse & COIN, "overleden", "in leven"),
        np.where(COIN, np.where(FRAME.relapse, "kanker", "anders"), "leeft"),
        RNG.choice(90_000_000, 200, replace=False) + 10_000_000,
        RNG.choice(90_000, 200, replace=False) + 10_000,
        [f"{number:06}" for number in RNG.choice(400_000, 200, replace=False)],
        RNG.choice(900, 200, replace=False),
    ],
)
def test_a_death_flag_or_a_case_number_is_left_out(values, endpoint):
    assert list_left_out(values, **endpoint) == ["veld"]


@pytest.mark.parametrize(
    "values",
    [
        (np.arange(200) % 5 < np.where(FRAME.relapse, 4, 1)).astype(int),
        np.where(FRAME.relapse & COIN, "tumor", np.resize(["hart", "leeft", "val", "anders"], 200)),
    ],
)
def test_death_from_any_cause_and_its_cause_are_left_out(values):
    assert list_left_out(values, **FOLLOW_UP) == ["veld"]


def test_a_relapse_flag_is_left_out_of_a_model_of_death():
    assert list_left_out(FRAME.relapse | COIN, **FOLLOW_UP) == ["veld"]


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("baseline_complete", RNG.choice([0, 2], 200)),
        ("Complete?", RNG.choice(["Incomplete", "Complete"], 200)),
        ("redcap_data_access_group", RNG.choice(["north", "south"], 200)),
    ],
)
def test_a_redcap_form_status_is_left_out(header, values):
    assert list_left_out(values, header) == [header]


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("platelets", RNG.normal(260_000, 45_000, 200).round().astype(int)),
        ("income", RNG.integers(20_000, 70_000, 200)),
        ("resection_complete", COIN.astype(int)),
        ("nodes", RNG.random(200) < 0.25 + 0.5 * FRAME.relapse),
    ],
)
def test_an_honest_column_stays(header, values):
    assert list_left_out(values, header, **FOLLOW_UP) == []


def test_the_inputs_of_a_logical_rule_stay():
    frame = FRAME[[]].assign(a=COIN, b=RNG.random(200) < 0.5)
    assert prepare(frame.assign(relapse=frame.a | frame.b))[1].schema.names == ["a", "b"]


def test_fractions_beside_percentages_wait_for_a_mapping():
    values = (np.arange(200) % 60 / 100).astype(str)
    values[:3] = "75%"
    frame = FRAME.assign(ki67=values)
    proposal, cohort = prepare(frame)
    assert "ki67" not in cohort.X
    assert "mixes fractions" in proposal.left_out[0].reason
    assert proposal.ambiguous[0].units == ("fraction", "%")

    _, cohort = prepare(frame, mapping=ImportMapping(units={"ki67": "fraction"}))
    assert cohort.X.ki67[0] == cohort.X.ki67[59] == cohort.schema.field("ki67").read("59%")
    _, cohort = prepare(frame, mapping=ImportMapping(values={"ki67": {"75%": "0.75"}}))
    assert cohort.X.ki67[0] == cohort.X.ki67[59] == cohort.schema.field("ki67").levels[-1]
    _, cohort = prepare(frame, mapping=ImportMapping(units={"ki67": "%"}))
    assert cohort.schema.field("ki67").unit == "%"


def test_a_mapping_merges_renames_and_empties_before_inference():
    frame = FRAME.assign(typ=np.resize(["Ductal", "IDC", "Lobular", "zz"], 200))
    mapping = ImportMapping(
        matches={"typ": "histology", "maanden": None},
        values={"histology": {"idc": "Ductal", "zz": None}},
    )
    _, cohort = prepare(frame, mapping=mapping)
    assert cohort.schema.names == ["age", "grade", "histology"]
    assert cohort.X.histology.value_counts().to_dict() == {"Ductal": 100, "Lobular": 50}
    assert cohort.schema.field("histology").read("IDC") == "Ductal"
