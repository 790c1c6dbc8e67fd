"""The patient page shows a risk only beside its own values, and loses nothing that was entered."""

import base64
import io

import pypdf
from selenium.webdriver.common.keys import Keys

from tests.browser.patient_page import HEADER, PATIENT, assert_explanation, open_patient

LJUBLJANA = "Ljubljana · recurrence"
ROTTERDAM = "Rotterdam · 5-year recurrence"
# Records each pair of the nodes box and a risk that is offered as current, at every DOM change.
OBSERVE_RISKS = """
window.observed = new Set();
const observe = () => {
  const risk = document.querySelector("#risk .figure");
  if (risk && !risk.closest("[inert]")) observed.add(`${arguments[0].value}:${risk.textContent}`);
};
const changes = {subtree: true, attributes: true, childList: true, characterData: true};
new MutationObserver(observe).observe(document.body, changes);
"""


def get_value(browser, label):
    return browser.field(label).get_attribute("value")


def choose_model(browser, title):
    browser.click('//summary[starts-with(@aria-label, "Model")]')
    browser.click_text(title)
    browser.wait_for_element(f'summary[aria-label="Model: {title}"]')


def test_a_hint_is_for_the_text_in_its_box_under_latency(browser, network, computed):
    browser.assert_text("#risk", "in 100")
    network.latency_seconds = 0.15
    for _ in range(3):
        browser.field("Tumour size").send_keys(Keys.BACKSPACE, "5")
    assert_explanation(browser, computed("1,46,0,35,3,5,pos,pos\n"))
    browser.assert_text("#field-2-hint", "Used as 21–50 mm")
    assert browser.text("#message") == ""


def test_a_late_response_is_dropped(browser, network, computed):
    risks = {n: computed(f"1,46,0,32,3,{n},pos,pos\n") for n in (5, 1, 0)}
    assert_explanation(browser, risks[5])
    browser.driver.execute_script(OBSERVE_RISKS, browser.field("Positive nodes"))
    first, second = network.hold_response('"text":"1"'), network.hold_response('"text":"0"')
    browser.fill("Positive nodes", "1")
    first.wait_until_computed()
    browser.fill("Positive nodes", "0")
    second.wait_until_computed()
    browser.assert_text("#patient-result", "Working out the risk")
    assert browser.text("#risk, #contributions, #interactions, #field-4-hint").strip() == ""

    second.release()
    assert_explanation(browser, risks[0])
    first.release()
    browser.fill("Case id", "one more round trip")
    browser.assert_text(".patient-bar", "another patient")
    assert_explanation(browser, risks[0])
    observed = set(browser.driver.execute_script("return [...observed]"))
    assert f"0:{risks[0]['prediction']:.0%}" in observed
    assert observed <= {f"{n}:{patient['prediction']:.0%}" for n, patient in risks.items()}


def test_a_failed_upload_never_brings_back_the_previous_patient(browser, network, file):
    open_patient(browser, file)
    with network.disconnect():
        browser.upload(file(HEADER + PATIENT, "next.csv"))
        browser.assert_text("#banner", "cannot be reached")
        assert browser.text("#risk") == ""
    browser.assert_text("#message", "next.csv was not uploaded")
    assert browser.find_elements("#risk") == []
    assert get_value(browser, "Age at surgery") == ""


def test_a_mended_file_outlasts_other_pages_and_models(browser, file, computed):
    header = HEADER.replace("id,", "").replace("nodes", "bezgavke")
    browser.upload(file(header + "580,1,18,2,2,210,145\n"))
    browser.select_option("Column for Positive nodes", "bezgavke")
    browser.wait_until(lambda: get_value(browser, "Positive nodes") == "2")
    browser.fill("Age at surgery", "58")
    browser.fill("Case id", "T-9")
    expected = computed(PATIENT)
    assert_explanation(browser, expected)

    browser.click_text("Evaluations")
    browser.click_text("Go to the patient page")
    assert_explanation(browser, expected)
    choose_model(browser, LJUBLJANA)
    browser.wait_until(lambda: get_value(browser, "Age") == "58")
    assert (get_value(browser, "Case id"), get_value(browser, "Involved nodes")) == ("T-9", "2")
    choose_model(browser, ROTTERDAM)
    assert_explanation(browser, expected)
    browser.driver.refresh()
    assert_explanation(browser, expected)
    assert get_value(browser, "Case id") == "T-9"
    stored = browser.driver.execute_script("return JSON.stringify([sessionStorage, localStorage])")
    assert "T-9" not in stored + browser.driver.current_url


def test_an_edited_example_comes_along_to_another_model_and_back(browser, computed):
    browser.fill("Tumour size", "70")
    expected = computed("1,46,0,70,3,5,pos,pos\n")
    assert_explanation(browser, expected)
    choose_model(browser, LJUBLJANA)
    browser.assert_text("#patient-result", "no equivalent: Tumour size (70)")
    assert (get_value(browser, "Age"), get_value(browser, "Tumour size")) == ("46", "")
    choose_model(browser, ROTTERDAM)
    assert_explanation(browser, expected)


