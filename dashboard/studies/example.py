"""The paper's own Table 5, which ships as a read-only study."""

import tomllib

from dashboard.settings import SAMPLE_DATA
from dashboard.studies.design import Design

EXAMPLE = "paper-example"
EXAMPLE_ID = 0  # the database counts from 1
EXAMPLE_TABLE = SAMPLE_DATA / "table5.csv"


def example_design() -> Design:
    about = tomllib.loads(EXAMPLE_TABLE.with_suffix(".toml").read_text(encoding="utf-8"))
    return Design(source="import", **about)
