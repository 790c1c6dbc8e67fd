"""Dash itself, and the empty frame in which it draws every page."""

from typing import Any

import dash_mantine_components as dmc
import plotly.io.json
from dash import Dash, _dash_renderer, dcc, html
from flask import Flask

from dashboard.bundles import concatenate_assets, install_bundles, read_plotly_script
from dashboard.figures.theme import FONT, INK
from dashboard.settings import ASSETS

INDEX = """<!DOCTYPE html>
<html lang="en-GB">
<head>
{metas}<title>{title}</title>
<link rel="icon" href="/assets/icon.svg"><link rel="stylesheet" href="{styles}">
<script id="plotly" src="{plotly}" async fetchpriority="high"></script>
</head>
<body>
<div id="banner" class="no-print" role="alert"></div>
{app_entry}{config}{scripts}<script src="{app_script}"></script>{renderer}
</body>
</html>"""

THEME = {
    "fontFamily": FONT,
    "black": INK,
    "primaryColor": "ink",
    "primaryShade": 7,
    "defaultRadius": 6,
    "colors": {
        "ink": [
            *("#f4f5f7", "#edf0f3", "#dde2e8", "#c6cdd6", "#8993a1"),
            *("#5b6675", "#4a5462", "#39424e", "#272f3a", INK),
        ]
    },
}


class Frame(Dash):
    def __init__(self, server: Flask) -> None:
        _dash_renderer._set_react_version("19.2.4")  # Mantine draws nothing on Dash's default
        # Dash would use orjson if it were installed, which is slower for components.
        plotly.io.json.config.default_engine = "json"
        bundles = {
            "styles": concatenate_assets("css"),
            "app_script": concatenate_assets("js"),
            "plotly": read_plotly_script(),
        }
        install_bundles(server, *bundles.values())
        self._bundle_urls = {name: bundle.url for name, bundle in bundles.items()}
        super().__init__(
            "dashboard",
            server=server,  # type: ignore[arg-type]
            title="IME dashboard",
            update_title=None,
            assets_folder=str(ASSETS),
            include_assets_files=False,
            suppress_callback_exceptions=True,  # a page's components exist only while it is shown
            include_pages_meta=False,
            add_log_handler=False,
            compress=False,
            enable_mcp=False,
            shared_storage=None,
        )
        self.layout = dmc.MantineProvider(
            [
                dcc.Location(id="location", refresh="callback-nav"),
                dcc.Store(id="destination"),
                dcc.Store(id="redraw"),
                html.Div(id="page"),
            ],
            theme=THEME,
            forceColorScheme="light",
        )

    def interpolate_index(self, **parts: Any) -> str:  # type: ignore[override]
        return INDEX.format(**parts, **self._bundle_urls)
