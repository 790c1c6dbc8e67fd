import numpy as np
import pytest
from scipy.stats import ks_2samp, kstest

from explainers.cohorts.ehr.codes import PRESETS, disease_of, is_case_code
from explainers.cohorts.ehr.design import Design
from explainers.errors import Refusal
from tests.ehr.helpers import CASE, timelines


def population(cases=300, controls=1500):
    rng = np.random.default_rng(0)
    events = []
    for number in range(cases):
        diagnosis = int(rng.integers(2500, 4000))
        events += [(f"case{number}", 0, "A", None), (f"case{number}", diagnosis, CASE, None)]
    for number in range(controls):
        first, last = rng.integers([0, 2600], [2000, 5000]).tolist()
        events += [(f"control{number}", day, "A", None) for day in (first, last)]
    return events


@pytest.fixture(scope="module")
def records():
    return timelines(population())


def test_cutoffs_keep_their_distance_and_are_redrawn(records):
    design = Design.of(records, 0.2, seed=0)
    cases, draws = design.is_case, np.array([design.cutoffs(draw) for draw in range(30)])
    lead = (records.diagnosis[design.patients] - draws)[:, cases]
    assert (lead.min(), lead.max()) == (183, 548)
    assert kstest(lead.ravel(), "uniform", (183, 365)).statistic < 0.02
    assert (records.last[design.patients] - draws)[:, ~cases].min() >= 548
    assert (draws >= records.first[design.patients]).all()
    assert (draws[0] != draws[1]).mean() > 0.95
    assert (Design.of(records, 0.2, seed=0).cutoffs(1) == draws[1]).all()


def test_controls_follow_the_cases_dates_though_their_records_end_early(records):
    design = Design.of(records, 0.2, seed=0)
    draws = np.array([design.cutoffs(draw) for draw in range(20)])
    cases, controls = draws[:, design.is_case & ~design.held_out], draws[:, ~design.is_case]
    assert ks_2samp(cases.ravel(), controls.ravel()).statistic < 0.03


def test_each_patient_is_on_one_side_of_the_split(records):
    design = Design.of(records, 0.2, seed=0)
    assert len(set(design.patients)) == len(design.patients)
    assert design.held_out[design.is_case].sum() == 60
    assert design.held_out[~design.is_case].mean() == pytest.approx(0.2, abs=0.001)


def test_who_is_left_out_and_why():
    odd = {
        "ghost": [(0, "A"), (3900, "MEDS_DEATH"), (3962, "A")],
        "late paperwork": [(0, "A"), (3900, "MEDS_DEATH"), (3961, "A")],
        "new case": [(2900, "A"), (3082, CASE)],
        "just known case": [(2900, "A"), (3083, CASE), (3400, CASE)],
        "undated case": [(0, "A"), (None, CASE), (4000, "A")],
        "brief": [(3000, "A"), (3547, "A")],
        "just long enough": [(3000, "A"), (3548, "A")],
        "long ago": [(0, "A"), (900, "A")],
    }
    events = [(who, *entry, None) for who, entries in odd.items() for entry in entries]
    records = timelines(population() + events)
    design = Design.of(records, 0.2, seed=0)
    kept = {records.ids[patient] for patient in design.patients} & set(odd)
    assert kept == {"late paperwork", "just known case", "just long enough"}
    assert design.notices == [
        "Left out 1 patient with entries over two months after death.",
        "Left out 2 cases with no entry 6 months before a dated diagnosis.",
        "Left out 1 control with under 18 months of records.",
        "Left out 1 control whose records miss the cases' dates.",
    ]


def test_controls_are_sampled_beyond_twenty_a_case():
    design = Design.of(timelines(population(cases=25)), 0.2, seed=0)
    assert (~design.is_case).sum() == 500
    assert design.notices[-1].startswith("Sampled 500 of 1,")


def test_too_few_cases_are_refused():
    with pytest.raises(Refusal, match="give 19 cases, and training needs at least 20"):
        Design.of(timelines(population(cases=19)), 0.2, seed=0)


@pytest.mark.parametrize(
    "code",
    ["C25.0", "c250", "ICD10CM/C25.9", "ICD10:C25.1", CASE, "DIAGNOSIS//ICD//9//1570", "157.9"],
)
def test_a_diagnosis_is_found_however_it_is_written(code):
    assert is_case_code(code, PRESETS["pancreatic"].codes)


@pytest.mark.parametrize(
    "code",
    [
        "C25.4",
        "C25",
        "PROCEDURE//ICD//9//157",
        "DRG//157",
        "SNOMED/157001",
        "ITEM//1570",
        "C250 mg",
    ],
)
def test_a_code_that_only_looks_like_it_is_not(code):
    assert not is_case_code(code, PRESETS["pancreatic"].codes)


def test_presets_and_codes_of_other_systems():
    assert disease_of(["Liver"]) == disease_of(["C22.0", " 155.0", ""])
    assert disease_of(["liver"]).name == "Liver cancer"
    assert is_case_code("SNOMED//363418001", disease_of(["363418001"]).codes)
    assert is_case_code("DRG//157", ["DRG//157"])
    with pytest.raises(Refusal, match="pancreatic, liver"):
        disease_of([""])
