"""A study as files: tables for statisticians, a workbook, and JSON for scripts."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dashboard.studies.method import method_paragraph
from dashboard.studies.ratings import HISTORY_VERDICTS, VERDICTS, Ratings, StudyCase
from dashboard.studies.results import Agreement, Results, Statistic
from dashboard.studies.table5 import class_legend, coded_heading, table5
from dashboard.studies.wording import agreement_text, all_sections, describe_pooling, exclusion_text
from explainers.errors import Refusal
from explainers.spreadsheets import Cell, workbook_file

Row = Sequence[Cell]
ROWS_IN_A_SHEET = 2**20
ABOUT_CASE = ("case", "decoy", "class", "prediction", "risk", "model", "version")
ANSWER = ("feature", "value", "contribution", "verdict", "reason", "comment", "answered_at")


def long_rows(ratings: Ratings, in_order_given: bool = False) -> Iterator[Row]:
    """A row an answer, decoys included, with what the rater was looking at."""
    yield ("rater", *ABOUT_CASE, *ANSWER, "estimate_before", "estimate_after", "what_if")
    answers = ratings.answers if in_order_given else ratings.answers.in_table_order()
    names = list(ratings.features)
    about = [_about(case) for case in ratings.cases]
    bars = [
        {bar.field: (bar.value, bar.contribution) for bar in case.shown.bars} if case.shown else {}
        for case in ratings.cases
    ]
    estimates = {(each.rater, each.case): (each.before, each.after) for each in ratings.estimates}
    for rater, case, feature, verdict, reason, comment, at in answers:
        yield (
            ratings.raters[rater],
            *about[case],
            names[feature],
            *bars[case].get(names[feature], (None, None)),
            HISTORY_VERDICTS[verdict],
            reason,
            comment or None,
            at,
            *estimates.get((rater, case), (None, None)),
            int(ratings.cases[case].what_if),
        )


def rater_rows(ratings: Ratings) -> Iterator[Row]:
    """Each rater's Table 5 below the last, as `importing` reads it."""
    yield ("rater", "case", "class", "prediction", *ratings.features)
    words = np.array([*VERDICTS, None], dtype=object)
    for place, name in enumerate(ratings.raters):
        table = table5(ratings, place)
        verdicts = np.where(table.counts.any(axis=2), table.counts.argmax(axis=2), -1)
        for case, cells in zip(table.cases, words[verdicts].tolist(), strict=True):
            yield (name, *coded_heading(case), *cells)
        if table.cases:
            yield (name, "Sum", None, None, *table.sums)


def pooled_rows(ratings: Ratings) -> Iterator[Row]:
    table = table5(ratings)
    yield ("case", "class", "prediction", *ratings.features)
    yield from table.rows()
    yield ("Sum", None, None, *table.sums)


def table_note(ratings: Ratings) -> str:
    return f"{table5(ratings).legend()} {class_legend(ratings)}"


def workbook(ratings: Ratings, results: Results) -> bytes:
    if len(ratings.answers) >= ROWS_IN_A_SHEET:
        raise Refusal("There are more answers than a worksheet has rows. Export them as CSV.")
    return workbook_file(
        {
            "Table 5": pooled_rows(ratings),
            "By rater": rater_rows(ratings),
            "Results": _result_rows(ratings, results),
            "Answers": long_rows(ratings),
        }
    )


def json_report(ratings: Ratings, results: Results) -> dict[str, Any]:
    between, decoys, shift = results.between_raters, results.decoys, results.estimates
    without = results.without_left_out
    return {
        "study": ratings.name,
        **_agreement(results.overall),
        "raters": len(results.by_rater),
        "cases": results.cases,
        "disagreements_by_feature": {k: each.disagreed for k, each in results.by_feature.items()},
        "raw_agreement": between["raw"].value,
        **{name: between[name].value for name in ("ac1", "kappa", "alpha")},
        "between_raters": {name: each._asdict() for name, each in between.items()},
        "by_feature": {name: _agreement(each) for name, each in results.by_feature.items()},
        "by_model": {name: _agreement(each) for name, each in results.by_model.items()},
        "by_rater": {name: _agreement(each) for name, each in results.by_rater.items()},
        "predicted_rightly": _agreement(results.predicted_rightly),
        "predicted_wrongly": _agreement(results.predicted_wrongly),
        "excluded_afterwards": without and {"features": results.left_out, **_agreement(without)},
        "decoys": decoys
        and {**_agreement(decoys.agreement), "real_minus_decoy": decoys.real_minus_decoy._asdict()},
        "estimates": shift
        and {
            name: value._asdict() if isinstance(value, Statistic) else value
            for name, value in vars(shift).items()
        },
        "method": method_paragraph(ratings, results),
        "credit": ratings.design.credit or None,
    }


def _agreement(agreement: Agreement) -> dict[str, Any]:
    return {
        "ratings": agreement.ratings,
        "agreements": agreement.agreed,
        "rate": agreement.rate,
        "interval": agreement.interval,
        "cannot_judge": agreement.cannot_judge,
    }


def _about(case: StudyCase) -> Row:
    label, *classes = coded_heading(case)
    shown = case.shown
    model = (shown.prediction, shown.model.name, shown.model.version) if shown else (None,) * 3
    return label, int(case.decoy), *classes, *model


def _result_rows(ratings: Ratings, results: Results) -> Iterator[Row]:
    yield ("Study", ratings.name)
    yield ("Agreement", agreement_text(results.overall))
    for section in all_sections(ratings, results):
        yield from ((), (section.title,), section.headers, *section.rows)
    notes = {
        "Models": describe_pooling(results),
        "Exclusion": exclusion_text(ratings, results),
        "Table 5": table_note(ratings),
        "Method": method_paragraph(ratings, results),
        "Credit": ratings.design.credit,
    }
    yield ()
    yield from (note for note in notes.items() if note[1])
