"""The colours and defaults of every chart. assets/theme.css has the same colours."""

import html
from typing import Any

Figure = dict[str, Any]

RAISES = "#c2491d"
LOWERS = "#1c6db4"
RAISES_PALE = "#ecc0ae"
LOWERS_PALE = "#b1cde5"
INK = "#17202c"
MUTED = "#5b6675"
LINE = "#8993a1"
GRID = "#e9ecf0"
FONT = "Inter, system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif"


def plain(text: str) -> str:
    """Users' text, kept from Plotly's tags, links and `%{...}` templates."""
    return html.escape(text, quote=False).replace("%{", "%&#123;")


def base_layout(**overrides: Any) -> dict[str, Any]:
    """A setting that is a dict, such as `xaxis`, is merged with its default."""
    axis = {"fixedrange": True, "gridcolor": GRID, "zerolinecolor": LINE, "automargin": True}
    layout: dict[str, Any] = {
        "font": {"family": FONT, "size": 12, "color": MUTED},
        "hoverlabel": {"bgcolor": "white", "bordercolor": LINE, "font": {"color": INK}},
        "height": 320,
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "showlegend": False,
        "dragmode": False,
        "xaxis": axis,
        "yaxis": dict(axis),
    }
    for name, value in overrides.items():
        default = layout.get(name)
        layout[name] = default | value if isinstance(default, dict) else value
    return layout
