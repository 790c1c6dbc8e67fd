"""Values carried between the bundled models, against what a clinician would write."""

from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.settings import SAMPLE_DATA
from explainers.cohorts.fields import Field
from explainers.cohorts.mapping import ImportMapping
from explainers.cohorts.schema import load_schema
from explainers.cohorts.translation import translate_mapping, translate_text, translate_texts
from explainers.models.bundled import Bundle

SCHEMAS = {
    name: load_schema(SAMPLE_DATA / name / "schema.toml")
    for name in ("rotterdam", "ljubljana", "table4")
}


def translate(source, field, text, target):
    return tuple(translate_texts(SCHEMAS[source], {field: text}, SCHEMAS[target])[field])


@pytest.mark.parametrize(
    ("source", "field", "text", "target", "expected"),
    [
        ("rotterdam", "nodes", "2", "table4", ("nLymph", "1–3")),  # not the code 2, which is 4–9
        ("rotterdam", "nodes", "1–3", "ljubljana", ("inv-nodes", "")),  # 0–2 or 3–5
        ("rotterdam", "size", "3.2 cm", "ljubljana", ("tumor-size", "3.2 cm")),
        ("rotterdam", "size", "32", "table4", ("stage", "20–50 mm")),
        ("rotterdam", "size", "≤20 mm", "table4", ("stage", "")),  # 20 mm is in its second level
        ("rotterdam", "size", "70", "ljubljana", ("tumor-size", "")),
        ("rotterdam", "grade", "3", "table4", ("grade", "Poor")),
        ("rotterdam", "grade", "1–2", "ljubljana", ("deg-malig", "")),
        ("rotterdam", "meno", "Pre", "ljubljana", ("menopause", "Not yet")),
        ("rotterdam", "meno", "Post", "ljubljana", ("menopause", "")),  # before 40, or later
        ("rotterdam", "er", "Positive", "table4", ("ER", "")),
        ("rotterdam", "er", "Positive", "ljubljana", (None, "")),
        ("ljubljana", "menopause", "Before 40", "rotterdam", ("meno", "Post")),
        ("ljubljana", "inv-nodes", "6–8", "rotterdam", ("nodes", "4–9")),
        ("ljubljana", "deg-malig", "2", "rotterdam", ("grade", "1–2")),
        ("table4", "ER", "5–10", "rotterdam", ("er", "Negative")),
        ("table4", "ER", "Not determined", "rotterdam", ("er", "")),
        ("table4", "age", "40–50", "rotterdam", ("age", "40–49")),
    ],
)
def test_a_value_is_carried_only_where_it_is_certain(source, field, text, target, expected):
    assert translate(source, field, text, target) == expected


@pytest.mark.parametrize(("levels", "expected"), [(("0", "1"), "1"), (("1", "2"), "")])
def test_codes_are_trusted_only_as_a_whole_coding(levels, expected):
    target = Field(name="meno", label="Meno", levels=levels)
    assert translate_text(SCHEMAS["rotterdam"].field("meno"), "Post", target) == expected


@given(st.integers(0, 60))
def test_a_node_count_falls_into_the_band_that_holds_it(count):
    expected = "0" if count == 0 else "1–3" if count < 4 else "4–9" if count < 10 else "10+"
    assert translate("rotterdam", "nodes", str(count), "table4") == ("nLymph", expected)


@pytest.mark.parametrize(("source", "target"), list(permutations(SCHEMAS, 2)))
def test_every_example_keeps_some_values_under_every_other_model(source, target):
    examples = Bundle(SAMPLE_DATA / source).examples(SCHEMAS[source])
    assert examples
    for record in examples:
        translated = translate_texts(SCHEMAS[source], record.entered, SCHEMAS[target]).values()
        levels = [SCHEMAS[target].field(f).read(text, typed=True) for f, text in translated if text]
        assert levels
        assert None not in levels


def test_a_column_match_is_carried_unless_its_numbers_would_become_codes():
    mapping = ImportMapping(
        matches={"N": "nodes", "Alter": "age"},
        id_column="Fall",
        values={"meno": {"vor": "Pre", "nach": "Post", "?!": None}},
    )
    assert translate_mapping(mapping, SCHEMAS["rotterdam"], SCHEMAS["ljubljana"]) == ImportMapping(
        matches={"N": "inv-nodes", "Alter": "age"},
        id_column="Fall",
        values={"menopause": {"vor": "Not yet", "?!": None}},
    )
    carried = translate_mapping(mapping, SCHEMAS["rotterdam"], SCHEMAS["table4"])
    assert carried.matches == {"Alter": "age"}
