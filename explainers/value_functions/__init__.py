"""Value functions: marginal predictions by refitting or by perturbation."""
