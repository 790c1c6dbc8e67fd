"""A random forest that shares its splits between feature subsets."""
