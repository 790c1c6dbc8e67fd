import base64
import csv
import io
import re

import pypdf
import pytest
from selenium.webdriver.common.keys import Keys

from dashboard.jobs.types import JobNotReady, JobStatus
from tests.browser.patient_page import (
    HEADER,
    NODES,
    PATIENT,
    assert_explanation,
    get_pressed_buttons,
    open_patient,
)
from tests.servers import ProcessServer


def test_example_template_upload_and_form_agree(browser, file, computed, tmp_path):
    example = computed("1,46,0,32,3,5,pos,pos\n")
    browser.assert_text(".patient-bar", "Example")
    assert_explanation(browser, example)

    open_patient(browser, file)
    assert_explanation(browser, computed(PATIENT))
    assert "made-up" not in browser.text(".patient-bar")

    for label, text in {
        "Age at surgery": "46",
        "Tumour size": "3.2 cm",
        "Positive nodes": "5",
    }.items():
        browser.fill(label, text)
    browser.click_text("Pre")
    browser.click_text("3")
    assert_explanation(browser, example)
    browser.assert_text(".record", "Used as 21–50 mm")

    browser.click_text("Download a template")
    template = tmp_path / "downloads" / "rotterdam-template.csv"
    browser.wait_until(template.exists)
    browser.upload(template)
    browser.assert_text(".record", "rotterdam-template.csv")
    assert_explanation(browser, example)


def test_an_edit_shows_its_change_and_carries_no_answer(browser, file, computed):
    open_patient(browser, file)
    assert get_pressed_buttons(browser) == []
    browser.click_text(f"Agree: {NODES}")
    browser.click_text("Agree: Grade 1–2")
    browser.assert_text("#evaluation", "2 of 7 · Saved")

    browser.fill("Positive nodes", "25")
    assert_explanation(browser, computed("007,58,1,18,2,25,210,145\n"))
    before = computed(PATIENT)["prediction"]
    browser.assert_text(".patient-bar", f"Positive nodes 1–3 → 10+. The risk was {before:.0%}")
    assert (get_pressed_buttons(browser), browser.text("#save-status")) == ([], "")

    browser.click_text("Back to the record")
    assert_explanation(browser, computed(PATIENT))
    assert browser.field("Positive nodes").get_attribute("value") == "2"
    browser.wait_until(lambda: len(get_pressed_buttons(browser)) == 2)

    browser.fill("Positive nodes", "")
    assert_explanation(browser, computed("007,58,1,18,2,,210,145\n"))


def test_a_new_patient_starts_from_an_empty_form_every_time(browser, computed):
    for nodes in ("12", "0"):
        browser.click_text("New patient")
        browser.assert_text("#patient-main", "No patient to explain")
        assert browser.field("Positive nodes").get_attribute("value") == ""
        browser.fill("Positive nodes", nodes)
        assert_explanation(browser, computed(f"1,,,,,{nodes},,\n"))
        assert browser.text(".patient-bar") == "From the form"


def test_a_typed_patient_outlasts_a_look_at_the_model_and_a_reload(browser, computed):
    browser.click_text("New patient")
    browser.assert_text("#patient-main", "No patient to explain")
    browser.fill("Case id", "007")
    browser.click_text("Post")
    browser.fill("Positive nodes", "12")
    patient = computed("007,,1,,,12,,\n")
    assert_explanation(browser, patient)
    for come_back in (lambda: browser.click_text("Patient"), browser.driver.back):
        browser.click_text("Model")
        browser.assert_text("main", "About this model")
        come_back()
        assert_explanation(browser, patient)
    browser.driver.refresh()
    assert_explanation(browser, patient)
    assert browser.field("Case id").get_attribute("value") == "007"
    assert browser.text(".patient-bar") == "From the form"


def test_the_result_returns_by_itself_after_a_dropped_connection(browser, computed):
    browser.expects_errors = True
    browser.assert_text("#risk", "in 100")
    browser.driver.set_network_conditions(offline=True, latency=0, throughput=-1)
    browser.fill("Positive nodes", "0")
    browser.assert_text("#banner", "cannot be reached")
    browser.driver.delete_network_conditions()
    assert_explanation(browser, computed("1,46,0,32,3,0,pos,pos\n"))
    assert browser.text("#banner") == ""


