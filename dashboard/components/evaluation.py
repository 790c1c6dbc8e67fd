"""The buttons beside the bars. assets/evaluation.js draws them, and assets/outbox.js saves."""

from collections.abc import Collection, Mapping
from typing import Any

from flask import request
from pydantic import BaseModel, ValidationError

from dashboard.components.widgets import EvaluationPanel
from dashboard.figures.contributions import ROW_HEIGHT
from dashboard.studies.answers import AnswerState
from explainers.errors import Refusal
from explainers.explained import ExplainedPatient

REVISION_HEADER = "X-Revision"


class Letter[Case, Content](BaseModel):
    """What assets/outbox.js posts."""

    case: Case
    answer: Content


def posted_letter[Case, Content](kind: type[Letter[Case, Content]]) -> Letter[Case, Content]:
    try:
        return kind.model_validate_json(request.get_data(), strict=True)
    except ValidationError:
        raise Refusal("The answer could not be read. Reload the page and give it again.") from None


def get_request_revision() -> int:
    """How many saves the tab had seen confirmed when it sent the current request.

    What is read for this request includes those. The tab lays any later ones over it.
    """
    return request.headers.get(REVISION_HEADER, 0, type=int)


def evaluation_panel(
    shown: ExplainedPatient,
    answers: Mapping[str, AnswerState],
    save_url: str | None,
    case: Any,
    features: Collection[str] | None = None,
    shortcuts: bool = False,
) -> EvaluationPanel:
    """Each answer is posted to `save_url` with `case`, which must say both what and who.

    An answer that waits out a lapsed sign-in would otherwise pass to whoever signs in next.
    Without `save_url` the panel is a preview. Only `features` are rated, or else all.
    """
    rows = [
        {
            "feature": bar.field,
            "name": f"{bar.label} {bar.value}",
            "rated": features is None or bar.field in features,
        }
        for bar in shown.bars
    ]
    return EvaluationPanel(
        id="evaluation",
        rows=rows,
        rowHeight=ROW_HEIGHT,
        answers={name: each.model_dump() for name, each in answers.items()},
        revision=get_request_revision(),
        saveUrl=save_url,
        case=case,
        shortcuts=shortcuts,
    )
