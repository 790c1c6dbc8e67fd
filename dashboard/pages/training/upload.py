"""Step 1: the cohort's file, and a schema if the user has one."""

from dash import Dash, Input, Output, State, ctx, html
from dash.exceptions import PreventUpdate

from dashboard.access.roles import COORDINATORS, allow
from dashboard.components.layout import Child, Children, alert, note
from dashboard.components.page import address, navigate, query_of
from dashboard.components.widgets import COHORT_HINT, FileDrop
from dashboard.pages.training.draft import Uploaded
from dashboard.pages.training.parts import step
from dashboard.workspace import Workspace
from explainers.cohorts.text import shortened


def cohort_step(
    uploaded: Uploaded | None = None, problem: Child = None, has_schema: bool = False
) -> html.Section:
    found: Children = None
    if uploaded:
        size = html.Span(id="train-file-size")  # step 2 fills it, as the sheet may change
        found = [shortened(uploaded.upload.name), size, " · with your schema" * has_schema]
    elif has_schema and not problem:
        found = "Your schema has arrived. Now add the patients."
    cohort = [
        html.H3("Patients"),
        FileDrop("train-upload", COHORT_HINT),
        note(
            "One row for each patient: what was known at the start, such as age and grade, "
            "and a column that says what happened."
        ),
    ]
    schema = [
        html.H3("Schema (optional)"),
        FileDrop("train-schema-upload", "A schema.toml that you saved in step 3 and edited"),
        note("Without one, the features and their bands are worked out from the file."),
    ]
    forget = html.Button(
        "Go on without the schema", id="train-no-schema", className="link", hidden=not has_schema
    )
    return step(
        1,
        "Cohort",
        html.Div([html.Div(cohort), html.Div([*schema, forget])], className="train-drops"),
        html.Div(problem, id="train-upload-message"),
        aside=html.Span(found, id="train-file-summary"),
    )


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        Output("train-upload-message", "children"),
        Input("train-upload", "file"),
        Input("train-schema-upload", "file"),
        Input("train-no-schema", "n_clicks"),
        State("location", "search"),
        prevent_initial_call=True,
    )
    @allow(COORDINATORS)
    def take_file(_: object, __: object, ___: object, search: str | None) -> Child:
        arrived = ctx.triggered[0]["value"]
        if not arrived:
            raise PreventUpdate
        query = query_of(search)
        if ctx.triggered_id == "train-no-schema":
            query.pop("schema", None)
        elif "error" in arrived:
            return alert(arrived["error"])
        else:
            query["file" if ctx.triggered_id == "train-upload" else "schema"] = arrived["token"]
        navigate(address("/train", **query))
        return None
