import csv
import io
import json
import subprocess
import sys

import openpyxl
import pytest

HEADER = "id,age,meno,size,grade,nodes,pgr,er\n"
PATIENT = "007,46,0,32,3,5,210,145\n"


@pytest.fixture
def explain(ime, home_with_model, tmp_path):
    def run(text, *options, name="records.csv"):
        if text is not None:
            (tmp_path / name).write_text(text, "utf-8")
        return ime("explain", tmp_path / name, *options)

    return run


def patients(result):
    return json.loads(result.stdout)["patients"]


def test_the_json_has_its_documented_keys_and_adds_up(explain):
    result = explain(HEADER + PATIENT, "--format", "json")
    document = json.loads(result.stdout)
    [patient] = document["patients"]
    assert (result.exit_code, document["model"]["name"], document["refused"]) == (
        0,
        "rotterdam",
        [],
    )
    assert (patient["id"], patient["values"]["nodes"]) == ("007", "4–9")
    assert sum(patient["contributions"].values()) == pytest.approx(
        patient["prediction"] - patient["prior"]
    )
    assert patient["range"][0] < patient["prediction"] < patient["range"][1]
    assert len(patient["interactions"]) == 21 + 35  # the pairs and triples of seven values
    assert set(patient["interactions"][0]) == {"features", "value", "range"}


def test_a_list_keeps_its_order_and_ids_where_patients_are_alike(explain):
    rows = ['"a ""1""",46,0,32,3,5,210,\n', PATIENT, "c,47,0,33,3,6,200,\n"]
    alone = [patients(explain(HEADER + row, "--format", "json"))[0] for row in rows]
    listed = patients(explain(HEADER + "".join(rows), "--format", "json"))
    assert listed == alone
    headings = [line for line in explain(None).stdout.splitlines() if "recurrence risk" in line]
    assert [line.split(":")[0] for line in headings] == ['a "1"', "007", "c"]


def test_csv_excel_and_json_records_give_one_result(explain, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(HEADER.strip().split(","))
    workbook.active.append(["007", 46, 0, 32, 3, 5, 210, 145])
    workbook.save(tmp_path / "records.xlsx")
    record = json.dumps(next(csv.DictReader(io.StringIO(HEADER + PATIENT))))
    expected = patients(explain(HEADER + PATIENT, "--format", "json"))
    assert patients(explain(None, "--format", "json", name="records.xlsx")) == expected
    assert patients(explain(record, "--format", "json", name="record.json")) == expected


def test_table_and_csv_show_the_jsons_figures(explain, tmp_path):
    [patient] = patients(explain(HEADER + PATIENT, "--format", "json"))
    assert f"007: recurrence risk {patient['prediction']:.0%}" in explain(None).stdout
    assert explain(None, "--format", "csv", "--output", tmp_path / "out.csv").stdout == ""
    assert (tmp_path / "out.csv").stat().st_mode & 0o077 == 0
    [row] = csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig")))
    assert float(row["prediction"]) == pytest.approx(patient["prediction"], abs=1e-6)
    assert float(row["nodes_contribution"]) == pytest.approx(
        patient["contributions"]["nodes"], abs=1e-6
    )


def test_perturbation_explains_the_same_prediction_says_so_and_verifies(explain, ime, tmp_path):
    [refitted] = patients(explain(HEADER + PATIENT, "--format", "json"))
    explain(None, "--marginals", "perturb", "--format", "json", "--output", tmp_path / "p.json")
    [perturbed] = json.loads((tmp_path / "p.json").read_text("utf-8"))["patients"]
    assert (refitted["marginals"], perturbed["marginals"]) == ("refit", "perturb")
    assert perturbed["prediction"] == pytest.approx(refitted["prediction"])
    assert perturbed["contributions"] != pytest.approx(refitted["contributions"])
    assert ime("verify", tmp_path / "p.json").exit_code == 0
    assert "IME by perturbation" in explain(None, "--marginals", "perturb").stdout


def test_an_explanation_with_an_omitted_value_verifies(explain, ime, tmp_path):
    path = tmp_path / "omitted.json"
    explain(HEADER + "007,46,0,32,3,5,210,5%\n", "--format", "json", "--output", path)
    assert ime("verify", path).exit_code == 0
    document = json.loads(path.read_text("utf-8"))
    notes = document["patients"][0]["omitted"]
    notes["nodes"] = notes.pop("er")
    path.write_text(json.dumps(document), "utf-8")
    assert "omitted › nodes" in ime("verify", path).stdout


def test_an_unread_scope_column_can_be_ignored_as_advised(explain):
    result = explain("age,NAC\n46,spared\n")
    assert (result.exit_code, "--match NAC=" in result.stderr) == (1, True)
    assert explain(None, "--match", "NAC=").exit_code == 0


def test_a_refused_row_does_not_stop_the_others_but_fails_the_command(explain):
    result = explain(HEADER + PATIENT + "008,460,0,32,3,5,210,145\n", "--format", "json")
    [refused] = json.loads(result.stdout)["refused"]
    assert (result.exit_code, len(patients(result))) == (1, 1)
    assert (refused["row"], refused["column"]) == (3, "age")
    assert "Row 3: Age at surgery: “460”" in result.stderr


@pytest.mark.parametrize("output_format", ["table", "json", "csv"])
def test_a_file_whose_only_row_is_refused(explain, output_format):
    result = explain(HEADER + "008,460,0,32,3,5,210,145\n", "--format", output_format)
    assert (result.exit_code, "“460”" in result.stderr) == (1, True)


def test_an_unknown_value_has_no_bar_and_a_missing_column_is_reported(explain):
    result = explain("age,meno,size,grade,pgr,er,lk\n46,0,32,3,210,,5\n", "--format", "json")
    [patient] = patients(result)
    assert patient["values"]["er"] is None
    assert set(patient["contributions"]) == {"age", "meno", "size", "grade", "pgr"}
    assert json.loads(result.stdout)["missing_columns"] == ["nodes"]
    assert "no column for Positive nodes" in result.stderr
    [matched] = patients(explain(None, "--format", "json", "--match", "lk=nodes"))
    assert matched["values"]["nodes"] == "4–9"


def test_a_file_for_another_model_names_it(explain):
    result = explain("histType,invasive,nLymph,famHist,LVI,maxNode,posRatio\n1,0,2,0,1,2,3\n")
    assert "--model table4" in result.stderr


@pytest.mark.parametrize(
    ("text", "options", "why"),
    [
        ("a,b\n1,2\n", [], "none of this model's fields"),
        (HEADER + PATIENT, ["--model", "../x"], "There is no model"),
        (HEADER + PATIENT, ["--match", "age"], "HEADER=FIELD"),
        (HEADER + PATIENT, ["--output", "/nowhere/x"], "No such file"),
    ],
)
def test_refusals_are_plain(explain, text, options, why):
    result = explain(text, *options)
    assert (result.exit_code, result.stdout, why in result.stderr) == (1, "", True)


def test_the_records_are_never_overwritten(explain, tmp_path):
    assert explain(HEADER + PATIENT, "--output", tmp_path / "records.csv").exit_code == 1
    assert (tmp_path / "records.csv").read_text() == HEADER + PATIENT


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "dashboard", "--help"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in shown.stderr.splitlines()}
    assert "explain" in shown.stdout
    assert not imported & {"numpy", "pandas", "dash", "sqlalchemy", "pydantic"}
