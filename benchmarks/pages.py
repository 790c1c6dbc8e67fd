"""The patient page beside a peer, in Chromium: `python -m benchmarks.pages [PEER_PYTHON]`.

PEER_PYTHON is an interpreter that has explainerdashboard and waitress. The two take turns, so that
a drift in the machine's speed falls on both, and each figure is the median of its turns.
"""

import os
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import product, zip_longest
from pathlib import Path
from statistics import median
from typing import Any

from playwright.sync_api import Browser, Page
from tabulate import tabulate

from benchmarks.browser import chromium
from benchmarks.commands import OUTCOME
from benchmarks.inputs import rotterdam_like
from benchmarks.visits import CHART, Figures, crowd, edit, new_page, page_load, served
from dashboard.settings import SAMPLE_DATA
from explainers.service import Service
from tests.servers import free_port

IME = [sys.executable, "-m", "dashboard"]
SERVE = [*IME, "serve", "--no-browser", "--port=0"]
ROUNDS = 3
EDITED = "Edit to redrawn chart, ms"
NODES = ["0", "2", "12", ""]


def our_field(index: int) -> str:
    return f"#field-{index}"


def edit_nodes(page: Page, age: str, size: str = "32") -> float:
    """The age and size make these patients new, so that none is cached."""
    page.fill(our_field(4), "5")
    page.get_by_label("Age at surgery", exact=True).fill(age)
    page.get_by_label("Tumour size", exact=True).fill(size)
    page.wait_for_timeout(600)
    return median(edit(page, our_field(4), "#contributions", nodes) for nodes in NODES)


def our_turns(browser: Browser, folder: Path) -> Iterator[Figures]:
    os.environ["IME_HOME"] = str(folder / "home")
    service = Service(folder / "home" / "models", SAMPLE_DATA)
    service.model("table4")
    levels = [field.levels for field in service.model("rotterdam").schema.fields]
    # With unknown receptors there are enough, even without those that the browser has shown.
    patients = list(product(*levels[:-2], *([*known, ""] for known in levels[-2:])))
    patients = [values for values in patients if values[-2:] != ("Positive", "Positive")]
    random.Random(0).shuffle(patients)

    def another_patient(request: Any) -> None:
        source = request["source"]
        source["texts"] = dict(zip(source["texts"], patients.pop(), strict=True))
        request["state"]["edits"] = []

    for _ in range(ROUNDS - 1):
        with served(SERVE, browser) as server:
            yield server.start
    with served(SERVE, browser) as server, new_page(browser) as page:
        yield server.start
        page.goto(server.link)
        nodes = page.locator(our_field(4))
        for age in ("35", "55", "65"):
            yield page_load(browser, server.link)
            yield {EDITED: edit_nodes(page, age)}
            yield crowd(server, page, lambda: nodes.fill("5"), "account_id", another_patient)

        cohort = rotterdam_like(folder / "cohort.csv", 100_000)
        train = [*IME, "train", str(cohort), "--name", "busy", *OUTCOME.split()]
        with subprocess.Popen(train, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as busy:
            for age in ("35", "55", "65"):
                yield {"The same while `ime train` runs, ms": edit_nodes(page, age, size="10")}
            assert busy.poll() is None
            busy.terminate()

        page.goto(page.url.partition("?")[0] + "?model=table4")
        page.wait_for_selector(CHART, state="attached")
        # Menopause and invasion start at their second level; each step makes a new pair of them.
        for place, level in [(0, 0), (8, 0), (0, 1), (0, 2), (8, 1), (8, 2), (0, 0), (0, 1)]:
            box = f"{our_field(place)} input[type=radio]"
            yield {"The same for table4, ms": edit(page, box, "#contributions", level)}


def peer_turns(browser: Browser, python: str) -> Iterator[Figures]:
    script = Path(__file__).with_name("peer_dashboard.py")
    command = [python, str(script), str(SAMPLE_DATA / "rotterdam/cohort.csv"), str(free_port())]

    def another_patient(request: Any) -> None:
        for box in request["inputs"]:
            if any(f"-{name}-" in box["id"] for name in ("age", "nodes", "pgr", "er")):
                box["value"] = random.randrange(24, 90)

    yield from [{}] * (ROUNDS - 1)  # it takes half a minute to start, so it starts once
    with served(command, browser) as server, new_page(browser) as page:
        page.goto(server.link)
        page.locator(".tab", has_text="What if").click()
        page.locator("button:visible", has_text="Random").first.click()
        page.wait_for_timeout(5000)
        nodes = page.locator("input[id^=feature-input-nodes]").first
        box = f"#{nodes.get_attribute('id')}"
        chart = page.locator(".dash-graph[id^=contributions-graph]:visible").get_attribute("id")
        yield server.start
        for _ in range(ROUNDS):
            yield page_load(browser, server.link)
            yield {EDITED: median(edit(page, box, f"#{chart}", n) for n in ("13", "0", "2", "9"))}
            yield crowd(server, page, lambda: nodes.fill("20"), f"{chart}.figure", another_patient)


def main(peer_python: str | None = None) -> None:
    found: dict[str, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        peer = peer_turns(browser, peer_python) if peer_python else []
        for turn in zip_longest(our_turns(browser, Path(folder)), peer, fillvalue={}):
            for side, figures in enumerate(turn):
                for name, figure in figures.items():
                    found[name][side].append(figure)
    rows = [
        (name, *(median(each) if each else None for each in sides)) for name, sides in found.items()
    ]
    print(tabulate(rows, ["", "Ours", "explainerdashboard"], floatfmt=",.3g"))


if __name__ == "__main__":
    main(*sys.argv[1:])
