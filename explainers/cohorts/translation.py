"""Carrying a patient's values, and a file's import mapping, from one model's schema to another's.

A value is carried only where it certainly means one level of the other field. Numeric codes never
count as evidence by themselves: a count of 2 nodes is not the code 2.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from explainers.cohorts.fields import Field
from explainers.cohorts.mapping import ImportMapping
from explainers.cohorts.numbers import Interval, parse_quantity
from explainers.cohorts.schema import Schema
from explainers.cohorts.text import header_key, value_key
from explainers.cohorts.units import FRACTION, PERCENT
from explainers.errors import Refusal


class TranslatedText(NamedTuple):
    field: str | None  # the target schema's field; None if it has no equivalent
    text: str  # as that field's form reads it; "" if the value does not translate


def translate_texts(
    source: Schema, texts: Mapping[str, str], target: Schema
) -> dict[str, TranslatedText]:
    """`texts` are by source field, as typed into its form. So is the result."""
    if source is target:
        return {name: TranslatedText(name, text) for name, text in texts.items()}
    counterparts = match_fields(source, target)
    return {
        name: TranslatedText(field.name, translate_text(source.field(name), text, field))
        if (field := counterparts.get(name))
        else TranslatedText(None, "")
        for name, text in texts.items()
    }


def match_fields(source: Schema, target: Schema) -> dict[str, Field]:
    """Return, by source field name, the one target field that shares a name, label or alias."""
    matches: dict[str, Field] = {}
    for with_aliases in (False, True):
        matched_names = {field.name for field in matches.values()}
        unmatched = [field for field in target.fields if field.name not in matched_names]
        target_keys = [(field, _get_header_keys(field, with_aliases)) for field in unmatched]
        candidates = {
            field.name: [other for other, other_keys in target_keys if keys & other_keys]
            for field in source.fields
            if field.name not in matches and (keys := _get_header_keys(field, with_aliases))
        }
        claims = [field.name for fields in candidates.values() for field in fields]
        matches |= {
            name: fields[0]
            for name, fields in candidates.items()
            if len(fields) == 1 and claims.count(fields[0].name) == 1
        }
    return matches


def translate_text(source: Field, text: str, target: Field) -> str:
    """Return what `target`'s form reads as the same finding, or "" if that is not certain."""
    if source == target:
        return text
    level = _read_level(source, text)
    if level is None:
        return ""
    quantity = parse_quantity(text) if source.typed_in and source.scales else None
    number = quantity.exact if quantity else None
    if number is None and level in target.levels and not _is_code(level):
        return level
    for unit, source_bands, target_bands in _find_common_scales(source, target):
        if quantity and number is not None:
            if (
                source.scale_by_unit.get(header_key(quantity.unit or source.unit))
                is not (source.scale_by_unit[unit])
            ):
                continue
            interval = Interval(number, number)
        elif level in source_bands:
            interval = source_bands[level]
        else:
            continue
        result = next((name for name, band in target_bands.items() if band.holds(interval)), "")
        keeps_number = number is not None and target.typed_in
        return text if result and keeps_number and _read_level(target, text) == result else result
    return _translate_by_spelling(source, level, target)


def translate_mapping(mapping: ImportMapping, source: Schema, target: Schema) -> ImportMapping:
    """Keep the decisions that mean the same under `target`."""
    counterparts = match_fields(source, target)
    names = {
        name: field.name
        for name, field in counterparts.items()
        if _has_same_codes(source.field(name), field)
    }
    shared_criteria = [item.name for item in source.scope if item in target.scope]
    names |= {name: name for name in shared_criteria}
    values = {name: cells for name, cells in mapping.values.items() if name in shared_criteria}
    for name, field in counterparts.items():
        levels = {
            cell: level and _read_level(field, translate_text(source.field(name), level, field))
            for cell, level in mapping.values.get(name, {}).items()
        }
        decided = {c: level for c, level in levels.items() if level or not mapping.values[name][c]}
        values |= {field.name: decided} if decided else {}
    matches = {
        header: name and names[name]
        for header, name in mapping.matches.items()
        if name is None or name in names
    }
    units = {
        counterparts[name].name: unit
        for name, unit in mapping.units.items()
        if name in counterparts
        and (PERCENT if unit == FRACTION else header_key(unit)) in counterparts[name].scale_by_unit
    }
    return mapping.model_copy(update={"matches": matches, "values": values, "units": units})


def _get_header_keys(field: Field, with_aliases: bool) -> set[str]:
    names = (
        field.name,
        field.label,
        *((*field.aliases, *field.equivalents) if with_aliases else ()),
    )
    return set(map(header_key, names)) - {""}


def _read_level(field: Field, text: str) -> str | None:
    with suppress(Refusal):
        return field.read(text, typed=True)
    return None


def _is_code(text: str) -> bool:
    return value_key(text).isdecimal()


def _find_common_scales(
    source: Field, target: Field
) -> Iterator[tuple[str, dict[str, Interval], dict[str, Interval]]]:
    """Yield a unit key of `source`, with both fields' intervals by level in that unit."""
    # A field that names no unit can be assumed to share the other's only if that has just one.
    assumes_unit = not (source.unit and target.unit) and len(source.scales) == 1
    for unit, scale in source.scale_by_unit.items():
        intervals = [band.whole() if scale.whole else band for band in scale.intervals]
        source_bands = dict(zip(source.levels, intervals, strict=False))
        is_bare = unit == "" and assumes_unit and len(target.scales) <= 1
        if not (unit or is_bare):
            continue
        if other := target.scale_by_unit.get(unit):
            yield unit, source_bands, dict(zip(target.levels, other.intervals, strict=False))
        elif is_bare and not target.scales and (bands := _parse_level_ranges(target)):
            yield unit, source_bands, bands


def _parse_level_ranges(field: Field) -> dict[str, Interval]:
    """For levels such as "0", "1–3" and "10+". Empty if they are words, or may all be codes."""
    quantities = {level: parse_quantity(level) for level in field.levels}
    bands = {level: q.readings[0] for level, q in quantities.items() if q and not q.unit}
    return bands if len(bands) == len(quantities) and not all(map(_is_code, bands)) else {}


def _translate_by_spelling(source: Field, level: str, target: Field) -> str:
    spellings = (level, *source.spellings.get(level, ()))
    results = {target.spelled(text) for text in spellings if not _is_code(text)} - {None}
    # Codes count where one field's levels are all among the other's spellings.
    if not results and all(map(target.spelled, source.levels)):
        results = {target.spelled(level)}
    elif not results and all(map(source.spelled, target.levels)):
        results = {other for other in target.levels if source.spelled(other) == level}
    return (results.pop() or "") if len(results) == 1 else ""


def _has_same_codes(source: Field, target: Field) -> bool:
    """Whether no numeric code in a column for `source` would be misread as one of `target`."""
    codes = filter(_is_code, source.spelling_keys | target.spelling_keys)
    return all(
        _is_read_alike(source, code, target) or _is_read_alike(target, code, source)
        for code in codes
        if _read_level(source, code) and _read_level(target, code)
    )


def _is_read_alike(source: Field, text: str, target: Field) -> bool:
    return _read_level(target, text) == _read_level(target, translate_text(source, text, target))
