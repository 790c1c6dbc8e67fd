"""How much a file may hold."""

from typing import NamedTuple

from explainers.errors import Refusal

MOST_BYTES = 50 * 2**20
MOST_COLUMNS = 25_000
MOST_CELLS = 30_000_000
SPARE_ROWS = 1_000  # titles, notes and repeated headers, which are not patients


class RowLimit(NamedTuple):
    rows: int
    holder: str

    def refusal(self) -> Refusal:
        return Refusal(
            f"The file has more than {self.rows:,} rows, the most that {self.holder} may have."
        )


PATIENT_LIST = RowLimit(10_000, "a list of patients")
COHORT = RowLimit(200_000, "a cohort")


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise Refusal(f"The file has more than {MOST_COLUMNS:,} columns, the most that is read.")


def check_shape(rows: int, columns: int, limit: RowLimit, cells: int = 0) -> None:
    """For use while reading, before it is known which rows are patients."""
    if rows > limit.rows + SPARE_ROWS:
        raise limit.refusal()
    check_width(columns)
    check_cell_count(max(rows * columns, cells))


def check_cell_count(cell_count: int) -> None:
    if cell_count > MOST_CELLS:
        raise Refusal(f"The file has more than {MOST_CELLS:,} cells, the most that is read.")
