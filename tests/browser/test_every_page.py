"""Each page, full of awkward text: it stays text, no other host is asked, axe is content."""

import csv
import random
import re
import stat
from importlib.resources import files

import pytest

from dashboard.access.links import rater_link
from dashboard.pages.gallery.scenes import SCENES
from tests.simulated import started_study

AXE = (files("axe_playwright_python") / "axe.min.js").read_text("utf-8")
MARKUP = '<a href="//planted.example">../=1</a>'
RUN_AXE = """
const done = arguments[0];
axe.run().then((found) => done(found.violations
  .filter((fault) => ["serious", "critical"].includes(fault.impact))
  .map((fault) => `${fault.id}: ${fault.nodes[0].html.slice(0, 200)}`)));
"""
FETCHED = "return performance.getEntriesByType('resource').map((entry) => entry.name)"
PLANTED = """
return [...document.querySelectorAll("a")].flatMap((link) => [...link.attributes])
  .some(({ name, value }) => name.includes("href") && value.startsWith("//planted"));
"""
UNDRAWN = """
return [...document.querySelectorAll(".js-plotly-plot")].some(({ data, _fullData }) =>
  data.some(({ type }, place) => type && type !== _fullData[place].type));
"""
BUSY = "[data-dash-is-loading], .progress, .chart:not(:has(.main-svg))"


def faults(browser):
    browser.wait_until(lambda: not browser.find_elements(BUSY))
    driver = browser.driver
    found = [url for url in driver.execute_script(FETCHED) if not url.startswith(browser.base)]
    found += ["markup became a link"] * driver.execute_script(PLANTED)
    found += ["our Plotly lacks a kind of trace"] * driver.execute_script(UNDRAWN)
    found += ["a chart offers its toolbar"] * len(browser.find_elements(".modebar-btn"))
    found += ["scrolls sideways"] * driver.execute_script(
        "return document.documentElement.scrollWidth > innerWidth"
    )
    driver.execute_script(AXE)
    return found + driver.execute_async_script(RUN_AXE) + browser.console_errors()


@pytest.fixture
def awkward_cohort(tmp_path):
    draw = random.Random(0)
    rows = [["id", MARKUP, "=dose", "event"]]
    for number in range(400):
        kind, dose = draw.choice([MARKUP, "%{x}"]), draw.randrange(4)
        event = draw.random() < 0.15 + 0.1 * dose + 0.3 * (kind == MARKUP)
        rows.append([f"{MARKUP}{number}", kind, dose, int(event)])
    with (tmp_path / "cohort.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return tmp_path / "cohort.csv"


def test_every_page(browser, app, ime, awkward_cohort):
    browser.driver.set_window_size(1024, 900)
    browser.driver.set_script_timeout(120)
    assert ime("train", awkward_cohort, "--name", "awkward", "--outcome", "event").exit_code == 0
    assert ime("user", "add", MARKUP, input="correct horse\n").exit_code == 0
    workspace = app.workspace
    study, [(token, _)] = started_study(
        workspace.database, workspace.service, [MARKUP], MARKUP, model="awkward"
    )
    found, seen = {}, set()

    def check(name):
        found[name] = faults(browser)
        path = re.sub(r"^https?://[^/]+|\?.*", "", browser.driver.current_url)
        seen.update(page.path for page, _ in filter(None, [app.router.find(path)]))

    browser.visit("/?model=awkward")
    browser.upload(awkward_cohort)
    browser.assert_text("#list-patients", MARKUP)
    check("the list")
    browser.click('//*[@id="list-patients"]//td')
    browser.assert_text("#contributions", "<a href")
    browser.click('//button[starts-with(@aria-label, "Disagree")]')
    browser.click_text("Too large")
    browser.find_element('[aria-label="Comment"]').send_keys(MARKUP + "\n")
    browser.assert_text("#save-status", "Saved")
    check("a patient")
    browser.visit("/evaluations")
    check("evaluations")
    browser.click(
        '//main//a[starts-with(@href, "/evaluations/") and not(contains(@href, "export"))]'
    )
    browser.wait_for_element("#contributions")
    check("an evaluation")

    browser.visit(rater_link(browser.base, token))
    browser.click('//button[starts-with(@aria-label, "Agree")]')
    browser.assert_text("#save-status", "Saved")
    check("rating")

    at = f"/studies/{study.id}"
    scene = next(iter(SCENES))
    for path in [
        *("/", "/model", "/model?model=awkward", "/train", "/accounts", "/password", "/audit"),
        *("/studies", "/studies/new", "/rate?case=instructions", "/gallery", f"/gallery/{scene}"),
        *(f"{at}?tab={tab}" for tab in ("cases", "raters", "results")),
        *(f"{at}/{part}" for part in ("design", "preview", "report")),
        "/sign-in",
    ]:
        browser.visit(path)
        check(path)

    assert {name: problems for name, problems in found.items() if problems} == {}
    assert seen == {page.path for page in app.router.pages}
    home = workspace.settings.home
    assert [p for p in home.rglob("*") if stat.S_IMODE(p.stat().st_mode) & 0o077] == []
