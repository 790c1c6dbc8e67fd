"""Backends fit one sub-model per feature subset, predict with them, and store them."""
