from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from tests.cohorts.helpers import simulated


@pytest.fixture
def page(browser, tmp_path):
    """On the training page, with a cohort uploaded."""
    frame = simulated(300)
    frame.assign(
        relapse=frame.relapse + 1,
        months=np.arange(300) % 90 + 1,
        name="<b>Secret</b>",
        os_status=np.resize(["<i>living</i>", "died"], 300),
    ).to_csv(tmp_path / "My cohort.csv", index=False)
    browser.visit("/train")
    browser.upload(tmp_path / "My cohort.csv", "#train-upload")
    browser.assert_text("#train-file-summary", "300 rows · 6 columns")
    return browser


def pick(page, label, option):
    page.wait_until(lambda: page.field(label).is_enabled())
    page.field(label).click()
    page.click(f'//*[@role="option"][starts-with(normalize-space(), "{option}")]')


def review(page):
    pick(page, "Outcome", "relapse")
    pick(page, "Event", "2 (")
    pick(page, "Follow-up time", "months")
    page.fill("Horizon", "60")
    page.click_text("Review the features")
    page.assert_text("#train-plan", "should take")


def test_from_a_file_to_a_model_through_a_reload(page):
    review(page)
    page.assert_text("#train-left-out", "It is the follow-up time.")
    page.assert_text("#train-plan", "weighted to stand for them")
    page.click_text("grade")
    page.assert_text("#train-plan", "and 1 feature.")
    page.click_text("os_status")
    page.assert_text("#train-plan", "“os_status” seems by its name")
    page.find_element('[aria-label="Label for age"]').send_keys(" at entry")
    page.fill("The event", "Relapse")
    page.click_text("Train")
    page.assert_text("#train-state", "my-cohort")
    page.driver.refresh()
    page.assert_text("#train-state", "my-cohort is ready")

    schema = page.workspace.service.model("my-cohort").schema
    assert [field.label for field in schema.fields] == ["Age at entry", "Os status"]
    assert (schema.outcome.event, schema.endpoint.event, schema.endpoint.horizon) == (
        "Relapse",
        "2",
        60,
    )


def test_the_event_is_not_guessed_and_a_changed_outcome_clears_the_review(page):
    pick(page, "Outcome", "relapse")
    page.wait_until(lambda: page.field("Event").is_enabled())
    page.click_text("Review the features")
    page.assert_text("#train-review", "Choose the value that is the event")
    pick(page, "Event", "2 (")
    page.click_text("Review the features")
    page.assert_text("#train-plan", "should take")
    pick(page, "Event", "1 (")
    page.wait_until(lambda: not page.find_elements("#train-start"))


def find_checkbox(page, name):
    xpath = f'//label[normalize-space()="{name}"]/input'
    return page.wait_until(lambda: page.driver.find_element("xpath", xpath))


def select_option(page, label, option):
    selector = f'select[aria-label="{label}"]'
    page.wait_until(
        lambda: Select(page.find_element(selector)).select_by_visible_text(option) is None
    )


def assert_choices_are_kept(page):
    page.assert_text("#train-plan", "with 90 held out")
    page.assert_text("#train-plan", "“os_status” seems by its name")
    expected = {"Outcome": "relapse", "Horizon": "60", "Name": "kept", "The event": "Relapse"}
    assert {label: page.field(label).get_attribute("value") for label in expected} == expected
    assert page.field("Event").get_attribute("value").startswith("2 (")
    assert not find_checkbox(page, "grade").is_selected()
    assert page.find_element('[aria-label="Label for age"]').get_attribute("value") == "Age now"


def test_choices_outlive_a_reload_a_cancel_and_a_failure(page, monkeypatch):
    review(page)
    page.click_text("grade")
    page.click_text("os_status")
    page.find_element('[aria-label="Label for age"]').send_keys(" now")
    for label, text in {"Name": "kept", "The event": "Relapse", "Held out (%)": "30"}.items():
        page.fill(label, text)
    assert_choices_are_kept(page)
    page.driver.refresh()
    assert_choices_are_kept(page)

    page.click_text("Train")
    page.click_text("Cancel")
    page.assert_text("#train-state", "Training was cancelled")
    assert "kept" not in [entry.name for entry in page.workspace.service.models()]
    page.click_text("Back to the cohort")
    assert_choices_are_kept(page)

    monkeypatch.setattr("dashboard.jobs.runner.pack_cohort", lambda cohort: b"truncated")
    page.click_text("Train")
    page.assert_text("#train-state", "Training failed")
    page.click_text("Back to the cohort")
    assert_choices_are_kept(page)


