"""The child process that parses workbooks, Parquet and statistical files."""

import subprocess
import sys
from pathlib import Path

import pytest

from explainers.cohorts.files import binary
from explainers.errors import Refusal
from tests.cohorts.helpers import read

WORKBOOK_PATH = Path(__file__).with_name("patient.xls")


def test_a_timeout_is_a_refusal(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(binary, "TIMEOUT_SECONDS", 0)
        with pytest.raises(Refusal, match="unpacks to far more"):
            read(WORKBOOK_PATH.read_bytes())
    assert len(read(WORKBOOK_PATH.read_bytes()).records) == 1


def test_script_without_a_main_guard_runs_once_and_imports_no_dashboard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import pathlib, sys\n"
        "from explainers.cohorts.files import binary, limits\n"
        "print('started', flush=True)\n"
        "workbook = binary.load_workbook(pathlib.Path(sys.argv[1]).read_bytes(), limits.COHORT)\n"
        "print(len(workbook['sheets']), 'dashboard' in sys.modules)\n"
    )
    result = subprocess.run([sys.executable, script, WORKBOOK_PATH], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("started\n1 False\n", "")


def test_command_imports_nothing_from_the_working_directory(home_with_model, tmp_path):
    for name in ("joblib", "signal", "random"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported')\n")
    command = [Path(sys.executable).with_name("ime"), "explain", WORKBOOK_PATH]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, "imported" in result.stderr) == (0, False)
