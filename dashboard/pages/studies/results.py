"""A study's results, its printable report and its exports."""

from collections.abc import Mapping
from datetime import date

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, dcc, html
from flask import Flask, Response, request

from dashboard.access.roles import COORDINATORS, allow, visitor
from dashboard.components import study_results as cards
from dashboard.components.choices import dropdown
from dashboard.components.downloads import download
from dashboard.components.layout import (
    Child,
    alert,
    aria,
    card,
    empty_state,
    link_button,
    page_body,
    print_button,
)
from dashboard.components.page import Visit, navigate
from dashboard.pages.studies.frame import STUDY_ID, origin, study_title, study_url
from dashboard.studies import wording
from dashboard.studies.files import EXPORTS, audit_export, export_file
from dashboard.studies.loading import Scope, load_ratings
from dashboard.studies.ratings import Ratings
from dashboard.studies.results import analyse
from dashboard.studies.store import StoredStudy, get_study
from dashboard.studies.table5 import table5
from dashboard.workspace import Workspace

ALL_RATERS = "all"


def _scope(query: Mapping[str, str]) -> Scope:
    return Scope(model=query.get("model"))


def _left_out(query: Mapping[str, str]) -> list[str]:
    """A line each, since a feature's name may hold a comma."""
    return query.get("without", "").splitlines()


def _carried(query: Mapping[str, str]) -> dict[str, str | None]:
    return {name: query.get(name) for name in ("model", "without")}


def tab(workspace: Workspace, study: StoredStudy, visit: Visit) -> list[Child]:
    ratings = load_ratings(workspace.database, study, _scope(visit.query))
    if not len(ratings.answers):
        return [_no_answers(study)]
    results, query = analyse(ratings, _left_out(visit.query)), _carried(visit.query)
    tables = [cards.section_table(each) for each in wording.agreement_sections(ratings, results)]
    further = [cards.section_card(each) for each in wording.further_sections(ratings, results)]
    exports = [
        link_button("Printable report", study_url(study.id, "report", **query), primary=True),
        html.Span("Download:", className="note downloads"),
        *cards.export_links(
            study_url(study.id, "export"), study.design.source != "import", **query
        ),
    ]
    return [
        dcc.Store(id="results-model", data=query["model"]),
        cards.headline_card(ratings, results),
        html.Div(exports, className="actions no-print"),
        card(
            "Agreement with the model",
            cards.agreement_chart(ratings, results),
            html.Details(
                [html.Summary(cards.tables_summary(results)), *tables], className="as-tables"
            ),
            aside=None if study.design.left_out else _exclusion_choice(ratings, results.left_out),
        ),
        card(
            cards.TABLE5_TITLE,
            html.Div(_table5(ratings, None), id="results-table5"),
            aside=_rater_choice(list(results.by_rater)),
        ),
        html.Div(further, className="side-by-side"),
        cards.comments_card(ratings),
        cards.method_card(ratings, results),
    ]


def _no_answers(study: StoredStudy) -> html.Div:
    if study.design.source == "clinic":
        advice = "Answers given beside the bars on the patient page are counted here."
        return empty_state(
            "No answers yet", advice, link_button("Go to the patient page", "/", True)
        )
    first = "Open the study and send" if study.state == "draft" else "Send"
    advice = f"{first} each rater their link. Their answers are counted here as they arrive."
    invite = link_button("Invite raters", study_url(study.id, tab="raters"), primary=True)
    return empty_state("No answers yet", advice, *[invite] * study.design.takes_raters)


def _table5(ratings: Ratings, rater: int | None) -> list[Child]:
    table = table5(ratings, rater)
    return [*cards.table5_view(table, cards.table5_rows(ratings, table), "table5")]


def _exclusion_choice(ratings: Ratings, left_out: tuple[str, ...]) -> dmc.MultiSelect:
    return dmc.MultiSelect(
        id="results-without",
        data=[{"value": name, "label": label} for name, label in ratings.features.items()],
        value=list(left_out),
        placeholder="Also give the rate without…",
        size="xs",
        miw=230,
        **aria(label="Also give the rate without these features"),
    )


def _rater_choice(names: list[str]) -> dmc.Select | None:
    if len(names) < 2:
        return None
    options = {ALL_RATERS: "All raters, pooled"} | {f"rater:{name}": name for name in names}
    return dropdown("results-rater", options, ALL_RATERS, "Whose answers", size="xs")


def report_layout(workspace: Workspace, visit: Visit) -> html.Div:
    study = get_study(workspace.database, visit.params["study_id"])
    ratings = load_ratings(workspace.database, study, _scope(visit.query))
    results, table = analyse(ratings, _left_out(visit.query)), table5(ratings)
    audit_export(workspace.database, visitor().name, study, "report")
    unfinished = " The study is still open, so these results may change." * (study.state == "open")
    today = date.today()
    back = link_button("Back to the results", study_url(study.id, **_carried(visit.query)))
    body = page_body(
        study_title(study),
        cards.headline_card(ratings, results),
        cards.method_card(ratings, results),
        card("Agreement with the model", cards.agreement_chart(ratings, results)),
        *(
            card(
                cards.TABLE5_TITLE,
                *cards.table5_view(part, cards.table5_rows(ratings, part), None, None),
            )
            for part in table.page_widths()
        ),
        *map(cards.section_card, wording.all_sections(ratings, results)),
        cards.comments_card(ratings, limit=None),
        lead=f"{origin(study)}. Reported on {today.day} {today:%B %Y}.{unfinished}",
        actions=[back, print_button()],
    )
    return html.Div(body, className="page study-report")


def register(app: Dash, workspace: Workspace) -> None:
    database = workspace.database
    server: Flask = app.server
    model = State("results-model", "data")

    @app.callback(
        Output("results-table5", "children"),
        Input("results-rater", "value"),
        STUDY_ID,
        model,
        prevent_initial_call=True,
    )
    @allow(COORDINATORS)
    def show_rater(chosen: str, study_id: int, model: str | None) -> list[Child]:
        ratings = load_ratings(database, get_study(database, study_id), Scope(model=model))
        places = {f"rater:{name}": place for place, name in enumerate(ratings.raters)}
        if chosen != ALL_RATERS and chosen not in places:
            return [alert("This rater has been deleted.")]
        return _table5(ratings, places.get(chosen))

    @app.callback(Input("results-without", "value"), STUDY_ID, model, prevent_initial_call=True)
    @allow(COORDINATORS)
    def leave_out(names: list[str], study_id: int, model: str | None) -> None:
        navigate(study_url(study_id, tab="results", model=model, without="\n".join(names) or None))

    @server.get(f"/studies/<int:study_id>/export/<any({', '.join(EXPORTS)}):kind>")
    @allow(COORDINATORS)
    def export_study(study_id: int, kind: str) -> Response:
        study, query = get_study(database, study_id), request.args
        data = export_file(database, visitor().name, study, kind, _scope(query), _left_out(query))
        return download(data, f"{study.name}{EXPORTS[kind].ending}")
