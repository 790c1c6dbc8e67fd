"""Saving what a rater thinks of one bar. The patient page and studies share this one path."""

from collections.abc import Iterable, Sequence
from typing import Any, Final, Literal, Self

from pydantic import BaseModel, Field, field_validator, model_validator
from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from dashboard.db.base import now
from dashboard.db.studies import Assignment, CurrentAnswer, PastAnswer
from dashboard.db.tokens import new_token

CLINIC = "clinic"
LONGEST_COMMENT = 2000

Verdict = Literal["agree", "disagree", "cannot_judge"]
WITHDRAWN: Final = "withdrawn"  # a verdict in the history only: the bar has no current answer
Reason = Literal["direction", "too_large", "too_small"]

ANSWER_HISTORY = select(
    PastAnswer.feature, PastAnswer.verdict, PastAnswer.reason, PastAnswer.comment
).order_by(PastAnswer.id)


class AnswerState(BaseModel):
    """What the evaluation panel holds for one bar."""

    feature: str
    verdict: Verdict | Literal["withdrawn"]
    reason: Reason | None = None
    comment: str = Field(default="", max_length=LONGEST_COMMENT)


class Answer(AnswerState):
    """A request to change one bar's answer."""

    # The browser sends a retry under the same id, and an id is acted on only once.
    request_id: str = Field(default_factory=new_token, pattern=r"^[!-~]{1,100}$")

    @field_validator("comment")
    @classmethod
    def _storable(cls, comment: str) -> str:
        return storable(comment).strip()

    @model_validator(mode="after")
    def _only_disagreement_has_a_reason(self) -> Self:
        if self.verdict != "disagree":
            self.reason = None
        return self


def storable(text: str) -> str:
    """PostgreSQL cannot keep the null character."""
    return text.replace("\0", "")


def predicts_event(risk: float) -> bool:
    """The predicted class is the likelier one."""
    return risk > 0.5


def record_answer(session: Session, assignment: Assignment, answer: Answer) -> None:
    """The caller has locked `assignment`, so the history's last word is the current answer."""
    repeated = exists().where(
        PastAnswer.assignment_id == assignment.id, PastAnswer.request_id == answer.request_id
    )
    if session.scalar(select(repeated)):
        return
    columns = {
        "assignment_id": assignment.id,
        "at": now(),
        **answer.model_dump(exclude={"request_id"}),
    }
    session.add(PastAnswer(request_id=answer.request_id, **columns))
    if answer.verdict == WITHDRAWN:
        key = {"assignment_id": assignment.id, "feature": answer.feature}
        session.execute(delete(CurrentAnswer).filter_by(**key))
    else:
        session.merge(CurrentAnswer(**columns))


def load_answer_states(session: Session, assignment_id: int) -> dict[str, AnswerState]:
    return replay_history(session.execute(ANSWER_HISTORY.filter_by(assignment_id=assignment_id)))


def replay_history(rows: Iterable[Sequence[Any]]) -> dict[str, AnswerState]:
    """Each feature's last verdict, withdrawals included, from `rows` in the order given.

    A disagreement's reason and comment outlast later verdicts, so that Disagree restores them.
    """
    states: dict[str, AnswerState] = {}
    for feature, verdict, reason, comment in rows:
        if verdict != "disagree" and not comment and feature in states:
            states[feature].verdict = verdict
        else:
            states[feature] = AnswerState(
                feature=feature, verdict=verdict, reason=reason, comment=comment
            )
    return states
