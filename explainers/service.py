"""What pages and commands call: records in, explanations out. One Service serves many threads."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from explainers.cohorts.cohort import Cohort
from explainers.cohorts.mapping import ImportMapping
from explainers.cohorts.preparation import read_cohort_table
from explainers.cohorts.records import Record
from explainers.cohorts.schema import Endpoint, Schema
from explainers.errors import Refusal
from explainers.explained import ExplainedPatient, Method
from explainers.ime.explanation import Explanations
from explainers.models import files, planning, references, verification
from explainers.models.cache import ModelCache
from explainers.models.catalogue import Catalogue
from explainers.models.cut import cut, tree_rule
from explainers.models.external_validation import validate_table
from explainers.models.model import Model, is_intact
from explainers.models.options import TrainingOptions, check_name
from explainers.models.presentation import explain_alike
from explainers.models.store import DamagedModel
from explainers.models.training import Training, on_cluster, write_model
from explainers.models.validation import Validation
from explainers.progress import Progress, ignore_progress


class Service(Catalogue):
    def __init__(self, models_folder: Path, bundled_folder: Path) -> None:
        super().__init__(models_folder, bundled_folder)
        self._model_cache = ModelCache(self._load_model)

    def _load_model(self, name: str, directory: Path) -> Model:
        """A bundled model that an earlier release built reads files by this release's rules."""
        model = Model(name, directory)
        if bundle := self._bundles.get(name):
            model.schema = model.schema.adopt_reading_rules(bundle.schema)
        return model

    def schema(self, name: str, version: str | None = None) -> Schema:
        """A bundled model's is there before the model is built."""
        if version and (directory := self.store.folder(name, version)):
            # A version's schema never changes, so a cached model's files need no check.
            model = self._model_cache.get_cached_model(directory)
            return (model or self.model(name, version)).schema
        if self.awaits_build(name):
            return self._bundles[name].schema
        return self.model(name, version).schema

    def examples(self, name: str) -> list[Record]:
        """A trained model's example is made up, since its cohort's patients are real."""
        if name in self._bundles:
            return self._bundles[name].examples(self.schema(name))
        model = self.model(name)
        commonest = [column.value_counts().idxmax() for _, column in model.fitted.X.items()]
        return [model.record("Example", list(map(str, commonest)))]

    def model(
        self, name: str, version: str | None = None, progress: Progress = ignore_progress
    ) -> Model:
        """The current version unless another is named. A bundled model is built on first use."""
        if self.awaits_build(name):
            self._publish(name, self._bundles[name].training(), progress)
        return self._model_cache.get_model(name, self.folder(name, version))

    def explain(
        self,
        model: Model,
        records: Sequence[Record],
        method: Method = "ime",
        max_order: int = 3,
        progress: Progress = ignore_progress,
    ) -> list[ExplainedPatient]:
        shown: dict[int, ExplainedPatient] = {}
        for (first, *others), patient in explain_alike(model, records, method, max_order, progress):
            shown[first] = patient
            shown |= {at: patient.model_copy(update={"id": records[at].id}) for at in others}
        return [shown[place] for place in range(len(records))]

    def risks(
        self,
        model: Model,
        records: Sequence[Record],
        method: Method = "ime",
        progress: Progress = ignore_progress,
    ) -> Explanations:
        """Arrays of predictions and contributions: the cheap form, for long lists."""
        return model.risks(records, method, progress)

    cut = staticmethod(cut)
    rule = staticmethod(tree_rule)
    compare = staticmethod(references.compare)

    def verify(
        self, saved: verification.Saved, progress: Progress = ignore_progress
    ) -> list[verification.Difference]:
        """Recompute what `ime explain` wrote, from its values and its model's version alone."""
        model = self.model(saved.model.name, saved.model.version or "none", progress)
        return verification.verify(saved, model, progress)

    def validate(
        self,
        model: Model,
        data: bytes,
        filename: str,
        endpoint: Endpoint | None = None,
        mapping: ImportMapping | None = None,
    ) -> Validation:
        """On another cohort's file, of which nothing is kept. `endpoint` names its outcome."""
        table = read_cohort_table(data, filename, model.schema, mapping)
        return validate_table(model, table, filename, endpoint, mapping)

    def check_new_name(self, name: str) -> None:
        """A name in use is fine: training under it makes a new version."""
        check_name(name)
        for other in [*self._bundles, *self.store.names()]:
            if other.lower() == name.lower() and other in self._bundles:
                raise Refusal(f"{other} is a bundled model. Choose another name.")
            if other.lower() == name.lower() and other != name:  # one folder, on some disks
                raise Refusal(f"There is a model named {other}. Use that spelling or another name.")

    def estimate(self, cohort: Cohort, options: TrainingOptions) -> planning.TrainingPlan:
        return planning.plan(Training.of(cohort, options))

    def train(
        self,
        name: str,
        cohort: Cohort,
        options: TrainingOptions,
        progress: Progress = ignore_progress,
        scheduler: str | None = None,
    ) -> Model:
        """The new version becomes current. Earlier ones stay, since evaluations name them."""
        return self.make(name, Training.of(cohort, options), progress, scheduler)

    def make(
        self,
        name: str,
        training: Training,
        progress: Progress = ignore_progress,
        scheduler: str | None = None,
    ) -> Model:
        """The same, for a caller that has planned the training or selected its features."""
        self.check_new_name(name)
        with on_cluster(scheduler):
            self._publish(name, training, progress)
        return self.model(name, training.version)

    def set_current_version(self, name: str, version: str) -> None:
        """Refuses a `version` that does not load."""
        model = self._model_cache.get_model(name, self.folder(name, version or "none"))
        self.store.set_current(name, model.version)

    def delete(self, name: str) -> None:
        """All its versions. A bundled model is built again when next used."""
        if name not in self.store.names():
            unbuilt = Refusal(f"The bundled model {name} has not been built.")
            raise unbuilt if name in self._bundles else self._no_such(name, None)
        self.store.delete(name)
        self._model_cache.evict_versions(name)

    def _publish(self, name: str, training: Training, progress: Progress) -> None:
        version = training.version
        with self.store.writing(name, progress) as draft:
            if not self._is_whole(name, version):  # another process may just have made it
                write_model(training, draft / version, progress)
            progress(1, "Saving the model")
            self.store.publish(name, version, draft)

    def _is_whole(self, name: str, version: str) -> bool:
        """Refuses a name whose models a newer release wrote."""
        for other in self.store.versions(name):
            with suppress(DamagedModel):
                files.read_manifest(name, self.store.root / name / other)
        directory = self.store.folder(name, version)
        return directory is not None and is_intact(name, directory)
