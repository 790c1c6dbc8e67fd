"""Checking a mapping against a schema, and giving its fields and levels their exact names."""

from explainers.cohorts.fields import Field
from explainers.cohorts.mapping import ImportMapping
from explainers.cohorts.schema import Schema
from explainers.cohorts.text import header_key, listed, means_unknown, quoted
from explainers.cohorts.units import FRACTION, PERCENT
from explainers.errors import Refusal


def resolve_mapping(mapping: ImportMapping, schema: Schema) -> ImportMapping:
    """Return `mapping` with canonical field names, levels and units. Refuse any that is unknown.

    In `values` and `units`, a field may also be named by its label, an alias or a matched header.
    """
    values: dict[str, dict[str, str | None]] = {}
    for name, levels in mapping.values.items():
        field = _find_field(name, mapping, schema)
        resolved = {text: _resolve_level(field, level) for text, level in levels.items()}
        values.setdefault(field.name, {}).update(resolved)
    units = {}
    for name, unit in mapping.units.items():
        field = _find_field(name, mapping, schema)
        units[field.name] = _resolve_unit(field, unit)
    return mapping.model_copy(update={"values": values, "units": units})


def is_valid_mapping(mapping: ImportMapping, schema: Schema) -> bool:
    try:
        resolve_mapping(mapping, schema)
    except Refusal:
        return False
    return set(mapping.matches.values()) <= {None, *schema.mappable_fields}


def list_units(field: Field) -> list[str]:
    """Return the units that may be stated for a column of `field`."""
    units = [scale.units[0] for scale in field.scales if scale.units[0]]
    return [*units, FRACTION] if PERCENT in field.scale_by_unit else units


def _find_field(name: str, mapping: ImportMapping, schema: Schema) -> Field:
    fields = schema.mappable_fields
    if field := fields.get(name) or fields.get(mapping.matches.get(name) or ""):
        return field
    candidates = [
        field
        for field in fields.values()
        if header_key(name) in map(header_key, (field.name, field.label, *field.aliases))
    ]
    if len(candidates) != 1:
        raise Refusal(
            f"The model has no field {quoted(name)}. Its fields are {listed(fields, most=20)}."
        )
    return candidates[0]


def _resolve_level(field: Field, text: str | None) -> str | None:
    if text is None or text in field.levels:
        return text
    if level := field.spelled(text):
        return level
    if means_unknown(text):
        return None
    levels = listed([*field.levels, "unknown"], "or")
    raise Refusal(f"{field.label} has no level {quoted(text)}. Map a value to {levels}.")


def _resolve_unit(field: Field, text: str) -> str:
    key, units = header_key(text), list_units(field)
    if key == FRACTION and FRACTION in units:
        return FRACTION
    if key and key in field.scale_by_unit:
        return field.scale_by_unit[key].units[0] or text
    accepted = f"It takes {listed(units, 'or')}." if units else "It has no unit."
    raise Refusal(f"{field.label} cannot be in {quoted(text)}. {accepted}")