def test_errors_name_the_pages_controls(page):
    review(page)
    page.fill("Held out (%)", "95")
    page.assert_text("#train-plan", "“Held out (%)” must be between 0 and 90.")


def test_any_feature_of_a_wide_cohort_is_found_and_unticked(browser, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 3, (200, 1200))).add_prefix("gene")
    frame["relapse"] = (frame.gene1111 + rng.normal(0, 0.7, 200) > 1).astype(int)
    frame.to_csv(tmp_path / "wide.csv", index=False)
    browser.visit("/train")
    browser.upload(tmp_path / "wide.csv", "#train-upload")
    browser.field("Outcome").send_keys("relap")
    pick(browser, "Outcome", "relapse")
    browser.wait_until(lambda: browser.field("Event").get_attribute("value"))
    browser.click_text("Review the features")
    browser.click_text("Sort features by AUC alone")
    browser.assert_text("#train-features tbody tr:first-child", "gene1111")
    browser.find_element('[aria-label="Search features"]').send_keys("gene1111")
    browser.assert_text("#train-features", "1–1 of 1")
    browser.click_text("gene1111")
    browser.assert_text("#train-plan", "1,199 features")
    browser.click_text("Select a few features")
    browser.assert_text("#train-plan", "let training select a few features")
    assert "--" not in browser.text("#train-plan")


def test_values_are_assigned_merged_and_corrected(browser, tmp_path):
    frame = simulated(300).astype(object)
    frame["relapse"] = np.where(frame.index < 30, "Lost", np.where(frame.relapse, "Yes", "No"))
    frame["kind"] = np.resize(["Ductal", "IDC", "Lobular"], 300)
    frame.loc[40:41, "age"] = ["4O", "old"]
    frame.to_csv(tmp_path / "typed.csv", index=False)
    browser.visit("/train")
    browser.upload(tmp_path / "typed.csv", "#train-upload")
    pick(browser, "Outcome", "relapse")
    pick(browser, "Event", "Yes (")
    browser.assert_text("#train-roles", "Lost")
    browser.click_text("Review the features")
    browser.assert_text("#train-review", "Choose the meaning of the outcome's “Lost”")
    pick(browser, "Lost (30 patients)", "Unknown")
    browser.click_text("Review the features")
    browser.assert_text("#train-plan", "268 patients")

    browser.wait_for_element('[aria-label="Number for Age: 4O"]').send_keys("40", Keys.ENTER)
    select_option(browser, "Age: old", "Unknown")
    browser.assert_text("#train-plan", "270 patients")
    browser.click_text("Map values of kind")
    select_option(browser, "Kind: IDC", "Ductal")
    browser.wait_until(
        lambda: "Lobular" in (text := browser.text("#train-features")) and "IDC" not in text
    )

    browser.driver.refresh()
    browser.assert_text("#train-plan", "270 patients")
    assert "IDC" not in browser.text("#train-features")


def test_the_schema_is_saved_edited_and_passed_back(page, tmp_path):
    review(page)
    page.click_text("Save the schema")
    saved = Path(page.download_path) / "schema.toml"
    text = page.wait_until(lambda: saved.exists() and saved.read_text(encoding="utf-8"))

    (edited := tmp_path / "edited.toml").write_text(text.replace("ordered", "orderd"), "utf-8")
    page.upload(edited, "#train-schema-upload")
    page.assert_text("#train-upload-message", "there is no such setting")
    edited.write_text(text.replace('"80+"', '"elderly"'), "utf-8")
    page.upload(edited, "#train-schema-upload")
    page.assert_text("#train-file-summary", "with your schema")
    page.wait_until(lambda: page.field("Event").get_attribute("value").startswith("2 ("))
    page.click_text("Review the features")
    page.assert_text("#train-features", "elderly")
