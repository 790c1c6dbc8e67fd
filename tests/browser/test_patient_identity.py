"""Every answer on the patient page is stored under the right patient."""

import csv
import io

import pytest

from tests.browser.patient_page import HEADER, PATIENT, get_pressed_buttons

WITHOUT_ID = HEADER.removeprefix("id,") + PATIENT.removeprefix("007,")


@pytest.fixture
def load_answers(ime):
    def load(*columns):
        report = ime("study", "report", "clinic", "--format", "csv").stdout
        return [tuple(row[name] for name in columns) for row in csv.DictReader(io.StringIO(report))]

    return load


def type_patient(browser, nodes, patient_id=""):
    browser.click_text("New patient")
    browser.assert_text("#patient-main", "No patient to explain")
    if patient_id:
        browser.fill("Case id", patient_id)
    browser.fill("Positive nodes", nodes)


def answer_first_time(browser, name):
    browser.assert_text("#evaluation", "0 of")
    browser.click_text(name)
    browser.assert_text("#save-status", "Saved")


def test_two_files_without_ids_are_two_cases(browser, file, load_answers):
    for name, verdict in (("a.csv", "Agree"), ("b.csv", "Cannot judge")):
        browser.upload(file(WITHOUT_ID, name))
        browser.assert_text(".record", name)
        answer_first_time(browser, f"{verdict}: Grade 1–2")
    expected = [("Patient 1", "agree"), ("Patient 1 (2)", "cannot_judge")]
    assert load_answers("case", "verdict") == expected


def test_two_new_patients_without_ids_are_two_cases(browser, load_answers):
    for verdict in ("Agree", "Cannot judge"):
        type_patient(browser, "2")
        answer_first_time(browser, f"{verdict}: Positive nodes 1–3")
    assert load_answers("case", "verdict") == [("No id", "agree"), ("No id (2)", "cannot_judge")]
    browser.driver.refresh()
    browser.wait_until(lambda: get_pressed_buttons(browser) == ["Cannot judge: Positive nodes 1–3"])


def test_the_user_can_name_the_id_column(browser, file, load_answers):
    browser.upload(file(HEADER.replace("id,", "Fallnummer,") + PATIENT))
    browser.click_text("Columns read from the file")
    browser.select_option("Id column", "Fallnummer")
    browser.assert_text(".patient-bar", "007")
    answer_first_time(browser, "Agree: Grade 1–2")
    assert load_answers("case") == [("007",)]


def test_a_change_after_an_answer_is_a_what_if_even_before_that_is_saved(
    browser, network, load_answers
):
    type_patient(browser, "2", "T-1")
    browser.assert_text("#risk", "in 100")
    confirmation = network.hold_response("/clinic/answers")
    browser.click_text("Agree: Positive nodes 1–3")
    browser.fill("Positive nodes", "12")
    browser.assert_text(".patient-bar", "Changed: Positive nodes 1–3 → 10+")
    assert "What-if" in browser.text(".patient-bar")
    confirmation.release()
    answer_first_time(browser, "Cannot judge: Positive nodes 10+")
    what_if = ("T-1 (edited: Positive nodes 10+)", "1")
    assert load_answers("case", "what_if") == [("T-1", "0"), what_if]

    browser.click_text("Back to the record")
    browser.wait_until(lambda: get_pressed_buttons(browser) == ["Agree: Positive nodes 1–3"])
    browser.click_text("Evaluations")
    browser.assert_text("#evaluations-table", "What-if")
    browser.click_text("T-1")
    browser.click_text("Delete case")
    browser.wait_until(lambda: browser.driver.switch_to.alert).accept()
    browser.wait_until(lambda: load_answers("case", "what_if") == [what_if])


def test_another_id_typed_over_a_patient_is_another_patient(browser, load_answers):
    type_patient(browser, "2", "T-1")
    answer_first_time(browser, "Agree: Positive nodes 1–3")
    browser.fill("Case id", "T-2")
    browser.fill("Positive nodes", "12")
    browser.assert_text(".patient-bar", "another patient")
    answer_first_time(browser, "Agree: Positive nodes 10+")
    assert load_answers("case", "what_if") == [("T-1", "0"), ("T-2", "0")]


def test_answers_given_before_the_id_can_be_moved_to_it(browser, load_answers):
    type_patient(browser, "2")
    answer_first_time(browser, "Agree: Positive nodes 1–3")
    browser.fill("Case id", "T-1")
    browser.click_text("Same patient: move it to T-1")
    browser.assert_text("#evaluation", "1 of 1")
    assert load_answers("case", "verdict") == [("T-1", "agree")]


def test_a_corrected_outcome_outlasts_further_answers(browser, network, file, load_answers):
    browser.upload(file(HEADER.replace("\n", ",outcome\n") + PATIENT.replace("\n", ",yes\n")))
    browser.assert_text(".patient-bar", "007")
    answer_first_time(browser, "Agree: Grade 1–2")
    browser.click_text("Evaluations")
    response = network.hold_response("evaluations-table.action")
    browser.select_option("Outcome: 007", "No recurrence")
    browser.assert_text("#evaluations-saving", "Saving…")
    response.release()
    browser.assert_text("#evaluations-message", "saved for 007: No recurrence")
    with network.disconnect():
        browser.select_option("Outcome: 007", "Recurrence")
        browser.assert_text("#banner", "cannot be reached")
    browser.assert_text("#evaluations-message", "saved for 007: No recurrence")
    browser.click_text("Patient")
    browser.click_text("Agree: Positive nodes 1–3")
    browser.assert_text("#evaluation", "2 of 7 · Saved")
    assert load_answers("class") == [("2",), ("2",)]
