"""FHIR bundles of synthetic patients."""

import json

import pytest

from explainers.errors import Refusal
from tests.cohorts.helpers import LEVELS, ROTTERDAM, get_rows, read, read_cells


def coded(code, **more):
    return {"code": {"coding": [{"system": "http://loinc.org", "code": code}]}, **more}


def observation(code, **more):
    subject = {"reference": "Patient/p1"}
    return {"resourceType": "Observation", "status": "final", "subject": subject} | coded(
        code, **more
    )


def bundle(*resources, born="1970-06-02"):
    patient = {
        "resourceType": "Patient",
        "id": "p1",
        "name": [{"family": "Secret"}],
        "birthDate": born,
    }
    surgery = {
        "resourceType": "Procedure",
        "meta": {"profile": ["mcode-cancer-related-surgical-procedure"]},
        "performedDateTime": "2020-06-01T09:00:00Z",
    }
    entries = [{"resource": resource} for resource in (patient, surgery, *resources)]
    return json.dumps({"resourceType": "Bundle", "entry": entries})


def answer(code, display=""):
    return {"valueCodeableConcept": {"coding": [{"code": code, "display": display}]}}


def test_an_mcode_bundle():
    size = coded("33728-7", valueQuantity={"value": 2.5, "unit": "centimeters", "code": "cm"})
    reading = read(
        bundle(
            observation("21889-1", component=[size]),
            observation("44648-4", **answer("LA27824-4", "Nottingham grade 2")),
            observation("92832-5", valueInteger=1),
            observation("21893-3", valueQuantity={"value": 5, "code": "{Count}"}),
            observation("85337-4", **answer("LA6576-8")),
            observation("85337-4", status="entered-in-error", **answer("LA6577-6")),
            observation("16113-3", **answer("LA6577-6")),
        )
    )
    expected = LEVELS | {"meno": None, "grade": "1–2", "pgr": "Negative"}
    assert [(record.id, record.values) for record in reading.records] == [("p1", expected)]
    assert reading.missing == ["meno"]
    assert "Secret" not in repr(reading)


def test_nodes_examined_are_not_positive_nodes():
    examined = coded("92833-3", valueQuantity={"value": 3})
    text = bundle(
        observation("92832-5", component=[examined]), observation("21894-1", valueInteger=9)
    )
    assert read(text).records[0].values["nodes"] is None


def test_a_year_of_birth_is_used_where_it_settles_the_band():
    assert read(bundle(born="1975")).records[0].values["age"] == "40–49"
    assert read(bundle(born="1970")).refused[0].column == "age"


@pytest.mark.parametrize(
    ("resources", "cause"),
    [
        ([{"resourceType": "Patient"}], "holds 2"),
        ([observation("85337-4", **answer(a)) for a in ("LA6576-8", "LA6577-6")], "disagree"),
        (
            [observation("1"), observation("1", subject={"reference": "Patient/p2"})],
            "another patient",
        ),
        ([observation("21889-1", component="none")], "well-formed"),
        ([observation("21889-1", resourceType="observation")], "well-formed"),
    ],
)
def test_an_unclear_bundle_is_refused(resources, cause):
    with pytest.raises(Refusal, match=cause):
        read(bundle(*resources))


def create_concept(display, code="", system=""):
    return {"coding": [{"system": system, "code": code, "display": display}]}


def create_condition(display, onset="2020-04-15", code="", system="", **elements):
    concept = create_concept(display, code, system)
    return {"resourceType": "Condition", "code": concept, "onsetDateTime": onset, **elements}


def create_procedure(display, day, code="", **elements):
    concept = create_concept(display, code)
    return {"resourceType": "Procedure", "code": concept, "performedDateTime": day, **elements}


def create_medication(display, day, **elements):
    drug = {"medicationCodeableConcept": create_concept(display), "authoredOn": day}
    return {"resourceType": "MedicationRequest", **drug, **elements}


def create_size(millimetres, **elements):
    return observation("21889-1", valueQuantity={"value": millimetres, "code": "mm"}, **elements)


def create_count(count, specimen="", code="21893-3", **elements):
    return observation(code, valueInteger=count, specimen={"reference": specimen}, **elements)


