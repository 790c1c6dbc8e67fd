"""A rater's identity belongs to one tab. The raters are simulated."""

from urllib.parse import urlsplit

import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.expected_conditions import alert_is_present

from dashboard.access import accounts
from dashboard.studies import raters
from tests.browser.rating import open_link, press_keys, read_answers, read_verdicts
from tests.conftest import OWNER_TOKEN
from tests.studies.helpers import started_rater, toy_study

NO_STUDY = "No study is open in this tab"


@pytest.fixture
def study(browser):
    return toy_study(browser.workspace.database)


@pytest.fixture
def tokens(browser, study):
    """The links' tokens by rater, in a browser where no account is signed in."""
    browser.visit("/sign-in")
    browser.driver.delete_all_cookies()
    database = browser.workspace.database
    return {name: started_rater(database, study, f"Rater {name}")[1] for name in "AB"}


def open_tab(browser):
    """Returns the handle of the previous tab."""
    previous_tab = browser.driver.current_window_handle
    browser.driver.switch_to.new_window("tab")
    return previous_tab


def accept_dialog(browser):
    dialog = browser.wait_until(lambda: alert_is_present()(browser.driver))
    text = dialog.text
    dialog.accept()
    return text


def test_two_tabs_keep_their_raters_through_next_reload_and_back(browser, network, study, tokens):
    network.latency_seconds = 0.15
    open_link(browser, tokens["A"])
    browser.wait_until(lambda: browser.driver.current_url == f"{browser.base}/rate?case=1")
    press_keys(browser, "a")
    first_tab = open_tab(browser)
    open_link(browser, tokens["B"])
    browser.click_text("Next ›")
    browser.assert_text("h1", "Case 2")
    press_keys(browser, "dB's comment", Keys.ENTER)
    browser.assert_text("#evaluation", "1 of 3 · Saved")

    browser.driver.switch_to.window(first_tab)
    browser.click_text("Next ›")
    browser.assert_text("h1", "Case 2")
    assert read_verdicts(browser) == []
    press_keys(browser, "c")
    browser.assert_text("#evaluation", "1 of 3 · Saved")
    browser.driver.refresh()
    browser.assert_text(".steps", "Rater A")
    assert read_verdicts(browser) == ["?"]
    browser.driver.back()
    browser.assert_text("h1", "Case 1")
    assert read_verdicts(browser) == ["✓ Agree"]
    assert read_answers(browser, study) == [
        ("Rater A", "agree", None, ""),
        ("Rater A", "cannot_judge", None, ""),
        ("Rater B", "disagree", None, "B's comment"),
    ]


def test_a_queued_answer_stays_its_raters_while_another_enters_and_leaves(
    browser, network, study, tokens
):
    open_link(browser, tokens["A"])
    with network.disconnect():
        press_keys(browser, "a")
        browser.assert_text("#save-status", "Not saved")
        first_tab = open_tab(browser)
        open_link(browser, tokens["B"])
        browser.click_text("Leave")
        browser.assert_text("h1", NO_STUDY)
        browser.driver.switch_to.window(first_tab)
    browser.assert_text("#evaluation", "1 of 3 · Saved")
    assert read_answers(browser, study) == [("Rater A", "agree", None, "")]


def test_a_second_link_in_one_tab_hides_the_first_rater_from_back(browser, tokens):
    open_link(browser, tokens["A"])
    press_keys(browser, "a")
    browser.assert_text("#save-status", "Saved")
    open_link(browser, tokens["B"])
    browser.driver.back()
    browser.assert_text(".steps", "Rater B")
    assert read_verdicts(browser) == []


def test_a_new_tab_continues_as_nobody(browser, tokens):
    browser.expects_errors = True  # the frame's first callback is refused
    browser.driver.execute_cdp_cmd(
        "Page.addScriptToEvaluateOnNewDocument", {"source": "window.entryUrl = location.href"}
    )
    open_link(browser, tokens["A"])
    entry_url = browser.driver.execute_script("return entryUrl")
    assert urlsplit(entry_url).fragment
    open_tab(browser)
    for url in ("/rate?case=1", entry_url):
        browser.visit(url)
        browser.assert_text("h1", NO_STUDY)
    browser.visit("/studies")
    browser.assert_text("h1", "Sign in")


def test_leaving_saves_first_and_then_reveals_nothing(browser, network, study, tokens):
    browser.expects_errors = True
    open_link(browser, tokens["B"])  # B's cookie stays, and must not stand in for A's
    open_tab(browser)
    open_link(browser, tokens["A"])
    browser.click_text("Next ›")
    browser.assert_text("h1", "Case 2")
    response = network.hold_response("/rate/answers")
    press_keys(browser, "dUnfinished")
    browser.click_text("Leave")
    browser.assert_text("#leave", "Saving…")
    response.release()
    browser.assert_text("h1", NO_STUDY)
    assert read_answers(browser, study) == [("Rater A", "disagree", None, "Unfinished")]
    assert tokens["A"] not in str(browser.driver.get_cookies())

    browser.driver.back()
    browser.assert_text("h1", NO_STUDY)
    browser.visit("/")
    browser.assert_text("h1", "Sign in")
    open_link(browser, tokens["A"])


def test_leaving_without_a_connection_asks_before_losing_an_answer(browser, network, study, tokens):
    open_link(browser, tokens["A"])
    with network.disconnect():
        press_keys(browser, "a")
        browser.click_text("Leave")
        assert "An answer is not saved" in accept_dialog(browser)
        browser.wait_until(lambda: browser.driver.current_url.endswith("/leave"))
    browser.visit("/rate")
    browser.assert_text("h1", NO_STUDY)
    assert read_answers(browser, study) == []


def test_a_revoked_rater_is_told_so_and_a_new_link_saves_what_waited(browser, study, tokens):
    browser.expects_errors = True
    database = browser.workspace.database
    rater_id = raters.rater_id_for_token(database, tokens["A"])
    open_link(browser, tokens["A"])
    raters.revoke_link(database, "tester", rater_id)
    press_keys(browser, "a")
    browser.assert_text("#banner", "revoked or replaced")
    assert "sign" not in browser.text("#banner").lower()
    browser.driver.refresh()
    browser.assert_text("main", "revoked or replaced")

    open_link(browser, raters.renew_link(database, "tester", rater_id))
    browser.assert_text("#evaluation", "1 of 3 · Saved")


def test_a_raters_tab_offers_nothing_of_a_signed_in_account(browser, study):
    open_link(browser, started_rater(browser.workspace.database, study)[1])
    assert browser.text("header").split("\n") == ["IME dashboard", "Leave"]


def test_sign_in_returns_to_the_requested_page(browser, study):
    browser.expects_errors = True
    accounts.add_account(browser.workspace.database, "test", "a", "coordinator", "correct horse")
    requested_url = f"{browser.base}/studies/{study.id}?tab=raters"
    browser.driver.delete_all_cookies()
    browser.visit(requested_url)
    browser.fill("Name", "a")
    browser.fill("Password", "wrong" + Keys.ENTER)
    browser.assert_text(".alert", "is wrong")
    browser.fill("Password", "correct horse" + Keys.ENTER)
    browser.assert_text("main", "Invite raters")
    assert browser.driver.current_url == requested_url

    browser.driver.delete_cookie("ime_sign_in")
    browser.click_text("Cases")
    browser.visit(browser.wait_for_element("#banner a").get_attribute("href"))
    browser.visit(f"/sign-in?token={OWNER_TOKEN}")
    assert browser.driver.current_url == f"{browser.base}/studies/{study.id}?tab=cases"
