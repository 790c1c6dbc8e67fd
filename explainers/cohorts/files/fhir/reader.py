"""A one-row table from FHIR: the fields that declare codes, and the columns that decide scope."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from explainers.cohorts.fields import Field
from explainers.cohorts.files.fhir.bundles import parse_resources
from explainers.cohorts.files.fhir.course import Course
from explainers.cohorts.files.fhir.findings import FindingReader, expand_codes
from explainers.cohorts.files.fhir.resources import DateRange, Resource, parse_date
from explainers.cohorts.files.fhir.staging import Category, describe_metastasis, find_categories
from explainers.cohorts.files.table import Table
from explainers.cohorts.text import encodable, listed
from explainers.errors import Refusal

AGE_AT_SURGERY = "age-at-surgery"
_SEXES = {"F": "female", "M": "male", "female": "female", "male": "male"}


def read_fhir(document: Any, fields: Sequence[Field]) -> Table:
    fields = [field for field in fields if field.fhir]
    if not fields:
        raise Refusal("This is a FHIR file, which only a model with FHIR codes can read.")
    patient, resources = parse_resources(document)
    course, notices = Course(resources), list[str]()
    codes = expand_codes(code for field in fields for code in field.fhir)
    findings = [item for item in course.observations if item.code.has_code(codes)]
    operations = course.select_operation_dates(findings)
    operation = operations[0] if operations else None
    categories = find_categories(course)
    reader = FindingReader(course.observations, categories, operation, notices)
    cells: dict[str, str | None] = {"id": patient.id}
    for field in fields:
        if AGE_AT_SURGERY in field.fhir:
            cells[field.name] = _read_age(field, patient, operations, course, notices)
        else:
            cells[field.name] = reader.read_field(field)
    for name, cell in _read_scope(patient, course, categories, operation).items():
        cells.setdefault(name, cell or None)
    columns = {name: [encodable(cell)] for name, cell in cells.items() if cell is not None}
    return Table(list(columns), list(columns.values()), [1], notices=notices)


def _read_scope(
    patient: Resource, course: Course, categories: list[Category], operation: DateRange | None
) -> dict[str, str]:
    """Return the columns for a schema's scope. A value that is not recorded is ""."""
    birth_sexes = (e.value_code for e in patient.extension if e.url.endswith("birthsex"))
    sexes = (_SEXES[code] for code in (*birth_sexes, patient.gender.lower()) if code in _SEXES)
    is_neoadjuvant = course.has_neoadjuvant_treatment(operation) or any(
        "y" in category.prefix for category in categories
    )
    site = course.describe_site()
    tumours = {category.value for category in categories if category.axis == "T"} - {"x"}
    groups = {category.value for category in categories if category.axis == "S"}
    if site in ("breast", "") and (tumours == {"is"} or groups == {"0"}) and not is_neoadjuvant:
        site = "breast, in situ"
    is_recurrent = course.has_recurrence() or any("r" in item.prefix for item in categories)
    return {
        "stage": "recurrent" if is_recurrent else "",
        "sex": next(sexes, ""),
        "metastasis": "M1" if course.has_distant_metastasis() else describe_metastasis(categories),
        "neoadjuvant": "yes" if is_neoadjuvant else "no" if operation else "",
        "cancer_site": site,
    }


def _read_age(
    field: Field,
    patient: Resource,
    operations: list[DateRange],
    course: Course,
    notices: list[str],
) -> str | None:
    days = operations or course.diagnosis_dates[:1]
    if not days or not patient.birth_date:
        return None
    if not operations:
        notices.append(f"{field.label}: the bundle dates no operation; used the age at diagnosis.")
    birth = parse_date(patient.birth_date)
    ages = [_format_age(birth, day) for day in days]
    if len(ages) > 1 and len(set(map(field.read, ages))) > 1:
        raise Refusal(
            f"{field.label} ({field.name}): the bundle has operations at the ages {listed(ages)}, "
            "and its findings are not dated to one of them. Keep one operation and its findings."
        )
    return ages[0]


def _format_age(birth: DateRange, day: DateRange) -> str:
    youngest, oldest = _count_years(birth.last, day.first), _count_years(birth.first, day.last)
    return str(oldest) if youngest == oldest else f"{youngest}-{oldest}"


def _count_years(birth: date, day: date) -> int:
    return day.year - birth.year - ((day.month, day.day) < (birth.month, birth.day))