PATIENT = {"resourceType": "Patient", "id": "p1", "gender": "female", "birthDate": "1970-06-02"}
CANCER = create_condition("Carcinoma of left breast", id="c1")
OPERATION = create_procedure("Simple mastectomy", "2020-06-10")
BASE = [PATIENT, CANCER, OPERATION]
MELANOMA = create_condition("Melanoma of back", "2001-02-03", id="c2")
SURGERY_PROFILE = {"profile": ["mcode-cancer-related-surgical-procedure"]}
CONTAINED_DRUG_ORDER = {
    "resourceType": "MedicationRequest",
    "authoredOn": "2020-05-01",
    "contained": [{"resourceType": "Medication", "id": "m", "code": {"text": "Docetaxel"}}],
    "medicationReference": {"reference": "#m"},
}


def create_bundle(resources, **elements):
    entries = [{"resource": resource} for resource in resources]
    return {"resourceType": "Bundle", "entry": entries, **elements}


def read_columns(resources):
    table = read_cells(json.dumps(create_bundle(resources)), fields=ROTTERDAM.fields)
    return dict(zip(table.headers, get_rows(table)[0], strict=True))


def read_patient(*resources):
    reading = read(json.dumps(create_bundle([*BASE, *resources])))
    (record,) = reading.records
    return record.values, " ".join(reading.notices)


@pytest.mark.parametrize(
    ("resource", "reason"),
    [
        (observation("399387003", **answer("1229903009")), "metastatic"),
        (observation("21907-1", **answer("1", "M1 category (finding)")), "metastatic"),
        (observation("399588009", **answer("1222837003")), "metastatic"),
        (observation("21908-9", **answer("1", "Stage 4 (qualifier value)")), "metastatic"),
        (observation("399390009", valueString="pT1cN1aM1"), "metastatic"),
        (create_condition("", code="C79.51", system="icd-10-cm"), "metastatic"),
        (create_condition("Secondary malignant neoplasm of liver"), "metastatic"),
        (CANCER | {"id": "c3", "stage": [{"summary": {"text": "IV"}}]}, "metastatic"),
        (observation("371494008", **answer("1", "AJCC ypN0 (qualifier value)")), "treatment"),
        (observation("399588009", valueString="yp stage IIA"), "neoadjuvant"),
        (create_medication("Docetaxel 20 mg", "2020-05-01"), "neoadjuvant"),
        (create_procedure("", "2020-05-01", "367336001"), "neoadjuvant"),
        (create_medication("Drug", "", extension=[answer("373847000")]), "neoadjuvant"),
        (observation("384625004", **answer("1228953005")), "in situ"),
        (create_condition("", code="94222008"), "metastatic"),
        (create_condition("Knochenmetastasen"), "metastatic"),
        (create_condition("Breast cancer metastatic to axillary nodes and bone"), "metastatic"),
        (observation("local-7", valueString="pM1"), "metastatic"),
        (observation("", valueString="Stage IV") | {"code": {"text": "AJCC group"}}, "metastatic"),
        (OPERATION | {"contained": [observation("21901-4", valueString="M1")]}, "metastatic"),
        (observation("59479-6", **answer("y")), "neoadjuvant"),
        (CONTAINED_DRUG_ORDER, "neoadjuvant"),
        (create_condition("Breast cancer", clinicalStatus="recurrence"), "recurred"),
        (observation("21899-0", valueString="rpT1c"), "relapse"),
    ],
)
def test_a_patient_outside_the_model_gets_the_reason_and_no_risk(resource, reason):
    reading = read(json.dumps(create_bundle([*BASE, resource])))
    assert not reading.records
    assert any(reason in row.message for row in reading.refused)


@pytest.mark.parametrize(
    ("resources", "column", "expected"),
    [
        ([PATIENT | {"gender": "male"}, CANCER], "sex", "male"),
        ([PATIENT, create_condition("Lung cancer")], "cancer_site", "Lung cancer"),
        ([PATIENT, create_condition("", code="C18.7", system="icd-10")], "cancer_site", "C18.7"),
        ([PATIENT, create_condition("", code="C50.4", system="icd-10")], "cancer_site", "breast"),
        ([PATIENT, create_condition("Neoplasm of ovary")], "cancer_site", "Neoplasm of ovary"),
        ([PATIENT, create_condition("DCIS of breast")], "cancer_site", "breast, in situ"),
        ([*BASE, observation("399387003", **answer("1229901006"))], "metastasis", "M0"),
    ],
)
def test_scope_columns(resources, column, expected):
    assert read_columns(resources)[column] == expected


