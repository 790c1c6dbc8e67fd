"""Python's handles on the few components that are drawn by scripts of our own in assets/.

Each does what Dash's own would do too slowly, or not safely: Dash merges quick clicks, and says
nothing when a request fails.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from dash.development.base_component import Component

from dashboard.uploads import LARGEST_UPLOAD
from explainers.cohorts.files.limits import COHORT, MOST_BYTES

COHORT_HINT = (
    "CSV, Excel, SPSS, Stata, SAS, Parquet or JSON · "
    f"up to {MOST_BYTES >> 20} MB and {COHORT.rows:,} rows"
)


class Widget(Component):
    _namespace = "ime"

    def __init__(self, **props: Any) -> None:
        props = {name: value for name, value in props.items() if name != "id" or value}
        self._type = type(self).__name__
        self._prop_names = self.available_properties = list(props)
        self._valid_wildcard_attributes = self.available_wildcard_properties = []
        vars(self).update(props)  # Dash's own __init__ tries to import "ime" once for each prop


class Chart(Widget):
    """Built by `graph.graph`."""


class ContributionChart(Widget):
    """Built by `graph.contribution_chart`."""


class LongTable(Widget):
    """A light table to search, sort and page through. A cell with a `size` sorts largest first.

    Tables with the same `memory` keep their search and order from one visit to the next, and
    store the rows' `keys` in that order, for Previous and Next on a row's own page.
    """

    def __init__(
        self,
        id: str,
        label: str,
        headers: Sequence[str],
        rows: Sequence[Sequence[Any]],
        memory: str = "",
        keys: Sequence[int] = (),
    ) -> None:
        super().__init__(id=id, label=label, headers=headers, rows=rows, memory=memory, keys=keys)


class FileDrop(Widget):
    """Uploads a file, then sets `file` to {"token", "name"}, or to {"error"}.

    With `opens_page`, it stays busy until the page that the file opens replaces it.
    """

    def __init__(self, id: str, hint: str, opens_page: bool = False) -> None:
        super().__init__(id=id, hint=hint, limit=LARGEST_UPLOAD, file=None, opensPage=opens_page)


class InteractionList(Widget):
    """Ranked rows; choosing one highlights its bars in the chart with the id `chart`."""

    def __init__(self, id: str, chart: str, rows: Sequence[Mapping[str, Any]]) -> None:
        super().__init__(id=id, chart=chart, rows=rows)


class LeaveButton(Widget):
    """Ends a rater's use of this tab. Drawn by assets/rater-tab.js."""


class EvaluationPanel(Widget):
    """Built by `evaluation.evaluation_panel`."""
