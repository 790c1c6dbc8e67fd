"""Which models there are, built or not. Listing them opens none, so it is quick."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from explainers.cohorts.text import listed, quoted
from explainers.errors import Refusal
from explainers.models.bundled import find_bundles
from explainers.models.files import read_manifest
from explainers.models.store import ModelStore, UnusableModel

DEFAULT_MODEL = "rotterdam"


@dataclass(frozen=True)
class ModelEntry:
    name: str
    title: str
    version: str | None
    state: Literal["ready", "unbuilt", "damaged"]
    synthetic: bool
    bundled: bool
    learner: str = "forest"
    problem: str = ""  # why a damaged model cannot be opened


class Catalogue:
    def __init__(self, models_folder: Path, bundled_folder: Path) -> None:
        self.store = ModelStore(models_folder)
        self._bundles = find_bundles(bundled_folder)

    def models(self) -> list[ModelEntry]:
        """The default first, then the other bundled models, then those trained here."""
        names = dict.fromkeys([*self._bundles, *self.store.names()])
        return [self.entry(name) for name in sorted(names, key=lambda name: name != DEFAULT_MODEL)]

    def entry(self, name: str) -> ModelEntry:
        bundle, problem = self._bundles.get(name), ""
        try:
            if version := self.store.current(name):
                stored = read_manifest(name, self.store.root / name / version)
                learner = stored.options.learner
                return ModelEntry(
                    name, stored.title, version, "ready", stored.synthetic, bool(bundle), learner
                )
        except UnusableModel as error:
            problem = str(error)
        title, synthetic = (
            (bundle.schema.title, bundle.schema.synthetic) if bundle else (name, False)
        )
        if problem:
            return ModelEntry(name, title, None, "damaged", synthetic, bool(bundle), "", problem)
        return ModelEntry(name, title, None, "unbuilt", synthetic, bool(bundle))

    def is_ready(self, name: str) -> bool:
        return self.entry(name).state == "ready"

    def awaits_build(self, name: str) -> bool:
        return name in self._bundles and not self.store.has_model(name)

    def folder(self, name: str, version: str | None = None) -> Path:
        """Of the current version, unless another is named."""
        wanted = version or self.store.current(name)
        folder = self.store.folder(name, wanted) if wanted else None
        if folder is None:
            self.store.current(name)  # raises DamagedModel if the current version is missing
            raise self._no_such(name, version)
        return folder

    def _no_such(self, name: str, version: str | None) -> Refusal:
        names = [entry.name for entry in self.models()]
        if name in names:
            return Refusal(f"The model {name} has no version {quoted(version or '')} here.")
        return Refusal(
            f"There is no model {quoted(name)}. The models are {listed(names, most=20)}."
        )