@pytest.mark.parametrize(
    "resource",
    [
        create_condition("Metastasis to bone", verificationStatus=create_concept("", "refuted")),
        create_condition("Metastasis to bone", verificationStatus="entered-in-error"),
        create_condition("Secondary malignant neoplasm of axillary lymph nodes"),
        create_condition("Family history of metastatic cancer"),
        create_condition("No evidence of metastatic disease"),
        create_condition("Breast cancer, no evidence of recurrence"),
        create_condition("Lymphknotenmetastasen"),
        observation("local-8", valueString="PM1"),
        create_medication("Docetaxel", "2020-05-01", doNotPerform=True),
        create_medication("Docetaxel", "2020-07-01"),
        create_medication("Docetaxel", "2020-05-01", status="cancelled"),
        create_medication("Tamoxifen", "2020-06-01", extension=[answer("373846009")]),
        create_medication("Cisplatin", "2001-03-01"),
        create_medication("Paracetamol", "2020-05-01"),
        create_procedure("Biopsy of breast", "2020-04-01"),
        create_procedure("Lumpectomy", "1995-01-01"),
        observation("399537006", **answer("1222806003")),
        observation("371497001", **answer("not-applicable")),
    ],
)
def test_other_history_changes_neither_scope_nor_age(resource):
    assert read_patient(resource)[0]["age"] == "50–59"


def test_another_cancers_operation_and_findings_are_not_used():
    values, _ = read_patient(
        MELANOMA,
        create_procedure("Wide excision of skin", "2001-03-01", meta=SURGERY_PROFILE),
        create_size(8, effectiveDateTime="2001-03-01"),
        observation("371494008", valueString="pN2", focus=[{"reference": "Condition/c2"}]),
        create_size(32, effectiveDateTime="2020-06-10"),
    )
    assert (values["age"], values["size"], values["nodes"]) == ("50–59", "21–50 mm", None)


def test_of_two_breast_cancers_the_findings_select_the_operation():
    earlier = (
        create_condition("Breast cancer", "2005-01-01"),
        create_procedure("Lumpectomy", "2005-02"),
    )
    values, _ = read_patient(*earlier, create_size(32, effectiveDateTime="2020-06-12"))
    assert values["age"] == "50–59"
    with pytest.raises(Refusal, match="operations at the ages 34 and 50"):
        read_patient(*earlier, create_size(32))


def test_without_an_operation_the_age_is_at_a_diagnosis_that_is_not_an_error():
    error = create_condition("Breast cancer", "1999", verificationStatus="entered-in-error")
    assert read_columns([PATIENT, error, MELANOMA, CANCER])["age"] == "49"


@pytest.mark.parametrize(
    ("resources", "expected"),
    [
        ([create_count(1, "Specimen/a"), create_count(3, "Specimen/b")], "4–9"),
        ([create_count(2, "Specimen/a"), create_count(2, "Specimen/b")], "4–9"),
        ([create_count(2, "Specimen/a"), create_count(2, "Specimen/a/_history/1")], "1–3"),
        ([create_count(2), create_count(2)], "1–3"),
        ([create_count(3, code="85343-2"), create_count(1, code="85344-0")], "4–9"),
        ([observation("85343-2", valueQuantity={"value": 6.4, "code": "#"})], "4–9"),
        ([observation("371494008", **answer("1229963006"))], "10+"),
        ([observation("21900-6", valueString="N1a")], "1–3"),
        ([create_count(1, code="92832-5"), observation("21900-6", valueString="pN2a")], "4–9"),
        ([observation("399534004", valueString="N2")], None),
    ],
)
def test_positive_nodes(resources, expected):
    assert read_patient(*resources)[0]["nodes"] == expected


@pytest.mark.parametrize(
    "resources",
    [
        [create_count(1), create_count(3)],
        [create_count(2, effectiveDateTime=day) for day in ("2020-06-10", "2020-07-01")],
        [create_count(2, "Specimen/a", "92832-5"), create_count(3, "Specimen/b")],
    ],
)
def test_counts_that_may_or_may_not_add_up_are_refused(resources):
    with pytest.raises(Refusal, match="does not say whether they add up"):
        read_patient(*resources)


