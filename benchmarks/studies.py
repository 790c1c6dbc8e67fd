"""What a coordinator, a rater and a presenter wait for: `python -m benchmarks.studies`.

By the clock, in Chromium, against `ime serve`. The cases are the synthetic `table4` model's, with
13 features. Every answer is simulated.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from playwright.sync_api import Page
from sqlalchemy import insert, select
from tabulate import tabulate

from benchmarks.browser import chromium
from benchmarks.timing import timed
from benchmarks.visits import new_page
from dashboard.access.links import rater_link
from dashboard.db.base import now
from dashboard.db.database import Database
from dashboard.db.studies import Assignment, CurrentAnswer, Rater
from dashboard.settings import SAMPLE_DATA, Settings
from dashboard.studies import raters, rating
from dashboard.studies.design import Plan
from dashboard.studies.drawing import choose_cases, explain_cases
from dashboard.studies.files import EXPORTS
from dashboard.studies.store import State, create_study
from explainers.service import Service
from tests.servers import ProcessServer

Figures = dict[str, float]
SIZES = ((5, 20), (50, 200))  # raters and cases
SCENES = ("disjunction", "two-learners", "sphere", "forest", "two-patients")
ACTOR = "benchmark"
DRAWN = ".js-plotly-plot .trace"

# From a click until the frame in which a new element matches `result`.
CLICK = """async ([target, result]) => {
  const old = document.querySelector(result), start = performance.now();
  document.querySelector(target).click();
  while ([old, null].includes(document.querySelector(result))) {
    if (performance.now() - start > 120000) throw new Error(`${target} drew no ${result}`);
    await new Promise(requestAnimationFrame);
  }
  return (performance.now() - start) / 1000;
}"""


def simulate(database: Database, service: Service, rater_count: int, cases: int) -> tuple[int, str]:
    """A study in which every rater has answered every bar, and the token of one yet to start."""
    model, rng = service.model("table4"), np.random.default_rng(0)
    patients = model.held_out()
    listed = [patients[place % len(patients)] for place in range(cases)]
    choice = choose_cases(model, Plan(), listed)
    explained = explain_cases(service, model, choice)
    name = f"Simulated {cases}"
    study = create_study(database, ACTOR, name, choice.design, explained, State.OPEN)
    names = [f"Simulated rater {number + 1}" for number in range(rater_count)]
    for rater_id in raters.invite(database, ACTOR, study.id, names):
        rating.start(database, rater_id, consents=True)
    with database.write() as session:
        assigned = session.scalars(select(Assignment.id).join(Rater).filter_by(study_id=study.id))
        rows = [
            {"assignment_id": id, "feature": feature, "at": now(), **simulated_answer(rng)}
            for id in assigned
            for feature in choice.design.features
        ]
        session.connection().execute(insert(CurrentAnswer), rows)
    [token] = raters.invite(database, ACTOR, study.id, ["Simulated newcomer"]).values()
    return study.id, token


def simulated_answer(rng: np.random.Generator) -> dict[str, str | None]:
    chance = rng.random()
    if chance < 0.12:
        comment = "A simulated comment" * (chance < 0.01)
        return {"verdict": "disagree", "reason": "too_large", "comment": comment}
    return {"verdict": "agree" if chance < 0.97 else "cannot_judge", "reason": None, "comment": ""}


def click(page: Page, target: str, result: str) -> float:
    page.wait_for_selector(target)
    page.wait_for_timeout(300)  # for the last drawing to settle
    return float(page.evaluate(CLICK, [target, result]))


def seconds(work: Callable[[], object]) -> float:
    return timed(work, time.perf_counter)[1]


def coordinator(page: Page, base: str, study_id: int) -> Figures:
    study = f"/studies/{study_id}"

    def open_results() -> float:
        page.goto(f"{base}/studies")
        return click(page, f"a[href='{study}']", DRAWN)

    def download(kind: str) -> None:
        assert page.request.get(f"{base}{study}/export/{kind}").ok

    figures = {"Open the results": median(open_results() for _ in range(5))}
    figures["The printable report"] = click(page, f"a[href='{study}/report']", DRAWN)
    for kind in ("xlsx", "csv", "table5"):
        figures[EXPORTS[kind].label] = seconds(partial(download, kind))
    return figures


def rater(page: Page, link: str) -> Figures:
    page.goto(link)
    page.click("#rating-start")
    saves, steps = [], []
    for _ in range(9):
        saves.append(click(page, ".answer .agree", "#save-status.saved"))
        steps.append(click(page, ".steps .primary", DRAWN))
    return {"An answer, to “Saved”": median(saves), "The next case": median(steps)}


def presenter(page: Page, base: str) -> list[tuple[str, float, float]]:
    """The first visit to a scene fits its models, and the very first also starts their process."""
    page.goto(f"{base}/gallery/baselines")
    first, again = (
        [click(page, f"a[href='/gallery/{scene}']", DRAWN) for scene in SCENES] for _ in range(2)
    )
    return list(zip(SCENES, first, again, strict=True))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(Path(folder, "home"))
        database, service = Database(settings), Service(settings.models_folder, SAMPLE_DATA)
        service.model("rotterdam")  # or the first page would have it built meanwhile
        studies = [simulate(database, service, *size) for size in SIZES]
        database.close()
        with ProcessServer(settings.home) as server, chromium() as browser:
            owner, guest = new_page(browser), new_page(browser)
            owner.goto(server.link)
            columns = [
                coordinator(owner, server.url, id) | rater(guest, rater_link(server.url, token))
                for id, token in studies
            ]
            scenes = presenter(owner, server.url)
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    headers = ["Seconds", *(f"{count} raters, {cases} cases" for count, cases in SIZES)]
    print(tabulate(rows, headers, floatfmt=".2f"), end="\n\n")
    print(tabulate(scenes, ["Seconds to a scene's chart", "First time", "Again"], floatfmt=".2f"))


if __name__ == "__main__":
    main()
