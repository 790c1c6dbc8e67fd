"""Each command by the clock, start-up included, on a usual input and one ten times the size.

A child's peak memory is never less than its parent's, so this process imports nothing large and
leaves the making of the inputs to another.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from dashboard.settings import SAMPLE_DATA

OUTCOME = "--outcome recur --time rtime --horizon 1826 --competing death"
# Each command with the sizes that stand for its {n}. Some use what those above them wrote.
COMMANDS = {
    "--help": [1],
    "models": [1],
    "card rotterdam": [1],
    "explain {n}.csv": [1, 1_000, 10_000],
    "explain {n}.csv --format csv": [1_000, 10_000],
    "explain {n}.csv --format json --output {n}.json": [1_000, 10_000],
    "verify {n}.json": [1_000, 10_000],
    f"validate {{n}}.csv {OUTCOME}": [3_000, 30_000],
    f"train {{n}}.csv --name rows{{n}} {OUTCOME}": [3_000, 30_000],
    "train 200x{n}.csv --name wide{n} --outcome recur --select": [500, 5_000],
    "simulate {n}.parquet --patients {n}": [1_000, 10_000],
    "ehr {n}.parquet --codes pancreatic --name events{n}": [1_000, 10_000],
    "study create cases{n} --cases {n}": [20, 196],
    "study import table5.csv --name imported": [1],
    "study report imported": [1],
    "train {n}x13.csv --name large{n} --outcome recurrence": [100_000],
}


def run(words: str, folder: Path, home: str = "home") -> tuple[float, float]:
    command = [sys.executable, "-m", "dashboard", *words.split()]
    environment = {**os.environ, "IME_HOME": str(folder / home)}
    start = time.perf_counter()
    with (folder / "messages").open("w") as messages:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=messages
        )
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, (folder / "messages").read_text()
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def report(words: str, folder: Path, home: str = "home") -> None:
    seconds, megabytes = run(words, folder, home)
    print(f"{seconds:7.2f} s {megabytes:6.0f} MB  ime {words.removesuffix(OUTCOME)}", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        subprocess.run([sys.executable, "-m", "benchmarks.inputs", scratch], check=True)
        (folder / "table5.csv").write_bytes((SAMPLE_DATA / "table5.csv").read_bytes())
        run("explain 1.csv", folder)  # builds the model, and compiles the kernels
        report("backup one-model.zip", folder)
        report("restore one-model.zip", folder, home="restored")
        for words, sizes in COMMANDS.items():
            for size in sizes:
                report(words.format(n=size), folder)


if __name__ == "__main__":
    main()