@pytest.mark.parametrize(
    "elements",
    [
        {"method": create_concept("", "18748-4")},
        {"method": create_concept("Ultrasonography")},
        {"category": create_concept("", "imaging")},
        {"effectiveDateTime": "2020-04-15"},
    ],
)
def test_a_size_from_before_surgery_is_not_used(elements):
    values, notices = read_patient(create_size(55, **elements))
    assert values["size"] is None
    assert "not used as the size at surgery" in notices
    assert read_patient(create_size(55, **elements), create_size(18))[0]["size"] == "≤20 mm"


def test_a_pt_category_gives_the_size_or_is_reported_if_it_contradicts_it():
    category = observation("384625004", **answer("1229852009"))
    assert read_patient(category)[0]["size"] == "21–50 mm"
    assert read_patient(category, create_size(32))[1] == ""
    values, notices = read_patient(category, create_size(12))
    assert values["size"] == "≤20 mm"
    assert "pT2 contradicts “12 mm”" in notices


@pytest.mark.parametrize(
    ("code", "value", "expected"),
    [
        ("C18000", "1155707008", "3"),
        ("C18000", "1286893008", "1–2"),
        ("33732-9", "1155704001", "3"),
    ],
)
def test_grade_codes(code, value, expected):
    assert read_patient(observation(code, **answer(value)))[0]["grade"] == expected


@pytest.mark.parametrize(
    "elements",
    [
        {"valueRange": {"low": {"value": 91, "code": "%"}, "high": {"value": 100, "code": "%"}}},
        {"valueRatio": {"numerator": {"value": 8}, "denominator": {"value": 8}}},
        {"interpretation": [create_concept("", "POS")]},
    ],
)
def test_other_value_types(elements):
    assert read_patient(observation("40556-3", **elements))[0]["er"] == "Positive"


def test_an_unknown_stage_code_is_refused():
    with pytest.raises(Refusal, match="“999000111”, which is not known"):
        read_patient(observation("371497001", **answer("999000111")))


@pytest.mark.parametrize(
    "reference", ["Patient/p1/_history/2", "https://example.org/fhir/Patient/p1", "urn:uuid:p1"]
)
def test_references_to_the_same_patient(reference):
    assert read_patient(create_size(32, subject={"reference": reference}))[0]["size"] == "21–50 mm"


@pytest.mark.parametrize(
    "subject",
    [
        {"reference": "Patient/p2/_history/1"},
        {"reference": "Group/p1"},
        {"identifier": {"value": "9"}},
    ],
)
def test_findings_of_another_patient_are_refused(subject):
    with pytest.raises(Refusal, match="another patient"):
        read_patient(create_size(32, subject=subject))


def test_a_later_version_replaces_an_observation():
    versions = [
        create_size(size, id="s", meta={"versionId": v}) for size, v in ((32, "10"), (9, "9"))
    ]
    assert read_patient(*versions)[0]["size"] == "21–50 mm"


def create_page(resources, **urls):
    return create_bundle(resources, link=[{"relation": k, "url": v} for k, v in urls.items()])


PAGES = [
    create_page(BASE, self="page1", next="page2"),
    create_page([PATIENT, create_size(32)], self="page2", previous="page1"),
]


@pytest.mark.parametrize("document", [*PAGES, create_bundle(BASE, total=40)])
def test_one_page_of_several_is_refused(document):
    with pytest.raises(Refusal, match="one page of several"):
        read(json.dumps(document))


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(PAGES),
        json.dumps([*BASE, create_size(32)]),
        json.dumps(create_bundle([*BASE, create_size(32)])["entry"]),
        "\n".join(map(json.dumps, [*BASE, create_size(32)])),
    ],
    ids=["pages", "resources", "entries", "NDJSON"],
)
def test_lists_of_resources(text):
    (record,) = read(text).records
    assert (record.values["age"], record.values["size"]) == ("50–59", "21–50 mm")


def test_a_null_element_is_an_absent_one():
    assert read_patient(create_size(32, method=None, issued=None))[0]["size"] == "21–50 mm"
