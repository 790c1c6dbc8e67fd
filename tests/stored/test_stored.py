"""What each release stored must open whole in this one. `make.py` stores a release's folder."""

import csv
import io
import json
import shutil
from pathlib import Path

import pytest

from dashboard.access import cookies
from dashboard.app import create_app
from dashboard.studies.files import EXPORTS
from tests.dash_requests import draw, find, open_rater_link
from tests.simulated import ANSWERS_URL

HERE = Path(__file__).parent
STUDIES = ("Simulated", "clinic")


@pytest.fixture(params=sorted(path.name for path in HERE.glob("[0-9]*")))
def release(request, tmp_path):
    return shutil.copytree(HERE / request.param, tmp_path / "release")


def test_the_home_opens(release, settings, ime):
    (release / "home").rename(settings.home)
    check_commands(release, ime)
    check_pages(release, settings)


def test_the_backup_restores(release, storage, ime, monkeypatch):
    monkeypatch.setenv("IME_DATABASE_URL", storage.database_url or "")
    assert ime("restore", release / "backup.zip").exit_code == 0
    assert "Confirmed" in ime("study", "confirm-links", "Simulated").stderr
    check_commands(release, ime)
    check_pages(release, storage)


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def check_commands(release, ime):
    assert ime("verify", release / "explained.json").stdout.startswith("Verified")
    for study in STUDIES:
        for kind in ("csv", "history"):
            then = rows((release / f"{study}-{kind}.csv").read_text("utf-8-sig"))
            now = rows(ime("study", "report", study, "--format", kind).stdout)
            # A later release may add columns.
            assert [{name: row[name] for name in then[0]} for row in now] == then != []
        for kind in ("table", "json", *EXPORTS):
            written = ime("study", "report", study, "--format", kind, "--output", release / kind)
            assert written.exit_code == 0, (study, kind)


def check_pages(release, settings):
    keys = json.loads((release / "keys.json").read_text())
    app = create_app(settings)
    staff, rater = app.server.test_client(), app.server.test_client()
    for client in (staff, rater):
        client.set_cookie(cookies.CSRF, "csrf")
        client.environ_base["HTTP_X_CSRFTOKEN"] = "csrf"

    form = {"name": keys["account"], "password": keys["password"]}
    assert staff.post("/sign-in", data=form).location == "/"
    assert "synthetic-1" in draw(staff, "/evaluations?model=synthetic").text
    assert "Made up" in staff.get("/model/card.json?model=synthetic").text
    first = "".join((release / "patients.csv").read_text().splitlines(keepends=True)[:2])
    token = staff.post("/uploads", data=first).json["token"]
    panel = find(draw(staff, f"/?model=synthetic&file={token}").json, "evaluation")
    assert panel["answers"]["age"]["reason"] == "too_large"  # the same patient is the same case

    open_rater_link(rater, keys["rater_token"])
    panel = find(draw(rater, "/rate?case=1").json, "evaluation")
    assert set(panel["answers"]) == {"age", "marker1"}
    letter = {"case": panel["case"], "answer": {"feature": "age", "verdict": "agree"}}
    assert rater.post(ANSWERS_URL, json=letter).json == {"saved": True}
    app.workspace.close()
