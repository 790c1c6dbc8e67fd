"""Our scripts, our styles and Plotly, as three immutable files with content-addressed URLs."""

from dataclasses import dataclass
from importlib.resources import files
from zlib import crc32

from flask import Flask, Response, abort

from dashboard.access.roles import SIGNED_IN, allow
from dashboard.settings import ASSETS

YEAR_SECONDS = 365 * 24 * 3600


@dataclass(frozen=True)
class Bundle:
    name: str
    content: bytes

    @property
    def url(self) -> str:
        return f"/bundles/{crc32(self.content):08x}/{self.name}"


def concatenate_assets(suffix: str) -> Bundle:
    """Join the files in alphabetical order. Separate requests would delay the first chart."""
    paths = sorted(path for path in ASSETS.glob(f"*.{suffix}") if path.name != "plain.css")
    return Bundle(f"ime.{suffix}", b"\n".join(path.read_bytes() for path in paths))


def read_plotly_script() -> Bundle:
    return Bundle("plotly.js", (files("plotly") / "package_data" / "plotly.min.js").read_bytes())


def install_bundles(server: Flask, *bundles: Bundle) -> None:
    bundles_by_url = {bundle.url: bundle for bundle in bundles}

    @server.get("/bundles/<version>/<name>")
    @allow(SIGNED_IN)
    def send_bundle(version: str, name: str) -> Response:
        bundle = bundles_by_url.get(f"/bundles/{version}/{name}") or abort(404)
        mimetype = "text/css" if name.endswith(".css") else "text/javascript"
        headers = {"Cache-Control": f"private, max-age={YEAR_SECONDS}, immutable"}
        return Response(bundle.content, mimetype=mimetype, headers=headers)
