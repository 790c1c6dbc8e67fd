"""Stores this release's home for later ones to open: `python -m tests.stored.make`.

Its patients are synthetic and its ratings simulated. A release's folder is never made again.
"""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from dashboard.access.accounts import add_account, list_accounts
from dashboard.db.database import Database
from dashboard.settings import SAMPLE_DATA, Settings
from dashboard.studies import raters, rating
from dashboard.studies.answers import CLINIC, Answer
from dashboard.studies.clinic import ClinicCase, save_clinic_answer
from explainers.service import Service
from tests.models.helpers import DEFAULTS, made_up_cohort
from tests.simulated import started_study

MODEL, STUDY, ACCOUNT, PASSWORD = "synthetic", "Simulated", "simulated", "correct horse"
PATIENTS = "id,age,marker1\nsynthetic-1,High,Low\nsynthetic-2,Low,\n"
OPINIONS = [
    {"verdict": "agree"},
    {"verdict": "disagree", "reason": "too_large", "comment": "Simulated: ≤ half"},
    {"verdict": "agree"},
    {"verdict": "cannot_judge"},
    {"verdict": "agree"},
]


def fill(settings):
    """Gives the token of the first rater's link."""
    database, service = Database(settings), Service(settings.models_folder, SAMPLE_DATA)
    model = service.train(MODEL, made_up_cohort(features=2), DEFAULTS)
    add_account(database, "test", ACCOUNT, "coordinator", PASSWORD)
    _, seats = started_study(database, service, ["Simulated A", "Simulated B"], STUDY, MODEL)
    opinions = cycle(OPINIONS)
    for token, cases in seats:
        rater = raters.rater_id_for_token(database, token)
        for case in [*cases, cases[0]]:  # second thoughts, so that there is a history
            for feature in model.schema.names:
                rating.save_answer(database, rater, case, Answer(feature=feature, **next(opinions)))
    [shown] = service.explain(model, [model.record("synthetic-1", ["High", "Low"])])
    [account] = list_accounts(database)
    answer = Answer(feature="age", **OPINIONS[1])
    save_clinic_answer(database, account.id, ACCOUNT, ClinicCase(shown, outcome=True), answer)
    database.close()
    return seats[0][0]


def store(folder, home):
    def ime(*arguments):
        command = [sys.executable, "-m", "dashboard", *arguments]
        subprocess.run(command, env=os.environ | {"IME_HOME": str(home)}, cwd=folder, check=True)

    token = fill(Settings(home))
    keys = {"account": ACCOUNT, "password": PASSWORD, "rater_token": token}
    (folder / "keys.json").write_text(json.dumps(keys, indent=2) + "\n")
    (folder / "patients.csv").write_text(PATIENTS)
    ime("explain", "patients.csv", f"--model={MODEL}", "--format=json", "--output=explained.json")
    for study in (STUDY, CLINIC):
        for kind in ("csv", "history"):
            ime("study", "report", study, f"--format={kind}", f"--output={study}-{kind}.csv")
    ime("backup", "backup.zip")
    shutil.copytree(home, folder / "home", ignore=shutil.ignore_patterns("*.lock", ".work"))


if __name__ == "__main__":
    if os.environ.get("IME_DATABASE_URL"):
        sys.exit("Unset IME_DATABASE_URL first.")
    release = Path(__file__).with_name(version("ime-dashboard"))
    release.mkdir()
    with TemporaryDirectory() as scratch:
        store(release, Path(scratch, "home"))
