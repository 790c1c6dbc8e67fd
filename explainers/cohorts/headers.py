"""Which column holds which field, and which the patient's id."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from explainers.cohorts.fields import Field
from explainers.cohorts.mapping import ImportMapping, Variable
from explainers.cohorts.schema import Schema
from explainers.cohorts.scope import ScopeCriterion, describes_later_time, split_tokens
from explainers.cohorts.text import header_key, header_words, listed, quoted
from explainers.cohorts.units import split_unit
from explainers.errors import Refusal

Matches = Mapping[str, str | None]
"""The user's own choices: from a header to a field's name, or to None to ignore the column."""

# Best first. "Patient", "Name" and the like are absent on purpose: they may hold a name.
_ID_HEADERS = (
    *("patientid", "patientidentifier", "id", "pid", "patid", "ptid", "subjectid", "usubjid"),
    *("participantid", "recordid", "caseid", "bcrpatientbarcode", "casesubmitterid", "patientno"),
    *("patientnumber", "casenumber", "caseno", "studynumber", "studyid"),
)
_STAGE_WORDS = frozenset({"stage", "category", "tnm", "pt", "pn", "ct", "cn", "ypt", "ypn"})
_LONGEST_HEADER = 300


class Match(NamedTuple):
    field: Field
    unit: str | None = None
    staged: bool = False  # the header speaks of stages, so a 2 is no size or count
    dashed_header: str = ""  # of a column in the same file where a dash means unknown


class UnclearHeaders(Refusal):
    """The user can settle it by matching `headers` to fields."""

    def __init__(self, message: str, headers: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.headers = [header for header in headers if header]


def is_id_header(header: str) -> bool:
    return len(header) < 40 and header_key(header) in _ID_HEADERS


def id_column(headers: Sequence[str]) -> int | None:
    ranked = [
        (_ID_HEADERS.index(header_key(header)), place)
        for place, header in enumerate(headers)
        if is_id_header(header)
    ]
    return min(ranked)[1] if ranked else None


def select_id_column(headers: Sequence[str], selected_header: str | None) -> int | None:
    """Return the id column's index. `selected_header` is `ImportMapping.id_column`."""
    if selected_header is None:
        return id_column(headers)
    if selected_header and selected_header not in headers:
        raise UnclearHeaders(
            f"The file has no column {quoted(selected_header)} to take the ids from.", headers
        )
    return headers.index(selected_header) if selected_header else None


