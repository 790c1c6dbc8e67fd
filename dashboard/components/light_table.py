"""A table drawn from plain data by assets/light-table.js.

Dash's own cells are a component each, and 3,000 of them take seconds to appear.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from dashboard.components.widgets import Widget

Part = str | int | None | Mapping[str, Any]
Cell = Part | list[Part]
ROWS_AT_FIRST = 50


class LightTable(Widget):
    """The first cell of a row is its heading. Using a control in a cell sets the prop `action`."""

    def __init__(
        self,
        label: str,
        headers: Sequence[str],
        rows: Iterable[Sequence[Cell]],
        *,
        id: str | None = None,
        footer: Sequence[Cell] | None = None,
        kind: str = "",
        limit: int | None = ROWS_AT_FIRST,
    ) -> None:
        props = {"label": label, "headers": headers, "rows": list(rows), "footer": footer}
        super().__init__(**props, kind=kind, limit=limit, action=None, id=id)


def styled(text: str, style: str) -> Part:
    return {"text": text, "style": style}


def link(text: str, href: str) -> Part:
    return {"text": text, "href": href}


def button(text: str, about: str, action: Mapping[str, Any], confirm: str | None = None) -> Part:
    """`about` names the row for a screen reader. `confirm` is asked before anything happens."""
    return {"text": text, "label": f"{text}: {about}", "action": action, "confirm": confirm}


def choice(label: str, options: Mapping[str, str], value: str, action: Mapping[str, Any]) -> Part:
    """The action gains the chosen `value`."""
    return {"label": label, "options": list(options.items()), "value": value, "action": action}


def moment(at: datetime | None) -> Part:
    """Shown in the reader's own time zone."""
    return {"time": at.isoformat(timespec="seconds")} if at else None