def test_a_refusal_clears_the_result_and_says_why(browser, file, tmp_path):
    browser.fill("Positive nodes", "98")
    browser.assert_text("#message", "Positive nodes: “98”")
    assert browser.find_elements("#risk, #contributions, #evaluation") == []
    browser.fill("Positive nodes", "9")
    browser.assert_text("#risk", "in 100")
    assert browser.text("#message") == ""

    too_large = tmp_path / "large.csv"
    with too_large.open("wb") as empty:
        empty.truncate(51 * 2**20)
    for path, why in [
        (file(HEADER + "007,460,1,18,2,2,210,145\n", "a.csv"), "Row 2: Age at surgery: “460”"),
        (file("colour,shape\nred,round\n", "b.csv"), "none of this model's fields"),
        (too_large, "larger than 50 MB"),
    ]:
        browser.upload(path)
        browser.assert_text("#message", why)
        assert browser.find_elements("#risk, #contributions, #evaluation") == []


def test_a_refused_row_can_be_mended_in_the_form(browser, file, computed):
    browser.upload(file(HEADER + PATIENT.replace("58", "580")))
    browser.assert_text("#message", "“580”")
    browser.assert_text(".record", "not usable as it came")
    browser.fill("Age at surgery", "58")
    assert_explanation(browser, computed(PATIENT))


def test_an_unknown_header_is_reported_and_can_be_matched(browser, file, computed):
    browser.upload(file(HEADER.replace("nodes", "bezgavke") + PATIENT))
    browser.assert_text("main", "The file has no column for Positive nodes")
    browser.select_option("Column for Positive nodes", "bezgavke")
    browser.assert_text(".record", "7 of 7 values read")
    assert_explanation(browser, computed(PATIENT))


def test_choosing_an_interaction_by_keyboard_highlights_its_bars(browser):
    browser.wait_for_element("#contributions .barlayer")
    first = browser.find_element("#interactions li button")
    first.send_keys(Keys.ENTER)
    count = 2 + (" and " in first.find_element("css selector", ".values").text)
    browser.wait_until(
        lambda: len(browser.find_elements("#contributions .shapelayer path")) == count
    )
    browser.fill("Positive nodes", "0")
    browser.wait_until(lambda: not browser.find_elements("#contributions .shapelayer path"))


def test_the_further_looks(browser):
    browser.assert_text(".further", "Positive nodes: 4–9")
    browser.click_text("Compared with whom?")
    browser.assert_text(".further table", "Everyone")
    browser.click_text("Side by side")
    browser.assert_text(".further .halves", "EXPLAIN")
    browser.wait_until(lambda: len(browser.find_elements(".halves .barlayer .point")) == 14)
    browser.select_option("Show it beside", "Beside IME by perturbation")
    browser.assert_text(".further .halves", "By perturbation")


def test_a_list_sorts_searches_opens_and_downloads(browser, file, computed, tmp_path):
    high = "<b>9</b>,37,0,58,3,12,0,0\n"
    browser.upload(file(HEADER + PATIENT + "008,460,1,18,2,2,210,145\n" + high))
    browser.assert_text("#list-refused", "Age at surgery: “460”")
    first_row = "#list-patients tbody tr:first-child"
    browser.assert_text(first_row, "007")
    browser.click_text("Sort by Risk")
    browser.assert_text(first_row, "<b>9</b>")

    browser.click_text("Download CSV")
    results = tmp_path / "downloads" / "rotterdam-results.csv"
    browser.wait_until(results.exists)
    rows = list(csv.DictReader(io.StringIO(results.read_text("utf-8-sig"))))
    assert [row["id"] for row in rows] == ["007", "<b>9</b>", "008"]
    assert float(rows[1]["prediction"]) == pytest.approx(computed(high)["prediction"], abs=1e-6)
    assert "460" in rows[2]["refused"]

    browser.find_element("#list-patients input").send_keys("007")
    browser.assert_text(first_row, "007")
    browser.click('//*[@id="list-patients"]//td')
    assert_explanation(browser, computed(PATIENT))
    assert "007" not in re.sub(r"file=\w+|:\d+", "", browser.driver.current_url)
    browser.click_text("‹ The list")
    browser.assert_text("#list-patients", "1–1 of 1")  # the search is as it was left


