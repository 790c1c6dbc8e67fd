"""Synthetic explanations, and shortcuts that the tests of studies share."""

import numpy as np

from dashboard.db.accounts import Account
from dashboard.studies import raters, rating
from dashboard.studies.design import Design, Plan
from dashboard.studies.ratings import Answers, Rating, Ratings, StudyCase
from dashboard.studies.store import State, create_study
from explainers.explained import Bar, ExplainedPatient, Interaction, ModelStamp, Outcome

STAMP = ModelStamp(
    name="toy",
    version="v1",
    title="Toy model",
    outcome=Outcome(event="Recurrence", no_event="No recurrence", phrase="have a recurrence"),
    synthetic=True,
)
LABELS = {"nodes": "Positive nodes", "size": "Tumour size", "age": "Age"}


def explained(number=0, prediction=0.7, labels=LABELS, **changes):
    shares = np.random.default_rng(number).dirichlet(np.ones(len(labels))) * (prediction - 0.4)
    values = dict.fromkeys(labels, f"level {number}")
    bars = [
        Bar(
            field=field,
            label=labels[field],
            value=values[field],
            phrase=f"{field} {values[field]}",
            contribution=share,
            alone=share / 2,
            range=(share - 0.01, share + 0.02),
        )
        for field, share in zip(labels, shares, strict=True)
    ]
    return ExplainedPatient(
        model=STAMP,
        id=f"P{number}",
        values=values,
        labels=labels,
        prior=0.4,
        prediction=prediction,
        bars=tuple(sorted(bars, key=lambda bar: -abs(bar.contribution))),
        interactions=(Interaction(features=tuple(labels)[:2], value=0.02),),
    ).model_copy(update=changes)


def add_account(database, name):
    with database.write() as session:
        session.add(account := Account(name=name, role="clinician"))
    return account.id, name


def toy_design(cases=3, features=LABELS, **plan):
    return Design(source="list", plan=Plan(cases=cases, **plan), model=STAMP, features=features)


def toy_cases(count=3, decoys=0):
    return [
        StudyCase(f"secret-{n}", n % 2 == 0, True, explained(n, id=""), decoy=n >= count)
        for n in range(count + decoys)
    ]


def toy_study(database, name="toy", state=State.OPEN, **choices):
    design = toy_design(**choices)
    cases = toy_cases(design.plan.cases, design.plan.decoys)
    return create_study(database, "tester", name, design, cases, state)


def started_rater(database, study, name="Simulated 1"):
    """The rater's id, their token, and their assignments in order."""
    [(rater_id, token)] = raters.invite(database, "tester", study.id, [name]).items()
    rating.start(database, rater_id, consents=True)
    steps = rating.sitting(database, rater_id).steps
    return rater_id, token, [step.assignment_id for step in steps]


def ratings_of(verdicts, cases=None, estimates=()):
    """From (raters, cases, features) places in VERDICTS, with -1 for a missing answer."""
    verdicts = np.asarray(verdicts)
    rater_count, case_count, feature_count = verdicts.shape
    features = {f"f{n}": f"Feature {n}" for n in range(feature_count)}
    return Ratings(
        "simulated",
        Design(source="import", features=features),
        features,
        [f"Simulated {n}" for n in range(rater_count)],
        cases or [StudyCase(str(n + 1), None, None) for n in range(case_count)],
        Answers.of(
            [Rating(*at, verdicts[at]) for at in np.ndindex(verdicts.shape) if verdicts[at] >= 0]
        ),
        list(estimates),
    )
