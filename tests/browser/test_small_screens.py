"""The rating page, the patient page and wide tables on an upright phone and a tablet."""

import pytest

from dashboard.studies.example import EXAMPLE_ID
from tests.browser.patient_page import HEADER, PATIENT
from tests.browser.rating import open_link
from tests.simulated import started_study

WIDTHS = (360, 390, 768, 820)
MIN_TARGET_PIXELS = 44
MAX_ROW_PIXELS = 120

# For each row of the chart: the boxes of its name, bar, number and three buttons.
MEASURE_ROWS = """
const selectAll = (selector) => [...document.querySelectorAll(selector)];
const selectors = [".rows:not(.shares) > *", ".barlayer .point path", ".shares > *"];
const columns = selectors.map((selector) => selectAll(`#contributions ${selector}`));
columns.push(...["agree", "disagree", "cannot_judge"].map((name) => selectAll(`.answer .${name}`)));
return columns[0].map((_, row) => columns.map((all) => all[row].getBoundingClientRect().toJSON()));
"""
IS_CHART_FITTED = """
const plot = document.querySelector("#contributions .js-plotly-plot");
return plot?._fullLayout?.width === plot?.clientWidth && innerWidth;
"""
MEASURE_SCROLL_HINT = """
const table = document.querySelector(".table5");
return [table.scrollWidth > table.clientWidth, getComputedStyle(table, "::before").height != "0px"];
"""
IS_UNOBSCURED = """
const element = document.querySelector(arguments[0]);
const { x, y, width, height } = element.getBoundingClientRect();
return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
"""


def is_unobscured(browser, selector):
    return browser.driver.execute_script(IS_UNOBSCURED, selector)


def emulate_touch_screen(browser, width):
    metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.driver.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": True})


def assert_no_page_overflow(browser):
    assert browser.driver.execute_script(
        "return document.documentElement.scrollWidth <= document.documentElement.clientWidth"
    )


@pytest.mark.parametrize("page", ["patient", "rating"])
def test_each_bar_is_seen_with_its_name_number_and_buttons(browser, page):
    if page == "rating":
        workspace = browser.workspace
        _, [(token, _)] = started_study(workspace.database, workspace.service, ["Simulated"])
        open_link(browser, token)
    browser.wait_for_element("#contributions .barlayer .point")
    for width in WIDTHS:
        emulate_touch_screen(browser, width)
        browser.wait_until(
            lambda width=width: browser.driver.execute_script(IS_CHART_FITTED) == width
        )
        rows = browser.driver.execute_script(MEASURE_ROWS)
        assert len(rows) == 7
        previous_bottom = float("-inf")
        for boxes in rows:
            top, bottom = min(box["top"] for box in boxes), max(box["bottom"] for box in boxes)
            assert previous_bottom - 1 <= top < bottom <= top + MAX_ROW_PIXELS, width
            assert all(0 <= box["left"] <= box["right"] <= width for box in boxes), width
            _, bar, _, *buttons = boxes
            assert bar["bottom"] <= buttons[0]["top"] or bar["right"] <= buttons[0]["left"], width
            assert min(min(box["width"], box["height"]) for box in buttons) >= MIN_TARGET_PIXELS
            previous_bottom = bottom

        browser.click('//button[starts-with(@aria-label, "Disagree")]')
        reasons = browser.wait_for_element(".reasons").rect
        assert 0 <= reasons["x"] <= width - reasons["width"], width
        chips = browser.find_elements(".reasons button")
        assert chips
        for chip in chips:
            assert chip.get_property("scrollWidth") <= chip.get_property("clientWidth"), width
        assert_no_page_overflow(browser)
        browser.click_text("Done")


def test_a_table_says_so_only_while_it_hides_columns(browser):
    browser.visit(f"/studies/{EXAMPLE_ID}")
    browser.wait_for_element(".table5")
    assert browser.driver.execute_script(MEASURE_SCROLL_HINT) == [False, False]
    emulate_touch_screen(browser, 390)
    browser.wait_until(lambda: browser.driver.execute_script(MEASURE_SCROLL_HINT) == [True, True])
    assert_no_page_overflow(browser)


def test_the_reasons_and_the_banner_cover_no_nearby_button(browser, network):
    workspace = browser.workspace
    _, [(token, _)] = started_study(workspace.database, workspace.service, ["Simulated"])
    emulate_touch_screen(browser, 390)
    open_link(browser, token)
    rows_before = browser.wait_for_element(".answers").rect
    with network.disconnect():
        browser.click('(//button[starts-with(@aria-label, "Disagree")])[last()]')
        browser.assert_text("#banner", "not saved")
        assert browser.find_element(".answers").rect == rows_before
        selectors = [f".answer:nth-last-child({index}) .agree" for index in (1, 2, 3)]
        for selector in (*selectors, ".steps .primary", ".reasons input", "#banner"):
            browser.wait_until(lambda selector=selector: is_unobscured(browser, selector))
    browser.assert_text("#save-status", "Saved")


def test_an_uploads_risk_or_error_is_scrolled_into_view(browser, file):
    emulate_touch_screen(browser, 390)
    for text, selector in ((HEADER + PATIENT, "#risk"), ("a,b\n1,2\n", "#message .alert")):
        browser.upload(file(text, f"{len(text)}.csv"))
        browser.assert_text(".record", f"{len(text)}.csv")
        browser.wait_until(lambda selector=selector: is_unobscured(browser, selector))
