from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.settings import SAMPLE_DATA
from explainers.backends import disk_cache
from explainers.backends.sklearn import persistence
from explainers.errors import Refusal
from explainers.learners import LEARNERS
from explainers.models import recipe
from explainers.models.options import TrainingOptions
from explainers.models.training import Training
from explainers.progress import ignore_progress
from explainers.service import Service
from explainers.value_functions import refit
from tests.models.helpers import DEFAULTS, made_up_cohort


@given(st.integers(20, 200), st.floats(0, 0.9), st.integers(0, 99))
def test_each_outcome_is_held_out_in_its_share(rows, share, seed):
    cohort = made_up_cohort(rows, seed=seed)
    held_out = recipe.draw_held_out(cohort, share, seed)
    assert abs(held_out.sum() - share * rows) <= 0.5 + 1e-9
    for outcome in (0, 1):
        alike = cohort.y == outcome
        assert abs(held_out[alike].sum() - share * alike.sum()) <= 1


def test_held_out_values_take_no_part_in_the_fit(service):
    cohort = made_up_cohort()
    held_out = Training.of(cohort, DEFAULTS).held_out
    cohort.X.loc[held_out, "age"] = "High"
    first, second = service.model("small"), service.train("other", cohort, DEFAULTS)
    patients = first.held_out()
    assert np.array_equal(
        service.risks(first, patients).contributions, service.risks(second, patients).contributions
    )


def test_weights_reach_the_prior_and_unknown_outcomes_reach_nothing(service):
    cohort = made_up_cohort()
    weights = np.where(cohort.y, 1.0, 3.0)
    weights[np.flatnonzero(cohort.y == 0)[:20]] = 0
    model = service.train("weighted", replace(cohort, weights=weights), DEFAULTS)
    expected = np.average(cohort.y, weights=weights)
    assert model.card.prior == pytest.approx(expected)
    assert service.risks(model, model.held_out()).prior == pytest.approx(expected, abs=0.01)
    assert len(model.held_out()) + len(model.fitted.y) == model.card.patients == 280


def test_the_version_follows_cohort_schema_and_options():
    cohort = made_up_cohort()
    other_value = made_up_cohort()
    other_value.X.iloc[0, 0] = None
    trainings = [
        (cohort, DEFAULTS),
        (other_value, DEFAULTS),
        (replace(cohort, weights=np.linspace(1, 2, 300)), DEFAULTS),
        (replace(cohort, schema=cohort.schema.changed(title="Another")), DEFAULTS),
        (cohort, TrainingOptions(seed=1)),
        (cohort, TrainingOptions(holdout=0.3)),
        (cohort, TrainingOptions(learner="bayes")),
    ]
    versions = [Training.of(*training).version for training in trainings]
    assert len(set(versions)) == len(trainings)
    assert Training.of(made_up_cohort(), TrainingOptions()).version == versions[0]


def test_training_again_elsewhere_gives_the_same_explanations(service, tmp_path):
    elsewhere = Service(tmp_path / "elsewhere", SAMPLE_DATA)
    first, second = service.model("small"), elsewhere.train("small", made_up_cohort(), DEFAULTS)
    assert service.explain(first, first.held_out()) == elsewhere.explain(second, second.held_out())


def leaf_size(rows, risk, features=4):
    cohort = made_up_cohort(rows, features)
    codes = np.column_stack([column.cat.codes for _, column in cohort.X.items()])
    y = np.random.default_rng(1).random(rows) < risk(codes)
    return recipe.choose_leaf_size(replace(cohort, y=y.astype(int)), seed=0)


def rare_and_crisp(codes):
    return 0.01 + 0.9 * (codes[:, :5] == 2).all(axis=1)


def test_leaves_are_small_for_a_crisp_rule_large_for_noise_and_grow_with_the_cohort():
    assert leaf_size(400, lambda codes: codes[:, :3].sum(axis=1) % 2) == 2
    assert leaf_size(400, lambda codes: 0.4) >= 20
    assert leaf_size(10_000, lambda codes: 0.2 + 0.2 * codes[:, 0]) >= 50


def test_rare_events_get_finer_leaves_as_far_as_memory_allows(monkeypatch):
    assert leaf_size(6000, rare_and_crisp, features=6) <= 10
    monkeypatch.setattr(recipe, "MEMORY_BUDGET_MB", 5)
    assert leaf_size(6000, rare_and_crisp, features=6) > 10


@pytest.mark.parametrize("learner", [name for name in LEARNERS if name != "forest"])
def test_every_learner_trains_and_explains_alike_after_a_restart(service, learner):
    cohort = made_up_cohort(150, features=2)
    cohort.X.iloc[:5, 1] = None
    model = service.train(learner, cohort, TrainingOptions(learner=learner))
    restarted = Service(service.store.root, SAMPLE_DATA)
    patients = [model.record("a", ["High", "Low"]), model.record("b", ["Low", None])]
    high, low = restarted.explain(restarted.model(learner), patients)
    assert [high, low] == service.explain(model, patients)
    assert (model.folder / "extras").exists() == (learner != "tree")
    assert high.bars[0].field == "age"
    assert high.prediction > high.prior > low.prediction
    assert [bar.field for bar in low.bars] == ["age"]
    assert model.card.validations[1].scores.auc.value > 0.65


