"""A box for a whole number."""

from typing import Any

import dash_mantine_components as dmc


def whole_number(id: str, label: str, value: int, **more: Any) -> dmc.NumberInput:
    """A number out of range stays as typed, so that the server can say what is wrong with it."""
    return dmc.NumberInput(
        id=id,
        label=label,
        value=value,
        allowDecimal=False,
        allowNegative=False,
        clampBehavior="none",
        hideControls=True,
        **more,
    )
