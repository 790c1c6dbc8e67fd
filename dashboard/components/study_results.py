"""A study's results as cards, for its page, its printed report and the clinic's evaluations."""

from collections.abc import Callable, Mapping
from datetime import datetime

from dash import html

from dashboard.components.downloads import download_link
from dashboard.components.graph import graph
from dashboard.components.layout import card, note
from dashboard.components.light_table import Cell, LightTable, moment, styled
from dashboard.components.page import address
from dashboard.components.widgets import Chart
from dashboard.figures.agreement import RateRow, agreement_figure
from dashboard.studies import wording
from dashboard.studies.files import EXPORTS
from dashboard.studies.method import method_paragraph
from dashboard.studies.ratings import Ratings, StudyCase
from dashboard.studies.results import Agreement, Results
from dashboard.studies.table5 import Table5, class_words
from explainers.cohorts.text import counted

CaseCells = Callable[[StudyCase], list[Cell]]
TABLE5_TITLE = "Answers by case (Table 5)"
ROWS_AT_FIRST = 25  # so that what follows a long table is found
FEATURES_WRITTEN_ACROSS = 9  # more have their names turned upright
MOST_RATERS_CHARTED = 20  # more would not fit a printed page; their table has them all


def headline_card(ratings: Ratings, results: Results) -> html.Section:
    overall = results.overall
    facts = [
        f"Approximate 95% interval {wording.interval_text(overall.interval)}"
        if overall.interval
        else "",
        counted(len(results.by_rater), "rater"),
        counted(results.cases, "case"),
        wording.describe_pooling(results),
        f"{overall.cannot_judge:,} “cannot judge”, counted apart" * (overall.cannot_judge > 0),
    ]
    exclusion = wording.exclusion_text(ratings, results)
    words = [
        html.H2(f"Agreed with {overall.agreed:,} of {counted(overall.ratings, 'bar')} judged"),
        html.P(" · ".join(filter(None, facts))),
        html.P(exclusion) if exclusion else None,
    ]
    figure = "–" if overall.rate is None else wording.rate_text(overall.rate)
    return html.Section(
        [html.Div(figure, className="figure"), html.Div(words)],
        id="agreement",
        className="card headline",
    )


def agreement_chart(ratings: Ratings, results: Results) -> Chart:
    groups = {
        "": {"All answers": results.overall},
        "By feature": wording.by_feature(ratings, results),
        "By model version": results.by_model,
        "By prediction": wording.by_prediction(results),
        "By rater": wording.by_rater(results) if _charts_raters(results) else {},
    }
    rows = {title: _rate_rows(group) for title, group in groups.items() if group}
    figure = agreement_figure(rows, results.overall.rate)
    return graph(figure, "Agreement by feature, prediction and rater. The tables give its figures.")


def tables_summary(results: Results) -> str:
    return "As tables" if _charts_raters(results) else "As tables, and by rater"


def _charts_raters(results: Results) -> bool:
    return len(results.by_rater) <= MOST_RATERS_CHARTED


def section_table(section: wording.Section, limit: int | None = ROWS_AT_FIRST) -> LightTable:
    return LightTable(section.title, section.headers, section.rows, kind="figures", limit=limit)


def section_card(section: wording.Section) -> html.Section:
    table = section_table(section, limit=None)
    return card(section.title, table, note(section.note) if section.note else None)


def table5_rows(
    ratings: Ratings, table: Table5, heading: CaseCells | None = None
) -> list[list[Cell]]:
    """`heading` replaces the cells of a case's name and outcome."""

    def row(case: StudyCase, cells: list[str], counts: list[list[int]]) -> list[Cell]:
        words = class_words(ratings, case)
        first = heading(case) if heading else [case.label, words[case.outcome]]
        return [*first, words[case.predicted], *map(_marked, cells, counts, strict=True)]

    return list(map(row, table.cases, table.cells(), table.counts.tolist(), strict=True))


def table5_view(
    table: Table5, rows: list[list[Cell]], id: str | None, limit: int | None = ROWS_AT_FIRST
) -> list[LightTable | html.P]:
    headers = ["Case", "Outcome", "Prediction", *table.features.values()]
    footer: list[Cell] = ["Sum", None, None, *(f"{total:,}" for total in table.sums)]
    kind = "table5 upright" if len(table.features) > FEATURES_WRITTEN_ACROSS else "table5"
    drawn = LightTable("Table 5", headers, rows, id=id, footer=footer, kind=kind, limit=limit)
    return [drawn, note(table.legend())]


def comments_card(ratings: Ratings, limit: int | None = ROWS_AT_FIRST) -> html.Section | None:
    answers, labels = ratings.real_answers, list(ratings.features.values())
    rows: list[list[Cell]] = [
        [
            ratings.cases[each.case].label,
            labels[each.feature],
            ratings.raters[each.rater],
            wording.answer_text(each),
            each.comment,
        ]
        for each in answers[answers.comment != ""].in_table_order()
    ]
    headers = ["Case", "Feature", "Rater", "Answer", "Comment"]
    return card("Comments", LightTable("Comments", headers, rows, limit=limit)) if rows else None


def answers_card(ratings: Ratings) -> html.Section:
    labels = list(ratings.features.values())
    rows: list[list[Cell]] = [
        [
            labels[each.feature],
            ratings.raters[each.rater],
            wording.answer_text(each),
            each.comment,
            moment(datetime.fromisoformat(each.at)) if each.at else None,
        ]
        for each in ratings.answers.in_table_order()
    ]
    headers = ["Feature", "By", "Answer", "Comment", "When"]
    return card("Answers", LightTable("Answers", headers, rows, id="case-answers"))


def method_card(ratings: Ratings, results: Results) -> html.Section:
    paragraphs = [method_paragraph(ratings, results), ratings.design.credit]
    return card(
        "Method", html.Div([html.P(text) for text in paragraphs if text], className="prose")
    )


def export_links(path: str, has_history: bool = True, /, **query: object) -> list[html.A]:
    return [
        download_link(export.label, address(f"{path}/{kind}", **query))
        for kind, export in EXPORTS.items()
        if has_history or kind != "history"
    ]


def _rate_rows(group: Mapping[str, Agreement]) -> list[RateRow]:
    return [
        RateRow(label, each.rate, each.interval, _counts(each)) for label, each in group.items()
    ]


def _counts(each: Agreement) -> str:
    if each.rate is None:
        return "not judged"
    return f"<b>{wording.rate_text(each.rate)}</b>  {each.agreed:,} of {each.ratings:,}"


def _marked(cell: str, counts: list[int]) -> Cell:
    """Among many raters nearly every bar has a dissenter, so only half or more stand out."""
    agreed, disagreed, _ = counts
    if disagreed:
        return styled(cell, "disagreed") if disagreed >= agreed else cell
    return styled(cell, "agreed") if agreed else cell
