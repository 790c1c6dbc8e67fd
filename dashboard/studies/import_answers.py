"""Collecting the rows of one or more imported tables into ratings."""

from collections.abc import Mapping
from typing import NamedTuple

from dashboard.studies.answers import storable
from dashboard.studies.design import MOST_CASES, Design
from dashboard.studies.import_columns import MARKS, ColumnLayout, normalise_mark
from dashboard.studies.import_labels import LabelIndex
from dashboard.studies.raters import MOST_RATERS
from dashboard.studies.ratings import Answers, Rating, Ratings, StudyCase
from explainers.cohorts.files.table import Table
from explainers.cohorts.text import listed, quoted, value_key
from explainers.errors import Refusal

MAX_FEATURES = 100
DEFAULT_RATER = "Rater 1"
DEFAULT_FEATURE = "Explanation"
MISSING_IDS = {"-", "?", "na", "n/a", "nan", "#n/a"}
CLASSES: dict[str, bool | None] = {
    **dict.fromkeys(("1", "yes", "y", "true", "t", "event"), True),
    **dict.fromkeys(("2", "0", "no", "n", "false", "f", "noevent"), False),
    **dict.fromkeys(("", "-", "?", "na", "n/a"), None),
}


class _Source(NamedTuple):
    sheet: str
    row: int
    rater: str
    case: str


class AnswerCollector:
    def __init__(self) -> None:
        self.raters, self.cases, self.features = map(LabelIndex, ("rater", "case", "feature"))
        self._study_cases: dict[int, StudyCase] = {}
        self._answers: list[Rating] = []
        self._sources: dict[tuple[int, int, int], _Source] = {}

    def add_table(self, table: Table, layout: ColumnLayout, sheet: str) -> list[str]:
        """`sheet` names the rater, or the feature, if no column does. Returns notices."""
        _check_class_codes(table, layout.roles)
        for column in layout.answers:  # keeps features that nobody rated, in the file's order
            if column.feature:
                self.features.get_index(column.feature)
        self._check_limits()
        empty_rows = []
        for row_index, row in enumerate(table.rows):
            cells = {
                role: storable(table.columns[i][row_index]) for role, i in layout.roles.items()
            }
            if value_key(cells["case"]) in ("sum", "total"):
                continue
            allowed = "agree (✓), disagree (×), ? or nothing"
            verdicts = [
                (column, verdict)
                for column in layout.answers
                if (verdict := _read_cell(table, column.column_index, row_index, MARKS, allowed))
                is not None
            ]
            if not verdicts:
                empty_rows.append(row)
                continue
            for role in ("rater", "case", "feature"):
                if cells.get(role) == "" or (
                    role == "case" and value_key(cells[role]) in MISSING_IDS
                ):
                    raise Refusal(f"Row {row} does not say which {role} it is about.")
            case_index = self._add_case(table, layout.roles, row_index, cells["case"])
            row_source = _Source(
                sheet, row, cells.get("rater") or sheet or DEFAULT_RATER, cells["case"]
            )
            for column, verdict in verdicts:
                source = row_source._replace(rater=column.rater) if column.rater else row_source
                feature = column.feature or cells.get("feature") or sheet or DEFAULT_FEATURE
                self._add_answer(source, case_index, feature, verdict)
            self._check_limits()
        return [f"Left out for having no answers: row {listed(empty_rows)}."] * bool(empty_rows)

    def build_ratings(self, name: str) -> Ratings:
        if not self._answers:
            raise Refusal("The table holds no answers.")
        design = Design(source="import", features={label: label for label in self.features.labels})
        cases, answers = list(self._study_cases.values()), Answers.of(self._answers)
        return Ratings(name, design, design.features, self.raters.labels, cases, answers)

    def _add_answer(self, source: _Source, case_index: int, feature: str, verdict: int) -> None:
        key = self.raters.get_index(source.rater), case_index, self.features.get_index(feature)
        if key in self._sources:
            raise Refusal(_describe_duplicate(self._sources[key], source, feature))
        self._sources[key] = source
        self._answers.append(Rating(*key, verdict))

    def _add_case(self, table: Table, roles: Mapping[str, int], row_index: int, label: str) -> int:
        """Raters' rows about one case may leave its class out, but not contradict one another."""
        allowed = "1 for the event, 2 for none, or nothing"
        index = self.cases.get_index(label)
        previous = self._study_cases.get(index, StudyCase(label, None, None))
        merged = []
        for role, value in (("class", previous.outcome), ("prediction", previous.predicted)):
            values = {value}
            if role in roles:
                values.add(_read_cell(table, roles[role], row_index, CLASSES, allowed))
            if len(values - {None}) > 1:
                raise Refusal(
                    f"Row {table.rows[row_index]} gives case {quoted(label)} another class or "
                    "prediction than before."
                )
            merged.append(next(iter(values - {None}), None))
        self._study_cases[index] = StudyCase(previous.label, merged[0], merged[1])
        return index

    def _check_limits(self) -> None:
        if len(self.features.labels) > MAX_FEATURES:
            raise Refusal(
                f"The table has more than {MAX_FEATURES} features, the most that is read."
            )
        if len(self.cases.labels) > MOST_CASES or len(self.raters.labels) > MOST_RATERS:
            raise Refusal(
                f"A study can have at most {MOST_CASES:,} cases and {MOST_RATERS} raters."
            )


def _describe_duplicate(first: _Source, second: _Source, feature: str) -> str:
    if first == second:
        return f"Two columns are named {quoted(feature)}, or differ only in spelling."
    other_sheet = f" (of the sheet {quoted(first.sheet)})" * (first.sheet != second.sheet)
    message = (
        f"Rows {first.row}{other_sheet} and {second.row} are both about case {quoted(second.case)}."
    )
    for first_label, second_label in ((first.rater, second.rater), (first.case, second.case)):
        if first_label != second_label:
            return (
                f"{message} {quoted(first_label)} and {quoted(second_label)} differ only in "
                "spelling. If they are not the same, rename one."
            )
    return f"{message} If they are two raters' answers, tell them apart in a column named “rater”."


def _check_class_codes(table: Table, roles: Mapping[str, int]) -> None:
    columns = [table.columns[roles[role]] for role in ("class", "prediction") if role in roles]
    if {"0", "2"} <= {value_key(cell) for column in columns for cell in set(column)}:
        raise Refusal("The classes include both 0 and 2. Use 1 for the event and 2 for none.")


def _read_cell[Value](
    table: Table, column_index: int, row_index: int, values: Mapping[str, Value], allowed: str
) -> Value:
    cell = table.columns[column_index][row_index]
    key = cell if cell in values else normalise_mark(cell)
    if key not in values:
        raise Refusal(
            f"Row {table.row_of(row_index, column_index)}, column "
            f"{quoted(table.headers[column_index])}: {quoted(cell)} is not understood. "
            f"Write {allowed}."
        )
    return values[key]
