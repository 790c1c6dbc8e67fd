"""The files that a study can be saved as, for the pages and the command alike."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from dashboard.db.audit import audit_read
from dashboard.db.database import Database
from dashboard.studies.exports import long_rows, rater_rows, workbook
from dashboard.studies.latex import latex_table
from dashboard.studies.loading import WHOLE, Scope, Wanted, load_ratings
from dashboard.studies.ratings import Ratings
from dashboard.studies.results import analyse
from dashboard.studies.store import StoredStudy
from explainers.spreadsheets import csv_file


class Export(NamedTuple):
    label: str
    ending: str
    write: Callable[[Ratings, Sequence[str]], bytes]  # also given the features left out
    wanted: Wanted = Wanted.CURRENT


EXPORTS = {
    "xlsx": Export(
        "Excel workbook",
        ".xlsx",
        lambda ratings, left_out: workbook(ratings, analyse(ratings, left_out)),
        Wanted.CURRENT_WITH_TIMES,
    ),
    "csv": Export(
        "Every answer (CSV)",
        "-answers.csv",
        lambda ratings, _: csv_file(long_rows(ratings)),
        Wanted.CURRENT_WITH_TIMES,
    ),
    "table5": Export(
        "Table 5 (CSV)", "-table5.csv", lambda ratings, _: csv_file(rater_rows(ratings))
    ),
    "latex": Export(
        "Table 5 (LaTeX)", "-table5.tex", lambda ratings, _: latex_table(ratings).encode()
    ),
    "history": Export(
        "History (CSV)",
        "-history.csv",
        lambda ratings, _: csv_file(long_rows(ratings, in_order_given=True)),
        Wanted.HISTORY,
    ),
}


def export_file(
    database: Database,
    actor: str,
    study: StoredStudy,
    kind: str,
    scope: Scope = WHOLE,
    left_out: Sequence[str] = (),
) -> bytes:
    export = EXPORTS[kind]
    data = export.write(load_ratings(database, study, scope, export.wanted), left_out)
    audit_export(database, actor, study, kind)
    return data


def audit_export(database: Database, actor: str, study: StoredStudy, kind: str) -> None:
    audit_read(database, actor, f"exported study ({kind})", study.name)
