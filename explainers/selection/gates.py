"""BinMask's gates and their optimisers. A gate is open while its latent is not negative."""

import numpy as np

from explainers.selection.kernels import (
    ADAM_BETA1,
    ADAM_BETA2,
    ADAM_EPSILON,
    MOMENTUM,
    Flags,
    Floats,
    update_layer,
)

INITIAL_WEIGHT_LATENT = 0.3
INITIAL_INPUT_LATENT = 0.05
SMOOTHING = 0.9


class GatedLayer:
    """One layer's weights, with a gate on each. A step changes the network's arrays in place."""

    def __init__(self, gated: Floats, bias: Floats, is_open: Flags) -> None:
        self.gated, self.bias, self.is_open = gated, bias, is_open
        self.weights = gated.copy()
        self.latent = np.full_like(gated, INITIAL_WEIGHT_LATENT)
        self.velocity, self.first_moment, self.second_moment = (
            np.zeros_like(gated) for _ in range(3)
        )
        self.bias_velocity = np.zeros_like(bias)
        self.input_gradient = np.zeros(len(gated), gated.dtype)

    def step(self, gated_gradient: Floats, bias_gradient: Floats, settings: Floats) -> None:
        """`settings` are the weights' rate and decay, then the gates' rate and penalty."""
        state = (
            self.weights,
            self.latent,
            self.gated,
            self.velocity,
            self.first_moment,
            self.second_moment,
        )
        update_layer(gated_gradient, self.is_open, *state, settings, self.input_gradient)
        self.bias_velocity = MOMENTUM * self.bias_velocity + bias_gradient
        self.bias -= settings[0] * self.bias_velocity


class InputMask:
    """One gate per feature, optimised by Adam."""

    def __init__(self, feature_count: int) -> None:
        self.latent = np.full(feature_count, INITIAL_INPUT_LATENT)
        self.first_moment, self.second_moment = np.zeros(feature_count), np.zeros(feature_count)
        self.smoothed = np.ones(feature_count)

    @property
    def is_open(self) -> Flags:
        return self.latent >= 0

    @property
    def is_active(self) -> Flags:
        """Whether each gate can still open: below -0.5 the input's weights have decayed."""
        return self.latent > -0.5

    def step(self, gradient: Floats, rate: float, count: int | None) -> None:
        """Take an Adam step. With `count`, then shift all latents to open that many gates."""
        self.first_moment += (1 - ADAM_BETA1) * (gradient - self.first_moment)
        self.second_moment += (1 - ADAM_BETA2) * (gradient * gradient - self.second_moment)
        self.latent -= rate * self.first_moment / (np.sqrt(self.second_moment) + ADAM_EPSILON)
        if count is not None and count < len(self.latent):
            boundary_values = np.partition(self.latent, (-count - 1, -count))[[-count - 1, -count]]
            self.latent -= boundary_values.mean()
        self.latent.clip(-1, 1, out=self.latent)
        self.smoothed += (1 - SMOOTHING) * (self.is_open - self.smoothed)

    def select_features(self, count: int | None) -> Flags:
        if count is None:
            return self.smoothed >= 0.5
        ranking = np.lexsort((-self.latent, -self.smoothed))
        return np.isin(np.arange(len(ranking)), ranking[:count])
