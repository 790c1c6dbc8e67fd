"""Numba kernels that grow and evaluate one tree for many feature subsets at once."""
