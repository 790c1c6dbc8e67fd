"""Studies in a real browser. The raters are simulated: a seeded generator chooses their clicks."""

import csv
import random
from collections import Counter
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support import expected_conditions
from selenium.webdriver.support.select import Select

from dashboard.studies import raters
from dashboard.studies.example import EXAMPLE_TABLE
from dashboard.studies.loading import load_ratings
from dashboard.studies.store import set_open, study_named
from tests.conftest import OWNER_TOKEN
from tests.studies.helpers import started_rater, toy_study

BUTTONS = {"agree": "Agree", "disagree": "Disagree", "cannot_judge": "Cannot judge"}
RATED = {"Tumour size": "size", "Grade": "grade", "Positive nodes": "nodes"}
RATERS = ["Simulated A", "Simulated B", "<b>Simulated C</b>"]
COMMENT = "=1+1 <img src=x>"


def press(browser, *keys):
    ActionChains(browser.driver).send_keys(*keys).perform()


def confirm(browser, text):
    browser.click_text(text)
    browser.wait_until(lambda: expected_conditions.alert_is_present()(browser.driver)).accept()


def downloaded(browser, label, ending):
    browser.click_text(label)
    [file] = browser.wait_until(lambda: list(Path(browser.download_path).glob(f"*{ending}")))
    with file.open(encoding="utf-8-sig", newline="") as text:
        return list(csv.DictReader(text))


def stored(browser, name):
    database = browser.workspace.database
    return load_ratings(database, study_named(database, name))


def follow_link(browser, link):
    browser.driver.delete_all_cookies()
    browser.visit(link)


def values_on_screen(browser):
    """From what the chart says to a screen reader."""
    spoken = browser.wait_for_element(".contributions [role=img]").get_attribute("aria-label")
    return {bar.rpartition(":")[0] for bar in spoken.partition(". ")[2].split("; ")}


def test_a_whole_study_with_three_simulated_raters(browser):
    browser.click_text("Studies")
    browser.click_text("New study")
    for label in ("Age at surgery", "Menopause", "Progesterone receptor", "Oestrogen receptor"):
        browser.click_text(label)
    browser.fill("Name", "Pilot")
    browser.fill("Number of cases", "4")
    browser.click_text("Choose the cases")
    browser.click_text("Preview as a rater")
    browser.click_text("Start")
    browser.assert_text("#save-status", "Preview only")
    browser.click_text("Leave the preview")
    browser.click_text("Open study")
    browser.fill("Names, one on each line", "\n".join(RATERS))
    browser.click_text("Make links")
    browser.assert_text("#raters-table", RATERS[-1])
    links = [code.get_attribute("textContent") for code in browser.find_elements("td code")]
    cases = stored(browser, "Pilot").cases

    rng, clicked = random.Random(0), {}
    for name, link in zip(RATERS, links, strict=True):
        follow_link(browser, link)
        browser.click_text("Start")
        for number in range(1, 5):
            browser.assert_text("h1", f"Case {number} of 4")
            values = values_on_screen(browser)
            [case] = [c for c in cases if {f"{b.label} {b.value}" for b in c.shown.bars} == values]
            for label, feature in RATED.items():
                verdict = rng.choice(["agree", "agree", "agree", "disagree", "cannot_judge"])
                browser.click_text(f"{BUTTONS[verdict]}: {label} {case.shown.values[feature]}")
                clicked[name, case.label, feature] = verdict
            if number == 2:  # another day, by the same link
                browser.assert_text("#evaluation", "3 of 3 · Saved")
                follow_link(browser, link)
            else:
                browser.click_text("Next ›" if number < 4 else "Finish")
        browser.assert_text("main", "You have finished")

    browser.visit(f"/sign-in?token={OWNER_TOKEN}")
    browser.click_text("Studies")
    browser.click_text("Pilot")
    tally = Counter(clicked.values())
    browser.assert_text(
        "#agreement", f"{tally['agree']} of {tally['agree'] + tally['disagree']} bars"
    )
    rows = downloaded(browser, "Table 5 (CSV)", "-table5.csv")
    exported = {(r["rater"], r["case"], f): r[f] for r in rows for f in RATED.values()}
    sums = {
        (name, "Sum", feature): str(
            sum(clicked[name, c.label, feature] == "disagree" for c in cases)
        )
        for name in RATERS
        for feature in RATED.values()
    }
    assert exported == clicked | sums
    kinds = Counter((row["class"], row["prediction"]) for row in rows if row["case"] != "Sum")
    assert kinds == {(a, b): 3 for a in "12" for b in "12"}
    browser.choose("Whose answers", RATERS[-1])
    browser.assert_text(
        "#table5 tfoot", " ".join(sums[RATERS[-1], "Sum", f] for f in RATED.values())
    )
    browser.click_text("Printable report")
    browser.assert_text(
        ".study-report", "3 raters judged the contributions of 3 features in 4 cases"
    )
    assert not browser.find_elements("main b")


