"""Trained models: training, validation, and the model folder on disk."""
