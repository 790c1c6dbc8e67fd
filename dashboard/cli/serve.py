"""`ime serve`"""

import gc
import logging
import signal
import sys
import tempfile
import threading
import webbrowser
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import click

from dashboard.cli.common import tell
from dashboard.db.tokens import new_token
from dashboard.settings import DEFAULT_PORT, Settings
from explainers.errors import Refusal

if TYPE_CHECKING:
    from dashboard.workspace import Workspace

LOOPBACK = ("127.0.0.1", "localhost", "::1")
GIL_SWITCH_SECONDS = 0.001


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=DEFAULT_PORT, show_default=True, type=click.IntRange(0, 65535))
@click.option("--no-browser", is_flag=True, help="Print the sign-in link without opening it.")
def command(host: str, port: int, no_browser: bool) -> None:
    """Serve the dashboard, and print a link that signs you in."""
    settings = Settings.from_environment()
    _check_address(host, settings)

    from dashboard.access.accounts import has_coordinator_with_password
    from dashboard.access.links import owner_link, remember_address, single_use_token
    from dashboard.app import create_app
    from dashboard.serving import create_http_server

    _start_logging()
    owner_token = None if settings.public_url else new_token()
    app = create_app(settings, owner_token)
    click.get_current_context().call_on_close(app.workspace.close)
    if settings.public_url and not has_coordinator_with_password(app.workspace.database):
        raise Refusal(
            "A shared server needs an account first: ime user add NAME --role coordinator"
        )
    server = create_http_server(app.server, host, port, behind_https=bool(settings.public_url))

    name = "[::1]" if host == "::1" else host
    address = settings.public_url or f"http://{name}:{server.getsockname()[1]}"
    remember_address(settings, address)
    link = owner_link(address, owner_token) if owner_token else f"{address}/sign-in"
    threading.Thread(target=_warm_up, args=[app.workspace], daemon=True).start()
    tell(f"Data is kept in {settings.home}. Ctrl+C stops the app. Sign in at:")
    click.echo(link)
    if owner_token and not no_browser:
        once = owner_link(address, single_use_token(owner_token))
        threading.Thread(target=webbrowser.open, args=[once], daemon=True).start()
    # Waitress takes a whole body before the guard sees it, so it spools large ones to nameless
    # files. They may hold patients, and so belong on the home's disk.
    tempfile.tempdir = str(settings.home)
    gc.freeze()  # a full collection would stall a request to walk all that was imported
    # A request regains the GIL after each query, by default 5 ms later if another is computing.
    sys.setswitchinterval(GIL_SWITCH_SECONDS)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # waitress ends tidily on Ctrl+C
    server.run()


def _check_address(host: str, settings: Settings) -> None:
    if host not in LOOPBACK and not settings.public_url:
        raise Refusal(
            "Serving beyond this machine needs an HTTPS reverse proxy and an account. "
            "Set IME_PUBLIC_URL to the proxy's https:// address; see docs/deployment.md."
        )
    public = urlsplit(settings.public_url or "https://unset")
    if public.scheme != "https" or not public.hostname or public.path:
        raise Refusal("IME_PUBLIC_URL must be https:// and a host name, with no path after it.")


def _start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("dashboard").setLevel(logging.INFO)


def _warm_up(workspace: Workspace) -> None:
    """Open the default model, or start building it, while the browser fetches its scripts."""
    service = workspace.service
    try:
        name = service.models()[0].name
        if service.is_ready(name):
            service.explain(service.model(name), service.examples(name)[:1])
        else:
            workspace.jobs.ensure_built(name)
    except Refusal as refusal:
        logging.getLogger(__name__).warning("%s", refusal)
