"""What each column of an imported table holds: a role, answers, or something to leave out."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from dashboard.studies.answers import storable
from dashboard.studies.ratings import AGREE, CANNOT_JUDGE, DISAGREE
from explainers.cohorts.files.table import Table
from explainers.cohorts.text import header_key, header_words, listed, quoted, value_key
from explainers.errors import Refusal

type ColumnKind = Literal["features", "raters"]

_RATER_WORDS = (
    "rater reviewer reader observer assessor annotator evaluator expert judge coder "
    "oncologist clinician physician doctor"
)
ROLES = {
    **dict.fromkeys(("#", "case", "caseid", "id", "patient", "patientid"), "case"),
    **{
        f"{word}{suffix}": "rater" for word in _RATER_WORDS.split() for suffix in ("", "id", "name")
    },
    **dict.fromkeys(("class", "outcome"), "class"),
    **dict.fromkeys(("prediction", "predicted"), "prediction"),
    "feature": "feature",
}
REMARKS = {"remark", "remarks", "comment", "comments", "note", "notes"}
# No digits: a 1 might count an agreement or, as the table's sums do, a disagreement.
MARKS: dict[str, int | None] = {
    **dict.fromkeys(("agree", "agreed", "yes", "y", "✓", "✔", "√", "✅", "☑"), AGREE),
    **dict.fromkeys(("disagree", "disagreed", "no", "n", "×", "x", "✕", "✖", "✗", "✘"), DISAGREE),
    **dict.fromkeys(("cannotjudge", "?"), CANNOT_JUDGE),
    **dict.fromkeys(("", "-", "na", "n/a"), None),
}
LAYOUT_ERROR = (
    "This is not the layout of Table 5: a row for each case, with the columns case, class "
    "and prediction, one for each feature and, if there are several raters, rater."
)

_YES_NO_MARKS = {"yes", "y", "no", "n"}
_EXPLICIT_MARKS = {key for key, it in MARKS.items() if it in (AGREE, DISAGREE)} - _YES_NO_MARKS
_OUTCOME_HEADER = re.compile("recurre(?:nce|d)|relapsed?|death|died|dead|event|outcome")
_RATER_IN_HEADER = re.compile(
    rf"(?<![^\W_])(?:{'|'.join(_RATER_WORDS.split())})(?:[ _.#-]*\d+|[ _.#-]*[a-z](?![^\W_]))",
    re.IGNORECASE,
)
_PERSON_HEADER = re.compile(
    rf"(?:dr|prof|{'|'.join(_RATER_WORDS.split())})[. ]+\w.*", re.IGNORECASE
)
_NUMBERED_HEADER = re.compile(r"(\D*?)[ _.#-]*\d+|(.{2,}?)[ _.#-]+[A-Za-z]")
_FEATURE_STEMS = {"feature", "f", "x", "v", "var", "variable", "marker", "gene", "bar"}


class AmbiguousColumns(Refusal):
    """The answer columns may be features or raters. The caller asks for a `ColumnKind`."""


class AnswerColumn(NamedTuple):
    """`rater` or `feature` is None where the row or the sheet supplies it."""

    column_index: int
    rater: str | None
    feature: str | None


@dataclass
class ColumnLayout:
    roles: dict[str, int] = field(default_factory=dict)  # column index by role
    answers: list[AnswerColumn] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def get_role(header: str) -> str | None:
    return ROLES.get(header_key(header) or header)


def normalise_mark(cell: str) -> str:
    """A tick picked from an emoji keyboard comes with an invisible variation selector."""
    return value_key(cell).removesuffix("\ufe0f")


def has_marks(cells: Iterable[str]) -> bool:
    return any(MARKS.get(normalise_mark(cell)) is not None for cell in set(cells))


def classify_columns(table: Table, column_kind: ColumnKind | None) -> ColumnLayout:
    """`column_kind` says what the answer columns are; None infers it from their headers."""
    layout = ColumnLayout()
    indices = _assign_roles(table, layout)
    if "case" not in layout.roles or ("feature" in layout.roles and "verdict" in indices):
        raise Refusal(LAYOUT_ERROR)
    values = {name: set(map(normalise_mark, set(table.columns[i]))) for name, i in indices.items()}
    _drop_outcome_columns(indices, values, layout)
    if not indices:
        raise Refusal(LAYOUT_ERROR)
    if "rater" in layout.roles:
        if column_kind == "raters" or "feature" in layout.roles:
            raise Refusal(LAYOUT_ERROR)
        column_kind = "features"
    elif "feature" in layout.roles:
        column_kind = "raters"
    has_rater_headers = any(map(_is_rater_header, indices))
    if column_kind == "features" or not (column_kind or has_rater_headers):
        _drop_yes_no_columns(indices, values, layout)
    layout.answers = _label_answer_columns(indices, column_kind)
    return layout


def _assign_roles(table: Table, layout: ColumnLayout) -> dict[str, int]:
    """Fill `layout.roles`. Returns the indices of the other columns, by header."""
    indices: dict[str, int] = {}
    for index, header in enumerate(map(storable, table.headers)):
        role, cells = get_role(header), table.columns[index]
        # A rated feature may be called "doctor" or "feature".
        is_rated = role in ("rater", "feature") and header_key(header) != "rater"
        if role and role not in layout.roles and not (is_rated and _has_only_marks(cells)):
            layout.roles[role] = index
        elif header_key(header) in REMARKS and not _has_only_marks(cells):
            notice = f"The column {quoted(header)} is about no one feature, so it is left out."
            layout.notices.append(notice)
        elif header in indices:
            raise Refusal(f"Two columns are named {quoted(header)}.")
        elif header:
            indices[header] = index
        elif any(cells):
            raise Refusal(f"Column {index + 1} has answers but no feature's name above them.")
    return indices


def _has_only_marks(cells: Iterable[str]) -> bool:
    keys = set(map(normalise_mark, set(cells)))
    return keys <= MARKS.keys() and has_marks(keys)


def _drop_outcome_columns(
    indices: dict[str, int], values: Mapping[str, set[str]], layout: ColumnLayout
) -> None:
    """Remove from `indices` the columns that are named for an outcome and never say agree."""
    for header in list(indices):
        is_outcome = any(map(_OUTCOME_HEADER.fullmatch, header_words(header)))
        if (
            is_outcome
            and not values[header] & _EXPLICIT_MARKS
            and _get_stated_values(values[header])
        ):
            del indices[header]
            layout.notices.append(
                f"The column {quoted(header)} holds outcomes, not answers, so it is left out. To "
                "use it as each case's class, name it “class”."
            )


def _get_stated_values(keys: set[str]) -> set[str]:
    return {key for key in keys if MARKS.get(key, AGREE) in (AGREE, DISAGREE)}


def _drop_yes_no_columns(
    indices: dict[str, int], values: Mapping[str, set[str]], layout: ColumnLayout
) -> None:
    """Where no answer column uses yes and no, a column of only those describes the patients."""
    explicit_columns = [values[name] for name in indices if values[name] & _EXPLICIT_MARKS]
    if not explicit_columns or any(keys & _YES_NO_MARKS for keys in explicit_columns):
        return
    for header in list(indices):
        if (keys := _get_stated_values(values[header])) and keys <= _YES_NO_MARKS:
            del indices[header]
            layout.notices.append(
                f"The column {quoted(header)} holds yes and no, unlike the answers, so it is left "
                "out. If it is a rated feature, write agree and disagree in it."
            )


def _is_rater_header(header: str) -> bool:
    return bool(_RATER_IN_HEADER.search(header) or _PERSON_HEADER.fullmatch(header))


def _label_answer_columns(
    indices: Mapping[str, int], column_kind: ColumnKind | None
) -> list[AnswerColumn]:
    if column_kind != "features" and all(map(_is_rater_header, indices)):
        return [AnswerColumn(index, *_split_header(header)) for header, index in indices.items()]
    if column_kind == "raters":
        return [AnswerColumn(index, header, None) for header, index in indices.items()]
    if column_kind is None and (any(map(_is_rater_header, indices)) or _is_series(indices)):
        raise AmbiguousColumns(
            f"The columns {listed(map(quoted, indices), most=5)} may be features or raters."
        )
    return [AnswerColumn(index, None, header) for header, index in indices.items()]


def _split_header(header: str) -> tuple[str, str | None]:
    """Return the rater and any feature, as in "age (Rater 2)"."""
    match = _RATER_IN_HEADER.search(header)
    if match is None:
        return header, None
    return match[0], f"{header[: match.start()]} {header[match.end() :]}".strip(
        " _.:-()[]/,"
    ) or None


def _is_series(headers: Iterable[str]) -> bool:
    """True for "R1, R2" or "Arzt A, Arzt B", which name no feature."""
    matches = [_NUMBERED_HEADER.fullmatch(header) for header in headers]
    stems = {match and header_key(match[1] or match[2] or "") for match in matches}
    return len(matches) > 1 and len(stems) == 1 and not stems & {None, *_FEATURE_STEMS}
