"""From dated events to a narrow cohort that trains like any other."""

from collections.abc import Sequence

import numpy as np

from explainers.cohorts.cohort import Cohort
from explainers.cohorts.ehr.centring import Centring
from explainers.cohorts.ehr.codes import (
    Disease,
    check_revisions,
    find_case_codes,
    find_embedded_case_codes,
)
from explainers.cohorts.ehr.design import Design
from explainers.cohorts.ehr.features import derive, features_of, with_gaps
from explainers.cohorts.ehr.files import Events
from explainers.cohorts.ehr.naming import fields_for, level_places
from explainers.cohorts.ehr.rules import EventRules, Feature
from explainers.cohorts.ehr.timelines import Timelines
from explainers.cohorts.fields import Field
from explainers.cohorts.schema import Schema, coded_frame
from explainers.cohorts.text import counted, listed, quoted
from explainers.errors import Refusal
from explainers.explained import Outcome
from explainers.models.options import TrainingOptions
from explainers.models.training import Training
from explainers.progress import Progress, ignore_progress
from explainers.selection.inputs import Matrix, Scaling
from explainers.selection.kernels import Flags, Indices
from explainers.selection.stages import BinaryOutcomes, SelectionProblem, run_stages

COMMON_SHARE = 0.01  # of the training cases, for a code to be kept


def select_from_events(
    events: Events, disease: Disease, options: TrainingOptions, progress: Progress = ignore_progress
) -> Training:
    options.check()
    progress(0, "Finding cases and controls")
    timelines = Timelines.of(events.frame, disease.codes)
    check_revisions(timelines.codes, disease.codes)
    matched = find_case_codes(timelines.codes, disease.codes)
    if embedded := find_embedded_case_codes(timelines.codes, disease.codes):
        raise Refusal(
            f"It is unclear whether {listed(map(quoted, embedded), 'or', 5)} is the diagnosis. If "
            "so, add it to the codes exactly as written. Otherwise rename it in the file."
        )
    if not matched:
        raise Refusal(
            f"No event has the code {listed(disease.codes, 'or')}. The file's codes look like "
            f"{listed(map(quoted, timelines.codes[:: len(timelines.codes) // 3 + 1]))}."
        )
    design = Design.of(timelines, options.holdout, options.seed)
    cutoffs, learning = design.cutoffs(0), ~design.held_out
    cases = learning & design.is_case
    features = features_of(timelines, design.patients[cases], cutoffs[cases], COMMON_SHARE)
    report = run_stages(_problem(timelines, design, features), seed=options.seed, progress=progress)

    chosen = [features[int(place)] for place in report.features]
    numbers = with_gaps(derive(timelines, design.patients, cutoffs, chosen))
    described = fields_for(chosen, numbers[learning], events.descriptions)
    fields = [field for field, _ in described]
    rules = EventRules(
        case_codes=disease.codes,
        known_codes=tuple(feature.code for feature in features if feature.kind == "e"),
        fields={field.name: rule for field, rule in described},
    )
    X = coded_frame(fields, map(level_places, rules.fields.values(), numbers.T, strict=True))
    schema = _schema(disease, timelines, fields, rules)
    notices = [
        f"A case has {listed(matched, 'or')}.",
        *design.notices,
        f"Derived {len(features):,} features from age, sex and the "
        f"{counted(len(rules.known_codes), 'code')} found in at least 1% of the training cases.",
    ]
    cohort = Cohort(schema, X, design.is_case.astype(np.int64), np.ones(len(X)), notices)
    return Training(cohort, options, design.held_out, report.rename_features(schema.names))


def _problem(timelines: Timelines, design: Design, features: Sequence[Feature]) -> SelectionProblem:
    """Training patients get a new cutoff in each epoch; test patients keep their first."""
    everything, learning = np.arange(len(features)), ~design.held_out

    def raw(rows: Flags, epoch: int, columns: Indices) -> Matrix:
        wanted = [features[column] for column in columns]
        return derive(timelines, design.patients[rows], design.cutoffs(epoch)[rows], wanted)

    first = raw(learning, 0, everything)
    centring = Centring.of(first, features)
    scaling = Scaling.from_matrix(centring.apply(first, everything))

    def inputs(rows: Flags, epoch: int, columns: Indices) -> Matrix:
        return scaling.select_columns(columns).apply(
            centring.apply(raw(rows, epoch, columns), columns)
        )

    def outcomes(rows: Flags) -> BinaryOutcomes:
        return BinaryOutcomes(design.is_case[rows], np.ones(rows.sum()))

    return SelectionProblem(
        names=[str(place) for place in everything],
        column_features=everything,
        get_matrix=lambda epoch, columns: inputs(learning, epoch, columns),
        training=outcomes(learning),
        X_test=inputs(design.held_out, 0, everything),
        test=outcomes(design.held_out),
    )


def _schema(
    disease: Disease, timelines: Timelines, fields: list[Field], rules: EventRules
) -> Schema:
    name = disease.name[0].lower() + disease.name[1:]
    source = "Synthetic health records" if timelines.synthetic else "Health records"
    return Schema(
        title=f"{disease.name}, from health records",
        description=f"Ranks patients by how likely {name} is to be recorded in 6 to 18 months.",
        population="Patients without the diagnosis, whose records are coded like the cohort's.",
        data=(
            f"{source}: {len(timelines.day):,} dated entries of {len(timelines.ids):,} patients. "
            "A case is seen as of a day 6 to 18 months before the diagnosis, and a control as of a "
            "day drawn from the cases' dates, with 18 months of records after it."
        ),
        limits=(
            "A code with no entry counts as never recorded, so an incomplete record misleads.",
            "Codes reflect who sought care and how it was recorded, as well as disease.",
        ),
        synthetic=timelines.synthetic,
        # Even with every control kept, cases are gathered over all years and a control stands
        # for one, so the share of cases is not an incidence.
        absolute_risk=False,
        outcome=Outcome(
            event=disease.name,
            no_event=f"No {name}",
            phrase=f"have {name} recorded 6 to 18 months later",
        ),
        fields=tuple(fields),
        events=rules,
    )
