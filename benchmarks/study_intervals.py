"""How often a study's 95% interval covers the true rate: `python -m benchmarks.study_intervals`.

The studies are simulated, with 20 cases and 9 features. The log-odds of agreeing is 2.6 plus normal
effects of the case, the bar and the rater, whose spreads are assumed.
"""

import numpy as np
from scipy.special import expit
from tabulate import tabulate

from dashboard.studies.bootstrap import wilson_interval
from dashboard.studies.design import Design
from dashboard.studies.ratings import AGREE, DISAGREE, Answers, Rating, Ratings, StudyCase
from dashboard.studies.results import analyse

STUDIES, CASES, FEATURES = 1000, 20, 9
MEAN, CASE_SPREAD, BAR_SPREAD, RATER_SPREAD = 2.6, 0.8, 0.8, 0.7


def simulated(rng: np.random.Generator, raters: int) -> Ratings:
    logit = MEAN + rng.normal(0, CASE_SPREAD, (CASES, 1))
    logit = logit + rng.normal(0, BAR_SPREAD, (CASES, FEATURES))
    chance = expit(logit + rng.normal(0, RATER_SPREAD, (raters, 1, 1)))
    verdicts = np.where(rng.random(chance.shape) < chance, AGREE, DISAGREE)
    return Ratings(
        "simulated",
        Design(source="import"),
        {str(feature): "" for feature in range(FEATURES)},
        [str(rater) for rater in range(raters)],
        [StudyCase(str(case), None, None) for case in range(CASES)],
        Answers.of([Rating(*at, verdict) for at, verdict in np.ndenumerate(verdicts)]),
    )


def main() -> None:
    rng = np.random.default_rng(0)
    spread = np.linalg.norm([CASE_SPREAD, BAR_SPREAD, RATER_SPREAD])
    truth = expit(rng.normal(MEAN, spread, 10**7)).mean()
    rows = []
    for raters in (3, 5, 10):
        found = [analyse(simulated(rng, raters)).overall for _ in range(STUDIES)]
        ours = [each.interval for each in found]
        wilsons = [wilson_interval(each.agreed, each.ratings) for each in found]
        covered = [np.mean([low <= truth <= high for low, high in of]) for of in (ours, wilsons)]
        rows.append([raters, *covered])
    print(tabulate(rows, ["Raters", "Reported interval", "Wilson alone"], floatfmt=".1%"))


if __name__ == "__main__":
    main()
