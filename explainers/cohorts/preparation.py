"""From a cohort's table to the patients and schema that a model is trained on."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from explainers.cohorts.coding import read_mapped_table
from explainers.cohorts.cohort import Cohort, check_one_row_each, code_cohort
from explainers.cohorts.columns import match_columns
from explainers.cohorts.fields import Field
from explainers.cohorts.files.limits import COHORT
from explainers.cohorts.files.table import Table
from explainers.cohorts.headers import create_matcher
from explainers.cohorts.inference.features import (
    MixedScalesError,
    Unusable,
    check_one_scale,
    infer_field,
    label_of,
)
from explainers.cohorts.inference.recoding import add_merged_spellings, recode_table
from explainers.cohorts.inference.survey import survey
from explainers.cohorts.inference.suspects import (
    ColumnSummary,
    Suspicion,
    is_named_for_follow_up,
    is_personal,
    is_treatment,
    summarise_column,
)
from explainers.cohorts.inference.wording import outcome_words
from explainers.cohorts.mapping import ImportMapping, UnreadColumn, UnreadValuesError
from explainers.cohorts.outcome_values import MAX_OUTCOME_VALUES
from explainers.cohorts.outcomes import (
    Outcomes,
    find_column,
    read_outcomes,
    spelled_out,
)
from explainers.cohorts.resolution import resolve_mapping
from explainers.cohorts.schema import Endpoint, Schema
from explainers.cohorts.text import counted, listed, quoted
from explainers.cohorts.units import FRACTION
from explainers.errors import Refusal

_MOST_NOTICES = 30


@dataclass(frozen=True)
class LeftOut:
    column: str
    reason: str  # completes a sentence about the column: "is the follow-up time"
    field: Field | None = None  # what it would be, if the user may overrule the reason

    def __str__(self) -> str:
        return f"{quoted(self.column)} {self.reason}"


@dataclass(frozen=True)
class Proposal:
    schema: Schema
    left_out: list[LeftOut]
    notices: list[str]
    is_inferred: bool
    mapping: ImportMapping
    summaries: dict[str, ColumnSummary]  # by field name, those of `left_out` included
    ambiguous: list[UnreadColumn]  # columns left out until their values are mapped


def read_cohort_table(
    data: bytes, filename: str, schema: Schema | None = None, mapping: ImportMapping | None = None
) -> Table:
    return read_mapped_table(data, filename, COHORT, schema, mapping or ImportMapping())


def propose(
    table: Table,
    endpoint: Endpoint,
    title: str,
    features: Sequence[str] | None = None,
    schema: Schema | None = None,
    mapping: ImportMapping | None = None,
) -> Proposal:
    """Infers a schema, unless one is given. Naming `features` overrules a suspicion."""
    mapping = mapping or ImportMapping()
    table = table if schema else recode_table(table, mapping)
    check_one_row_each(table, mapping.id_column)
    endpoint = spelled_out(table, endpoint)
    outcomes = read_outcomes(table, endpoint)
    _check_both_classes(outcomes, endpoint)
    if schema is None:
        proposal = _inferred(table, endpoint, outcomes, title, features, mapping)
    else:
        proposal = _declared(table, endpoint, outcomes, schema, features, mapping)
    proposal.notices[:0] = _time_notices(table, endpoint)
    return proposal


def prepared_cohort(table: Table, proposal: Proposal) -> Cohort:
    mapping = proposal.mapping
    if proposal.is_inferred:
        table = recode_table(table, mapping)
        matches = {name: name for name in proposal.schema.names}
        stated = {table.headers[find_column(table, name)] for name in mapping.units}
        units = {it.name: it.unit for it in proposal.schema.fields if it.unit and it.name in stated}
        mapping = ImportMapping(matches=matches, id_column=mapping.id_column, units=units)
    cohort = code_cohort(table, proposal.schema, mapping=mapping)
    notices = [*cohort.notices, *_treatment_notices(cohort.schema), *proposal.notices]
    if len(notices) > _MOST_NOTICES:  # a wide cohort can have one for each of its columns
        notices[_MOST_NOTICES:] = [f"And {len(notices) - _MOST_NOTICES:,} more notes on columns."]
    return dataclasses.replace(cohort, notices=notices)


def _restrict_mapping(mapping: ImportMapping, schema: Schema) -> ImportMapping:
    """Drop the decisions on fields of the user's schema that are not among the features."""
    names = schema.mappable_fields
    changes = {
        "matches": {h: name if name in names else None for h, name in mapping.matches.items()},
        "values": {name: values for name, values in mapping.values.items() if name in names},
        "units": {name: unit for name, unit in mapping.units.items() if name in names},
    }
    return mapping.model_copy(update=changes)


def _treatment_notices(schema: Schema) -> list[str]:
    treatments = [quoted(name) for name in schema.names if is_treatment(name)]
    notice = (
        f"Treatment is among the features: {listed(treatments)}. Unless it was randomised, "
        "sicker patients were treated more, so the model may show it as raising the risk."
    )
    return [notice] if treatments else []


def _check_both_classes(outcomes: Outcomes, endpoint: Endpoint) -> None:
    known, events = int(outcomes.settled.sum()), int(outcomes.event.sum())
    if events in (0, known):
        within = " within the horizon" if endpoint.time else ""
        unit = " Is the horizon in the follow-up time's unit?" if endpoint.time else ""
        raise Refusal(
            f"The outcome {quoted(endpoint.column)} has only one class: of "
            f"{counted(known, 'patient')} whose outcome is known, {'all' if events else 'none'} "
            f"had the event{within}. A model needs patients with and without it.{unit}"
        )


