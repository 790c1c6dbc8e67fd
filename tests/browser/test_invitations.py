"""A rater's link is given once, so no click and no network fault may lose it."""

import pytest
from selenium.webdriver import ActionChains

from dashboard.studies import raters
from dashboard.studies.store import State
from tests.studies.helpers import toy_study

NAMES = ["Simulated A", "Simulated B"]


@pytest.fixture
def study(browser):
    """A draft, with the names typed on its Raters tab."""
    draft = toy_study(browser.workspace.database, state=State.DRAFT)
    browser.visit(f"/studies/{draft.id}?tab=raters")
    browser.fill("Names, one on each line", "\n".join(NAMES))
    return draft


def assert_links_work(browser, study):
    database = browser.workspace.database
    cells = browser.wait_until(lambda: browser.find_elements("td code"))
    tokens = [cell.get_attribute("textContent").partition("token=")[2] for cell in cells]
    names = {rater.id: rater.name for rater in raters.list_raters(database, study.id)}
    assert [names[raters.rater_id_for_token(database, token)] for token in tokens] == NAMES
    assert browser.find_elements(".alert.error") == []


@pytest.mark.parametrize("latency_seconds", [0, 0.3])
def test_a_double_click_and_opening_the_study_keep_the_links(
    browser, network, study, latency_seconds
):
    network.latency_seconds = latency_seconds
    ActionChains(browser.driver).double_click(browser.find_element("#raters-invite")).perform()
    assert_links_work(browser, study)
    browser.click_text("Open study")
    browser.assert_text("main", "Close study")
    assert_links_work(browser, study)


def test_links_that_arrive_after_the_page_was_redrawn_are_shown(browser, network, study):
    response = network.hold_response(f"/studies/{study.id}/raters")
    browser.click_text("Make links")
    browser.click_text("Open study")
    browser.assert_text("main", "Close study")
    response.release()
    assert_links_work(browser, study)


def test_a_drawing_from_before_the_invitation_does_not_hide_the_links(browser, network, study):
    drawing = network.hold_response("page.children")
    browser.click_text("Open study")
    drawing.wait_until_computed()
    browser.driver.execute_script("document.getElementById('raters-invite').click()")
    browser.wait_for_element("td code")
    drawing.release()
    browser.assert_text("main", "Close study")
    assert_links_work(browser, study)


def test_a_retry_after_a_lost_response_gets_the_links(app, browser, study):
    browser.expects_errors = True
    application = app.server.wsgi_app

    def drop_response(environ, start_response):
        app.server.wsgi_app = application
        application(environ, lambda *_: None).close()
        start_response("504 Gateway Timeout", [])
        return []

    app.server.wsgi_app = drop_response
    browser.click_text("Make links")
    browser.assert_text("#raters-message", "Try again")
    assert len(raters.list_raters(browser.workspace.database, study.id)) == 2
    browser.click_text("Make links")
    assert_links_work(browser, study)
