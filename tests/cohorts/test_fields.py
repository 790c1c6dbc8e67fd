"""The Rotterdam schema's rules, value by value."""

import pytest

from explainers.errors import Refusal
from tests.cohorts.helpers import ROTTERDAM

READ = {
    "age": {
        "<40": "24|39.9|<40|<35",
        "40–49": "40|49,9|46 years|40-49|45 to 49",
        "70+": "90|90.5|>75",
    },
    "meno": {"Pre": "0|0.0|no|FALSE|Pre-menopausal|0: Pre", "Post": "1|Yes|postmenopausal|Post."},
    "size": {
        "≤20 mm": "20|8|8.0|2 cm|2,0cm|<=20|<10|T1|pT1c|pT1mi|3.2 mm",
        "21–50 mm": "20.5|50|3.2 cm|20-50|21-50 mm|pT2|T2(m)|３２",  # noqa: RUF001
        ">50 mm": "51|>50|5.1 cm|pT3|1.2e2",
        None: "|?|NA|None|[Not Available]|TX|pTX|unknown",
    },
    "grade": {"1–2": "1|2|G2|II|Grade II|1-2|02-Jan", "3": "3|3.0|g3|III", None: "GX"},
    "nodes": {
        "0": "0|0/12|pN0|pN0(sn)|pN0(i+)|<1",
        "1–3": "1|3/14|3 of 14|N1|pN1mi|1-3|3-Jan|2024-03-01",
        "4–9": "4|9|pN2a|4 – 9|9-Apr|Sep-04|04.09.2024",
        "10+": "10|60|>9|≥10|10+|pN3",
        None: "NX|cNX",
    },
    "er": {
        "Negative": "0|neg|-|'-|0.9%|<1%|8 fmol/mg|<10 fmol|ER-",
        "Positive": "10|300|+|pos|10%|>50%|999 fmol/mg|1,210.5 fmol|1 210 fmol|ER+",
    },
}
REFUSED = {
    "age": "23|91|460|-46|>91|<50|35-45|46 months|forty|inf|1e999",
    "meno": "2|1: Pre",
    "size": "0|3.2|>10|999|1,000|32 cm|ypT2|rT1|cT2|T4|Tis|N1|14-Oct|3 in",
    "grade": "0|4|2-3|9",
    "nodes": "61|98|2.5|-1|>3|cN1|ypN0|14/3|0/0|14-Mar",
    "er": "8|0.9|1|999|101%|<10",
}


@pytest.mark.parametrize(
    ("name", "text", "level"),
    [
        (name, text, level)
        for name, levels in READ.items()
        for level, texts in levels.items()
        for text in texts.split("|")
    ],
)
def test_a_value_as_people_write_it(name, text, level):
    assert ROTTERDAM.field(name).read(text) == level


@pytest.mark.parametrize(
    ("name", "text"), [(name, text) for name, texts in REFUSED.items() for text in texts.split("|")]
)
def test_a_doubtful_value_is_refused_with_its_field_and_text(name, text):
    field = ROTTERDAM.field(name)
    with pytest.raises(Refusal) as refusal:
        field.read(text)
    assert str(refusal.value).startswith(f"{field.label}: “{text}” ")


@pytest.mark.parametrize(
    ("name", "text", "span"),
    [("age", "91", "24 to under 91 years"), ("size", "0", "over 0 to 300 mm")],
)
def test_a_refused_end_is_not_shown_as_part_of_the_range(name, text, span):
    with pytest.raises(Refusal, match=f"is outside {span}"):
        ROTTERDAM.field(name).read(text)


def test_in_the_form_the_unit_beside_the_box_applies():
    assert ROTTERDAM.field("size").read("3.2", typed=True) == "≤20 mm"


def test_phrases():
    assert ROTTERDAM.field("nodes").phrase("4–9") == "4–9 nodes"
    assert ROTTERDAM.field("pgr").phrase("Positive") == "PgR positive"
