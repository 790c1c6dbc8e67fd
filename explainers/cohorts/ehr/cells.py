"""From the four MEDS columns, as any file holds them, to typed events."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import polars as pl

from explainers.cohorts.ehr.headers import REQUIRED
from explainers.cohorts.numbers import parse_quantity
from explainers.cohorts.text import means_unknown, quoted

_CLOCK = (
    r"(?:[T ]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[AP]M)?"
    r" ?(?:Z|UTC|[-+]\d\d:?\d*)?)?$"
)
_YEAR_FIRST = r"^(?P<year>\d{4})[-/](?P<a>\d\d?)[-/](?P<b>\d\d?)" + _CLOCK
_YEAR_LAST = r"^(?P<a>\d\d?)[-/.](?P<b>\d\d?)[-/.](?P<year>\d{4})" + _CLOCK
_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"
_MONTH_NUMBERS = {
    f"-{name[:length]}-": f"-{number}-"
    for number, name in enumerate(_MONTHS.split(), 1)
    for length in (3, 4, len(name))
}
_EARLIEST, _LATEST = datetime(1800, 1, 1), datetime(2400, 1, 1)  # anonymised dates are shifted far
_ADVICE = "Write dates as 2024-01-31."


def typed_events(cells: pl.DataFrame, decimals: str = ".") -> tuple[pl.DataFrame, pl.DataFrame]:
    """The events, and a frame of row, subject_id and message for each cell that cannot be read.

    `cells` has the columns row, subject_id, time, code and numeric_value. Text is Categorical, so
    that each different cell is read once.
    """
    cells = cells.filter(pl.any_horizontal(pl.col(*REQUIRED).is_not_null()))
    times, bad_times = _times(cells["time"])
    numbers, bad_numbers = _numbers(cells["numeric_value"], decimals)
    faults = [
        *(
            _faults(cells, cells[name].is_null(), name, "is empty.")
            for name in ("subject_id", "code")
        ),
        _faults(cells, bad_times, "time", _time_fault(cells["time"].filter(bad_times))),
        _faults(cells, bad_numbers, "numeric_value", "is not one plain number."),
    ]
    events = cells.with_columns(time=times, numeric_value=numbers)
    return events.drop_nulls(["subject_id", "code"]), pl.concat(faults).sort("row")


def _faults(cells: pl.DataFrame, faulty: pl.Series, column: str, cause: str) -> pl.DataFrame:
    rows = cells.filter(faulty)
    texts = rows[column].cast(pl.String)
    messages = {
        text: f"{column}: {quoted(text) if text else 'the cell'} {cause}"
        for text in texts.fill_null("").unique()
    }
    message = texts.fill_null("").replace(messages)
    return rows.select("row", pl.col("subject_id").cast(pl.String), message=message)


def _times(column: pl.Series) -> tuple[pl.Series, pl.Series]:
    if column.dtype in (pl.Date, pl.Datetime):
        times = column.cast(pl.Datetime("us")) if column.dtype == pl.Date else column
        times = times.dt.replace_time_zone(None).dt.cast_time_unit("us")
        stated = column.is_not_null()
    else:
        column = (
            column.cast(pl.String).cast(pl.Categorical)
            if column.dtype != pl.Categorical
            else column
        )
        texts = column.unique().drop_nulls().cast(pl.String)
        read = _moments(_replace_month_names(texts), _YEAR_FIRST, "a", "b")
        read = read.fill_null(_year_last(texts))
        times = _looked_up(column, texts, read)
        stated = _is_stated(column, texts.filter(read.is_null()))
    return times, stated & ~times.is_between(_EARLIEST, _LATEST).fill_null(False)


def _replace_month_names(texts: pl.Series) -> pl.Series:
    """Rewrite dates such as "4 March 2020", "04MAR2020" and "Mar 4, 2020" with the year first."""
    return (
        texts.str.to_uppercase()
        .str.replace(r"^(\d\d?)[-. ]*([A-Z]{3,9})[-., ]*(\d{4})", "${3}-${2}-${1}")
        .str.replace(r"^([A-Z]{3,9})\.? (\d\d?),? (\d{4})", "${3}-${1}-${2}")
        .str.replace_many(_MONTH_NUMBERS)
    )


def _year_last(texts: pl.Series) -> pl.Series:
    """Day first or month first, whichever the column settles; otherwise not at all."""
    day_first = _moments(texts, _YEAR_LAST, "b", "a")
    month_first = _moments(texts, _YEAR_LAST, "a", "b")
    settled = [
        reading
        for reading, other in ((day_first, month_first), (month_first, day_first))
        if (reading.is_not_null() & other.is_null()).any()
    ]
    return settled[0] if len(settled) == 1 else day_first.clear(len(texts))


def _time_fault(bad: pl.Series) -> str:
    first = bad.head(1).cast(pl.String)
    if any(_moments(first, _YEAR_LAST, *order).count() for order in ("ab", "ba")):
        return f"is unclear: the column does not settle whether day or month comes first. {_ADVICE}"
    return f"is not a date. {_ADVICE}"


def _moments(texts: pl.Series, pattern: str, month: str, day: str) -> pl.Series:
    parts = texts.str.to_uppercase().str.extract_groups(pattern).struct.unnest()
    date = pl.concat_str("year", month, day, separator="-").str.to_date("%Y-%m-%d", strict=False)
    hour, minute, second = (
        pl.col(name).cast(pl.Float64, strict=False).fill_null(0)
        for name in ("hour", "minute", "second")
    )
    hour = (
        pl.when(pl.col("half").is_null())
        .then(hour)
        .otherwise(hour % 12 + 12 * (pl.col("half") == "PM"))
    )
    clock = pl.duration(
        microseconds=((hour * 3600 + minute * 60 + second) * 1e6).round().cast(pl.Int64)
    )
    valid = (hour < 24) & (minute < 60) & (second < 61)
    return parts.select(pl.when(valid).then(date.cast(pl.Datetime("us")) + clock)).to_series()


def _numbers(column: pl.Series, decimals: str) -> tuple[pl.Series, pl.Series]:
    """MEDS holds results as 32-bit numbers, so every format is brought to that precision."""
    if column.dtype.is_numeric():
        numbers = column.cast(pl.Float32).fill_nan(None)
        return numbers, numbers.is_infinite().fill_null(False)
    if column.dtype != pl.Categorical:
        column = column.cast(pl.String).cast(pl.Categorical)
    texts = column.unique().drop_nulls().cast(pl.String)
    read = texts.cast(pl.Float64, strict=False)
    doubtful = (read.is_null() | ("." not in decimals)).arg_true()
    read.scatter(
        doubtful, pl.Series(_plain_numbers(texts.gather(doubtful), decimals), dtype=pl.Float64)
    )
    read = read.cast(pl.Float32).fill_nan(None)
    numbers = _looked_up(column, texts, read)
    stated = _is_stated(column, texts.filter(read.is_null()))
    return numbers, stated & ~numbers.is_finite().fill_null(False)


def _plain_numbers(texts: Iterable[str], decimals: str) -> Sequence[float | None]:
    quantities = (parse_quantity(text, decimals) for text in texts)
    return [quantity.exact if quantity and not quantity.unit else None for quantity in quantities]


def _is_stated(column: pl.Series, unread: pl.Series) -> pl.Series:
    blanks = [text for text in unread if means_unknown(text)]
    return column.is_not_null() & ~column.is_in(blanks).fill_null(False)


def _looked_up(column: pl.Series, texts: pl.Series, read: pl.Series) -> pl.Series:
    table = pl.DataFrame({"text": texts.cast(pl.Categorical), "read": read})
    return column.to_frame("text").join(table, "text", "left", maintain_order="left")["read"]
