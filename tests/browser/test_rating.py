"""Answering on the rating page and the patient page. The raters are simulated."""

import csv
import io

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

from dashboard.studies import rating
from dashboard.studies.answers import CLINIC, Answer
from dashboard.studies.loading import load_ratings
from tests.browser.rating import open_link, press_keys, read_answers, read_verdicts
from tests.studies.helpers import started_rater, toy_study

RATER = "Simulated 1"
SHORTCUT_TEXT = "a wild claim, 5 cm and dense"
QUESTION = "How many patients like this have a recurrence?"


def click_first(browser, name):
    """Click the first bar's button whose accessible name starts with `name`."""
    browser.click(f'(//*[@id="evaluation"]//button[starts-with(@aria-label, "{name}")])[1]')


def read_comment(browser):
    return browser.wait_for_element('[aria-label="Comment"]').get_attribute("value")


def redraw_page(browser):
    browser.driver.execute_script("dash_clientside.set_props('redraw', {data: Math.random()})")


@pytest.fixture
def study(browser):
    """An open study, whose rater is on the first case."""
    database = browser.workspace.database
    opened = toy_study(database)
    open_link(browser, started_rater(database, opened)[1])
    return opened


@pytest.fixture
def read_estimate(browser):
    """Reads the stored second estimate of a rater who has just answered every bar."""
    database = browser.workspace.database
    opened = toy_study(database, estimates=True)
    open_link(browser, started_rater(database, opened)[1])
    browser.fill(QUESTION, "30" + Keys.ENTER)
    browser.wait_for_element("#evaluation")
    press_keys(browser, "aaa")
    browser.assert_text("#evaluation", "3 of 3 · Saved")
    return lambda: load_ratings(database, opened).estimates[0].after


@pytest.mark.parametrize("trigger", ["click", "double click", "key", "reason", "lost focus"])
def test_typing_after_disagree_is_a_comment(browser, network, study, trigger):
    network.latency_seconds = 0.15
    actions, button = ActionChains(browser.driver, duration=0), browser.find_element(".disagree")
    if trigger == "key":
        actions.send_keys("d")
    elif trigger == "double click":
        actions.double_click(button)
    else:
        actions.click(button)
    if trigger in ("reason", "lost focus"):
        actions.perform()
        browser.find_element(".reasons button" if trigger == "reason" else ".reasons p").click()
    actions.send_keys(SHORTCUT_TEXT, Keys.ENTER, "a").perform()
    browser.assert_text("#evaluation", "2 of 3 · Saved")
    reason = "direction" if trigger == "reason" else None
    assert read_answers(browser, study) == [
        (RATER, "agree", None, ""),
        (RATER, "disagree", reason, SHORTCUT_TEXT),
    ]


def test_a_comment_outlasts_agree_and_a_reload(browser, study):
    press_keys(browser, "d", Keys.ARROW_UP, "Kept")
    click_first(browser, "Agree")
    click_first(browser, "Disagree")
    assert read_comment(browser) == "Kept"
    click_first(browser, "Agree")
    browser.assert_text("#save-status", "Saved")
    assert read_answers(browser, study) == [(RATER, "agree", None, "")]

    browser.driver.refresh()
    click_first(browser, "Disagree")
    browser.assert_text("#save-status", "Saved")
    assert read_comment(browser) == "Kept"
    assert read_answers(browser, study) == [(RATER, "disagree", "too_small", "Kept")]


def test_a_reload_keeps_a_typed_comment_and_the_answers_queued_before_it(browser, network, study):
    browser.expects_errors = True
    network.hold_response("/rate/answers")
    press_keys(browser, "acdTyped")
    browser.driver.refresh()
    browser.assert_text("#evaluation", "3 of 3 · Saved")
    assert read_answers(browser, study)[-1] == (RATER, "disagree", None, "Typed")


def test_withdrawing_reopens_a_finished_case(browser, study):
    press_keys(browser, "aaa")
    browser.assert_text(".steps", "1 of 3 finished")
    press_keys(browser, "w")
    click_first(browser, "Withdraw")
    browser.assert_text("#evaluation", "1 of 3 · Saved")
    browser.assert_text(".steps", "0 of 3 finished")
    browser.driver.refresh()
    browser.assert_text("#evaluation", "1 of 3")
    assert read_verdicts(browser) == ["✓ Agree"]
    assert read_answers(browser, study) == [(RATER, "agree", None, "")]


