"""Reading the events to train on: one Parquet or CSV file, or a MEDS folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from explainers.cohorts.ehr.cells import typed_events
from explainers.cohorts.ehr.headers import EVENT_LIST, event_columns, holds_events, is_event_header
from explainers.cohorts.files.limits import MOST_BYTES
from explainers.cohorts.files.reader import read_table
from explainers.cohorts.files.table import Table
from explainers.cohorts.text import counted, quoted
from explainers.errors import Refusal

_LONGEST_HEADER = 10_000


@dataclass(frozen=True, eq=False)
class Events:
    frame: pl.DataFrame  # row, subject_id, time, code, numeric_value
    descriptions: Mapping[str, str]  # by code
    notices: Sequence[str] = ()  # what the file reader skipped or assumed


def read_events(path: Path, encoding: str | None = None) -> Events:
    """One unreadable cell refuses the whole: a lost diagnosis would make a case a control."""
    frames, notices = [], []
    descriptions: dict[str, str] = {}
    for file in _event_files(path):
        try:
            cells, decimals, file_notices = _read_cells(file, encoding)
        except pl.exceptions.PolarsError:
            # The library's own message may quote a patient's cells.
            raise Refusal(
                f"{quoted(file.name)} is neither sound Parquet nor CSV in UTF-8 with as many cells "
                "in each row as it has headers."
            ) from None
        descriptions |= _descriptions(cells)
        frame, faults = typed_events(cells.drop("description", strict=False), decimals)
        if len(faults):
            lines = [f"Row {row}: {message}" for row, _, message in faults.head(5).rows()]
            heading = f"{quoted(file.name)} has {counted(len(faults), 'cell')} that cannot be read."
            raise Refusal("\n".join([heading, *lines]))
        frames.append(frame)
        notices += [f"{quoted(file.name)}: {notice}" for notice in file_notices]
    if not any(map(len, frames)):
        raise Refusal(f"{quoted(path.name)} holds no events.")
    # Diagonal concatenation aligns the shards by column name.
    return Events(pl.concat(frames, how="diagonal"), descriptions | _dictionary(path), notices)


def table_cells(table: Table) -> pl.DataFrame:
    """The MEDS columns of a table that the reader of patients' files has laid out."""
    places = event_columns(table.headers)
    text = {
        name: pl.Series(list(table.columns[at]), dtype=pl.String) for name, at in places.items()
    }
    cells = pl.LazyFrame({"row": pl.Series(table.rows, dtype=pl.UInt32), **text})
    return _tidied(cells)


def _event_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    folder = path / "data" if (path / "data").is_dir() else path
    files = sorted(folder.rglob("*.parquet")) or sorted(folder.rglob("*.csv"))
    if not files:
        raise Refusal(f"The folder {quoted(path.name)} holds no Parquet or CSV file.")
    return files


def _read_cells(file: Path, encoding: str | None) -> tuple[pl.DataFrame, str, list[str]]:
    """Return the cells, the marks that are known to be decimal, and the reader's notices."""
    with file.open("rb") as stream:
        start = stream.readline(_LONGEST_HEADER)
    if start.startswith(b"PAR1"):
        return _collect_cells(pl.scan_parquet(file, glob=False), first_row=1), ".", []
    is_plain_csv = not (encoding or b"\0" in start or b"\r" in start.rstrip())
    if is_plain_csv and holds_events(start.decode("ascii", "ignore").split(",")):
        try:
            scan = pl.scan_csv(file, infer_schema=False, glob=False)
            return _collect_cells(scan, first_row=2), ".", []
        except pl.exceptions.ComputeError as error:
            if "utf" not in str(error).lower() or file.stat().st_size > MOST_BYTES:
                raise
    # Not plain MEDS in UTF-8, so perhaps a spreadsheet's export. One byte too many gets it refused.
    with file.open("rb") as stream:
        data = stream.read(MOST_BYTES + 1)
    table = read_table(data, file.name, EVENT_LIST, is_event_header, encoding=encoding)
    if table.refused:
        raise Refusal(str(table.refused[0]))
    return table_cells(table), table.decimals, table.notices


def _collect_cells(scan: pl.LazyFrame, first_row: int) -> pl.DataFrame:
    indices = event_columns(scan.collect_schema().names())
    named = scan.select(pl.nth(index).alias(name) for name, index in indices.items())
    return _tidied(named.with_row_index("row", first_row))


def _tidied(cells: pl.LazyFrame) -> pl.DataFrame:
    if "numeric_value" not in cells.collect_schema():
        cells = cells.with_columns(numeric_value=pl.lit(None, pl.Float32))
    if cells.collect_schema()["subject_id"].is_float():  # 7.0 in one shard is 7 in another
        cells = cells.with_columns(pl.col("subject_id").cast(pl.String).str.strip_suffix(".0"))
    text = pl.col(pl.String).str.strip_chars()
    return (
        cells.with_columns(pl.col("subject_id", "code").cast(pl.String))
        .with_columns(text.replace("", None).cast(pl.Categorical))
        .collect(engine="streaming")
    )


def _descriptions(cells: pl.DataFrame) -> dict[str, str]:
    if "description" not in cells:
        return {}
    pairs = cells.select("code", "description").drop_nulls().unique().cast(pl.String)
    return dict(pairs.sort("description", descending=True).rows())


def _dictionary(path: Path) -> dict[str, str]:
    """The descriptions in the MEDS folder's own list of codes, if the events lie in one."""
    path = path.resolve()
    roots = [path, *(folder.parent for folder in [path, *path.parents] if folder.name == "data")]
    for file in (root / "metadata" / "codes.parquet" for root in roots):
        if file.is_file():
            try:
                return _descriptions(pl.read_parquet(file, glob=False))
            except pl.exceptions.PolarsError:
                raise Refusal(f"The list of codes {quoted(str(file))} cannot be read.") from None
    return {}
