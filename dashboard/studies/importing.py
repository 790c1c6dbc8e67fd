"""Answers collected elsewhere, from a file in the layout of Table 5."""

from dataclasses import dataclass

from sqlalchemy import insert

from dashboard.db.audit import audit
from dashboard.db.database import Database
from dashboard.db.studies import Assignment, CurrentAnswer, Rater
from dashboard.studies.import_answers import AnswerCollector
from dashboard.studies.import_columns import ColumnKind, classify_columns
from dashboard.studies.import_sheets import read_answer_tables
from dashboard.studies.ratings import VERDICTS, Ratings
from dashboard.studies.store import State, StoredStudy, add_cases, add_study
from explainers.cohorts.text import counted, listed, quoted
from explainers.errors import Refusal

MAX_LISTED_NAMES = 30


@dataclass(frozen=True)
class Imported:
    ratings: Ratings
    notices: list[str]
    column_kind: ColumnKind | None = None  # None if the file leaves no choice

    def describe_contents(self) -> list[str]:
        """Names the raters and features, so that a misread layout is visible."""
        ratings = self.ratings
        return [
            f"Read {counted(len(ratings.answers), 'answer')} by "
            f"{counted(len(ratings.raters), 'rater')} on {counted(len(ratings.cases), 'case')} "
            f"and {counted(len(ratings.features), 'feature')}.",
            f"Raters: {listed(map(quoted, ratings.raters), most=MAX_LISTED_NAMES)}.",
            f"Features: {listed(map(quoted, ratings.features), most=MAX_LISTED_NAMES)}.",
        ]


def read_table5(
    data: bytes, filename: str, column_kind: ColumnKind | None = None, encoding: str | None = None
) -> Imported:
    """Any fault refuses the whole file: a study with some answers missing would mislead.

    `column_kind` says whether the answer columns are features or raters; None infers it.
    """
    tables, notices = read_answer_tables(data, filename, encoding)
    collector = AnswerCollector()
    inferred_kind: ColumnKind | None = None
    for sheet, table in tables.items():
        prefix = f"Sheet {quoted(sheet)}: " if sheet else ""
        try:
            if table.refused:
                raise Refusal(str(table.refused[0]))
            layout = classify_columns(table, column_kind)
            row_notices = collector.add_table(table, layout, sheet)
        except Refusal as refusal:
            refusal.args = (f"{prefix}{refusal}",)
            raise
        notices += [prefix + notice for notice in (*table.notices, *row_notices)] + layout.notices
        if not layout.roles.keys() & {"rater", "feature"}:
            inferred_kind = "raters" if layout.answers[0].rater else "features"
    for labels in (collector.raters, collector.cases, collector.features):
        notices += labels.describe_merges()
    return Imported(collector.build_ratings(filename), list(dict.fromkeys(notices)), inferred_kind)


def import_study(database: Database, actor: str, name: str, ratings: Ratings) -> StoredStudy:
    names = list(ratings.features)
    with database.write() as session:
        study = add_study(session, name, ratings.design, State.CLOSED)
        case_ids = add_cases(session, study.id, ratings.design, ratings.cases)
        session.add_all(raters := [Rater(study_id=study.id, name=each) for each in ratings.raters])
        session.flush()
        assignments = {
            (rater, case): Assignment(rater_id=raters[rater].id, case_id=case_ids[case])
            for rater, case in dict.fromkeys(answer[:2] for answer in ratings.answers)
        }
        session.add_all(assignments.values())
        session.flush()
        rows = [
            {
                "assignment_id": assignments[answer.rater, answer.case].id,
                "feature": names[answer.feature],
                "verdict": VERDICTS[answer.verdict],
                "comment": answer.comment,
            }
            for answer in ratings.answers
        ]
        session.connection().execute(insert(CurrentAnswer), rows)
        audit(session, actor, "imported study", study.name)
        return StoredStudy.of(study)