def test_withdrawing_on_the_patient_page(browser, ime):
    click_first(browser, "Agree")
    browser.assert_text("#evaluation", "1 of 7 · Saved")
    click_first(browser, "Withdraw")
    browser.assert_text("#evaluation", "0 of 7 · Saved")
    history = ime("study", "report", CLINIC, "--format", "history").stdout
    verdicts = [row["verdict"] for row in csv.DictReader(io.StringIO(history))]
    assert verdicts == ["agree", "withdrawn"]
    browser.click_text("Evaluations")
    browser.assert_text("main", "No evaluations yet")


def test_a_second_estimate_takes_decimals_and_outlasts_a_reload(browser, read_estimate):
    browser.expects_errors = True  # the reload may abort the first attempt to save
    browser.fill(QUESTION, "42.5")
    browser.driver.refresh()
    browser.assert_text("#estimate-after-status", "Saved")
    assert browser.field(QUESTION).get_attribute("value") == "42.5"
    assert read_estimate() == 0.425


def test_an_invalid_second_estimate_holds_the_rater_on_the_case(browser, network, read_estimate):
    browser.fill(QUESTION, "425")
    browser.click_text("Next ›")
    browser.assert_text("#estimate-after-status", "Not saved. Give a number from 0 to 100")
    assert browser.driver.switch_to.active_element == browser.field(QUESTION)
    with network.disconnect():
        browser.fill(QUESTION, "42,5")
        browser.click_text("Next ›")
        browser.assert_text(".steps", "Saving before moving on")
    browser.assert_text("h1", "Case 2")
    assert read_estimate() == 0.425


def test_a_stale_drawing_never_shows_an_older_answer(browser, network, study):
    press_keys(browser, "a")
    browser.assert_text("#save-status", "Saved")
    with network.disconnect():
        press_keys(browser, Keys.ARROW_UP, "c")
        browser.assert_text("#save-status", "Not saved")
        old_panel = browser.find_element("#evaluation")
        # Only saving stays blocked, so the drawing is read before the answer is committed.
        browser.driver.execute_cdp_cmd("Network.setBlockedURLs", {"urls": ["*/rate/answers"]})
    drawing = network.hold_response("page.children")
    redraw_page(browser)
    drawing.wait_until_computed()
    browser.driver.execute_cdp_cmd("Network.setBlockedURLs", {"urls": []})
    browser.assert_text("#save-status", "Saved")
    drawing.release()
    browser.wait_until(lambda: browser.find_elements("#evaluation") not in ([], [old_panel]))
    assert read_verdicts(browser) == ["?"]


def test_a_fresh_drawing_shows_a_change_made_in_another_tab(browser):
    database = browser.workspace.database
    rater_id, token, (assignment_id, *_) = started_rater(database, toy_study(database))
    open_link(browser, token)
    press_keys(browser, "a")
    browser.assert_text("#save-status", "Saved")
    [feature] = rating.view_case(database, rater_id, assignment_id).answers
    answer = Answer(feature=feature, verdict="cannot_judge")
    rating.save_answer(database, rater_id, assignment_id, answer)
    redraw_page(browser)
    assert browser.wait_until(lambda: read_verdicts(browser) == ["?"])


def test_a_key_does_not_answer_the_case_that_is_being_left(browser, network, study):
    drawing = network.hold_response("page.children")
    press_keys(browser, Keys.ARROW_RIGHT)
    drawing.wait_until_computed()
    press_keys(browser, "c")
    drawing.release()
    browser.assert_text("h1", "Case 2")
    press_keys(browser, "a")
    browser.assert_text("#save-status", "Saved")
    assert read_answers(browser, study) == [(RATER, "agree", None, "")]


def test_next_works_after_a_cut_connection(browser, network, study):
    with network.disconnect():
        browser.click_text("Next ›")
        browser.assert_text("#banner", "cannot be reached")
    browser.assert_text("h1", "Case 2")
