"""Latency of a rater's answers under two heavy loads: `python -m benchmarks.contention [HOME]`.

The models are trained on synthetic cohorts. With HOME, they are kept there for the next run.
"""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from uuid import uuid4

import psutil
import requests
from tabulate import tabulate

from dashboard.access.links import rater_link
from dashboard.db.database import Database
from dashboard.settings import SAMPLE_DATA, Settings
from explainers.models.options import TrainingOptions
from explainers.service import Service
from tests.dash_requests import ADDRESS, components, find, page_request
from tests.models.helpers import LEVELS, made_up_cohort
from tests.servers import ProcessServer, session_from
from tests.simulated import ANSWERS_URL, started_study

FOREST_FEATURE_COUNT, KNN_FEATURE_COUNT = 20, 10
PATIENT_COUNT, RELOAD_COUNT = 2_000, 7
INPUT_INTERVAL_SECONDS = 1.0  # between two values entered, or two reloads
POLL_INTERVAL_SECONDS = 0.4
ANSWER_INTERVAL_SECONDS = 0.25
CONTROL_SECONDS = 10
MIN_WORKER_BYTES = 80e6  # excludes the resource trackers of multiprocessing

type Scenario = Callable[[requests.Session, str], None]


def train_models(service: Service) -> None:
    for name, feature_count in [("forest", FOREST_FEATURE_COUNT), ("knn", KNN_FEATURE_COUNT)]:
        if not service.store.has_model(name):
            service.train(name, made_up_cohort(1_000, feature_count), TrainingOptions(learner=name))
    shutil.rmtree(service.folder("forest") / "extras", ignore_errors=True)


def type_patient(session: requests.Session, url: str) -> None:
    """Enter one value after another in the empty form, then poll until the risk is shown."""
    page = session.post(url + ADDRESS, json=page_request("/", "model=forest&new=1")).json()
    source = next(props["source"] for props in components(page) if "source" in props)
    state = {"draft_id": uuid4().hex, "edits": []}

    def is_waiting() -> bool:
        body = {"source": source, "state": state}
        return session.post(f"{url}/patient/result", json=body).json()["is_waiting"]

    names = made_up_cohort(1, FOREST_FEATURE_COUNT).schema.names
    for revision, name in enumerate(names[:-1], 1):
        edit = {"model": "forest", "version": source["version"], "field": name, "text": LEVELS[0]}
        state |= {"revision": revision, "edits": [*state["edits"], edit]}
        is_waiting()
        time.sleep(INPUT_INTERVAL_SECONDS)
    while is_waiting():
        time.sleep(POLL_INTERVAL_SECONDS)


def reload_list(session: requests.Session, url: str) -> None:
    """Each reload leaves its predecessor's request running. The last polls for the list."""
    data = made_up_cohort(PATIENT_COUNT, KNN_FEATURE_COUNT, seed=1).X.to_csv(index=False)
    token = session.post(f"{url}/uploads", data=data.encode()).json()["token"]
    query = {"model": "knn", "file": token}
    outputs = [("list", "children"), ("list-poll", "max_intervals")]
    callback = {
        "output": "..list.children...list-poll.max_intervals..",
        "outputs": [{"id": name, "property": prop} for name, prop in outputs],
        "inputs": [
            {"id": "list-poll", "property": "n_intervals", "value": 0},
            {"id": "list-retry", "property": "data"},
        ],
        "state": [{"id": "list-query", "property": "data", "value": query}],
        "changedPropIds": ["list-poll.n_intervals"],
    }

    def is_listed() -> bool:
        return bool(find(session.post(url + ADDRESS, json=callback).json(), "list-patients"))

    def load_page() -> None:
        session.post(url + ADDRESS, json=page_request("/", f"model=knn&file={token}"))
        is_listed()

    with ThreadPoolExecutor(1 + RELOAD_COUNT) as pool:
        for _ in range(1 + RELOAD_COUNT):
            pool.submit(load_page)
            time.sleep(INPUT_INTERVAL_SECONDS)
        while not is_listed():
            time.sleep(POLL_INTERVAL_SECONDS)


def time_answers(session: requests.Session, url: str, assignment_id: int) -> Iterator[float]:
    """Save an answer at each iteration, and yield its latency in milliseconds."""
    for index in count():
        verdict = ("agree", "disagree")[index % 2]
        answer = {"feature": "nodes", "verdict": verdict, "request_id": uuid4().hex}
        start = time.perf_counter()
        response = session.post(url + ANSWERS_URL, json={"case": assignment_id, "answer": answer})
        response.raise_for_status()
        yield 1000 * (time.perf_counter() - start)


def list_memory_bytes(server: psutil.Process) -> list[int]:
    """Return the resident memory of `server` and of each descendant."""
    sizes = []
    for process in [server, *server.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            sizes.append(process.memory_info().rss)
    return sizes


def measure_scenario(settings: Settings, service: Service, scenario: Scenario) -> list[float]:
    with closing(Database(settings)) as database:
        _, [(token, cases)] = started_study(database, service, ["Simulated"], uuid4().hex)
    with ProcessServer(settings.home) as server, ThreadPoolExecutor(1) as pool:
        answers = time_answers(session_from(rater_link(server.url, token)), server.url, cases[0])
        # The first requests import libraries and load kernels, which is not measured here.
        session = session_from(server.link)
        session.post(server.url + ADDRESS, json=page_request("/", "model=rotterdam"))
        next(answers)
        start, latencies, samples = time.perf_counter(), [], []
        load = pool.submit(scenario, session, server.url)
        while not load.done():
            latencies.append(next(answers))
            samples.append(list_memory_bytes(psutil.Process(server.process.pid)))
            time.sleep(ANSWER_INTERVAL_SECONDS)
        load.result()
        seconds = time.perf_counter() - start
    worker_count = max(sum(size > MIN_WORKER_BYTES for size in sizes[1:]) for sizes in samples)
    megabytes = max(map(sum, samples)) / 1e6
    return [statistics.median(latencies), max(latencies), worker_count, megabytes, seconds]


def main() -> None:
    scenarios: dict[str, Scenario] = {
        "No other load": lambda *_: time.sleep(CONTROL_SECONDS),
        f"Typing a patient into a {FOREST_FEATURE_COUNT}-feature forest": type_patient,
        f"Reloading a knn list of {PATIENT_COUNT:,} patients {RELOAD_COUNT} times": reload_list,
    }
    with tempfile.TemporaryDirectory() as directory:
        settings = Settings(Path(sys.argv[1]) if sys.argv[1:] else Path(directory) / "home")
        service = Service(settings.models_folder, SAMPLE_DATA)
        train_models(service)
        rows = [
            [name, *measure_scenario(settings, service, scenario)]
            for name, scenario in scenarios.items()
        ]
    headers = ["", "Median answer, ms", "Slowest, ms", "Workers", "Peak MB", "Result after, s"]
    print(tabulate(rows, headers, floatfmt=",.0f"))


if __name__ == "__main__":
    main()
