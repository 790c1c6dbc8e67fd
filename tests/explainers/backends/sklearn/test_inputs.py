"""Labels, backgrounds and pipelines as scikit-learn's users pass them."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from explainers import Explainer, Forest
from explainers.errors import Refusal

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(80, 3)), columns=["a", "b", "c"])
Y = X.a + RNG.normal(size=80) > 0
WEIGHTS = RNG.uniform(0.1, 3, 80)


@pytest.mark.parametrize("learner", [Forest(trees=5), LogisticRegression()])
def test_survival_labels_are_refused(learner):
    labels = np.rec.fromarrays([Y, WEIGHTS], names=["event", "time"])
    with pytest.raises(Refusal, match="structured array"):
        Explainer(learner).fit(X, labels)


def test_a_background_is_matched_to_the_model_by_name():
    model = LogisticRegression().fit(X, Y)
    expected, reordered = (
        Explainer(model, marginals="perturb").fit(background).explain(X[:1])[0]
        for background in (X, X[["c", "a", "b"]])
    )
    assert reordered.prediction == pytest.approx(model.predict_proba(X[:1])[0, 1])
    pd.testing.assert_series_equal(reordered.contributions, expected.contributions)
    with pytest.raises(Refusal, match="no column b"):
        Explainer(model, marginals="perturb").fit(X[["a", "c"]])


@pytest.mark.parametrize("scaler_request", [True, False, None])
def test_a_pipeline_is_weighted_with_metadata_routing_on(scaler_request):
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    expected = clone(pipeline).fit(
        X,
        Y,
        logisticregression__sample_weight=WEIGHTS,
        standardscaler__sample_weight=WEIGHTS if scaler_request else None,
    )
    with config_context(enable_metadata_routing=True):
        pipeline[0].set_fit_request(sample_weight=scaler_request)
        risks = Explainer(pipeline, n_jobs=1).fit(X, Y, WEIGHTS).predict(X)
    assert risks == pytest.approx(expected.predict_proba(X)[:, 1])