def test_two_tabs_keep_their_own_edits(browser, computed):
    browser.fill("Positive nodes", "0")
    browser.assert_text(".patient-bar", "4–9 → 0")
    first_tab = browser.driver.current_window_handle
    browser.driver.switch_to.new_window("tab")
    browser.visit("/")
    assert get_value(browser, "Positive nodes") == "5"
    browser.fill("Positive nodes", "12")
    browser.assert_text(".patient-bar", "4–9 → 10+")
    browser.driver.switch_to.window(first_tab)
    browser.driver.refresh()
    assert_explanation(browser, computed("1,46,0,32,3,0,pos,pos\n"))


def test_next_follows_the_sorted_and_searched_list_and_outlasts_a_cut(browser, network, file):
    rows = [
        f"{id},58,1,18,2,{n},210,145\n" for id, n in [("a1", 0), ("b", 5), ("a2", 12), ("a3", 2)]
    ]
    browser.upload(file(HEADER + "".join(rows)))
    browser.click_text("Sort by Risk")
    browser.find_element("#list-patients input").send_keys("a")
    browser.find_element("#list-patients input").send_keys(Keys.BACKSPACE, "a2")
    browser.assert_text("#list-patients", "1–1 of 1")
    browser.click_text("a2")
    browser.assert_text(".patient-bar", "Patient 1 of 1 found")
    assert "Next" not in browser.text(".patient-bar")

    browser.click_text("‹ The list")
    browser.wait_for_element("#list-patients input").send_keys(Keys.BACKSPACE * 2)
    browser.assert_text("#list-patients", "1–4 of 4")
    browser.click_text("a2")
    browser.assert_text(".patient-bar", "Patient 1 of 4")
    with network.disconnect():
        browser.click_text("Next")
        browser.assert_text("#banner", "cannot be reached")
    browser.assert_text(".patient-bar", "Patient 2 of 4")
    assert get_value(browser, "Case id") == "b"
    browser.driver.refresh()
    browser.click_text("Next")
    browser.assert_text(".patient-bar", "Patient 3 of 4")
    assert get_value(browser, "Case id") == "a3"


def test_a_printed_list_has_every_patient(browser, file):
    ids = [f"P{number:03}" for number in range(191)]
    browser.upload(file(HEADER + "".join(PATIENT.replace("007", id) for id in ids)))
    browser.assert_text("#list-patients", "1–25 of 191")
    printed = browser.driver.execute_cdp_cmd("Page.printToPDF", {"preferCSSPageSize": True})
    pages = pypdf.PdfReader(io.BytesIO(base64.b64decode(printed["data"]))).pages
    text = "".join(page.extract_text() for page in pages)
    assert [id for id in ids if id not in text] == []
    assert len(browser.find_elements("#list-patients tbody tr")) == 25


def test_a_duplicated_tab_does_not_overwrite_the_first_tabs_draft(browser):
    browser.fill("Positive nodes", "0")
    browser.assert_text(".patient-bar", "4–9 → 0")
    first_tab = browser.driver.current_window_handle
    browser.driver.execute_script("window.open(location.href)")  # copies the session storage
    browser.driver.switch_to.window(browser.driver.window_handles[-1])
    browser.assert_text(".patient-bar", "4–9 → 0")
    browser.fill("Positive nodes", "12")
    browser.assert_text(".patient-bar", "4–9 → 10+")
    browser.driver.switch_to.window(first_tab)
    for _ in range(2):  # the second reload restores the copy that the first one saved
        browser.driver.refresh()
        browser.assert_text(".patient-bar", "4–9 → 0")
    report_head = browser.find_element(".report-head").get_property("textContent")
    assert "What-if. Changed: Positive nodes 4–9 → 0" in report_head


def test_a_pending_answer_survives_a_change_of_interaction_order(browser, network):
    first_receipt = network.hold_response("/clinic/answers")
    browser.click_text("Agree: Grade 3")
    browser.click_text("Agree: Menopause Pre")  # queued, so the next result does not include it
    first_receipt.wait_until_computed()
    browser.select_option("How many values may interact", "Pairs")
    browser.wait_for_element("#patient-interactions:not(.stale)")
    first_receipt.release()
    browser.assert_text("#evaluation", "2 of 7 · Saved")


def test_the_previous_patient_or_list_is_hidden_until_an_upload_opens(browser, network, file):
    two_patients = HEADER + PATIENT + PATIENT.replace("007", "008")
    for text, previous in ((two_patients, "#risk"), (HEADER + PATIENT, "#list-patients")):
        browser.wait_until(lambda previous=previous: browser.text(previous))
        navigation = network.hold_response("upload.file")
        browser.upload(file(text))
        browser.assert_text("#upload", "Opening…")
        assert browser.text(previous) == ""
        navigation.release()
    browser.assert_text(".patient-bar", "007")
