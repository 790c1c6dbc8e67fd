"""Working out a schema from a cohort that has none."""