def test_consent_estimates_shortcuts_going_back_and_the_debrief(browser):
    database = browser.workspace.database
    study = toy_study(database, cases=1, decoys=1, estimates=True)
    [token] = raters.invite(database, "tester", study.id, ["Simulated"]).values()
    follow_link(browser, f"/invitation?token={token}")
    browser.click_text("Start")
    browser.assert_text("#message", "Tick the box")
    browser.click_text("I have read this and agree to take part")
    browser.click_text("Start")
    question = "How many patients like this have a recurrence?"
    for number in (1, 2):
        browser.assert_text("h1", f"Case {number} of 2")
        browser.fill(question, "0.3" + Keys.ENTER)
        browser.assert_text("#estimate-before-status", "whole number")
        assert not browser.find_elements("#risk")
        browser.fill(question, "30" + Keys.ENTER)
        browser.assert_text("#estimate-after-status", "Answer every bar first")
        press(browser, "acd")
        browser.click_text("Too large")
        browser.find_element(".reasons input").send_keys(COMMENT, Keys.ENTER)
        browser.wait_until(lambda: browser.field(question).is_enabled())
        if number == 1:
            press(browser, "50" + Keys.ENTER + Keys.ARROW_RIGHT)
        else:
            browser.fill(question, "50")  # not saved by hand: moving on must do it
            browser.click_text("Finish")
    browser.assert_text("main", "About the altered cases")
    browser.click_text("Look through the cases again")
    browser.assert_text("#evaluation", "3 of 3")
    press(browser, Keys.ARROW_RIGHT)
    browser.assert_text("h1", "Case 2 of 2")
    press(browser, Keys.ARROW_LEFT)
    browser.assert_text("h1", "Case 1 of 2")

    ratings = stored(browser, "toy")
    assert [estimate[2:] for estimate in ratings.estimates] == [(0.3, 0.5)] * 2
    assert Counter(answer[3:6] for answer in ratings.answers) == {
        (0, None, ""): 2,
        (1, "too_large", COMMENT): 2,
        (2, None, ""): 2,
    }
    browser.visit(f"/sign-in?token={OWNER_TOKEN}")
    browser.visit(f"/studies/{study.id}")
    for text in (
        COMMENT,
        "Real minus decoy, points +0.0",
        "Movement towards the model, points +20",
    ):
        browser.assert_text("main", text)


@pytest.mark.parametrize("trouble", ["closed", "revoked"])
def test_an_answer_that_was_not_kept_is_not_called_saved(browser, trouble):
    database, browser.expects_errors = browser.workspace.database, True
    study = toy_study(database)
    rater_id, token, _ = started_rater(database, study)
    follow_link(browser, f"/invitation?token={token}")
    browser.wait_for_element("#evaluation")
    press(browser, "a")
    browser.assert_text("#save-status", "Saved")
    if trouble == "closed":
        set_open(database, "tester", study.id, False)
    else:
        raters.revoke_link(database, "tester", rater_id)
    press(browser, "a")
    browser.assert_text("#save-status", "Not saved")
    browser.assert_text("#banner", "not open" if trouble == "closed" else "revoked or replaced")
    assert len(stored(browser, "toy").answers) == 1


