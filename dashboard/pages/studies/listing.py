"""All studies, and the import of a table of answers."""

from pathlib import PurePath

import dash_mantine_components as dmc
from dash import Dash, Input, Output, State, ctx, html, no_update

from dashboard.access.roles import COORDINATORS, allow, visitor
from dashboard.components.downloads import download_link
from dashboard.components.layout import Child, alert, card, link_button, note, page_body
from dashboard.components.light_table import Cell, LightTable, link, moment, styled
from dashboard.components.page import Visit, navigate
from dashboard.components.widgets import FileDrop
from dashboard.pages.studies.frame import origin, study_title, study_url
from dashboard.studies.example import EXAMPLE_ID
from dashboard.studies.import_columns import AmbiguousColumns, ColumnKind
from dashboard.studies.importing import Imported, import_study, read_table5
from dashboard.studies.loading import catalogue
from dashboard.studies.store import Size, StoredStudy
from dashboard.workspace import Workspace
from explainers.errors import Refusal


def layout(workspace: Workspace, visit: Visit) -> html.Div:
    headers = ["Study", "State", "Source", "Cases", "Raters", "Answers", "Created"]
    rows = [_row(study, size) for study, size in catalogue(workspace.database)]
    return page_body(
        "Studies",
        card(None, LightTable("Studies", headers, rows, id="studies-table")),
        _import_card(),
        lead="Ask experts whether they agree with a model's explanations, as the paper did.",
        actions=link_button("New study", "/studies/new", primary=True),
    )


def _row(study: StoredStudy, size: Size) -> list[Cell]:
    return [
        link(study_title(study), study_url(study.id)),
        styled(study.state.title(), f"state {study.state}"),
        origin(study),
        *(f"{count:,}" for count in (size.cases, size.raters, size.answers)),
        None if study.design.source == "clinic" else moment(study.created_at),
    ]


def _import_card() -> html.Section:
    advice = note(
        "A row for each case, with the columns case, class and prediction (1 for the event, 2 for "
        "none) and one for each feature, holding agree or disagree. For several raters, add a "
        "column named rater, or give each a sheet of their own."
    )
    naming = [
        dmc.TextInput(id="import-name", label="Name for the imported study", className="grows"),
        dmc.Button("Import", id="import-save", variant="default"),
    ]
    kinds = [dmc.Radio(value=kind, label=kind.title()) for kind in ("features", "raters")]
    column_choice = dmc.RadioGroup(
        dmc.Group(kinds, mt=4), id="import-columns", label="The columns of answers are"
    )
    form = [
        advice,
        FileDrop("import-upload", "CSV or Excel, laid out as Table 5"),
        html.Div(id="import-message"),
        html.Div(column_choice, id="import-columns-choice", hidden=True),
        html.Div(html.Div(naming, className="study-row"), id="import-naming", hidden=True),
    ]
    example = download_link("An example file", study_url(EXAMPLE_ID, "export/table5"), "link")
    return card(
        "Answers collected elsewhere", html.Div(form, className="study-form"), aside=example
    )


def register(app: Dash, workspace: Workspace) -> None:
    def read(file: dict[str, str], column_kind: ColumnKind | None) -> Imported:
        if "error" in file:
            raise Refusal(file["error"])
        upload = workspace.uploads.get(file["token"])
        return read_table5(upload.data, upload.name, column_kind)

    @app.callback(
        Output("import-message", "children"),
        Output("import-naming", "hidden"),
        Output("import-name", "value"),
        Output("import-columns", "value"),
        Output("import-columns-choice", "hidden"),
        Input("import-upload", "file"),
        Input("import-columns", "value"),
        running=[(Output("import-save", "disabled"), True, False)],
        prevent_initial_call=True,
    )
    @allow(COORDINATORS)
    def preview_import(
        file: dict[str, str], column_kind: ColumnKind | None
    ) -> tuple[Child, bool, object, ColumnKind | None, bool]:
        is_new_file = "import-upload.file" in ctx.triggered_prop_ids
        column_kind = None if is_new_file else column_kind
        name = PurePath(file.get("name", "")).stem if is_new_file else no_update
        try:
            imported = read(file, column_kind)
        except AmbiguousColumns as question:
            return alert(f"{question} Choose which below.", "warning"), True, name, None, False
        except Refusal as refusal:
            return alert(str(refusal)), True, name, column_kind, column_kind is None
        summary, *details = imported.describe_contents()
        lines = html.Ul([html.Li(line) for line in (*details, *imported.notices)])
        preview = alert([html.B(summary), lines], "info")
        return preview, False, name, imported.column_kind, imported.column_kind is None

    @app.callback(
        Output("import-name", "error"),
        Input("import-save", "n_clicks"),
        State("import-upload", "file"),
        State("import-name", "value"),
        State("import-columns", "value"),
        running=[(Output("import-save", "loading"), True, False)],
        prevent_initial_call=True,
    )
    @allow(COORDINATORS)
    def save(
        _: int, file: dict[str, str], name: str | None, column_kind: ColumnKind | None
    ) -> str | None:
        try:
            ratings = read(file, column_kind).ratings
            study = import_study(workspace.database, visitor().name, name or "", ratings)
        except Refusal as refusal:
            return str(refusal)
        navigate(study_url(study.id))
        return None
