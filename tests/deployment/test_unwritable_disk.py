"""Reading, and /health, when IME_HOME cannot be written."""

import json
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest

from dashboard.db import memory_copy
from dashboard.db.database import Database
from dashboard.settings import Settings
from explainers.errors import Unavailable
from tests.models.helpers import contents
from tests.servers import ProcessServer, session_from

RELEASED_HOME = Path(__file__).parents[1] / "stored" / "0.1.0" / "home"
IME_COMMAND = [sys.executable, "-m", "dashboard"]
RENAMED = "Renamed in the log"


def create_home(directory, state, scratch_directory):
    """`state` is "released" (an old format), "closed", or "killed" (with a write-ahead log)."""
    source = shutil.copytree(RELEASED_HOME, scratch_directory / "source")
    if state == "released":
        shutil.copytree(source, directory)
        return "Simulated"
    Database(Settings(source)).close()
    with closing(sqlite3.connect(source / "ime.sqlite", autocommit=True)) as connection:
        connection.execute("UPDATE studies SET name = ? WHERE name = 'Simulated'", [RENAMED])
        if state == "closed":
            connection.close()
        shutil.copytree(source, directory, ignore=shutil.ignore_patterns("*-shm"))
    assert (directory / "ime.sqlite-wal").exists() == (state == "killed")
    return RENAMED


class PrivateDisk:
    """A tmpfs in its own user and mount namespace, which needs no privileges."""

    def __init__(self, process, mount_point):
        self.mount_point = mount_point
        self.host_path = Path(f"/proc/{process.pid}/root{mount_point}")
        self.prefix = ["nsenter", f"--target={process.pid}", "-U", "-m", "--preserve-credentials"]

    def fill(self):
        with suppress(OSError), (self.host_path / "filler").open("wb", buffering=0) as file:
            while True:
                file.write(bytes(4096))

    def remount_read_only(self):
        command = ["mount", "-o", "remount,bind,ro", self.mount_point]
        subprocess.run([*self.prefix, *command], check=True)


@pytest.fixture
def disk(tmp_path):
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("unshare and nsenter are not installed")
    mount_point = tmp_path / "disk"
    mount_point.mkdir()
    script = 'mount -t tmpfs -o size=8m tmpfs "$0" && echo mounted && cat'
    command = ["unshare", "-r", "-m", "sh", "-c", script, mount_point]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        if not process.stdout.readline():
            pytest.skip("user namespaces are disabled")
        yield PrivateDisk(process, mount_point)


def run_ime(prefix, home, *arguments, **options):
    environment = {**os.environ, "IME_HOME": str(home), "PYTHONPATH": str(Path.cwd())}
    command = [*prefix, *IME_COMMAND, *map(str, arguments)]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result


@pytest.mark.parametrize("state", ["released", "closed", "killed"])
@pytest.mark.parametrize("restrict_disk", [PrivateDisk.fill, PrivateDisk.remount_read_only])
def test_a_backup_to_another_disk_holds_every_commit(disk, restrict_disk, state, ime, tmp_path):
    study_name = create_home(disk.host_path / "home", state, tmp_path)
    restrict_disk(disk)
    result = run_ime(disk.prefix, disk.mount_point / "home", "backup", tmp_path / "backup.zip")
    assert "audit log is not writable" in result.stderr

    assert ime("restore", tmp_path / "backup.zip").exit_code == 0
    assert json.loads(ime("study", "report", study_name, "--format", "json").stdout)["ratings"] > 0
    assert "ready" in ime("models").stdout


def forbid_file_growth():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


def test_reading_commands_work_when_no_file_can_grow(settings, ime, tmp_path):
    create_home(settings.home, "killed", tmp_path)
    commands = [
        ("study", "report", RENAMED, "--format", "csv"),
        ("study", "list"),
        ("study", "raters", RENAMED),
        ("user", "list"),
    ]
    outputs = [
        run_ime([], settings.home, *command, preexec_fn=forbid_file_growth).stdout
        for command in commands
    ]
    assert outputs == [ime(*command).stdout for command in commands]


@pytest.mark.parametrize("state", ["released", "closed", "killed"])
def test_the_memory_copy_changes_no_file(settings, state, tmp_path):
    study_name = create_home(settings.home, state, tmp_path)
    files_before = contents(settings.home)
    engine = memory_copy.load_memory_copy(settings.home / "ime.sqlite")
    with engine.connect() as connection:
        assert study_name in connection.exec_driver_sql("SELECT name FROM studies").scalars().all()
    engine.dispose()
    assert contents(settings.home) == files_before


def test_a_copy_that_overlaps_a_write_is_discarded(settings, tmp_path, monkeypatch):
    create_home(settings.home, "closed", tmp_path)
    connect = memory_copy._connect_without_locks

    def connect_during_write(path):
        os.utime(path, ns=(0, path.stat().st_mtime_ns + 1_000_000_000))
        return connect(path)

    monkeypatch.setattr(memory_copy, "_connect_without_locks", connect_during_write)
    with pytest.raises(Unavailable, match="changed while"):
        memory_copy.load_memory_copy(settings.home / "ime.sqlite")


def test_a_read_only_postgresql_can_be_backed_up(new_postgres, ime, tmp_path, monkeypatch):
    url = new_postgres()
    monkeypatch.setenv("IME_DATABASE_URL", url)
    assert ime("user", "list").exit_code == 0
    monkeypatch.setenv("IME_DATABASE_URL", f"{url}?options=-cdefault_transaction_read_only%3Don")
    assert ime("backup", tmp_path / "backup.zip").exit_code == 0
    assert ime("study", "report", "clinic").exit_code == 0
    assert "read-only" in ime("user", "add", "a", input="correct horse\n").stderr


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_health_is_503_while_files_cannot_be_written(home_with_model):
    with ProcessServer(home_with_model.home) as server, session_from(server.link) as session:
        statuses = []
        _, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
        for limit in (hard_limit, 0, hard_limit):
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (limit, hard_limit))
            statuses.append(session.get(f"{server.url}/health").status_code)
    assert statuses == [200, 503, 200]


def test_health_is_503_while_only_the_database_is_read_only(app, client_as):
    client = client_as(None)
    assert client.get("/health").status_code == 200
    with app.workspace.database.read() as session:  # the pool's only connection
        session.connection().exec_driver_sql("PRAGMA query_only = ON")
    assert client.get("/health").status_code == 503