def test_a_draft_from_a_list_is_changed_and_deleted_piece_by_piece(browser, tmp_path):
    listed = tmp_path / "cases.csv"
    listed.write_text("id,age,nodes\n007,46,5\n008,610,0\n")
    browser.visit("/studies/new")
    browser.fill("Name", "Listed")
    browser.click_text("A list of my own")
    browser.upload(listed, "#design-listed")
    browser.assert_text("#design-list", "Row 3: Age")
    listed.write_text("id,age,nodes\n007,46,5\n008,61,0\n009,70,2\n")
    browser.upload(listed, "#design-listed")
    browser.assert_text("#design-list", "3 patients")
    browser.click_text("Choose the cases")
    browser.click_text("Change design")
    browser.click_text("Add decoy cases")
    browser.fill("Number of decoys", "1")
    browser.click_text("Choose the cases")
    browser.assert_text("#study-cases", "Decoy")
    confirm(browser, "Delete: case 008")
    browser.wait_until(lambda: len(browser.find_elements("#study-cases tbody tr")) == 2)
    assert {case.label for case in stored(browser, "Listed").cases} == {"007", "009"}

    browser.click_text("Raters")
    browser.fill("Names, one on each line", "Simulated")
    browser.click_text("Make links")
    confirm(browser, "Revoke: Simulated")
    browser.assert_text("#raters-table", "Revoked")
    browser.click_text("New link: Simulated")
    browser.assert_text("#raters-table", "Copy")
    confirm(browser, "Delete: Simulated")
    browser.assert_text("#raters-table", "None yet")
    confirm(browser, "Delete")
    browser.assert_text("#studies-table", "The paper's Table 5")
    assert "Listed" not in browser.text("#studies-table")


def test_a_table_is_imported_and_features_are_left_out_afterwards(browser):
    browser.visit("/studies")
    browser.upload(EXAMPLE_TABLE, "main")
    browser.assert_text("#import-message", "180 answers by 1 rater on 20 cases and 9 features")
    browser.click_text("Import")
    browser.assert_text("#agreement", "159 of 180")
    for feature, expected in (("age", "146 of 160"), ("menop", "130 of 140")):
        browser.choose("Also give the rate without these features", feature)
        browser.assert_text("#agreement", expected)
    assert browser.text("#table5 tfoot") == "Sum 7 2 0 2 1 1 4 0 4"


def test_an_evaluation_is_listed_given_its_outcome_exported_and_deleted(browser):
    browser.click("//button[starts-with(@aria-label, 'Disagree: Positive nodes')]")
    browser.assert_text("#save-status", "Saved")
    browser.click_text("Evaluations")
    browser.assert_text("#agreement", "0 of 1 bar")
    Select(browser.find_element("#evaluations-table select")).select_by_visible_text(
        "No recurrence"
    )
    browser.wait_until(
        lambda: browser.find_elements("#evaluations-table option[value=no_event]:checked")
    )
    browser.assert_text("#evaluations-message", "Outcome saved for")
    [row] = downloaded(browser, "Every answer (CSV)", "-answers.csv")
    assert [row[name] for name in ("rater", "class", "feature")] == ["owner", "2", "nodes"]
    browser.click_text(row["case"])
    browser.assert_text("#risk", f"{float(row['risk']):.0%}")
    browser.assert_text("#case-answers", "Disagree")
    confirm(browser, "Delete case")
    browser.assert_text("main", "No evaluations yet")


def test_an_import_asks_whether_ambiguous_columns_are_raters(browser, tmp_path):
    (tmp_path / "panel.csv").write_text("case,R1,R2\n1,agree,disagree\n2,agree,agree\n")
    browser.visit("/studies")
    browser.upload(tmp_path / "panel.csv", "main")
    browser.assert_text("#import-message", "may be features or raters")
    browser.click_text("Raters")
    browser.assert_text("#import-message", "4 answers by 2 raters on 2 cases")
    browser.click_text("Import")
    browser.assert_text("#agreement", "3 of 4")
    browser.assert_text("h1", "panel")
