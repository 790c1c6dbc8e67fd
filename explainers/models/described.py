"""What a model's folder says about it. Reading this needs neither pandas nor Numba."""

from functools import cached_property
from pathlib import Path

from explainers.cohorts.schema import parse_schema
from explainers.explained import ModelStamp
from explainers.models import files
from explainers.models.card import Card


class DescribedModel:
    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.version, self.folder = name, folder.name, folder
        self.manifest = files.read_manifest(name, folder)
        self._file_contents = files.read_verified_files(name, folder, self.manifest)
        self.schema = parse_schema(self._file_contents[files.SCHEMA])
        self.options = self.manifest.options
        self.stamp = ModelStamp(
            name=name,
            version=self.version,
            title=self.schema.title,
            outcome=self.schema.outcome,
            learner=self.options.learner,
            synthetic=self.schema.synthetic,
            absolute_risk=self.schema.absolute_risk,
        )

    @cached_property
    def card(self) -> Card:
        return Card.model_validate_json(self._file_contents[files.CARD])
