from sqlalchemy import event
from sqlalchemy.exc import OperationalError

from tests.dash_requests import ADDRESS

CHROMIUM = (
    "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,"
    "*/*;q=0.8,application/signed-exchange;v=b3;q=0.7"
)


def test_a_browser_gets_a_page_and_a_script_gets_text(client_as):
    client = client_as("clinician")
    assert "Back to the dashboard" in client.get("/nowhere", headers={"Accept": CHROMIUM}).text
    assert client.get("/nowhere", headers={"Accept": "*/*"}).mimetype == "text/plain"


def test_a_deeply_nested_request_is_refused_and_not_a_crash(client_as):
    answer = client_as("clinician").post(
        ADDRESS, data="[" * 1_000_000, content_type="application/json"
    )
    assert answer.status_code == 400


def test_a_stranger_is_not_told_where_the_database_is(app, client_as, caplog):
    @event.listens_for(app.workspace.database.engine, "before_cursor_execute")
    def away(*_):
        raise OperationalError(None, None, OSError('no connection to "inner-host"'))

    answer = client_as(None).get("/health")
    assert (answer.status_code, "inner-host" in answer.text) == (503, False)
    assert "inner-host" in caplog.text
