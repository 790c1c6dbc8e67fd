"""Homes, databases, apps and clients that every test may ask for."""

import os
import shutil
from dataclasses import replace
from uuid import uuid4

import hypothesis
import pytest
import sqlalchemy
from click.testing import CliRunner
from filelock import FileLock

from dashboard.settings import SAMPLE_DATA, Settings

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("seeded")

POSTGRES = os.environ.get("IME_TEST_POSTGRES_URL")
OWNER_TOKEN = "the-owners-link"


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """No test may touch the real home of whoever runs it."""
    for name in ("IME_DATABASE_URL", "IME_CACHE_URL", "IME_PUBLIC_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("IME_HOME", str(tmp_path / "home"))


@pytest.fixture
def settings(own_home):
    return Settings.from_environment()


@pytest.fixture
def new_postgres():
    """Makes an empty PostgreSQL database and gives its address."""
    if not POSTGRES:
        pytest.skip("IME_TEST_POSTGRES_URL is not set; .ci/run sets it")
    server = sqlalchemy.create_engine(POSTGRES, isolation_level="AUTOCOMMIT")
    names = []
    with server.connect() as connection:

        def create():
            names.append(f"ime_{uuid4().hex}")
            connection.exec_driver_sql(f"CREATE DATABASE {names[-1]}")
            return server.url.set(database=names[-1]).render_as_string(hide_password=False)

        yield create
        for name in names:
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    server.dispose()


@pytest.fixture(params=["sqlite", "postgresql"] if POSTGRES else ["sqlite"])
def storage(request, settings):
    """Settings for an empty home, on each kind of database in turn."""
    if request.param == "sqlite":
        return settings
    return replace(settings, database_url=request.getfixturevalue("new_postgres")())


@pytest.fixture
def database(storage):
    from dashboard.db.database import Database

    opened = Database(storage)
    yield opened
    opened.close()


@pytest.fixture(scope="session")
def built_home(tmp_path_factory):
    """One worker builds the model, and fills Numba's cache, while the others wait for the lock."""
    from explainers.service import Service

    run_directory = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        run_directory = run_directory.parent
    built = Settings(run_directory / "built")
    with FileLock(run_directory / "built.lock"):
        Service(built.models_folder, SAMPLE_DATA).model("rotterdam")
    return built.home


@pytest.fixture
def home_with_model(settings, built_home):
    settings.make_home()
    shutil.copytree(built_home / "models", settings.models_folder)
    return settings


@pytest.fixture
def ime():
    from dashboard.cli import main

    def run(*arguments, **options):
        return CliRunner().invoke(
            main, list(map(str, arguments)), catch_exceptions=False, **options
        )

    return run


@pytest.fixture
def app(home_with_model):
    from dashboard.app import create_app

    made = create_app(home_with_model, OWNER_TOKEN)
    yield made
    made.workspace.close()


@pytest.fixture
def client_as(app):
    """A client signed in to a new account of that role, or a stranger's."""
    from dashboard.access import cookies, sign_ins
    from dashboard.db.accounts import Account

    def sign_in(role, name=None):
        client = app.server.test_client()
        client.set_cookie(cookies.CSRF, "csrf")
        client.environ_base["HTTP_X_CSRFTOKEN"] = "csrf"
        if role:
            with app.workspace.database.write() as session:
                account = Account(name=name or f"{role} {uuid4().hex[:6]}", role=str(role))
                session.add(account)
                session.flush()
                client.set_cookie(cookies.SIGN_IN, sign_ins.start_sign_in(session, account))
            client.account_id = account.id
        return client

    return sign_in
