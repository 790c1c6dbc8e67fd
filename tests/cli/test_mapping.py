"""The mapping options of `ime explain`, and saved mappings. All patients are synthetic."""

import csv
import io
import json
import shlex

import pytest

from dashboard.db.mappings import find_mappings, list_mappings, load_mapping, save_mapping
from dashboard.settings import SAMPLE_DATA
from explainers.cohorts.mapping import ImportMapping
from explainers.cohorts.schema import load_schema
from explainers.errors import Refusal
from tests.cohorts.helpers import LEVELS, REDCAP_DICTIONARY, REDCAP_EXPORT, ROTTERDAM

EXPORT = "Fall,Alter,meno,size,grade,nodes,pgr,er\n007,46,1,3,3,5,oui,145\n008,>=70,2,1,3,0,non,0\n"
OPTIONS = shlex.split(
    "--match Alter=age --id-column Fall --unit size=cm --map meno:1=Pre --map meno:2=post "
    "--map pgr:oui=Positive --map pgr:non= --map age:>=70=70+"
)


@pytest.fixture
def explain(ime, home_with_model, tmp_path):
    def run_explain(text, *options, encoding="utf-8"):
        (tmp_path / "records.csv").write_text(text, encoding)
        return ime("explain", tmp_path / "records.csv", "--format", "json", *options)

    return run_explain


def get_values(result):
    return {patient["id"]: patient["values"] for patient in json.loads(result.stdout)["patients"]}


def test_a_refusal_names_the_options_that_then_read_the_file(explain):
    refused = explain(EXPORT)
    assert (refused.exit_code, get_values(refused)) == (1, {})
    for option in ("--match", "--map meno:1=LEVEL", "--unit size=cm"):
        assert option in refused.stderr
    assert "--" not in refused.stdout
    mapped = explain(EXPORT, *OPTIONS)
    assert (mapped.exit_code, get_values(mapped)["007"]) == (0, LEVELS)
    assert (get_values(mapped)["008"]["age"], get_values(mapped)["008"]["pgr"]) == ("70+", None)


def test_two_columns_for_one_field_name_the_choices(explain):
    result = explain("age,ER status,ER IHC\n50,pos,neg")
    assert "--match 'ER status=er' or --match 'ER IHC=er'" in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--map meno=Pre", "FIELD:VALUE=LEVEL"),
        ("--map meno:1=Pre --map meno:1=Post", "two levels"),
        ("--unit size", "FIELD=UNIT"),
        ("--mapping absent", "no saved mapping “absent”"),
        ("--save-mapping empty", "nothing to save"),
    ],
)
def test_a_malformed_option_is_refused(explain, options, message):
    result = explain(EXPORT, *shlex.split(options))
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_a_saved_mapping_is_offered_used_backed_up_and_deleted(explain, ime, tmp_path, monkeypatch):
    expected = get_values(explain(EXPORT, *OPTIONS, "--save-mapping", "site A"))
    assert "007" not in ime("mappings", "show", "site A").stdout
    assert "--mapping 'site A'" in explain(EXPORT.replace("007", "009")).stderr
    assert "--mapping" not in explain(EXPORT.replace("Fall", "Case")).stderr
    assert ime("backup", tmp_path / "backup.zip").exit_code == 0
    assert ime("mappings", "delete", "site A").exit_code == 0
    assert "site A" not in ime("mappings").stdout

    monkeypatch.setenv("IME_HOME", str(tmp_path / "restored"))
    assert ime("restore", tmp_path / "backup.zip").exit_code == 0
    assert "site A" in ime("mappings").stdout
    assert get_values(explain(EXPORT, "--mapping", "site A")) == expected


def test_a_saved_mapping_is_offered_even_if_the_file_reads_without_it(explain):
    explain("age,meno\n41,1\n60,2", "--map", "meno:1=Pre", "--save-mapping", "codes")
    assert "--mapping codes" in explain("age,meno\n41,1").stderr


def test_a_mapping_with_an_encoding_is_offered_before_the_encoding_is_known(explain):
    text = "id,年龄,grade\n王,46,3\n"
    options = ("--encoding", "gbk", "--match", "年龄=age", "--save-mapping", "gbk")
    assert get_values(explain(text, *options, encoding="gbk"))["王"]["age"] == "40–49"
    assert "--mapping gbk" in explain(text, encoding="gbk").stderr


def test_a_redcap_export_is_read_with_its_dictionary(explain, tmp_path):
    (tmp_path / "dictionary.csv").write_text(REDCAP_DICTIONARY, "utf-8")
    result = explain(REDCAP_EXPORT, "--dictionary", tmp_path / "dictionary.csv")
    assert get_values(result) == {"007": LEVELS}
    assert json.loads(result.stdout)["refused"][0]["out_of_scope"] is True


def test_every_format_says_which_result_was_omitted(explain):
    text = "id,age,er\na,50,5%\nb,50,\n"
    affected, unaffected = json.loads(explain(text).stdout)["patients"]
    assert affected["prediction"] == unaffected["prediction"]
    assert ("“5%”" in affected["omitted"]["er"], "omitted" in unaffected) == (True, False)
    rows = csv.DictReader(io.StringIO(explain(text, "--format", "csv").stdout))
    assert ["“5%”" in row["omitted"] for row in rows] == [True, False]
    assert explain(text, "--format", "table").stdout.count("“5%”") == 1


def test_saving_replaces_only_a_mapping_for_the_same_headers(database):
    first, second = (ImportMapping(units={"size": unit}) for unit in ("mm", "cm"))
    save_mapping(database, "tester", "export", first, ["a" * 64])
    save_mapping(database, "tester", " export ", second, ["a" * 64])
    with pytest.raises(Refusal, match="other headers"):
        save_mapping(database, "tester", "export", first, ["b" * 64])
    assert len(list_mappings(database)) == 1
    assert find_mappings(database, "a" * 64, ROTTERDAM) == {"export": second}
    other_schema = load_schema(SAMPLE_DATA / "table4" / "schema.toml")
    assert find_mappings(database, "a" * 64, other_schema) == {}


def test_ids_mapped_by_mistake_are_not_saved(database):
    mapping = ImportMapping(matches={"patient id": "grade"}, values={"grade": {"A-17": None}})
    save_mapping(database, "tester", "export", mapping, ["a" * 64])
    assert load_mapping(database, "export").values == {}
