"""The mathematics of IME, as linear maps over marginal predictions from any value function."""
