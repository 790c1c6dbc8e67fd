"""The bundled cohorts, and the schema file itself."""

import re
import runpy
from pathlib import Path

import pandas as pd
import pytest

from dashboard.settings import SAMPLE_DATA
from explainers.cohorts.cohort import load_cohort, read_cohort
from explainers.cohorts.schema import Endpoint, load_schema, parse_schema
from explainers.cohorts.template import template_file
from explainers.errors import Refusal
from tests.cohorts.helpers import ROTTERDAM, prepare, read

GBSG2 = (SAMPLE_DATA / "rotterdam" / "gbsg2.csv").read_bytes()


@pytest.mark.parametrize(
    ("name", "rows", "prior"), [("rotterdam", 2982, 0.401), ("ljubljana", 286, 85 / 286)]
)
def test_a_public_cohort_is_read_whole(name, rows, prior):
    cohort = load_cohort(SAMPLE_DATA / name)
    assert (len(cohort.y), cohort.refused) == (rows, [])
    assert cohort.prior == pytest.approx(prior, abs=5e-4)


def test_gbsg2_has_its_kaplan_meier_event_rate_and_loses_only_its_21_year_old():
    cohort = read_cohort(GBSG2, "gbsg2.csv", ROTTERDAM, ROTTERDAM.external[0].endpoint)
    assert cohort.prior == pytest.approx(0.508, abs=5e-4)
    assert [row.column for row in cohort.refused] == ["age"]


def test_a_cohorts_large_receptor_values_show_their_unit():
    endpoint = Endpoint(column="status")
    unitless = read_cohort(GBSG2.replace(b" (fmol/mg)", b""), "file", ROTTERDAM, endpoint)
    assert unitless.X.equals(read_cohort(GBSG2, "file", ROTTERDAM, endpoint).X)
    assert "Oestrogen receptor: read in fmol/mg" in " ".join(unitless.notices)


@pytest.mark.parametrize("name", ["rotterdam", "ljubljana", "table4"])
def test_a_bundled_schema_is_complete_and_its_examples_survive_the_template(name):
    schema = load_schema(SAMPLE_DATA / name / "schema.toml")
    assert all([schema.population, schema.not_for, schema.data, schema.credit, schema.limits])
    assert parse_schema(schema.to_toml()).model_dump() == schema.model_dump()
    assert schema.fields
    for field in schema.fields:
        assert field.help
        assert [field.read(level, typed=True) for level in field.levels] == list(field.levels)
    examples = read((SAMPLE_DATA / name / "examples.csv").read_bytes(), schema)
    assert (examples.refused, examples.missing) == ([], [])
    again = read(template_file(schema, examples.records), schema)
    assert [it.values for it in again.records] == [it.values for it in examples.records]


def test_the_schema_in_the_manual_works():
    manual = (Path(__file__).parents[2] / "docs" / "your-data.md").read_text(encoding="utf-8")
    schema = parse_schema(re.search(r"```toml(.*?)```", manual, re.DOTALL)[1])
    assert read("Tumor size (cm)\n3.2", schema).records[0].values == {"size": "21–50 mm"}
    assert schema.field("size").read("999") is None


def test_table4_is_what_its_generator_makes_and_keeps_the_papers_codes():
    folder = SAMPLE_DATA / "table4"
    made = runpy.run_path(str(folder / "generate.py"))["generate"]()
    assert made.equals(pd.read_csv(folder / "cohort.csv", comment="#"))
    cohort = load_cohort(folder)
    assert cohort.schema.synthetic and cohort.X.shape == (949, 13)
    assert list(cohort.y) == list(made["class"] == 1)
    assert list(cohort.X["ER"] == "Not determined") == list(made["ER"] == 9)
    assert read("ER (fmol/mg)\n9", cohort.schema).records[0].values["ER"] == "5–10"


def test_ljubljanas_levels_are_the_ones_that_training_infers():
    frame = pd.read_csv(SAMPLE_DATA / "ljubljana" / "cohort.csv", dtype=str)
    _, inferred = prepare(frame, column="Class", event="recurrence-events")
    bundled = load_cohort(SAMPLE_DATA / "ljubljana").X
    found = inferred.X.set_axis(bundled.columns, axis=1)
    for name in ("menopause", "breast-quad"):  # whose codes the schema puts into words
        found[name] = found[name].cat.rename_categories(bundled[name].cat.categories)
    assert found.equals(bundled)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format = 1", "format = 2", "newer release"),
        ("typed_in", "typedin", "fields › 1 › typedin: there is no such setting"),
        ("[40, 50)", "[39, 50)", "must not overlap"),
        ("[40, 50)", "40-50", "write a band like"),
        ('name = "meno"', 'name = "age"', "two fields are named “age”"),
        ('Post = ["1"', 'Post = ["0"', "stands for two levels"),
        ('Post = ["1"', 'Later = ["1"', "“Later” is not among the levels"),
        ("[outcome]", "[outcome", "not a TOML file"),
    ],
)
def test_a_faulty_schema_says_where(old, new, cause):
    text = (SAMPLE_DATA / "rotterdam" / "schema.toml").read_text(encoding="utf-8")
    with pytest.raises(Refusal, match=cause):
        parse_schema(text.replace(old, new, 1))
