"""SPSS, Stata and SAS data sets, with their labels and missing-value codes."""
