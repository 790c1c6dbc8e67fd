"""Replacing a model, restoring a version, and confirming paused links."""

from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.support.expected_conditions import alert_is_present
from sqlalchemy import update

from dashboard.db.studies import Rater
from dashboard.studies.raters import rater_id_for_token
from tests.browser.test_training import pick
from tests.models.helpers import DEFAULTS, cohort_file, made_up_cohort
from tests.studies.helpers import started_rater, toy_study


def accept_dialog(browser):
    browser.wait_until(lambda: alert_is_present()(browser.driver)).accept()


def test_a_used_name_is_replaced_only_after_confirmation_and_can_be_restored(
    browser, network, tmp_path
):
    service, cohort = browser.workspace.service, made_up_cohort(200, 2)
    first_version = service.train("own", cohort, DEFAULTS).version
    (tmp_path / "own.csv").write_bytes(cohort_file(cohort, outcome="death"))
    browser.visit("/train")
    browser.upload(tmp_path / "own.csv", "#train-upload")
    pick(browser, "Outcome", "death")
    browser.click_text("Review the features")
    browser.assert_text("#train-plan", "should take")
    browser.click_text("Train")
    for expected in ("another outcome", "Made up", first_version, "“relapse”", "“death”"):
        browser.assert_text("#train-message", expected)
    assert browser.workspace.jobs.list_trainings() == []

    with network.disconnect():
        browser.click_text("Replace the model")
        browser.assert_text("#banner", "may not have taken effect")
    for selector in ("#train-start", "#train-replace"):
        browser.wait_until(browser.find_element(selector).is_enabled)
    browser.driver.execute_script("scrollTo(0, document.body.scrollHeight)")  # clear of the banner

    ActionChains(browser.driver).double_click(browser.find_element("#train-replace")).perform()
    browser.assert_text("#train-state", "own is ready")
    assert service.store.current("own") != first_version

    browser.visit("/model?model=own")
    browser.click_text(first_version)
    browser.assert_text("main", "which is not in use")
    response = network.hold_response("model-versions.action")
    browser.click_text(f"Restore: version {first_version}")
    accept_dialog(browser)
    browser.assert_text("#model-versions-busy", "Restoring…")
    response.release()
    browser.wait_until(lambda: "which is not in use" not in browser.text("main"))
    browser.assert_text("h1", "Made up")
    assert service.store.current("own") == first_version


def test_a_coordinator_confirms_paused_links(browser):
    database = browser.workspace.database
    study = toy_study(database)
    rater_id, token, _ = started_rater(database, study)
    with database.write() as session:
        session.execute(update(Rater).values(link_paused=True))
    browser.visit(f"/studies/{study.id}?tab=raters")
    browser.assert_text("#raters-table", "Paused")
    browser.click_text("Confirm links")
    accept_dialog(browser)
    browser.assert_text("#raters-table", "Working")
    assert "links are paused" not in browser.text("main")
    assert rater_id_for_token(database, token) == rater_id
