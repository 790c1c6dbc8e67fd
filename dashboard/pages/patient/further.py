"""Three further looks at one explanation: what the model used, against whom, and beside what."""

from dataclasses import dataclass
from typing import NamedTuple

from dash import html

from dashboard.components.explanation import contribution_title, outcome_noun, written
from dashboard.components.graph import contribution_chart
from dashboard.components.layout import Child, Children, data_table, note
from dashboard.figures.contributions import shared_range
from dashboard.figures.wording import direction, points
from dashboard.pages.patient.explaining import PatientResults
from explainers.cohorts.records import Record
from explainers.cohorts.text import listed
from explainers.cohorts.translation import match_fields, translate_texts
from explainers.errors import Refusal
from explainers.explained import ExplainedPatient
from explainers.models.model import Model
from explainers.models.references import Reference, ReferenceBar
from explainers.service import Service

DEFAULT_VIEW = "used"
VIEWS = {"used": "What the model used", "whom": "Compared with whom?", "beside": "Side by side"}
EXPLAIN, PERTURBED = ":explain", ":perturb"  # no model has a colon in its name


@dataclass(frozen=True)
class Looking:
    results: PatientResults
    model: Model
    record: Record
    shown: ExplainedPatient
    ignored_headers: tuple[str, ...]


class Beside(NamedTuple):
    second: ExplainedPatient
    titles: tuple[str, str]
    remark: str


def list_comparisons(service: Service, model_name: str) -> list[tuple[str, str]]:
    """The values of `other` in `view`, each with its label."""
    return [
        (EXPLAIN, "Beside EXPLAIN, one value at a time"),
        (PERTURBED, "Beside IME by perturbation"),
        *((it.name, f"Beside {it.title}") for it in service.models() if it.name != model_name),
    ]


def view(looking: Looking, name: str, other: str) -> Children:
    if name == "whom":
        return _compared_with_whom(looking)
    return _side_by_side(looking, other) if name == "beside" else _what_was_used(looking)


def _what_was_used(looking: Looking) -> html.Dl:
    service, model, record = looking.results.workspace.service, looking.model, looking.record
    cut = service.cut(model, record, [(header, None) for header in looking.ignored_headers])
    used = "  ·  ".join(f"{value.label}: {value.value}" for value in cut.used)
    rule = looking.results.find_tree_rule(model, record)
    lines = {
        "Values used": used,
        "The tree's rule": rule
        and f"If {listed(rule.conditions, most=100) or 'anything'}, then the "
        f"{outcome_noun(looking.shown)} is {written(looking.shown, rule.prediction)}.",
        "Unknown": listed(cut.unknown, most=100),
        "In the file, not used": listed(cut.ignored),
        "Left out in training": listed(cut.not_selected),
        "Never used": "The id, other columns and the exact number within a band. Any patient with "
        "these values gets this result.",
    }
    return html.Dl(
        [part for term, text in lines.items() if text for part in (html.Dt(term), html.Dd(text))]
    )


def _compared_with_whom(looking: Looking) -> list[Child]:
    shown = looking.shown
    groups = looking.results.compare_references(looking.model, looking.record)
    bars = [{bar.field: bar for bar in group.bars} for group in groups]
    rows: list[list[Children]] = [
        [f"Group's mean {outcome_noun(shown)}", *(written(shown, g.prior) for g in groups)]
    ]
    rows += [
        [f"{bar.label}: {bar.value}", *(_marked(by_field[bar.field]) for by_field in bars)]
        for bar in groups[0].bars
    ]
    return [
        note(
            "A contribution compares this patient with others, so it depends on who they are. Each "
            "column swaps in the values of one group's patients (perturbation). That is another "
            "method than for the bars above, so even “Everyone” differs from them. Yellow marks a "
            "change from “Everyone”."
        ),
        data_table(["Percentage points, compared with", *map(_group_heading, groups)], rows),
    ]


def _group_heading(group: Reference) -> str:
    return f"{group.title} ({group.patients:,})"


def _marked(bar: ReferenceBar) -> list[Child]:
    marks = ["opposite direction"] * bar.sign_changed + [f"rank {bar.rank}"] * bar.rank_changed
    return [
        html.B(points(bar.contribution), className=direction(bar.contribution)),
        html.Mark(", ".join(marks)) if marks else None,
    ]


def _by_explain(looking: Looking) -> Beside:
    second = looking.results.explain_record(looking.model, looking.record, method="explain")
    remark = (
        "EXPLAIN leaves out one value at a time, so it understates values that overlap, "
        "and its bars need not add up."
    )
    return Beside(second, ("IME", "EXPLAIN"), remark)


def _by_perturbation(looking: Looking) -> Beside:
    second = looking.results.explain_record(looking.model, looking.record, marginals="perturb")
    remark = (
        "Perturbation keeps the one model, and leaves a value out by swapping in other patients'. "
        "A value that the model ignores then gets nothing, however much it tells."
    )
    return Beside(second, ("By refitting", "By perturbation"), remark)


def _by_other_model(looking: Looking, name: str) -> Beside:
    schema, target = looking.model.schema, looking.results.workspace.service.schema(name)
    translated = translate_texts(schema, looking.record.entered, target)
    texts = {field: text for field, text in translated.values() if field}
    values = {f.name: f.read(texts.get(f.name, ""), typed=True) for f in target.fields}
    if not any(values.values()):
        raise Refusal(f"None of this patient's values has an equivalent in {target.title}.")
    record = Record("", 0, values)
    model = looking.results.load_model(name)
    second, outcome = looking.results.explain_record(model, record), model.stamp.outcome
    dropped = [
        f"{schema.field(field).label} ({level})"
        for field, level in looking.record.values.items()
        if level and not translated[field].text
    ]
    unknown = [second.labels[field] for field, value in values.items() if value is None]
    remark = f"The second predicts whether {outcome.people} {outcome.phrase}."
    if dropped:
        remark += f" Not carried over, since it has no equivalent: {listed(dropped, most=30)}."
    remark += f" Unknown to it: {listed(unknown, most=30)}." if unknown else ""
    remark += " Its patients are synthetic, for demonstration." if model.stamp.synthetic else ""
    return Beside(second, (looking.shown.model.title, model.stamp.title), remark)


def _side_by_side(looking: Looking, other: str) -> list[Child]:
    service = looking.results.workspace.service
    if other == looking.model.name:  # chosen while another model was open
        other = EXPLAIN
    shown, method = looking.shown, {EXPLAIN: _by_explain, PERTURBED: _by_perturbation}.get(other)
    second, titles, remark = method(looking) if method else _by_other_model(looking, other)
    # In the first's order, so that like lies beside like.
    counterparts = {} if method else match_fields(looking.model.schema, service.schema(other))
    names = [counterparts[b.field].name if b.field in counterparts else b.field for b in shown.bars]
    ranks = {name: index for index, name in enumerate(names)}
    bars = sorted(second.bars, key=lambda bar: ranks.get(bar.field, len(ranks)))
    second = second.model_copy(update={"bars": tuple(bars)})
    scale = shared_range([*shown.bars, *second.bars])
    halves = [
        html.Div(
            [
                html.H3(title),
                note(contribution_title(half)),
                contribution_chart(half.bars, outcome_noun(half), title, scale=scale),
            ]
        )
        for title, half in zip(titles, (shown, second), strict=True)
    ]
    return [html.Div(halves, className="halves"), note(remark)]
