"""A bundled model that an earlier release built, and the suggestion of another model."""

from dashboard.settings import SAMPLE_DATA
from explainers.models.options import TrainingOptions
from explainers.service import Service
from explainers.suggestions import better_fit
from tests.cohorts.helpers import ROTTERDAM, prepare, read, simulated


def test_a_stored_bundled_model_adopts_the_current_rules_and_keeps_its_version(tmp_path):
    fields = [ROTTERDAM.field("grade"), ROTTERDAM.field("er")]
    current = ROTTERDAM.changed(fields=fields, external=())
    earlier_fields = [field.model_copy(update={"codings": ()}) for field in fields]
    earlier = current.changed(fields=earlier_fields, scope=())
    directory = tmp_path / "bundled" / "small"
    directory.mkdir(parents=True)
    (directory / "cohort.csv").write_bytes((SAMPLE_DATA / "rotterdam/cohort.csv").read_bytes())
    (directory / "schema.toml").write_text(earlier.to_toml(), "utf-8")
    version = Service(tmp_path / "models", directory.parent).model("small").version

    (directory / "schema.toml").write_text(current.to_toml(), "utf-8")
    service = Service(tmp_path / "models", directory.parent)
    assert service.model("small").version == version
    for schema in (service.schema("small"), service.schema("small", version)):
        reading = read("grade,er,sex\n3,1,F\n3,0,M", schema)
        assert [record.values["er"] for record in reading.records] == ["Positive"]
        assert reading.refused[0].out_of_scope


def test_rules_for_other_levels_are_not_adopted():
    stored = ROTTERDAM.keeping(["age"]).changed(scope=())
    assert stored.adopt_reading_rules(ROTTERDAM) is stored


def test_one_shared_column_does_not_suggest_a_model(settings):
    service = Service(settings.models_folder, SAMPLE_DATA)
    service.train("pair", prepare(simulated())[1], TrainingOptions())
    assert better_fit(service, "table4", ["id", "grade", "weight"]) is None
    assert better_fit(service, "table4", ["id", "grade", "age"]).name == "pair"
