"""Actions and queries that the tests of the rating page share."""

from selenium.webdriver import ActionChains

from dashboard.studies.loading import load_ratings
from dashboard.studies.ratings import VERDICTS


def open_link(browser, token):
    browser.visit(f"/invitation?token={token}")
    browser.wait_for_element(".steps")


def press_keys(browser, *keys):
    ActionChains(browser.driver).send_keys(*keys).perform()


def read_verdicts(browser):
    """The labels of the pressed buttons, from the top."""
    return [button.text for button in browser.find_elements('.answer > [aria-pressed="true"]')]


def read_answers(browser, study):
    """The stored current answers as sorted (rater, verdict, reason, comment)."""
    ratings = load_ratings(browser.workspace.database, study)
    return sorted(
        (ratings.raters[answer.rater], VERDICTS[answer.verdict], answer.reason, answer.comment)
        for answer in ratings.answers
    )
