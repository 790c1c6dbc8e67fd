"""Controls for picking exactly one of several options."""

from collections.abc import Mapping
from typing import Any

import dash_mantine_components as dmc

from dashboard.components.layout import aria

Id = str | dict[str, Any]


def dropdown(id: Id, options: Mapping[str, str], value: str, name: str, **look: Any) -> dmc.Select:
    """`options` go from value to label. `name` is for screen readers."""
    return dmc.Select(
        id=id, data=_data(options), value=value, allowDeselect=False, **aria(label=name), **look
    )


def segments(
    id: Id, options: Mapping[str, str], value: str, name: str, **look: Any
) -> dmc.SegmentedControl:
    """The same, with all options in view."""
    return dmc.SegmentedControl(
        id=id,
        data=_data(options),
        value=value,
        withItemsBorders=False,
        transitionDuration=0,
        **aria(label=name),
        **look,
    )


def _data(options: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"value": value, "label": label} for value, label in options.items()]
