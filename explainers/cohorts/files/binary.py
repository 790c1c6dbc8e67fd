"""Workbooks, Parquet and statistical files, opened in a process of their own.

A few kilobytes of any can ask for gigabytes, and the libraries that read them abort the whole
process when memory runs out. In a child process with a cap, that is only a refusal. It is a plain
subprocess and not a pool's worker, which would take three times as long to start.
"""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from threading import BoundedSemaphore
from typing import Any

from pydantic_core import from_json

from explainers.cohorts.fields import Field
from explainers.cohorts.files import unpack
from explainers.cohorts.files.decoding import check_encoding
from explainers.cohorts.files.limits import MOST_BYTES, RowLimit
from explainers.cohorts.files.statistical import variables
from explainers.cohorts.files.statistical.signatures import detect_statistical_format
from explainers.cohorts.files.table import Recognise, Table
from explainers.cohorts.files.workbooks import sheets
from explainers.cohorts.files.workbooks.extraction import WorkbookData
from explainers.errors import Refusal

TIMEOUT_SECONDS = 120
MAX_PARSER_COUNT = 2
# Each thread's reserved memory counts against the limit.
_ENVIRONMENT = {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_parser_slots = BoundedSemaphore(MAX_PARSER_COUNT)
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def detect_binary_kind(data: bytes) -> str | None:
    """Return the `kind` for `read_binary`, or None if `data` is in none of its formats."""
    if data.startswith(_WORKBOOK_STARTS):
        return "workbook"  # or a zipped data set, which the child process tells apart
    if data.startswith(b"PAR1") and b"\0" in data:
        return "parquet"
    return "statistical" if detect_statistical_format(data) else None


def read_binary(
    kind: str,
    data: bytes,
    recognise: Recognise,
    fields: Sequence[Field],
    limit: RowLimit,
    encoding: str | None,
    sheet: str | None,
) -> Table:
    if encoding:
        check_encoding(encoding)
    result = _run_parser(kind, data, limit, encoding)
    if "sheets" in result:
        return sheets.build_table(result, recognise, sheet)
    if "columns" in result:
        return Table.from_joined_columns(list(result["columns"]), result["columns"].values())
    table = variables.build_table(result, recognise, fields)
    table.encoding = encoding
    return table


def load_workbook(data: bytes, limit: RowLimit) -> WorkbookData | None:
    """Return every sheet's cells, or None if `data` is not a workbook within MOST_BYTES."""
    if detect_binary_kind(data) != "workbook" or len(data) > MOST_BYTES:
        return None
    result: WorkbookData = _run_parser("workbook", data, limit, None)
    return result if "sheets" in result else None


def _run_parser(kind: str, data: bytes, limit: RowLimit, encoding: str | None) -> Any:
    arguments = [kind, str(limit.rows), limit.holder, encoding or ""]
    search_path = filter(None, [str(Path(__file__).parents[3]), os.environ.get("PYTHONPATH")])
    try:
        with _parser_slots:
            child = subprocess.run(
                [sys.executable, "-P", "-m", unpack.__name__, *arguments],
                input=data,
                capture_output=True,  # a library's warning may quote a patient's cell
                env=os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(search_path)},
                timeout=TIMEOUT_SECONDS,
                check=True,
            )
    except subprocess.SubprocessError:
        raise Refusal(unpack.TOO_LARGE) from None
    result = from_json(child.stdout)
    if isinstance(result, str):
        raise Refusal(result)
    return result