class HeaderMatcher:
    def __init__(
        self,
        schema: Schema,
        matches: Matches | None = None,
        dictionary: Mapping[str, Variable] | None = None,
    ) -> None:
        self._dictionary = dictionary or {}
        self._schema = schema
        self._chosen = dict(matches or {})
        if strangers := set(self._chosen.values()) - {None, *schema.mappable_fields}:
            raise Refusal(
                f"The model has no field {listed(quoted(str(n)) for n in strangers)}. "
                f"Its fields are {listed(schema.mappable_fields, most=20)}."
            )
        self._by_name = {field.name: field for field in schema.fields}
        self._by_key: dict[str, Match | None] = {}
        # A name outranks another field's label, and a label another field's alias.
        self._learn([(alias, field) for field in schema.fields for alias in field.aliases])
        self._learn([(field.label, field) for field in schema.fields])
        self._learn([(field.name, field) for field in schema.fields])

    def _learn(self, names: list[tuple[str, Field]]) -> None:
        found: dict[str, Match | None] = {}
        for name, field in names:
            stem = header_key(name)
            keys = {
                stem + joint + unit: unit
                for unit in field.scale_by_unit
                for joint in ("", "in")
                if unit
            }
            for key, unit in (keys | {stem: ""}).items():
                rival = found.get(key, Match(field))
                # A key that two fields share, as "CD4+" and "CD4-" would, matches neither.
                found[key] = Match(field, unit or None) if rival and rival.field is field else None
        self._by_key |= {key: match for key, match in found.items() if key}

    def recognises(self, cell: str) -> bool:
        """For finding the header row. "ER+" is no sign of one: it is a value of its field."""
        if (
            cell in self._chosen
            or cell in self._by_name
            or cell in self._dictionary
            or is_id_header(cell)
        ):
            return True
        match = self._match(cell)
        return match is not None and match.field.spelled(cell) is None

    def _match(self, header: str) -> Match | None:
        if header in self._by_name:
            return Match(self._by_name[header])
        return self._by_key.get(header_key(header)) if len(header) <= _LONGEST_HEADER else None

    def _list_names(self, header: str) -> list[str]:
        variable = self._dictionary.get(header)
        return [header, variable.label] if variable and variable.label else [header]

    def _match_described(self, header: str) -> Match | None:
        """Match by the header or its label in the dictionary, which may also give the unit."""
        variable = self._dictionary.get(header)
        if variable is None:
            return self._match(header)
        match = self._match(header) or self._match(variable.label)
        return match and self._add_described_unit(match, header)

    def _add_described_unit(self, match: Match, header: str) -> Match:
        variable = self._dictionary.get(header)
        if variable is None or match.unit:
            return match
        units = (_find_unit(match.field, text) for text in (variable.label, variable.note))
        return match._replace(unit=next(filter(None, units), None))

    def list_candidates(self, headers: Sequence[str]) -> dict[int, Match]:
        """Return the match of each column by index, even where several hold one field."""
        claimed = {self._chosen[header] for header in headers if header in self._chosen}
        candidates: dict[int, Match] = {}
        for index, header in enumerate(headers):
            if header in self._chosen:
                if match := self._chosen_match(header):
                    candidates[index] = self._add_described_unit(match, header)
            elif (match := self._match_described(header)) and match.field.name not in claimed:
                candidates[index] = match
        return candidates

    def match_all(self, headers: Sequence[str]) -> dict[int, Match]:
        """By the column's position."""
        matches = self.list_candidates(headers)
        taken: dict[str, str] = {}
        for index, (field, unit, *_) in matches.items():
            header = headers[index]
            if field.name in taken:
                raise UnclearHeaders(
                    f"Two columns hold {field.label} ({field.name}): {quoted(taken[field.name])} "
                    f"and {quoted(header)}. Choose one.",
                    headers,
                )
            taken[field.name] = header
            is_unitless = header in self._chosen and header != field.name and unit is None
            if is_unitless and field.scales and (foreign := split_unit(header)[1]):
                raise UnclearHeaders(
                    f"The column {quoted(header)} is in {foreign}, "
                    f"which {field.label} does not take.",
                    headers,
                )
        return matches

    def match_scope(self, headers: Sequence[str]) -> dict[int, ScopeCriterion]:
        """Return the criterion of each column that has one, by index. Several may share one."""
        if not self._schema.scope:
            return {}
        criteria = {index: self._find_criterion(header) for index, header in enumerate(headers)}
        return {index: criterion for index, criterion in criteria.items() if criterion}

    def _find_criterion(self, header: str) -> ScopeCriterion | None:
        scope = self._schema.scope
        if header in self._chosen and self._chosen[header] not in self._by_name:
            return next((item for item in scope if item.name == self._chosen[header]), None)
        names = self._list_names(header)
        keys = [header_key(name[:_LONGEST_HEADER]) for name in names]
        if named := [item for key in keys for item in scope if key in item.header_keys]:
            return named[0]
        tokens = [token for name in names for token in split_tokens(name)]
        if describes_later_time(tokens):
            return None
        # The stem of "Stage (AJCC 8)" is "stage".
        stems = {header_key(name[:_LONGEST_HEADER].partition("(")[0]) for name in names}
        return next(
            (item for item in scope if stems & item.header_keys or item.has_header_keyword(tokens)),
            None,
        )

    def _chosen_match(self, header: str) -> Match | None:
        field = self._by_name.get(self._chosen[header] or "")
        if field is None:  # ignored, or a scope criterion
            return None
        if header == field.name:
            return Match(field)
        words = header_words(header[:_LONGEST_HEADER])
        is_staged = bool(field.stages and _STAGE_WORDS.intersection(words))
        return Match(field, _find_unit(field, header), is_staged)


def _find_unit(field: Field, text: str) -> str | None:
    """Return the key of the field's unit that `text` ends in."""
    words = header_words(text[:_LONGEST_HEADER])
    endings = ("".join(words[start:]) for start in range(len(words)))
    return next((ending for ending in endings if ending in field.scale_by_unit), None)


def create_matcher(schema: Schema, mapping: ImportMapping) -> HeaderMatcher:
    return HeaderMatcher(schema, mapping.matches, mapping.dictionary)
