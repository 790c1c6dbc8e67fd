"""Putting the application together."""

from functools import partial
from urllib.parse import urlsplit

from flask import Flask

from dashboard.access.guard import Guard
from dashboard.access.headers import install_headers
from dashboard.access.rater_tabs import create_rater_routes
from dashboard.access.routes import account_routes
from dashboard.components.mapping_editor import install_mapping_routes
from dashboard.compression import install_compression
from dashboard.failures import install_failure_pages, install_request_log
from dashboard.frame import Frame
from dashboard.health import install_health_route
from dashboard.pages import page_modules
from dashboard.router import Router
from dashboard.settings import Settings
from dashboard.studies.raters import rater_id_for_token
from dashboard.uploads import install_upload_route
from dashboard.workspace import Workspace

LOOPBACK_NAMES = ["127.0.0.1", "localhost", "[::1]"]
LARGEST_REQUEST = 5 * 1024 * 1024  # uploads have a route and a limit of their own


class App(Frame):
    workspace: Workspace
    router: Router


def create_app(settings: Settings, owner_token: str | None = None) -> App:
    """`owner_token` is the secret in the link that signs the owner in without an account."""
    server = _server(settings)
    workspace = Workspace(settings)
    modules = page_modules()
    router = Router([page for module in modules for page in module.PAGES], workspace)

    app = App(server)
    app.workspace, app.router = workspace, router
    router.register(app)
    for module in modules:
        if hasattr(module, "register"):
            module.register(app, workspace)

    rater_for_token = partial(rater_id_for_token, workspace.database)
    server.before_request(Guard(app, workspace.database, router.roles, rater_for_token).check)
    server.register_blueprint(account_routes(workspace.database, owner_token))
    server.register_blueprint(create_rater_routes(workspace.database, rater_for_token))
    install_upload_route(server, workspace.uploads)
    install_mapping_routes(server, workspace)
    install_headers(app)
    install_compression(server)
    install_failure_pages(server)
    install_health_route(server, workspace)
    return app


def _server(settings: Settings) -> Flask:
    server = Flask("dashboard", static_folder=None)
    public_name = [urlsplit(settings.public_url).hostname] if settings.public_url else []
    server.config.update(
        TRUSTED_HOSTS=LOOPBACK_NAMES + public_name,
        MAX_CONTENT_LENGTH=LARGEST_REQUEST,
        SESSION_COOKIE_SECURE=bool(settings.public_url),
        PROVIDE_AUTOMATIC_OPTIONS=False,
    )
    install_request_log(server)
    return server
