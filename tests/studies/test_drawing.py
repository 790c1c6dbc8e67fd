from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.settings import SAMPLE_DATA
from dashboard.studies.decoys import decoy_of
from dashboard.studies.design import Plan
from dashboard.studies.drawing import choose_cases, explain_cases, read_case_list
from dashboard.studies.sampling import KINDS, Candidate, balanced_sample, decoy_sample
from explainers.errors import Refusal
from explainers.service import Service
from tests.studies.helpers import STAMP, explained

LIST = (
    "id,age,meno,size,grade,nodes,pgr,er,outcome\n"
    "007,46,0,32,3,5,210,145,yes\n"
    "008,61,1,15,2,0,0,145,no\n"
    "009,72,1,60,3,12,,,\n"
)


@pytest.fixture(scope="module")
def service(built_home):
    return Service(built_home / "models", SAMPLE_DATA)


@pytest.fixture
def model(service):
    return service.model("rotterdam")


def draw(service, model, listed=None, **plan):
    records = listed and read_case_list(listed.encode(), "list.csv", model.schema).records
    return explain_cases(service, model, choose_cases(model, Plan(**plan), records))


def candidates(sizes, values=lambda place: place):
    kinds = [kind for kind, size in zip(KINDS, sizes, strict=True) for _ in range(size)]
    return [Candidate(place, kind, values(place)) for place, kind in enumerate(kinds)]


def test_the_default_is_five_held_out_cases_of_each_kind(service, model):
    cases = draw(service, model)
    kinds = Counter((case.outcome, case.shown.prediction > 0.5) for case in cases)
    assert kinds == dict.fromkeys(KINDS, 5)
    held_out = [(record.values, record.outcome) for record in model.held_out()]
    assert all((case.shown.values, case.outcome) in held_out for case in cases)
    assert len({str(case.shown.values) for case in cases}) == 20


def test_the_seed_decides_the_cases_and_decoys_do_not_change_them(model):
    def chosen(**plan):
        return choose_cases(model, Plan(cases=8, **plan)).records

    assert chosen(decoys=3)[:8] == chosen() != chosen(seed=1)


def test_decoys_are_other_patients_with_altered_bars(service, model):
    cases = draw(service, model, cases=8, decoys=4)
    assert [case.decoy for case in cases] == [False] * 8 + [True] * 4
    assert len({str(case.shown.values) for case in cases}) == 12
    decoy = cases[-1].shown
    [real] = service.explain(model, [model.record("", list(decoy.values.values()))])
    assert decoy.prediction == pytest.approx(real.prediction)
    assert real.bars and real.interactions and decoy.interactions
    assert all(a.field != b.field for a, b in zip(real.bars, decoy.bars, strict=True))
    order = list(decoy.values).index
    for term in real.interactions + decoy.interactions:
        assert list(term.features) == sorted(term.features, key=order)


@given(st.integers(2, 13), st.integers(0, 1000))
def test_a_decoy_keeps_every_figure_and_moves_every_bar(count, seed):
    real = explained(seed, labels={f"f{n}": f"Feature {n}" for n in range(count)})
    decoy = decoy_of(real, np.random.default_rng(seed))
    figures = {"contribution", "alone", "range"}
    for before, after in zip(real.bars, decoy.bars, strict=True):
        assert before.model_dump(include=figures) == after.model_dump(include=figures)
        assert before.field != after.field
        assert after.label == real.labels[after.field]
    assert {bar.field for bar in decoy.bars} == set(real.labels)


@given(st.lists(st.integers(0, 8), min_size=4, max_size=4), st.integers(1, 30))
def test_a_sample_is_balanced_or_refused_with_a_number_that_works(sizes, count):
    pool, rng = candidates(sizes), np.random.default_rng(0)
    try:
        chosen = balanced_sample(pool, count, STAMP.outcome, rng)
    except Refusal as refusal:
        if "at most" in str(refusal):
            most = int(str(refusal).split("at most ")[1].split()[0])
            assert len(balanced_sample(pool, most, STAMP.outcome, rng)) == most < count
        return
    kinds = [sum(each.kind == kind for each in chosen) for kind in KINDS]
    assert len(set(chosen)) == count
    assert max(kinds) - min(kinds) <= 1


def test_too_few_of_a_kind_is_named():
    message = "need 5 with the outcome “No recurrence” and the prediction “Recurrence”.* only 3"
    with pytest.raises(Refusal, match=message):
        balanced_sample(candidates([9, 9, 9, 3]), 20, STAMP.outcome, np.random.default_rng(0))


def test_a_decoy_is_never_the_twin_of_a_real_case():
    pool = candidates([4, 0, 0, 0], values=lambda place: place // 2)
    with pytest.raises(Refusal, match="Only 2 held-out patients are left for decoys, not 3"):
        decoy_sample(pool, pool[:1], 3, np.random.default_rng(0))


def test_a_list_keeps_its_ids_and_outcomes_out_of_what_is_shown(service, model):
    cases = draw(service, model, LIST)
    found = [(case.label, case.outcome, case.shown.id) for case in cases]
    assert found == [("007", True, ""), ("008", False, ""), ("009", None, "")]
    assert [case.decoy for case in draw(service, model, LIST, decoys=1)] == [False, False, True]


@pytest.mark.parametrize(
    ("listed", "plan", "message"),
    [
        (LIST.replace(",46,", ",460,"), {}, "not used. Row 2: Age"),
        (LIST, {"rated": ("er",)}, "Row 4: every rated feature is unknown"),
        (LIST, {"decoys": 3}, "too few for 3 decoys"),
        (None, {"rated": ("height",)}, "no feature “height”"),
        (None, {"rated": ()}, "at least one feature"),
        (None, {"cases": 0}, "from 1 to 1,000 cases"),
        (None, {"seed": -1}, "cannot be negative"),
        (None, {"decoys": 2, "consent": " "}, "need a consent text"),
    ],
)
def test_a_plan_that_cannot_be_met_is_refused(service, model, listed, plan, message):
    with pytest.raises(Refusal, match=message):
        draw(service, model, listed, **plan)
