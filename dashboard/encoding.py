"""JSON for routes that return Dash components, in the format that Dash's renderer reads."""

from dash.development.base_component import Component
from plotly.utils import PlotlyJSONEncoder
from pydantic_core import to_json

NON_PROP_PREFIXES = ("_", "available_")


def encode_json(value: object) -> bytes:
    """The result must not be embedded in HTML, since "<" is not escaped."""
    return to_json(value, fallback=_convert_value, inf_nan_mode="null")


def _convert_value(value: object) -> object:
    if not isinstance(value, Component):
        return PlotlyJSONEncoder().default(value)
    # Equal to `value.to_plotly_json()`, which probes every possible prop and takes twice as long.
    props = {k: v for k, v in vars(value).items() if not k.startswith(NON_PROP_PREFIXES)}
    return {"props": props, "type": value._type, "namespace": value._namespace}
