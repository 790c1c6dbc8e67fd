"""The analytic gradients, against finite differences of a reference implementation of the loss."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import approx_fprime

from explainers.selection.gates import GatedLayer, InputMask
from explainers.selection.kernels import ADAM_BETA1
from explainers.selection.network import GatedNetwork

DECAY, PENALTY = 0.01, 0.003


@pytest.mark.parametrize("outputs", [1, 2])
def test_gradients_match_finite_differences_with_gates_as_real_numbers(outputs):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12, 5)) * (rng.random((12, 5)) < 0.6)
    rows, row_weights = np.array([0, 2, 3, 7, 8, 11]), rng.random(6)
    targets = rng.integers(2, size=(6, outputs)).astype(float)
    network = GatedNetwork.initialize(5, 0.6, np.full(outputs, 0.3), rng)
    network.is_open[[1, 4]] = False
    inputs = [network.is_open, np.ones(64, bool), np.ones(20, bool)]
    layers = list(map(GatedLayer, network.weights, network.biases, inputs, strict=True))
    for layer in layers:
        layer.latent[rng.random(layer.latent.shape) < 0.3] = -0.5
        layer.gated *= layer.latent >= 0
    weights = [layer.weights.copy() for layer in layers]
    gates = [(layer.latent >= 0).astype(float) for layer in layers]
    biases = [bias.copy() for bias in network.biases]
    input_gates = network.is_open.astype(float)

    def compute_loss():
        hidden = X[rows] * input_gates
        for weight, gate, bias in zip(weights, gates, biases, strict=True):
            sums = hidden @ (weight * gate) + bias
            hidden = np.tanh(sums)
        total = row_weights @ (np.logaddexp(0, sums) - targets * sums).sum(axis=1)
        total += DECAY / 2 * sum((weight**2).sum() for weight in weights)
        return total + PENALTY * sum(gate.sum() for gate in gates)

    def differentiate(array):
        start = array.copy()

        def evaluate_at(values):
            array.flat = values
            return compute_loss()

        gradient = approx_fprime(start.ravel(), evaluate_at, 1e-7)
        array[:] = start
        return gradient.reshape(array.shape)

    gradients = network.compute_gradients(sparse.csr_array(X), rows, targets, row_weights)
    for layer, *pair in zip(layers, *gradients, strict=True):
        layer.step(*pair, np.array([0.1, DECAY, 0.01, PENALTY]))

    # After the first step, each optimiser's state equals the gradient that it received.
    assert_allclose(layers[0].input_gradient, differentiate(input_gates), atol=1e-5)
    assert (np.abs(layers[0].input_gradient) > 1e-3).all()
    for layer, weight, gate, bias in zip(layers, weights, gates, biases, strict=True):
        assert_allclose(layer.velocity, differentiate(weight), atol=1e-5)
        assert_allclose(layer.first_moment / (1 - ADAM_BETA1), differentiate(gate), atol=1e-5)
        assert_allclose(layer.bias_velocity, differentiate(bias), atol=1e-5)
        assert_allclose(layer.gated, (weight - 0.1 * layer.velocity) * (layer.latent >= 0))


def test_the_network_has_the_papers_shape_and_refuses_another_width():
    network = GatedNetwork.initialize(7, 1.0, np.array([0.5]), np.random.default_rng(0))
    assert [layer.shape for layer in network.weights] == [(7, 64), (64, 20), (20, 1)]
    with pytest.raises(ValueError, match="7 columns"):
        network.predict_log_odds(sparse.csr_array(np.ones((2, 8))))


def test_recently_closed_gate_is_still_selected():
    mask = InputMask(2)
    mask.latent[1] = -0.1
    history = []
    for _ in range(8):
        mask.step(np.zeros(2), 0.0, None)
        history.append(bool(mask.select_features(None)[1]))
    assert history == [True] * 6 + [False] * 2  # 0.9 ** 7 is the first power below a half
