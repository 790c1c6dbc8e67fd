"""The scenes of the forest on `table4`, the synthetic stand-in for the paper's patients."""

from dataclasses import replace

from dashboard.figures.wording import percent
from dashboard.jobs import tasks
from dashboard.jobs.types import JobNotReady, JobRequest, Queue, Subscriber
from dashboard.pages.gallery.panels import Chart, Exhibit, Overview
from dashboard.workspace import Workspace
from explainers.ime.coalitions import Floats
from explainers.models.model import Model
from explainers.models.overview import overview

MODEL = "table4"
SETTING = (
    "A Random forest on the paper's 13 features. Its patients are synthetic, for demonstration."
)


def forest_overviews(workspace: Workspace, subscriber: Subscriber) -> Exhibit:
    model = _load_model(workspace, subscriber)
    records, by_ime = model.held_out(), model.card.overview
    labels = {field.name: field.label for field in model.schema.fields}
    found = overview(
        model.schema.frame(r.values for r in records),
        _explain_held_out(workspace, subscriber, model),
        labels,
    )
    by_label = {feature.label: feature for feature in found}
    overviews = (
        Overview("IME", f"Over {model.card.overview_of}", by_ime),
        Overview(
            "EXPLAIN",
            f"Over {len(records)} held-out patients",
            tuple(by_label[feature.label] for feature in by_ime),
        ),
    )
    return Exhibit(SETTING, overviews=overviews, noun="risk")


def two_patients(workspace: Workspace, subscriber: Subscriber) -> Exhibit:
    model = _load_model(workspace, subscriber)
    records = model.held_out()
    risks = model.explainer.predict(model.inputs(records))
    shown = workspace.service.explain(model, [records[risks.argmax()], records[risks.argmin()]])
    charts = tuple(
        Chart(
            f"The {word} risk among the held-out patients",
            f"The risk of recurrence goes from {percent(it.prior)} to {percent(it.prediction)}",
            it.bars,
            it.prior,
            it.prediction,
        )
        for word, it in zip(("highest", "lowest"), shown, strict=True)
    )
    return Exhibit(SETTING, charts, noun="risk")


def _load_model(workspace: Workspace, subscriber: Subscriber) -> Model:
    status = workspace.jobs.ensure_built(MODEL, subscriber.retry)
    if status.state != "done":
        raise JobNotReady(replace(status, step=f"Building the forest: {status.step.lower()}"))
    return workspace.service.model(MODEL)


def _explain_held_out(workspace: Workspace, subscriber: Subscriber, model: Model) -> Floats:
    key, task = f"held-out {model.version}", tasks.explain_held_out
    request = JobRequest(
        Queue.BATCH, key, task, ("explain",), model.name, model.version, retains_result=True
    )
    return workspace.jobs.get_result(request, subscriber)
