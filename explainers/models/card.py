"""The model card: what was measured in training, as plain data. Add fields only with a default."""

from datetime import datetime

from explainers.explained import Frozen
from explainers.models.overview import Influence
from explainers.models.validation import Validation
from explainers.selection.report import SelectionReport


class Card(Frozen):
    trained_at: datetime
    rows: int
    patients: int  # the rows whose outcome is known
    events: int
    prior: float  # the weighted event rate of the whole cohort
    training_rows: int
    held_out_rows: int
    subsets: int
    sampled: bool
    empty_cells: dict[str, int]  # by field
    validations: tuple[Validation, ...]  # the first gives the card's headline figures
    overview: tuple[Influence, ...]  # the most influential feature first
    overview_of: str  # which patients: "596 held-out patients"
    selection: SelectionReport | None = None
    not_selected: tuple[str, ...] = ()
    copied_rows: int = 0  # among `rows`, but in no other count
    notices: tuple[str, ...] = ()
