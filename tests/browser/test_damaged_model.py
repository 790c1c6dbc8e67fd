"""The patient page while its model's files are damaged, repaired or rebuilt."""

from dashboard.studies.answers import CLINIC
from tests.models.test_live_damage import truncate_file, zero_file


def get_splits_path(browser):
    return browser.workspace.service.folder("rotterdam") / "explainer" / "splits.bin"


def test_an_answer_given_while_the_model_is_damaged_is_saved_after_the_repair(browser, ime):
    browser.expects_errors = True
    browser.assert_text("#risk", "in 100")
    path = get_splits_path(browser)
    original = path.read_bytes()
    zero_file(path)
    browser.click('//*[@id="evaluation"]//button[starts-with(@aria-label, "Agree")]')
    browser.assert_text("#save-status", "Not saved")
    path.write_bytes(original)
    browser.assert_text("#save-status", "Saved")
    assert ",agree," in ime("study", "report", CLINIC, "--format", "csv").stdout


def test_following_the_advice_gives_the_same_risk_without_a_restart(browser, ime):
    browser.expects_errors = True
    browser.assert_text("#risk", "in 100")
    expected_risk = browser.text("#risk")
    truncate_file(get_splits_path(browser))
    browser.driver.refresh()
    browser.assert_text("main", "ime models delete rotterdam")
    assert ime("models", "delete", "rotterdam", "--yes").exit_code == 0
    browser.driver.refresh()
    browser.assert_text("#risk", expected_risk)
