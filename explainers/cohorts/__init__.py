"""Schemas, and reading patients and cohorts from the files in which they arrive."""