@pytest.mark.parametrize("fault", [None, "missing", "damaged", "other release", "other class"])
def test_stored_sub_models_spare_the_refit_and_are_never_relied_on(service, monkeypatch, fault):
    model = service.train("kept", made_up_cohort(), TrainingOptions(learner="logistic"))
    patients, file = model.held_out(), model.folder / "extras" / "classifiers.npz"
    expected = service.explain(model, patients)
    if fault == "missing":
        file.unlink()
    elif fault == "damaged":
        file.write_bytes(file.read_bytes()[:-200])
    elif fault == "other release":
        monkeypatch.setattr(persistence, "STATE_VERSION", 0)
    elif fault == "other class":
        np.savez(file, **{**np.load(file), "text": np.frombuffer(b'[{"Path": []}]', np.uint8)})

    def steps_after_a_restart():
        steps, restarted = set(), Service(service.store.root, SAMPLE_DATA)
        shown = restarted.explain(
            restarted.model("kept"), patients, progress=lambda done, step: steps.add(step)
        )
        assert shown == expected
        return steps

    assert ("Fitting sub-models" in steps_after_a_restart()) == bool(fault)
    assert "Fitting sub-models" not in steps_after_a_restart()


def test_more_patterns_than_can_be_kept_are_refused_to_a_page_but_explained_in_turn(
    service, monkeypatch
):
    model = service.train("wide", made_up_cohort(40, features=16), TrainingOptions(holdout=0))
    monkeypatch.setattr(refit, "MEMORY_BUDGET_MB", 0)
    monkeypatch.setattr(disk_cache, "DISK_BUDGET_MB", 0)
    gaps = [[None] + ["Low"] * 15, ["Low"] * 15 + [None], [None] + ["High"] * 15]
    patients = [model.record(str(number), levels) for number, levels in enumerate(gaps)]
    with pytest.raises(Refusal, match="2 different sets of unknown values"):
        model.prepare(model.patterns(patients), "ime", ignore_progress)
    shown = service.explain(model, patients)
    assert [(it.id, it.values) for it in shown] == [(it.id, it.values) for it in patients]
    assert [it.prediction for it in shown] == pytest.approx(
        model.explainer.predict(model.inputs(patients))
    )


def test_without_a_held_out_share_the_card_rests_on_cross_validation(service):
    model = service.train("whole", made_up_cohort(), TrainingOptions(holdout=0))
    assert [it.kind for it in model.card.validations] == ["cross_validated"]
    assert (model.held_out(), model.card.overview_of) == ([], "300 patients of the cohort")


def test_cross_validation_finds_nothing_in_noise(service):
    cohort = made_up_cohort(features=6)
    shuffled = replace(cohort, y=np.random.default_rng(0).permutation(cohort.y))
    auc = service.train("noise", shuffled, DEFAULTS).card.validations[1].scores.auc
    assert auc.low < 0.5


def test_a_selected_model_is_narrow_and_judged_on_held_out_patients_alone(service):
    model = service.train("narrow", made_up_cohort(1000, 40), TrainingOptions(select=True))
    assert "age" in model.schema.names == list(model.card.selection.features)
    assert len(model.card.not_selected) == 40 - len(model.schema.names) > 0
    assert [it.kind for it in model.card.validations] == ["held_out"]
    assert model.card.selection.test_rows == len(model.held_out())


@pytest.mark.parametrize(
    ("cohort", "options", "cause"),
    [
        (made_up_cohort(20), {}, "at least 10 patients with the event"),
        (made_up_cohort(features=101), {}, "101 features"),
        (made_up_cohort(), {"holdout": 1}, "between 0 and 0.9"),
        (made_up_cohort(), {"holdout": float("nan")}, "between 0 and 0.9"),
        (made_up_cohort(), {"holdout": 0, "select": True}, "hold some out"),
        (made_up_cohort(), {"seed": -1}, "seed"),
        (made_up_cohort(), {"learner": "oracle"}, "one of forest"),
    ],
)
def test_what_cannot_be_trained_is_refused_before_the_start(service, cohort, options, cause):
    with pytest.raises(Refusal, match=cause):
        service.estimate(cohort, TrainingOptions(**options))
    with pytest.raises(Refusal, match=cause):
        service.train("refused", cohort, TrainingOptions(**options))
    assert service.store.names() == ["small"]


def test_the_estimate_says_what_training_then_does(service):
    plan, card = service.estimate(made_up_cohort(), DEFAULTS), service.model("small").card
    assert (plan.sampled, plan.subsets, plan.held_out_rows) == (False, 7, 60)
    assert (card.sampled, card.subsets, card.held_out_rows) == (False, 7, 60)
    assert "will be exact" in plan.summary
    assert "will be sampled" in service.estimate(made_up_cohort(features=20), DEFAULTS).summary


def test_refitting_on_a_dask_cluster_gives_the_same_model(service):
    distributed = pytest.importorskip("distributed")
    options, cohort = TrainingOptions(learner="tree"), made_up_cohort(features=4)
    alone = service.train("alone", cohort, options)
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        spread = service.train("spread", cohort, options, scheduler=cluster.scheduler_address)
        tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(tasks) == 2
    assert sum(tasks.values()) > 0
    assert spread.version == alone.version
    assert spread.card.overview == alone.card.overview
    assert spread.card.validations == alone.card.validations
