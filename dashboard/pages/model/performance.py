"""How well a model does on patients that it was not trained on."""

from typing import Any

from dash import Dash, Input, Output, State, html
from dash.exceptions import PreventUpdate

from dashboard.access.roles import STAFF, allow
from dashboard.components.choices import segments
from dashboard.components.graph import graph
from dashboard.components.layout import Child, Children, alert, card, data_table, note
from dashboard.figures.validation import calibration_figure, decision_figure
from dashboard.figures.wording import percent
from dashboard.workspace import Workspace
from explainers.cohorts.schema import Schema
from explainers.models.description import SCORE_HEADERS, estimate_text, score_rows, who_was_tested
from explainers.models.model import Model
from explainers.models.validation import Validation

MEANINGS = {
    "AUC": "How often the patient with the event is ranked higher",
    "Brier score": "The mean squared error; lower is better",
    "Accuracy": "How often the likelier outcome was the true one",
    "Calibration slope": "Below 1, predictions are too extreme",
    "Calibration intercept": "Above 0, predictions are too low overall",
}


def card_for(model: Model) -> html.Section:
    validations = model.card.validations
    titles = {str(place): validation.title for place, validation in enumerate(validations)}
    choice = segments("model-patients", titles, "0", "Measured on", size="xs")
    shown = html.Div(
        report(validations[0], model.schema), id="model-performance", className="stack"
    )
    return card(
        "On patients it was not trained on", shown, aside=choice if validations[1:] else titles["0"]
    )


def report(validation: Validation, schema: Schema) -> list[Child]:
    scores: list[list[Children]] = [
        [[title, note(MEANINGS[title])], _value_first(own), yardstick, baseline]
        for title, own, yardstick, baseline in score_rows(validation)
    ]
    calibration = _chart(
        "Calibration",
        "Points on the dashed line mean that the predicted rates came true. Lines: 95% intervals.",
        calibration_figure(validation.calibration),
    )
    decision = _chart(
        "Decision curve",
        "The model is of use where its line lies above acting on everyone and on no one.",
        decision_figure(validation.decision_curve),
    )
    notices = html.Ul([html.Li(notice) for notice in validation.notices], className="model-notices")
    return [
        html.Div([html.P(who_was_tested(validation)), note(validation.description)]),
        alert(notices, "info") if validation.notices else None,
        html.Div(data_table(SCORE_HEADERS, scores), className="model-scores"),
        html.Div([calibration, decision], className="model-charts"),
        html.Details([html.Summary("By subgroup"), _subgroups(validation, schema)]),
    ]


def _value_first(text: str) -> list[Child]:
    value, bracket, interval = text.partition(" (")
    return [html.B(value), bracket + interval]


def _chart(title: str, reading: str, figure: dict[str, Any]) -> html.Div:
    return html.Div([html.H3(title), note(reading), graph(figure, f"{title}. {reading}")])


def _subgroups(validation: Validation, schema: Schema) -> html.Div:
    rows: list[list[Children]] = []
    previous = None
    for group in validation.subgroups:
        rows.append(
            [
                html.B(schema.field(group.field).label) if group.field != previous else "",
                group.level or "Not recorded",
                f"{group.patients:,}",
                percent(group.predicted),
                estimate_text(group.observed, ".0%"),
                estimate_text(group.auc, ".2f") if group.auc else "too few",
            ]
        )
        previous = group.field
    headers = ["Feature", "Value", "Patients", "Predicted", "Observed (95%)", "AUC (95%)"]
    why = note("Patients in a subgroup are more alike, so its AUC is usually below the whole's.")
    return html.Div([why, data_table(headers, rows)])


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("model-performance", "children"),
        Input("model-patients", "value"),
        State("model-shown", "data"),
        prevent_initial_call=True,
    )
    @allow(STAFF)
    def show_performance(place: str, shown: dict[str, Any]) -> list[Child]:
        model = workspace.service.model(shown["name"], shown["version"])
        for number, validation in enumerate(model.card.validations):
            if str(number) == place:
                return report(validation, model.schema)
        raise PreventUpdate
