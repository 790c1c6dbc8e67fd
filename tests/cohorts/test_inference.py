"""Schemas worked out from a cohort."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from explainers.cohorts.inference.wording import outcome_words
from explainers.cohorts.schema import Endpoint, parse_schema
from explainers.errors import Refusal
from tests.cohorts.helpers import prepare, read, simulated

RANDOM = np.random.default_rng(2)
NORMAL = RANDOM.normal(size=400)


def inferred(values, header="x"):
    _, cohort = prepare(simulated().assign(**{header: np.resize(np.array(values), 400)}))
    return cohort.schema.field(header), cohort


def test_numbers_get_at_most_eight_even_bands_with_round_edges():
    field, cohort = inferred(np.arange(400) / 5)
    assert field.levels == ("<10", *(f"{n} to <{n + 10}" for n in range(10, 70, 10)), "70+")
    assert set(cohort.X["x"].value_counts()) == {50}


def test_in_a_mostly_zero_column_zero_is_a_band_and_the_rest_are_quantiles():
    field, cohort = inferred([0] * 330 + list(range(1, 71)))
    assert field.levels == ("0", "1–9", *(f"{n}–{n + 9}" for n in range(10, 60, 10)), "60+")
    assert (cohort.X["x"] == "0").sum() == 330


def test_registry_codes_are_never_measurements():
    field, cohort = inferred([*range(1, 39), 98, 99])
    assert cohort.X["x"].isna().sum() == 20
    assert field.read("99") is None
    assert "98 and 99 as a code for unknown" in " ".join(cohort.notices)
    assert inferred(range(20, 100))[1].X["x"].notna().all()


def test_empty_cells_and_bounds_cost_no_rows():
    field, cohort = inferred([*map(str, range(10, 47)), "<10", ">50", ""])
    assert (len(cohort.y), cohort.X["x"].isna().sum()) == (400, 10)
    assert (field.read("<10"), field.read(">50")) == (field.levels[0], field.levels[-1])


def test_a_slip_among_numbers_is_named_and_many_are_refused():
    values = np.arange(400).astype(str)[np.argsort(NORMAL)].astype(object)
    values[:200] = values[200:]
    values[7] = "12..5"
    assert "Row 9: X: “12..5” is not understood" in " ".join(inferred(values)[1].notices)
    values[:30] = [f"{n}..5" for n in range(30)]
    with pytest.raises(Refusal, match="30 of 400 rows cannot be read"):
        inferred(values)


def test_ranges_are_ordered_mended_from_dates_and_take_plain_numbers():
    field, _ = inferred(["15-19", "14-Oct", "0-4", "9-May", "20-24"])
    assert field.levels == ("0–4", "5–9", "10–14", "15–19", "20–24")
    assert field.read("12") == "10–14"


def test_two_bounds_with_a_unit_are_two_bands():
    field, _ = inferred(["<=2cm", ">2cm"])
    assert field.levels == ("≤2cm", ">2cm")
    assert (field.read("2"), field.read("25 mm")) == field.levels


def test_a_strong_predictor_stays_with_a_warning_unless_it_is_named_after_the_outcome():
    frame = simulated().assign(marker=lambda f: f.relapse * 2.2 + NORMAL)
    proposal, cohort = prepare(frame.assign(edrelapse=frame.marker))
    assert [column.column for column in proposal.left_out] == ["edrelapse"]
    assert "“marker” predicts the outcome by itself" in " ".join(cohort.notices)


def test_none_is_a_level_among_words_and_na_is_unknown():
    field, cohort = inferred(["None", "mild", "Severe", "severe ", "NA"])
    assert [level.lower() for level in field.levels] == ["none", "mild", "severe"]
    assert cohort.X["x"].isna().sum() == 80


def test_new_patients_are_read_tolerantly_and_implausible_ones_refused():
    frame = simulated().assign(
        **{"Size (mm)": 5 + np.arange(400) % 60, "sex": np.resize(["F", "M"], 400)},
        smoker=np.resize([0, 1, 1], 400),
    )
    _, cohort = prepare(frame)
    schema = cohort.schema
    plain = read("age,grade,Size (mm),sex,smoker\n46,2,32,F,1", schema)
    messy = read("AGE;Grade;size in cm;Sex;Smoker\n46,5;II;3,2;female;yes", schema)
    assert None not in plain.records[0].values.values()
    assert messy.records[0].values == plain.records[0].values
    wrong = read("age,grade,size,sex\n460,7,999,X", schema)
    assert [row.column for row in wrong.refused] == ["age", "grade", "Size (mm)", "sex"]


SUSPECTS = {
    "Patient ID": (lambda f: [f"P{n}" for n in f.index], "identifies the patient"),
    "Surname": (lambda f: np.resize(["Test", "Example"], 400), "identifies the patient"),
    "seq": (lambda f: f.index + 1000, "identifier"),
    "comment": (lambda f: [f"seen on visit {n}" for n in f.index], "free text"),
    "operated": (lambda f: pd.date_range("2020", periods=400), "holds dates"),
    "site": (lambda f: "Ward A", "same value"),
    "spare": (lambda f: "", "is empty"),
    "copy": (lambda f: np.where(f.relapse ^ (f.index < 8), "a", "b"), "gives the outcome away"),
    "marker": (lambda f: f.relapse * 9 + NORMAL, "gives the outcome away"),
    "where": (lambda f: np.where(f.relapse, np.resize(["bone", "lung"], 400), ""), "gives the"),
    "OS_MONTHS": (lambda f: NORMAL * 9 + 50, "only after follow-up"),
}


def test_suspect_columns_are_left_out_with_their_reasons():
    proposal, cohort = prepare(simulated().assign(**{k: make for k, (make, _) in SUSPECTS.items()}))
    assert cohort.schema.names == ["age", "grade"]
    assert [column.column for column in proposal.left_out] == list(SUSPECTS)
    for column in proposal.left_out:
        assert SUSPECTS[column.column][1] in column.reason


def test_the_follow_up_time_and_its_twin_are_left_out():
    months = np.arange(400) % 97 + 1
    frame = simulated().assign(months=months, seen=months * 30.4 + NORMAL)
    proposal, _ = prepare(frame, time="months", horizon=60)
    assert list(map(str, proposal.left_out)) == [
        "“months” is the follow-up time",
        "“seen” tracks the follow-up time",
    ]


def test_honest_predictors_stay():
    honest = {"prior_relapse": NORMAL > 0, "protime": NORMAL, "survivin": NORMAL}
    frame = simulated().assign(**honest, surgery=np.resize(["Total", "Partial"], 400))
    proposal, cohort = prepare(frame[["surgery", *honest, "relapse"]])
    assert (proposal.left_out, len(cohort.y)) == ([], 400)


def test_naming_features_overrules_a_suspicion_but_not_privacy():
    frame = simulated().assign(os_months=NORMAL, name=np.resize(["A", "B"], 400))
    _, cohort = prepare(frame, features=["OS months", "name", "age"])
    assert cohort.schema.names == ["age", "os_months"]
    assert "“os_months” seems by its name" in " ".join(cohort.notices)
    with pytest.raises(Refusal, match="is the outcome"):
        prepare(frame, features=["age", "relapse"])


def test_an_edited_schema_is_used_as_written():
    frame = simulated()
    schema = parse_schema(
        """
        title = "Mine"
        outcome = { event = "Relapse", no_event = "None", phrase = "relapse" }
        endpoint = { column = "relapse" }
        [[fields]]
        name = "age"
        label = "Age"
        levels = ["young", "old"]
        scales = [{ bands = ["[18, 50)", "[50, 100]"] }]
        """
    )
    proposal, cohort = prepare(frame, schema=schema)
    assert list(cohort.X["age"]) == list(np.where(frame.age < 50, "young", "old"))
    assert list(map(str, proposal.left_out)) == ["“grade” is not in the schema"]
    assert cohort.schema.outcome.phrase == "relapse"
    # Its words would be wrong for the opposite event.
    assert prepare(frame, schema=schema, event="0")[1].schema.outcome.event == "Relapse = 0"
    with pytest.raises(Refusal, match="no column for the schema's"):
        prepare(frame.drop(columns="age"), schema=prepare(frame)[1].schema)


@pytest.mark.parametrize(
    ("time", "ending"), [("time_days", "within 5 days"), ("fu", "within 5 (in the unit of “fu”)")]
)
def test_the_outcome_says_what_its_horizon_counts(time, ending):
    phrase = outcome_words(Endpoint(column="relapse", time=time, horizon=5)).phrase
    assert phrase == f"have the outcome “Relapse” {ending}"


NUMBERS = st.one_of(
    st.lists(kind, min_size=2, max_size=40)
    for kind in (
        st.integers(-50, 5000),
        st.floats(-1e9, 1e9),
        st.floats(0, 1).map(lambda x: round(x, 2)),
    )
)


@given(NUMBERS)
@example([0.0, 2.2e-309, -2.0])
def test_every_number_of_a_cohort_falls_in_a_band_that_keeps_its_order(numbers):
    frame = simulated(120).assign(x=np.resize(numbers, 120))
    _, cohort = prepare(frame, features=["age", "x"])
    assert len(cohort.y) == 120
    if "x" in cohort.X:
        field, codes = cohort.schema.field("x"), cohort.X["x"].cat.codes
        assert codes[frame.x.argsort().to_numpy()].loc[lambda c: c >= 0].is_monotonic_increasing
        # The cohort's quick banding agrees with reading each value by itself, after saving.
        saved = parse_schema(cohort.schema.to_toml()).field("x")
        levels = [field.levels[code] if code >= 0 else None for code in codes]
        assert [saved.read(str(number)) for number in frame.x] == levels
        assert [saved.read(level, typed=True) for level in field.levels] == list(field.levels)


CELLS = st.sampled_from(
    ["", "None", "+", "-", "yes", "14-Oct", "3 cm", "0", "<0", "1e99", "_"]
) | st.text("0123456789.,-+<>=", max_size=5)


@settings(max_examples=150)
@given(st.lists(CELLS, min_size=1, max_size=30), st.sampled_from(["x", "x (mm)", "%", "_", "é 1"]))
def test_any_column_gives_a_schema_that_can_be_saved_or_a_refusal(cells, header):
    with suppress(Refusal):
        _, cohort = prepare(simulated(60).assign(**{header: np.resize(cells, 60)}))
        saved = parse_schema(cohort.schema.to_toml())
        assert saved.model_dump() == cohort.schema.model_dump()
