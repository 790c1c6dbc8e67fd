"""Features from dated health records in the MEDS layout (Jia et al. 2023, section 4.1)."""