def _time_notices(table: Table, endpoint: Endpoint) -> list[str]:
    times = [
        quoted(header)
        for header, cells in zip(table.headers, table.columns, strict=True)
        if not endpoint.time
        and is_named_for_follow_up(header)
        and len(set(cells)) > MAX_OUTCOME_VALUES
    ]
    notice = (
        "No follow-up time was chosen, so a patient without the event counts as free of it, "
        f"however briefly followed. If {listed(times, 'or')} is one, choose it and a horizon."
    )
    return [notice] if times else []


def _roles(table: Table, endpoint: Endpoint) -> dict[int, str]:
    roles = {
        "is the competing event": endpoint.competing,
        "is the follow-up time": endpoint.time,
        "is the outcome": endpoint.column,
    }
    return {find_column(table, name): role for role, name in roles.items() if name}


def _inferred(
    table: Table,
    endpoint: Endpoint,
    outcomes: Outcomes,
    title: str,
    features: Sequence[str] | None,
    mapping: ImportMapping,
) -> Proposal:
    roles = _roles(table, endpoint)
    indices = _candidates(table, roles, features)
    labels = {index: label_of(table.headers[index]) for index in indices}
    label_counts = Counter(labels.values())
    units = {
        find_column(table, name): "%" if unit == FRACTION else unit
        for name, unit in mapping.units.items()
    }
    targets = {find_column(table, name): values for name, values in mapping.values.items()}
    is_truth_table = not endpoint.time and all(len(set(table.columns[i])) <= 2 for i in indices)
    fields, notices, summaries, ambiguous = [], [], {}, []
    left_out = [
        LeftOut(table.headers[index], role)
        for index, role in sorted(roles.items())
        if role != "is the outcome"
    ]
    for index in indices:
        header, column_notices = table.headers[index], list[str]()
        label = labels[index] if label_counts[labels[index]] == 1 else header
        try:
            if is_personal(header) or header == mapping.id_column:
                raise Unusable("identifies the patient")
            column = survey(header, table.columns[index], table.decimals, units.get(index, ""))
            if index not in units:
                check_one_scale(column)
            field = infer_field(column, label, column_notices)
        except Unusable as reason:
            left_out.append(LeftOut(header, str(reason)))
            ambiguous += [reason.unread] if isinstance(reason, MixedScalesError) else []
            continue
        field = add_merged_spellings(field, targets.get(index, {}))
        summaries[header] = summarise_column(column, outcomes, endpoint.column, is_truth_table)
        doubt = summaries[header].suspicion
        if doubt and not doubt.slight and features is None:
            left_out.append(LeftOut(header, doubt.reason, field))
            continue
        fields.append(field)
        notices += [*column_notices, *_kept_anyway(header, doubt)]
    if not fields:
        why = "".join(f"\n{column}." for column in left_out[:20])
        raise UnreadValuesError(f"The file has no column to predict from.{why}", ambiguous)
    schema = Schema(title=title, outcome=outcome_words(endpoint), endpoint=endpoint, fields=fields)
    return Proposal(schema, left_out, notices, True, mapping, summaries, ambiguous)


def _kept_anyway(header: str, doubt: Suspicion | None) -> list[str]:
    advice = "It is used: make sure that it was known before the outcome."
    return [f"{quoted(header)} {doubt.reason}. {advice}"] if doubt else []


def _candidates(table: Table, roles: dict[int, str], features: Sequence[str] | None) -> list[int]:
    if features is None:
        places = [at for at, header in enumerate(table.headers) if header and at not in roles]
    else:
        exact = {header: at for at, header in enumerate(table.headers) if header}
        places = sorted({exact[n] if n in exact else find_column(table, n) for n in features})
    _check_no_role(table, places, roles)
    counts = Counter(table.headers)
    if twice := [table.headers[place] for place in places if counts[table.headers[place]] > 1]:
        raise Refusal(f"The file has more than one column named {quoted(twice[0])}. Keep one.")
    return places


def _check_no_role(table: Table, places: Sequence[int], roles: dict[int, str]) -> None:
    for place in roles.keys() & set(places):
        raise Refusal(f"{quoted(table.headers[place])} {roles[place]}, so it cannot be a feature.")


def _declared(
    table: Table,
    endpoint: Endpoint,
    outcomes: Outcomes,
    schema: Schema,
    features: Sequence[str] | None,
    mapping: ImportMapping,
) -> Proposal:
    mapping = resolve_mapping(mapping, schema)
    matched = match_columns(table, schema, create_matcher(schema, mapping))
    if features is not None:
        if strangers := sorted(set(features) - set(schema.names)):
            raise Refusal(f"The schema has no field {listed(map(quoted, strangers))}.")
        schema = schema.keeping(features)
        matched = {index: match for index, match in matched.items() if match.field.name in features}
    if missing := set(schema.names) - {match.field.name for match in matched.values()}:
        raise Refusal(f"The file has no column for the schema's {listed(sorted(missing))}.")
    roles = _roles(table, endpoint)
    _check_no_role(table, list(matched), roles)
    notices, summaries = [], {}
    for place, match in matched.items():
        column = survey(table.headers[place], table.columns[place], table.decimals)
        summary = summaries[match.field.name] = summarise_column(column, outcomes, endpoint.column)
        notices += _kept_anyway(column.header, summary.suspicion)
    words = schema.outcome
    if schema.endpoint and not schema.endpoint.asks_the_same_as(endpoint):
        words = outcome_words(endpoint)
        notices.append("The outcome is not the schema's, so its words for it are not used.")
    left_out = [
        LeftOut(header, roles.get(place, "is not in the schema"))
        for place, header in enumerate(table.headers)
        if header and place not in matched and header != endpoint.column
    ]
    schema = schema.changed(endpoint=endpoint, outcome=words, external=())
    return Proposal(
        schema, left_out, notices, False, _restrict_mapping(mapping, schema), summaries, []
    )
