"""The mapping editor on the patient page. All patients are synthetic."""

from functools import partial

import openpyxl
from selenium.webdriver.support.select import Select

from tests.browser.patient_page import assert_explanation
from tests.cohorts.helpers import REDCAP_DICTIONARY, REDCAP_EXPORT

EDITOR = ".mapping-editor"
CODED_LIST = "id,age,meno,size,grade,Knoten\na,46,1,3,hoch,5\nb,64,2,1,hoch,0\nc,58,2,2,3,1\n"
UNITLESS_PATIENT = "id,age,meno,size,grade,nodes,pgr,er\n007,46,0,3.2,3,5,210,145\n"
DECISIONS = {
    "Menopause: 1": "Pre",
    "Menopause: 2": "Post",
    "Unit of Tumour size": "cm",
    "Grade: hoch": "3",
    "Column for Positive nodes": "Knoten",
}


def get_menu(browser, label):
    return Select(browser.wait_for_element(f'select[aria-label="{label}"]'))


def select_option(browser, label, option):
    get_menu(browser, label).select_by_visible_text(option)
    return True


def get_selected_option(browser, label):
    return get_menu(browser, label).first_selected_option.text


def decide(browser, decisions):
    for label, option in decisions.items():
        browser.wait_until(partial(select_option, browser, label, option))


def assert_applied(browser, decisions):
    browser.wait_for_element(f'{EDITOR}[aria-busy="false"]')
    for label, option in decisions.items():
        assert browser.wait_until(partial(get_selected_option, browser, label)) == option


def test_decisions_on_a_slow_link_all_apply_and_can_be_undone(browser, network, file):
    browser.upload(file(CODED_LIST))
    browser.assert_text(EDITOR, "2 rows")
    network.latency_seconds = 0.3
    decide(browser, DECISIONS)
    browser.assert_text(".file-summary", "3 patients read")
    assert_applied(browser, DECISIONS)
    network.release_all()
    browser.assert_text("#list-patients", "4–9 nodes")

    browser.driver.refresh()
    browser.click_text("Columns read from the file with your choices")
    assert_applied(browser, DECISIONS)
    decide(browser, {"Grade: hoch": "Undo"})
    browser.assert_text(".file-summary", "1 patient read, and 2 refused")
    browser.driver.back()
    browser.assert_text(".file-summary", "3 patients read")


def test_a_late_answer_does_not_undo_a_later_decision(browser, network, file, computed):
    browser.upload(file(UNITLESS_PATIENT))
    first_answer = network.hold_response('"size":"mm"')
    decide(browser, {"Unit of Tumour size": "mm"})
    first_answer.wait_until_computed()
    decide(browser, {"Unit of Tumour size": "cm"})
    expected = computed("007,46,0,32,3,5,210,145\n")
    assert_explanation(browser, expected)

    first_answer.release()
    next_answer = network.hold_response('"size":"mm"')
    assert_applied(browser, {"Unit of Tumour size": "cm"})
    assert_explanation(browser, expected)
    decide(browser, {"Unit of Tumour size": "mm"})
    next_answer.wait_until_computed()
    assert browser.text("#risk") == ""  # that risk was for 3.2 cm


def test_many_values_can_be_searched_and_mapped_at_once(browser, file):
    rows = [f"50,{word} {index}\n" for word in ("alto", "bajo") for index in range(10, 160)]
    browser.upload(file("age,grade\n" + "".join(rows)))
    browser.assert_text(EDITOR, "300 values not read")
    assert len(browser.find_elements(f"{EDITOR} tbody tr")) < 20
    browser.find_element(f"{EDITOR} input[type=search]").send_keys("alto")
    browser.assert_text(EDITOR, "Map all 150 found")
    decide(browser, {"All remaining values of Grade": "3"})
    browser.assert_text(".file-summary", "150 patients read, and 150 refused")


def test_a_saved_mapping_is_offered_for_the_same_headers_and_can_be_deleted(browser, file, ime):
    browser.upload(file(CODED_LIST))
    decide(browser, DECISIONS)
    browser.assert_text(".file-summary", "3 patients read")
    assert_applied(browser, DECISIONS)
    browser.find_element('[aria-label="Name of the mapping"]').send_keys("<b>Site A</b>")
    browser.click_text("Save mapping")
    browser.assert_text(EDITOR, "<b>Site A</b> is in use")

    browser.upload(file(CODED_LIST + "d,39,1,4,3,2\n", "next.csv"))
    browser.click_text("Apply <b>Site A</b>")
    browser.assert_text(".file-summary", "4 patients read")
    browser.click_text("Delete <b>Site A</b>")
    browser.click_text("Delete for everyone")
    browser.assert_text(EDITOR, "Deleted")
    assert ime("mappings").stdout == ""


def test_a_redcap_dictionary_reads_its_export(browser, file):
    browser.expects_errors = True
    browser.upload(file(REDCAP_EXPORT))
    browser.assert_text(".file-summary", "0 patients read")
    browser.upload(file(CODED_LIST, "other.csv"), EDITOR)
    browser.assert_text(EDITOR, "is not a REDCap data dictionary")
    browser.upload(file(REDCAP_DICTIONARY, "dictionary.csv"), EDITOR)
    browser.assert_text("#list-patients", "007")
    browser.assert_text("#list-refused", "neoadjuvant")


def test_the_encoding_and_the_sheet_can_be_changed(browser, tmp_path):
    (tmp_path / "a.csv").write_bytes("id,age\nCrème,50\n".encode("cp1252"))
    browser.upload(tmp_path / "a.csv")
    decide(browser, {"Encoding": "Cyrillic (Windows-1251)"})
    browser.assert_text(".patient-bar", "Crиme")

    workbook = openpyxl.Workbook()
    workbook.active.append(["id", "age", "grade"])
    workbook.active.append(["first", 50, 3])
    other_sheet = workbook.create_sheet("Later")
    other_sheet.append(["id", "age"])
    other_sheet.append(["second", 60])
    workbook.save(tmp_path / "b.xlsx")
    browser.upload(tmp_path / "b.xlsx")
    decide(browser, {"Sheet": "Later"})
    browser.assert_text(".patient-bar", "second")
