"""From a cohort to the files of a model."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import numpy as np

from explainers.backends.sklearn.persistence import save_classifiers
from explainers.cohorts.cohort import Cohort
from explainers.cohorts.packing import pack_cohort
from explainers.cohorts.schema import ExternalCohort
from explainers.errors import Refusal
from explainers.explainer import Explainer
from explainers.metrics import Flags
from explainers.models import assessment, files, recipe
from explainers.models.card import Card
from explainers.models.options import TrainingOptions
from explainers.models.recipe import known, part
from explainers.models.validation import Validation
from explainers.progress import Progress, part_of
from explainers.selection.report import SelectionReport

AMPLE_HELD_OUT = 2000  # with so many, cross-validation adds time and little else
SCHEDULER_SECONDS = 10


@dataclass(frozen=True, eq=False)
class Training:
    """All that a model is made from."""

    cohort: Cohort
    options: TrainingOptions
    held_out: Flags
    selection: SelectionReport | None = None  # if made already, without the held-out rows
    external: Sequence[tuple[ExternalCohort, Cohort]] = ()

    def __post_init__(self) -> None:
        recipe.check_trainable(self.cohort, self.held_out, self.options)

    @classmethod
    def of(cls, cohort: Cohort, options: TrainingOptions) -> Training:
        """Makes every refusal that needs no fit."""
        options.check()
        return cls(cohort, options, recipe.draw_held_out(cohort, options.holdout, options.seed))

    @cached_property
    def version(self) -> str:
        return recipe.version_of(self.cohort, self.options, self.held_out)

    @property
    def fitted(self) -> Cohort:
        return part(self.cohort, known(self.cohort) & ~self.held_out)

    @property
    def held_out_patients(self) -> Cohort:
        return part(self.cohort, self.held_out & ~self.cohort.is_copy)

    @cached_property
    def min_leaf(self) -> int | None:
        """A forest's. It takes a few trial fits, which planning and training share."""
        if self.options.learner != "forest":
            return None
        return recipe.choose_leaf_size(self.fitted, self.options.seed)

    def keeping(self, features: Iterable[str]) -> Training:
        return replace(self, cohort=self.cohort.keeping(list(features)))


def write_model(training: Training, folder: Path, progress: Progress) -> None:
    """Progress stays below 1, which is for the caller to report as it publishes the folder."""
    options, offered = training.options, training.cohort.schema.names
    if options.select and training.selection is None:
        selection = _select(training, part_of(progress, 0, 0.5))
        training = replace(training.keeping(selection.features), selection=selection)
        progress = part_of(progress, 0.5, 1)
    progress(0, "Choosing the model's settings")
    cohort, fitted = training.cohort, training.fitted
    explainer = recipe.explainer_for(options, training.min_leaf)
    explainer.fit(fitted.X, fitted.y, fitted.weights, progress=part_of(progress, 0.1, 0.7))
    card = _card(training, explainer, offered, part_of(progress, 0.7, 0.95))

    progress(0.95, "Saving the model")
    folder.mkdir()
    explainer.save(folder / files.EXPLAINER)
    (folder / files.SCHEMA).write_bytes(cohort.schema.to_toml().encode())
    (folder / files.COHORT).write_bytes(pack_cohort(cohort))
    np.save(folder / files.HELD_OUT, training.held_out)
    (folder / files.CARD).write_bytes(card.model_dump_json().encode())
    manifest = files.Manifest(
        title=cohort.schema.title,
        synthetic=cohort.schema.synthetic,
        options=options,
        min_leaf=training.min_leaf,
        files=files.list_files(folder),
    )
    (folder / files.MANIFEST).write_bytes(manifest.model_dump_json(indent=2).encode())
    # Last, since the manifest lists only the files that must not change.
    if classifiers := explainer.classifiers():
        save_classifiers(folder / files.CLASSIFIERS, classifiers, recipe.RECIPE)


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Send joblib's work, which is the refitting of scikit-learn learners, to a Dask cluster."""
    if scheduler is None:
        yield
        return
    from joblib import parallel_config

    try:
        from distributed import Client

        client = Client(scheduler, timeout=SCHEDULER_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except ImportError:
        raise Refusal('A cluster needs Dask: pip install ".[cluster]"') from None
    except OSError, ValueError:
        raise Refusal(f"No Dask scheduler answers at {scheduler}.") from None
    with client, parallel_config(backend="dask", client=client):
        yield


def _select(training: Training, progress: Progress) -> SelectionReport:
    from explainers.selection.stages import select_features

    cohort, seed = training.cohort, training.options.seed
    return select_features(
        cohort.X, cohort.y, training.held_out, cohort.weights, seed=seed, progress=progress
    )


def _card(
    training: Training, explainer: Explainer, offered: Sequence[str], progress: Progress
) -> Card:
    cohort, held_out = training.cohort, training.held_out_patients
    validations = _validations(training, explainer, part_of(progress, 0, 0.6))
    overview, whom = assessment.model_overview(
        explainer, cohort, held_out, part_of(progress, 0.6, 1)
    )
    kept = set(cohort.schema.names)
    return Card(
        trained_at=datetime.now(UTC).replace(microsecond=0),
        rows=len(cohort.y),
        patients=known(cohort).sum(),
        events=cohort.y[known(cohort)].sum(),
        prior=cohort.prior,
        copied_rows=cohort.is_copy.sum(),
        training_rows=cohort.patient_count - len(held_out.y),
        held_out_rows=len(held_out.y),
        subsets=explainer.subsets,
        sampled=explainer.sampled,
        empty_cells=cohort.X.isna().sum().to_dict(),
        validations=validations,
        overview=overview,
        overview_of=whom,
        selection=training.selection,
        not_selected=[name for name in offered if name not in kept],
        # Their further lines quote cells of the file, which are for the trainer's eyes alone.
        notices=[notice.partition("\n")[0] for notice in cohort.notices],
    )


def _validations(training: Training, explainer: Explainer, progress: Progress) -> list[Validation]:
    progress(0, "Checking the model on other patients")
    cohort = training.cohort.select_rows(~training.cohort.is_copy)
    fitted, held_out = training.fitted, training.held_out_patients
    validations = []
    if known(held_out).any():
        about = "A random share of the cohort, set aside before training."
        validations.append(
            assessment.validate(explainer, fitted, held_out, "held_out", "Held-out patients", about)
        )
    # The selection has seen every fold, so cross-validating after it would flatter the model.
    if training.selection is None and known(held_out).sum() < AMPLE_HELD_OUT:
        seed = training.options.seed
        validations.append(assessment.cross_validate(explainer.learner, cohort, seed, progress))
    for source, patients in training.external:
        about = " ".join(filter(None, [source.note, source.credit]))
        validations.append(
            assessment.validate(explainer, fitted, patients, "external", source.title, about)
        )
    return validations
