from dashboard.settings import SAMPLE_DATA
from explainers.cohorts.files.limits import MOST_BYTES
from tests.browser.test_training import pick, select_option
from tests.models.helpers import DEFAULTS, cohort_file, made_up_cohort


def auc_of(validation):
    return f"{validation.scores.auc.value:.3f}"


def test_each_validation_is_shown_and_an_upload_repeats_the_shipped_one(browser, tmp_path):
    held_out, _, shipped = browser.workspace.service.model("rotterdam").card.validations
    browser.visit("/model")
    browser.assert_text("#model-performance", auc_of(held_out))
    browser.assert_text("#model-overview", "Positive nodes")
    browser.click_text("GBSG2")
    browser.assert_text("#model-performance", auc_of(shipped))

    browser.upload(SAMPLE_DATA / "rotterdam" / "gbsg2.csv", drop="#model-file")
    browser.assert_text("#model-outcome", "686 rows")
    browser.click_text("Validate")
    browser.assert_text("#model-validation", auc_of(shipped))
    browser.assert_text("#model-validation", "“21” is outside 24 to under 91")

    (tmp_path / "other.csv").write_text("age,nodes,result\n50,3,1\n60,0,0\n")
    browser.upload(tmp_path / "other.csv", drop="#model-file")
    browser.assert_text("#model-endpoint", "The file has 2 rows")
    assert browser.text("#model-validation") == ""
    browser.click_text("Validate")
    browser.assert_text("#model-validation", "Choose the column that holds the outcome")


def test_a_bundled_model_is_built_on_the_first_visit(browser):
    browser.visit("/model?model=ljubljana")
    browser.assert_text("main", "Building the model")
    browser.assert_text("main", "Zwitter")


def test_deleting_needs_the_name_typed(browser):
    service = browser.workspace.service
    service.train("small", made_up_cohort(), DEFAULTS)
    browser.visit("/model?model=small")
    browser.click_text("Delete this model")
    browser.click_text("Delete for good")
    browser.assert_text("#model-delete-message", "Nothing was deleted")
    browser.fill("Type small to confirm", "small")
    browser.click_text("Delete for good")
    browser.assert_text("h1", "Rotterdam")
    assert service.store.names() == ["rotterdam"]


def test_a_validation_maps_values_and_never_outlives_its_settings(browser, tmp_path):
    model = browser.workspace.service.train("small", made_up_cohort(), DEFAULTS)
    cohort, file = made_up_cohort(seed=3), tmp_path / "other.csv"
    expected = auc_of(browser.workspace.service.validate(model, cohort_file(cohort), "clean.csv"))
    file.write_bytes(cohort_file(cohort).replace(b"\nHigh", b"\nHoch"))
    browser.visit("/model?model=small")
    browser.upload(file, drop="#model-file")
    browser.assert_text("#model-outcome", "300 rows")
    browser.click_text("Validate")
    browser.assert_text("#model-validation", "cannot be read")
    select_option(browser, "Age: Hoch", "High")
    browser.assert_text("#model-validation", expected)

    pick(browser, "Event", "0 (")
    browser.wait_until(lambda: not browser.find_elements("#model-validation *"))
    browser.click_text("Validate")
    browser.assert_text("#model-validation", "On other.csv")

    with file.open("wb") as oversized:
        oversized.truncate(MOST_BYTES + 1)
    browser.upload(file, drop="#model-file")
    browser.assert_text("#model-endpoint", "other.csv is larger than")
    assert browser.text("#model-validation") == ""
