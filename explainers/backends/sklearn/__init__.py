"""Any scikit-learn classifier or pipeline, refitted on each feature subset."""