def test_the_report_is_one_a4_page_without_controls(browser, file, computed):
    open_patient(browser, file)
    patient = computed(PATIENT)
    assert_explanation(browser, patient)
    printed = browser.driver.execute_cdp_cmd("Page.printToPDF", {"preferCSSPageSize": True})
    [page] = pypdf.PdfReader(io.BytesIO(base64.b64decode(printed["data"]))).pages
    assert (round(page.mediabox.width), round(page.mediabox.height)) == (595, 842)
    text = "".join(page.extract_text().split())
    version = browser.workspace.service.model("rotterdam").version
    largest = max(patient["contributions"].values(), key=abs)
    for expected in [
        *("Report: 007", "Age at surgery: 58 years", f"{patient['prediction']:.0%}", version),
        *(f"{abs(100 * largest):.1f}", "Positive nodes 1–3", "Tumour size ≤20 mm", "Grade 1–2"),
        *("Values that interact", "Printed on", "A research estimate"),
    ]:
        assert "".join(expected.split()) in text
    assert not any(control in text for control in ("Agree", "browse", "Printreport", "Showmore"))


def test_answers_outlast_a_server_that_dies_and_restarts(chromium, home_with_model, file, ime):
    browser = chromium
    browser.expects_errors = True
    with ProcessServer(home_with_model.home) as server:
        browser.base = server.url
        browser.visit(server.link)
        open_patient(browser, file)
        browser.click_text(f"Disagree: {NODES}")
        browser.click_text("Too small")
        browser.find_element('[aria-label="Comment"]').send_keys("=1+1", Keys.ENTER)
        browser.assert_text("#evaluation", "1 of 7 · Saved")

        server.kill()
        browser.click_text("Cannot judge: Grade 1–2")
        browser.assert_text("#save-status", "Not saved")
        browser.fill("Age at surgery", "80")
        browser.wait_until(lambda: "in 100" not in browser.text("#risk"))  # it is for another age
        browser.assert_text("#banner", "cannot be reached")

        server.start()
        browser.wait_until(lambda: "not saved" not in browser.text("#banner"))
        browser.visit("/")
        open_patient(browser, file)
        browser.assert_text("#evaluation", "2 of 7 · Saved")
        assert set(get_pressed_buttons(browser)) == {
            f"Disagree: {NODES}",
            "Cannot judge: Grade 1–2",
        }
    exported = ime("study", "report", "clinic", "--format", "csv").stdout
    assert "too_small" in exported and "'=1+1" in exported


def test_a_lapsed_sign_in_is_never_called_saved(browser):
    browser.expects_errors = True
    browser.wait_for_element("#evaluation")
    cookie = browser.driver.get_cookie("ime_sign_in")
    browser.driver.delete_cookie("ime_sign_in")
    browser.click_text("Agree: Grade 3")
    browser.assert_text("#banner", "Your sign-in has lapsed")
    assert browser.text("#save-status") == "Not saved"
    browser.driver.add_cookie(cookie)
    browser.assert_text("#save-status", "Saved")


def test_the_first_start_builds_the_model_while_the_form_works(chromium, settings):
    with ProcessServer(settings.home) as server:
        chromium.visit(server.link)
        chromium.assert_text("main", "Building the model")
        chromium.fill("Positive nodes", "0")
        chromium.assert_text(".record", "Used as 0")
        chromium.assert_text(".patient-bar", "Positive nodes 4–9 → 0")
        assert "in 100" in chromium.text("#risk")


def test_trying_again_after_a_failed_job_keeps_what_was_typed(browser, monkeypatch, computed):
    browser.assert_text("#risk", "in 100")
    failed = JobStatus("", "build", "rotterdam", "failed", message="The disk was full.")

    def raise_failure(*_):
        raise JobNotReady(failed)

    with monkeypatch.context() as patched:
        patched.setattr(browser.workspace.jobs, "get_result", raise_failure)
        browser.fill("Positive nodes", "12")
        browser.assert_text("#patient-main", "The disk was full.")
        browser.assert_text(".record", "Used as 10+")
    browser.click_text("Try again")
    assert_explanation(browser, computed("1,46,0,32,3,12,pos,pos\n"))
