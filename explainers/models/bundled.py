"""The cohorts that ship with the product, a folder each: schema.toml, cohort.csv, examples.csv."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from explainers.cohorts.schema import Schema, load_schema
from explainers.models.options import TrainingOptions

if TYPE_CHECKING:
    from explainers.cohorts.records import Record
    from explainers.models.training import Training


class Bundle:
    """Listing the models needs only `schema`, so the rest import what they use."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def schema(self) -> Schema:
        return load_schema(self.folder / "schema.toml")

    def examples(self, schema: Schema) -> list[Record]:
        from explainers.cohorts.records import read_records

        return read_records(*self._file("examples.csv"), schema).records

    def training(self) -> Training:
        from explainers.cohorts.cohort import load_cohort, read_cohort
        from explainers.models.training import Training

        external = [
            (source, read_cohort(*self._file(source.file), self.schema, source.endpoint))
            for source in self.schema.external
        ]
        return replace(Training.of(load_cohort(self.folder), TrainingOptions()), external=external)

    def _file(self, name: str) -> tuple[bytes, str]:
        return (self.folder / name).read_bytes(), name


def find_bundles(root: Path) -> dict[str, Bundle]:
    return {file.parent.name: Bundle(file.parent) for file in sorted(root.glob("*/schema.toml"))}
