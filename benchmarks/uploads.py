"""Pages that take a file, by the clock in Chromium: a usual file, and one ten times the size."""

import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page
from tabulate import tabulate

from benchmarks.browser import chromium
from benchmarks.inputs import rotterdam_like
from benchmarks.pages import SERVE
from benchmarks.visits import CHART, new_page, served
from dashboard.settings import SAMPLE_DATA
from explainers.service import Service

PATIENTS, COHORT_ROWS = 1_000, 3_000


def pick(page: Page, label: str, option: str) -> None:
    page.get_by_label(label, exact=True).first.click()
    page.locator("[role=option]:visible", has_text=option).first.click()


def steps(page: Page, base: str, folder: Path, times: int) -> Iterator[str | None]:
    """Each name is that of the wait just ended. None ends work that is not timed."""
    patients = rotterdam_like(folder / "list.csv", PATIENTS * times)
    cohort = rotterdam_like(folder / f"cohort{times}.csv", COHORT_ROWS * times)
    page.goto(base)
    page.wait_for_selector(CHART, state="attached")
    yield None
    page.set_input_files("#upload input", patients)
    page.wait_for_selector("#list td")
    yield f"A list of {PATIENTS:,} patients, from upload to screen"
    with page.expect_download() as download:
        page.click("text=Download Excel")
    download.value.path()
    yield "Its results as a workbook"
    page.click("#list td")
    page.wait_for_selector(CHART, state="attached")
    yield "Opening a patient from it"

    page.goto(f"{base}/train")
    page.wait_for_selector("#train-upload")
    yield None
    page.set_input_files("#train-upload input", cohort)
    page.wait_for_selector("#train-file-summary")
    yield f"A cohort of {COHORT_ROWS:,} rows, from upload to its columns"
    pick(page, "Outcome", "recur")
    page.wait_for_timeout(1500)
    yield None
    page.click("#train-to-review")
    page.wait_for_selector("#train-plan >> text=should take")
    yield "Its features, and the estimate"
    page.click("#train-start")
    page.wait_for_selector("#train-state >> text=is ready")
    yield "Training on it"
    page.click("#train-state a[href^='/model']")
    page.wait_for_selector(CHART, state="attached")
    yield "Its model's page"


def main() -> None:
    found: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        folder = Path(scratch)
        os.environ["IME_HOME"] = str(folder / "home")
        Service(folder / "home" / "models", SAMPLE_DATA).model("rotterdam")
        with served(SERVE, browser) as server, new_page(browser) as page:
            page.goto(server.link)
            for times in (1, 10):
                began = time.perf_counter()
                for name in steps(page, server.link.partition("/sign-in")[0], folder, times):
                    if name:
                        found.setdefault(name, []).append(time.perf_counter() - began)
                    began = time.perf_counter()
                memory = server.process.memory_info().rss / 1e6
                found.setdefault("The server's memory afterwards, MB", []).append(memory)
    rows = [(name, *figures) for name, figures in found.items()]
    print(tabulate(rows, ["Seconds", "As named", "Ten times the size"], floatfmt=",.3g"))


if __name__ == "__main__":
    main()
