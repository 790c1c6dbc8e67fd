"""A data set's variables as text, through pyreadstat. This module runs in the child process."""

import io
import math
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Any, TypedDict
from zipfile import ZipFile

lazy import pyreadstat

from explainers.cohorts.files.limits import MOST_CELLS, RowLimit, check_shape, check_width
from explainers.cohorts.files.statistical.signatures import (
    SIGNATURE_LENGTH,
    detect_statistical_format,
)
from explainers.cohorts.files.table import CELL_END
from explainers.errors import Refusal

_SAS_BUILT_IN_FORMATS = frozenset(
    {"", "$", "$CHAR", "$F", "BEST", "COMMA", "DOLLAR", "E", "F", "Z"}
)


class Variable(TypedDict):
    name: str
    label: str
    cells: str  # with CELL_END after every cell: far smaller than a list
    has_value_labels: bool
    lacks_catalog: bool  # its SAS format is defined in a catalog that was not provided
    missing_count: int  # of cells with a declared missing-value code


class DataSet(TypedDict):
    variables: list[Variable]


def find_data_files(archive: ZipFile) -> list[str]:
    """Return the members of `archive` that are in a statistical format."""
    names = []
    for name in archive.namelist():
        with archive.open(name) as member:
            if detect_statistical_format(member.read(SIGNATURE_LENGTH)):
                names.append(name)
    return names


def extract_data_set(files: Sequence[bytes], limit: RowLimit, encoding: str | None) -> DataSet:
    """`files` are one data set and any SAS catalogs that define its value labels."""
    catalogs = [data for data in files if detect_statistical_format(data) == "sas7bcat"]
    data_sets = [data for data in files if detect_statistical_format(data) != "sas7bcat"]
    if not data_sets:
        raise Refusal("A SAS catalog has only labels. Put it in one zip file with its data set.")
    if len(data_sets) > 1:
        raise Refusal(f"The zip file holds {len(data_sets)} data sets. Keep one.")
    format_name = detect_statistical_format(data_sets[0])
    options: dict[str, Any] = {"output_format": "dict"}
    if format_name != "por":
        options["encoding"] = encoding
    catalog_labels: dict[str, Any] = {}
    for catalog in catalogs:
        formats = pyreadstat.read_sas7bcat(io.BytesIO(catalog), **options)[1].value_labels
        catalog_labels |= {_strip_format_width(name): labels for name, labels in formats.items()}
    if format_name not in ("por", "xport"):
        options["user_missing"] = True
    read_file = getattr(pyreadstat, f"read_{format_name}")
    _, metadata = read_file(io.BytesIO(data_sets[0]), metadataonly=True, **options)
    width = len(metadata.column_names)
    check_width(width)
    # Some formats do not declare their row count, so reading stops just beyond the limits.
    row_limit = min(limit.rows, MOST_CELLS // max(width, 1)) + 1
    check_shape(metadata.number_rows or 0, width, limit)
    columns, metadata = read_file(io.BytesIO(data_sets[0]), row_limit=row_limit, **options)
    check_shape(max(map(len, columns.values()), default=0), width, limit)
    is_sas = format_name in ("sas7bdat", "xport")
    return DataSet(
        variables=[
            _extract_variable(name, columns.pop(name), metadata, catalog_labels if is_sas else None)
            for name in metadata.column_names
        ]
    )


def _strip_format_width(sas_format: str) -> str:
    return sas_format.rstrip("0123456789.").upper()


def _format_value(value: object, precision: int) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        return f"{value:.0f}" if value.is_integer() and value < 1e16 else f"{value:.{precision}g}"
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    return str(value)


def _extract_variable(
    name: str, values: Sequence[Any], metadata: Any, catalog_labels: dict[str, Any] | None
) -> Variable:
    """`catalog_labels` are the value labels of each SAS format, or None for SPSS and Stata."""
    labels = metadata.variable_value_labels.get(name, {})
    counts = Counter(values)
    lacks_catalog = False
    if catalog_labels is not None:
        format_name = _strip_format_width(metadata.original_variable_types.get(name) or "")
        labels = catalog_labels.get(format_name, {})
        has_dates = any(hasattr(value, "isoformat") for value in counts)
        lacks_catalog = not (labels or has_dates or format_name in _SAS_BUILT_IN_FORMATS)
    missing_codes = metadata.missing_user_values.get(name, [])
    missing_ranges = metadata.missing_ranges.get(name, [])
    # Stata's 4-byte floats would show 2.1 as 2.09999990463257.
    precision = 7 if metadata.readstat_variable_types.get(name) == "float" else 15
    texts, missing_count = {}, 0
    for value, count in counts.items():
        if value in missing_codes or any(_is_in_range(value, **span) for span in missing_ranges):
            texts[value], missing_count = CELL_END, missing_count + count
        else:
            code = _format_value(value, precision)
            # Stata's `numlabel` puts the code before each label, as in "1. Premenopausal".
            text = labels.get(value, "").removeprefix(f"{code}. ") or code
            texts[value] = text.replace(CELL_END, " ") + CELL_END
    return Variable(
        name=name,
        label=" ".join((metadata.column_names_to_labels.get(name) or "").split()),
        cells="".join(map(texts.__getitem__, values)),
        has_value_labels=not labels.keys().isdisjoint(counts),
        lacks_catalog=lacks_catalog,
        missing_count=missing_count,
    )


def _is_in_range(value: Any, lo: Any, hi: Any) -> bool:
    return isinstance(value, type(lo)) and bool(lo <= value <= hi)
