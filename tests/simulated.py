"""A study whose raters are simulated over HTTP."""

from dashboard.components.rater_view import ANSWERS_URL
from dashboard.studies import raters, rating
from dashboard.studies.design import Plan
from dashboard.studies.drawing import choose_cases, explain_cases
from dashboard.studies.store import State, create_study

__all__ = ["ANSWERS_URL", "started_study"]


def started_study(database, service, names, study_name="Simulated", model="rotterdam"):
    """The study, and for each rater the link's token and the ids of their cases."""
    model = service.model(model)
    choice = choose_cases(model, Plan(cases=4), None)
    explained = explain_cases(service, model, choice)
    study = create_study(database, "test", study_name, choice.design, explained, State.OPEN)
    seats = []
    for rater_id, token in raters.invite(database, "test", study.id, names).items():
        rating.start(database, rater_id, consents=True)
        steps = rating.sitting(database, rater_id).steps
        seats.append((token, [step.assignment_id for step in steps]))
    return study, seats
