"""Results for this page. An exact forest's are computed in the request, and all others by a job."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from dash import html

from dashboard.components.layout import alert, empty_state, progress
from dashboard.jobs import tasks
from dashboard.jobs.types import JobNotReady, JobRequest, JobStatus, Queue, Subscriber
from dashboard.workspace import Workspace
from explainers.cohorts.records import Record
from explainers.explained import ExplainedPatient, Marginals, Method
from explainers.models.cut import Rule
from explainers.models.model import Model
from explainers.models.references import Reference

DEFAULT_ORDER = 3


@dataclass(frozen=True)
class PatientResults:
    """Every method raises JobNotReady until the job that it needs has succeeded."""

    workspace: Workspace
    subscriber: Subscriber

    def load_model(self, name: str, version: str | None = None) -> Model:
        if version is None:
            status = self.workspace.jobs.ensure_built(name, self.subscriber.retry)
            if status.state != "done":
                raise JobNotReady(status)
        return self.workspace.service.model(name, version)

    def explain_record(
        self,
        model: Model,
        record: Record,
        method: Method = "ime",
        marginals: Marginals = "refit",
        order: int = DEFAULT_ORDER,
    ) -> ExplainedPatient:
        # A sampled forest is stored with the sub-models for a record without unknown values.
        is_stored = (method, marginals) == ("ime", "refit") and not model.pattern(record)
        is_inline = tasks.is_inline(model) or (model.is_forest and is_stored)
        options = method, marginals, order
        explanation = self._get_result(
            tasks.explain_record, ExplainedPatient, model, record, is_inline, *options
        )
        return explanation.model_copy(update={"id": record.id})

    def predict_risk(self, model: Model, record: Record) -> float:
        """Cached by itself, since every edit is compared with the record's own risk."""
        key = ["prediction", model.name, model.version, json.dumps(record.values)]
        return self.workspace.cached(
            key, lambda: self.explain_record(model, record).prediction, float
        )

    def compare_references(self, model: Model, record: Record) -> list[Reference]:
        is_inline = tasks.is_inline(model)
        return self._get_result(tasks.compare_references, list[Reference], model, record, is_inline)

    def find_tree_rule(self, model: Model, record: Record) -> Rule | None:
        if model.options.learner != "tree":
            return None
        return self._get_result(tasks.find_tree_rule, Rule, model, record, False)

    def _get_result[Result](
        self,
        task: Callable[..., Any],
        result_type: type[Result],
        model: Model,
        record: Record,
        is_inline: bool,
        *options: str | int,
    ) -> Result:
        key = json.dumps([task.__name__, model.name, model.version, record.values, options])
        arguments = Record("", 0, record.values), *options  # so that the cache holds no id
        request = JobRequest(
            Queue.INTERACTIVE, key, task, arguments, model.name, model.version, is_inline
        )
        return self.workspace.cached(
            [key], lambda: self.workspace.jobs.get_result(request, self.subscriber), result_type
        )


def render_job_status(status: JobStatus, retry_store: str | None = None) -> html.Div:
    """The retry button changes `retry_store`, or else the patient page's state handles it."""
    if status.finished:
        attributes: dict[str, Any] = {"data-pokes": retry_store}
        button = html.Button("Try again", className="button retries", **attributes)
        return alert([f"The model could not be made ready. {status.message} ", button])
    title, text = "Explaining these values", "The result will appear here."
    if status.kind == Queue.BUILD:
        title, text = "Building the model", "This happens once. You can fill in the form meanwhile."
    return empty_state(title, text, progress(status.done, status.step))
