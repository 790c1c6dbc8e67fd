"""Removal and ranking, against full forward passes and scikit-learn's AUC."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import roc_auc_score

from explainers.selection.network import GatedNetwork
from explainers.selection.removal import remove_greedily, score_single_features

COLUMN_FEATURES = np.array([0, 1, 2, 2, 2, 3, 4, 5, 6, 7])


def make_problem(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(400, 10)) * (rng.random((400, 10)) < 0.3)
    network = GatedNetwork.initialize(10, 0.3, np.array([0.4]), rng)
    network.weights[0] *= rng.permutation(np.geomspace(0.02, 1, 10))[:, None]
    network.is_open[COLUMN_FEATURES == 5] = False
    scores = network.predict_log_odds(sparse.csr_array(X))
    events = scores + scores.std() * rng.normal(size=400) > scores.mean()
    return network, X, events, rng.uniform(0.5, 2, 400)


def predict_with_features(network, X, features):
    return network.predict_log_odds(sparse.csr_array(X * np.isin(COLUMN_FEATURES, list(features))))


@pytest.mark.parametrize(("seed", "max_count"), [(0, 8), (1, 8), (2, 8), (3, 1)])
def test_removal_follows_the_papers_rule(seed, max_count):
    network, X, events, weights = make_problem(seed)

    def compute_auc(features):
        return roc_auc_score(
            events, predict_with_features(network, X, features).round(9), sample_weight=weights
        )

    expected = {0, 1, 2, 3, 4, 6, 7}
    initial_auc = compute_auc(expected)
    while len(expected) > 1:
        reduced = max((expected - {feature} for feature in sorted(expected)), key=compute_auc)
        if initial_auc - compute_auc(reduced) >= 0.006 and len(expected) <= max_count:
            break
        expected = reduced

    remaining, auc_drop = remove_greedily(
        network, sparse.csr_array(X), events, weights, COLUMN_FEATURES, max_count
    )
    assert remaining == sorted(expected)
    assert len(remaining) < 7
    assert auc_drop == pytest.approx(initial_auc - compute_auc(expected), abs=1e-4)
    assert (auc_drop < 0.006) == (max_count == 8)


def test_a_feature_alone_is_the_network_with_the_rest_at_zero():
    network, X, _, _ = make_problem(0)
    expected = [predict_with_features(network, X, [feature]) for feature in (0, 1, 2, 3, 4, 6, 7)]
    assert_allclose(
        list(score_single_features(network, sparse.csr_array(X), COLUMN_FEATURES)), expected
    )
