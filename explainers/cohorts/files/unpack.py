"""The child process of `binary`: a file on standard input, its cells as JSON on standard output.

A JSON string in their place is a refusal. Nothing is written to disk.
"""

import gc
import io
import sys
import zipfile
from collections.abc import Mapping
from contextlib import suppress

from pydantic_core import to_json

from explainers.cohorts.files.limits import RowLimit, check_shape
from explainers.cohorts.files.table import CELL_END
from explainers.errors import Refusal
lazy from explainers.cohorts.files.statistical.extraction import extract_data_set, find_data_files
lazy from explainers.cohorts.files.workbooks.extraction import extract_workbook

MOST_MEMORY = 2 * 2**30
MOST_UNPACKED = 400 * 2**20
TOO_LARGE = "The file unpacks to far more than can be read, or is damaged. Save its table as CSV."
_NOT_OPENED = {
    "workbook": "The file is not a workbook, or it is damaged or has a password. Save it as CSV.",
    "parquet": "The Parquet file is damaged or incomplete.",
    "statistical": "The SPSS, Stata or SAS file is damaged, or its text is in another encoding.",
}


def extract_file(
    kind: str, data: bytes, limit: RowLimit, encoding: str | None
) -> Mapping[str, object]:
    if kind == "parquet":
        return {"columns": parquet_columns(data, limit)}
    if kind == "statistical":
        return extract_data_set([data], limit, encoding)
    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    if archive:
        if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED:
            raise Refusal(TOO_LARGE)
        is_workbook = not {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist())
        if not is_workbook and (names := find_data_files(archive)):
            return extract_data_set(list(map(archive.read, names)), limit, encoding)
    return extract_workbook(data, archive, limit)


def parquet_columns(data: bytes, limit: RowLimit) -> dict[str, str]:
    """Each column is one string, with `CELL_END` after every cell: far smaller than a list."""
    import polars as pl

    file = pl.scan_parquet(io.BytesIO(data))
    types = file.collect_schema()
    check_shape(file.select(pl.len()).collect().item(), len(types), limit)
    flat = [
        pl.nth(place)
        for place, kind in enumerate(types.dtypes())
        if not kind.is_nested() and kind not in (pl.Binary, pl.Duration)
    ]
    columns, size = {}, 0
    for column in file.select(flat).collect():
        cells = column.cast(pl.String).fill_null("")
        size += int(cells.str.len_bytes().cast(pl.Int64).sum())
        if size > MOST_UNPACKED:
            raise Refusal(TOO_LARGE)
        columns[column.name] = "".join(
            cells.str.replace_all(CELL_END, " ", literal=True) + CELL_END
        )
    return columns


def parse_file(kind: str, data: bytes, limit: RowLimit, encoding: str | None) -> bytes:
    """Return the sheets, variables or columns of `data` as JSON."""
    try:
        cells = to_json(extract_file(kind, data, limit, encoding), inf_nan_mode="null")
    except Refusal:
        raise
    except MemoryError:
        raise Refusal(TOO_LARGE) from None
    except Exception:  # the libraries have many ways to fail on a damaged file
        raise Refusal(_NOT_OPENED[kind]) from None
    if len(cells) > MOST_UNPACKED:
        raise Refusal(TOO_LARGE)
    return cells


def _limit_process() -> None:
    gc.disable()  # collecting among millions of acyclic rows frees nothing
    # Not every system has these limits; the separate process still protects the server.
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))


def main() -> None:
    _limit_process()
    kind, row_count, holder, encoding = sys.argv[1:]
    limit = RowLimit(int(row_count), holder)
    try:
        output = parse_file(kind, sys.stdin.buffer.read(), limit, encoding or None)
    except Refusal as refusal:
        output = to_json(str(refusal))
    sys.stdout.buffer.write(output)


if __name__ == "__main__":
    main()
