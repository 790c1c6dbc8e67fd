"""From a click or a key to the database: no answer is lost, doubled or falsely called saved."""

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

from dashboard.pages.patient.answers import SAVE_URL
from dashboard.studies.answers import CLINIC
from tests.studies.helpers import started_rater, toy_study

GRADE = "Grade 3"


@pytest.fixture
def proxy(app):
    """While it holds a reply, it gives that to each answer in the app's place."""
    replies, inner = [], app.server.wsgi_app

    def serve(environ, start_response):
        if not replies or environ["PATH_INFO"] != SAVE_URL:
            return inner(environ, start_response)
        status, kind, body = replies[0]
        start_response(status, [("Content-Type", kind)])
        return [body]

    app.server.wsgi_app = serve
    return replies


def history(ime):
    return ime("study", "report", CLINIC, "--format", "history").stdout


@pytest.mark.parametrize(
    "reply",
    [
        ("200 OK", "application/json", b'{"sign_in_at": "/gateway"}'),
        ("404 Not Found", "text/plain", b"404 page not found"),
        ("503 Service Unavailable", "text/plain", b"The model cannot be read."),
    ],
    ids=["200", "404", "503"],
)
def test_a_proxys_reply_neither_saves_nor_drops_an_answer(proxy, browser, ime, reply):
    browser.expects_errors = True
    proxy.append(reply)
    browser.click_text(f"Agree: {GRADE}")
    browser.assert_text("#save-status", "Not saved")
    proxy.clear()
    browser.assert_text("#evaluation", "1 of 7 · Saved")
    assert "agree" in history(ime)


def test_an_answer_waits_out_a_lapsed_sign_in(browser):
    browser.expects_errors = True
    browser.wait_for_element("#evaluation")
    sign_in = browser.driver.get_cookie("ime_sign_in")
    browser.driver.delete_cookie("ime_sign_in")
    browser.click_text(f"Agree: {GRADE}")
    browser.assert_text("#banner", "Sign in again")
    browser.driver.add_cookie(sign_in)
    browser.assert_text("#evaluation", "1 of 7 · Saved")


def test_a_comment_being_typed_is_saved_on_going_back(browser, ime):
    browser.visit("/evaluations")
    browser.click_text("Patient")
    browser.click_text(f"Disagree: {GRADE}")
    browser.assert_text("#save-status", "Saved")
    browser.find_element('[aria-label="Comment"]').send_keys("Half a thought")
    browser.driver.back()
    browser.wait_until(lambda: "Half a thought" in history(ime))
    assert history(ime).count("Half a thought") == 1


def test_enter_and_done_close_the_reasons_and_send_nothing_more(browser, ime):
    browser.click_text(f"Disagree: {GRADE}")
    browser.find_element('[aria-label="Comment"]').send_keys("Once", Keys.ENTER)
    browser.assert_text("#save-status", "Saved")
    assert browser.find_elements(".reasons") == []
    assert history(ime).count("Once") == 1

    browser.click_text(f"Disagree: {GRADE}")
    browser.click_text("Done")
    assert browser.find_elements(".reasons") == []


def test_a_key_answers_the_bar_after_the_one_clicked(browser):
    database = browser.workspace.database
    _, token, _ = started_rater(database, toy_study(database))
    browser.visit(f"/invitation?token={token}")
    browser.click('(//*[@id="evaluation"]//button[starts-with(@aria-label, "Agree")])[1]')
    ActionChains(browser.driver).send_keys("c").perform()
    browser.assert_text("#evaluation", "· 2 of")
    chosen = browser.find_elements('.answer > [aria-pressed="true"]')
    assert [button.text for button in chosen] == ["✓ Agree", "?"]


def test_keys_resume_at_the_first_open_bar_and_give_a_reason(browser, ime):
    database = browser.workspace.database
    _, token, _ = started_rater(database, toy_study(database))
    for keys, count in (("a", 1), ("d" + Keys.ARROW_DOWN * 2 + Keys.ENTER, 2)):
        browser.visit(f"/invitation?token={token}")
        browser.wait_for_element("#evaluation")
        ActionChains(browser.driver).send_keys(keys).perform()
        browser.assert_text("#evaluation", f"{count} of 3 · Saved")
    assert "disagree,too_large" in ime("study", "report", "toy", "--format", "csv").stdout
