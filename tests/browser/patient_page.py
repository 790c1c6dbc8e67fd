"""Sample records, and checks of the patient page."""

import pytest

HEADER = "id,age,meno,size,grade,nodes,pgr,er\n"
PATIENT = "007,58,1,18,2,2,210,145\n"
NODES = "Positive nodes 1–3"


def assert_explanation(browser, patient):
    browser.assert_text("#risk", f"About {round(100 * patient['prediction'])} in 100 women")
    expected = sorted(100 * share for share in patient["contributions"].values())
    script = "return document.querySelector('#contributions .js-plotly-plot')?.data?.[0].x ?? []"
    browser.wait_until(
        lambda: sorted(browser.driver.execute_script(script)) == pytest.approx(expected)
    )


def get_pressed_buttons(browser):
    chosen = browser.find_elements('#evaluation .answer > [aria-pressed="true"]')
    return [button.get_attribute("aria-label") for button in chosen]


def open_patient(browser, file):
    browser.upload(file(HEADER + PATIENT))
    browser.assert_text(".record", "records.csv · 7 of 7 values read")
