"""One version of a trained model, opened from its folder."""

import copy
from collections.abc import Sequence
from functools import cached_property
from io import BytesIO
from pathlib import Path
from threading import Lock
from typing import Self
from zipfile import ZipFile

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explainers.backends.archive import CorruptArchiveError
from explainers.backends.sklearn.persistence import load_classifiers, save_classifiers
from explainers.cohorts.cohort import Cohort
from explainers.cohorts.packing import unpack_cohort
from explainers.cohorts.records import Record
from explainers.errors import Refusal
from explainers.explained import Marginals, Method
from explainers.explainer import Explainer
from explainers.ime.explanation import Explanations
from explainers.metrics import Flags
from explainers.models import files, recipe
from explainers.models.described import DescribedModel
from explainers.models.store import DamagedModel, UnusableModel
from explainers.progress import Progress, ignore_progress, part_of

Pattern = tuple[str, ...]
"""The fields whose values are unknown."""


class Model(DescribedModel):
    def __init__(self, name: str, folder: Path) -> None:
        super().__init__(name, folder)
        # A saved forest needs no learner, and creating one would import scikit-learn.
        learner = None if self.is_forest else recipe.learner_for(self.options, None)
        try:
            self.explainer = Explainer.load(
                folder / files.EXPLAINER, learner, folder / files.EXTRAS
            )
        except CorruptArchiveError as error:
            raise DamagedModel(name, error.cause) from None
        self._names, self._opening = self.schema.names, Lock()
        self._adopted_bytes = 0

    @property
    def size_bytes(self) -> int:
        """The estimated memory use, which grows as sub-models are loaded or fitted."""
        file_bytes = sum(map(len, self._file_contents.values()))
        return file_bytes + self._adopted_bytes + round(self.explainer.megabytes * 1e6)

    @property
    def sampled(self) -> bool:
        return self.explainer.sampled

    @property
    def highest_order(self) -> int:
        return self.explainer.highest_order

    @property
    def is_forest(self) -> bool:
        """A forest's sub-models are shared on disk. Another learner's are in a process's memory."""
        return self.options.learner == "forest"

    @cached_property
    def cohort(self) -> Cohort:
        return unpack_cohort(self._file_contents[files.COHORT], self.schema)

    @cached_property
    def fitted(self) -> Cohort:
        """The patients that the model learned from."""
        return recipe.part(self.cohort, recipe.known(self.cohort) & ~self._held_out)

    def using(self, marginals: Marginals, progress: Progress = ignore_progress) -> Self:
        """With "perturb", a value is left out by swapping in those of the training patients."""
        if marginals == "refit":
            return self
        self.open_submodels(progress)
        other = copy.copy(self)
        other.explainer = self.explainer.against(self.fitted.X, self.fitted.weights)
        return other

    def held_out(self) -> list[Record]:
        """Those with a known outcome. An id gives the patient's place in the coded cohort."""
        X, y = self.cohort.X, self.cohort.y
        places = np.flatnonzero(self._held_out & recipe.known(self.cohort) & X.notna().any(axis=1))
        rows = X.iloc[places].to_numpy(object, copy=True)
        rows[pd.isna(rows)] = None
        return [
            self.record(f"case-{place + 1}", row, bool(y[place]))
            for place, row in zip(places.tolist(), rows.tolist(), strict=True)
        ]

    def record(self, id: str, levels: Sequence[str | None], outcome: bool | None = None) -> Record:
        values = dict(zip(self.schema.names, levels, strict=True))
        return Record(id, 0, values, {name: level or "" for name, level in values.items()}, outcome)

    def inputs(self, records: Sequence[Record]) -> NDArray[np.object_]:
        """The cut: each field's level and nothing else. No other route leads to the predictor."""
        levels = [[record.values.get(name) for name in self._names] for record in records]
        return np.array(levels, object).reshape(len(records), len(self._names))

    def risks(
        self, records: Sequence[Record], method: Method, progress: Progress = ignore_progress
    ) -> Explanations:
        self.open_submodels(progress)
        return self.explainer.explain(self.inputs(records), method=method, progress=progress)

    def pattern(self, record: Record) -> Pattern:
        return tuple(name for name in self._names if record.values.get(name) is None)

    def patterns(self, records: Sequence[Record]) -> tuple[Pattern, ...]:
        return tuple(sorted(set(map(self.pattern, records))))

    def is_prepared(self, patterns: Sequence[Pattern], method: Method) -> bool:
        has_every_subset = self.is_forest and not self.sampled
        if has_every_subset or not patterns:
            return True
        return self.explainer.is_ready(self._showing(patterns), method)

    def prepare(self, patterns: Sequence[Pattern], method: Method, progress: Progress) -> None:
        """Fit what these patterns need, so that explaining them all takes no fit."""
        self.open_submodels(progress)
        if self.is_prepared(patterns, method):
            return
        for done, pattern in enumerate(patterns):
            share = part_of(progress, done / len(patterns), (done + 1) / len(patterns))
            self.explainer.prepare(self._showing([pattern]), method, progress=share)
            if not self.is_prepared(patterns[: done + 1], method):  # the first have made way
                raise Refusal(
                    f"These patients have {len(patterns):,} different sets of unknown values. A "
                    f"sampled model is fitted again for each, and can keep about {done} at once. "
                    "Open fewer patients, or use `ime explain`, which takes them in turn."
                )

    def open_submodels(self, progress: Progress) -> None:
        """A forest's are open already. Another learner's are read, or else fitted again."""
        with self._opening:
            if self.is_forest or self.explainer.classifiers():
                return
            progress(0, "Opening the sub-models")
            file = self.folder / files.CLASSIFIERS
            if stored := load_classifiers(file, recipe.RECIPE):
                self.explainer.adopt(stored)
                with ZipFile(file) as archive:
                    self._adopted_bytes = sum(member.file_size for member in archive.infolist())
            else:
                self.explainer.prepare(progress=progress)
                save_classifiers(file, self.explainer.classifiers(), recipe.RECIPE)

    @cached_property
    def _held_out(self) -> Flags:
        buffer = BytesIO(self._file_contents[files.HELD_OUT])
        return np.asarray(np.load(buffer, allow_pickle=False), bool)

    def _showing(self, patterns: Sequence[Pattern]) -> NDArray[np.object_]:
        """A made-up patient for each pattern."""
        fields = self.schema.fields
        levels = [[None if f.name in lacks else f.levels[0] for f in fields] for lacks in patterns]
        return np.array(levels, object)


def is_intact(name: str, directory: Path) -> bool:
    """Whether the version in `directory` loads and passes every checksum."""
    try:
        Model(name, directory)
    except UnusableModel:
        return False
    return True
