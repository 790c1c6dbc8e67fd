"""All the timings in one run: `python -m benchmarks [PEER_PYTHON]`. It takes about 20 minutes.

Each part has a process of its own, so that its peak memory is its own, and can be run alone.
"""

import os
import subprocess
import sys

BY_THE_CLOCK = [["pages", *sys.argv[1:]], ["uploads"], ["studies"], ["contention"], ["commands"]]
IN_CPU_TIME = [
    ["forest", "refits", "ranges", "wide", "learners"],
    ["models"],
    ["reading"],
    ["selection", "planted"],
    ["ehr"],
]
# BLAS's idle threads spin, which would count as processor time.
ONE_THREAD = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}


def run(module: str, arguments: list[str], environment: dict[str, str] | None) -> None:
    print(f"\n== python -m {module}", *arguments, flush=True)
    subprocess.run([sys.executable, "-m", module, *arguments], env=environment, check=True)


for parts, environment in [(BY_THE_CLOCK, None), (IN_CPU_TIME, ONE_THREAD)]:
    for name, *arguments in parts:
        run(f"benchmarks.{name}", arguments, environment)
run("dashboard", ["reproduce", "table6"], ONE_THREAD)
