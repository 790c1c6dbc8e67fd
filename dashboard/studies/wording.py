"""A study's results in words: the same on the page, in the terminal and in every export."""

from collections import Counter
from typing import NamedTuple

from dashboard.studies.ratings import DISAGREE, Rating, Ratings, distinct_labels
from dashboard.studies.results import Agreement, Results, Statistic
from explainers.cohorts.text import counted, listed
from explainers.explained import Range

UNDEFINED = "undefined"
VERDICT_WORDS = ("Agree", "Disagree", "Cannot judge")
REASON_WORDS = {
    "direction": "Wrong direction",
    "too_large": "Too large",
    "too_small": "Too small",
    None: "No reason given",
}
COEFFICIENT_WORDS = {"ac1": "Gwet's AC1", "kappa": "Fleiss' kappa", "alpha": "Krippendorff's alpha"}


class Section(NamedTuple):
    title: str
    headers: list[str]
    rows: list[list[str]]
    note: str = ""


def answer_text(rating: Rating) -> str:
    verdict = VERDICT_WORDS[rating.verdict]
    return f"{verdict}: {REASON_WORDS[rating.reason].lower()}" if rating.reason else verdict


def rate_text(rate: float | None) -> str:
    if rate is None:
        return UNDEFINED
    # One disagreement in thousands must not round to unanimity.
    return ">99.9%" if 0.9995 <= rate < 1 else f"{rate:.1%}"


def interval_text(interval: Range | None) -> str:
    return f"{100 * interval[0]:.1f}–{interval[1]:.1%}" if interval else ""


def agreement_text(agreement: Agreement) -> str:
    if agreement.rate is None:
        return "no bar has been judged yet"
    return (
        f"{agreement.agreed:,} of {agreement.ratings:,} ({rate_text(agreement.rate)}; "
        f"approximate 95% interval {interval_text(agreement.interval)})"
    )


def exclusion_text(ratings: Ratings, results: Results) -> str:
    if results.without_left_out is None:
        return ""
    left_out = listed(ratings.features[name] for name in results.left_out)
    return (
        f"Leaving out {left_out}, an exclusion made after seeing the answers: "
        f"{agreement_text(results.without_left_out)}. {ratings.design.remark}"
    ).strip()


def by_feature(ratings: Ratings, results: Results) -> dict[str, Agreement]:
    labels = distinct_labels(list(ratings.features.values()))
    return dict(zip(labels, results.by_feature.values(), strict=True))


def label_by_model(ratings: Ratings, results: Results) -> dict[str, Agreement]:
    return {
        f"{ratings.models[reference].title} ({reference})": agreement
        for reference, agreement in results.by_model.items()
    }


def describe_pooling(results: Results) -> str:
    """Empty unless the answers are about several model versions."""
    return f"Pooled over {len(results.by_model)} model versions" if results.by_model else ""


def by_prediction(results: Results) -> dict[str, Agreement]:
    """Empty when no case has a known outcome."""
    groups = {
        "Predicted rightly": results.predicted_rightly,
        "Predicted wrongly": results.predicted_wrongly,
    }
    return groups if any(group.ratings for group in groups.values()) else {}


def by_rater(results: Results) -> dict[str, Agreement]:
    """Empty for one rater, whose figures are the overall ones."""
    return results.by_rater if len(results.by_rater) > 1 else {}


def agreement_sections(ratings: Ratings, results: Results) -> list[Section]:
    tables = {
        "feature": by_feature(ratings, results),
        "model version": label_by_model(ratings, results),
        "prediction": by_prediction(results),
        "rater": by_rater(results),
    }
    headers = ["Agreed", "Rate", "95% interval", "Cannot judge"]
    return [
        Section(
            f"Agreement by {kind}",
            [kind.capitalize(), *headers],
            [
                [
                    label,
                    f"{each.agreed:,} of {each.ratings:,}",
                    rate_text(each.rate),
                    interval_text(each.interval),
                    f"{each.cannot_judge:,}",
                ]
                for label, each in groups.items()
            ],
        )
        for kind, groups in tables.items()
        if groups
    ]


def further_sections(ratings: Ratings, results: Results) -> list[Section]:
    sections = [_between(results), _reasons(ratings), _decoys(results), _estimates(results)]
    return [section for section in sections if section]


def all_sections(ratings: Ratings, results: Results) -> list[Section]:
    return agreement_sections(ratings, results) + further_sections(ratings, results)


def _number(label: str, statistic: Statistic, layout: str = "{:z.3f}", scale: int = 1) -> list[str]:
    def written(value: float) -> str:
        return layout.format(scale * value).replace("-", "−")

    value = UNDEFINED if statistic.value is None else written(statistic.value)
    return [label, value, " to ".join(map(written, statistic.interval or ()))]


def _rate(label: str, rate: float | None, interval: Range | None) -> list[str]:
    return [label, rate_text(rate), interval_text(interval)]


def _statistics(title: str, rows: list[list[str]], note: str) -> Section:
    return Section(title, ["Measure", "Value", "95% interval"], rows, note)


def _between(results: Results) -> Section:
    between = results.between_raters
    rows = [_rate("Raw agreement", *between["raw"])]
    rows += [_number(label, between[name]) for name, label in COEFFICIENT_WORDS.items()]
    note = (
        "Whether raters give the same answer, which is a different question from whether they "
        "agree with the model. Where nearly all answers are alike, kappa and alpha can be low "
        "despite high raw agreement, so read the four together."
    )
    if between["raw"].value is None:
        note = "These need two raters who have judged the same bar."
    elif between["kappa"].value is None:
        note = "Kappa and alpha are undefined because every answer is the same."
    return _statistics("Agreement between raters", rows, note)


def _reasons(ratings: Ratings) -> Section | None:
    answers = ratings.real_answers
    against = answers[answers.verdict == DISAGREE]
    if not any(against.reason):
        return None
    counts = Counter(zip(against.feature.tolist(), against.reason, strict=True))
    rows = [
        [label, *(f"{counts[place, reason]:,}" for reason in REASON_WORDS)]
        for place, label in enumerate(ratings.features.values())
        if place in against.feature
    ]
    return Section("Why raters disagreed", ["Feature", *REASON_WORDS.values()], rows)


def _decoys(results: Results) -> Section | None:
    if results.decoys is None:
        return None
    groups = {"Real cases": results.overall, "Decoy cases": results.decoys.agreement}
    rows = [
        _rate(f"{label}: {each.agreed:,} of {each.ratings:,} agreed", each.rate, each.interval)
        for label, each in groups.items()
    ]
    rows.append(
        _number("Real minus decoy, points", results.decoys.real_minus_decoy, "{:+z.1f}", 100)
    )
    note = "A difference near zero means that raters accepted altered bars as readily as real ones."
    return _statistics("Real against decoy bars", rows, note)


def _estimates(results: Results) -> Section | None:
    if (shift := results.estimates) is None:
        return None
    rows = [
        _number("After minus before, points", shift.shift, "{:+z.1f}", 100),
        _number("Shift in either direction, points", shift.absolute_shift, "{:.1f}", 100),
        _number("Movement towards the model, points", shift.towards_model, "{:+z.1f}", 100),
        _number("Brier score before", shift.brier_before),
        _number("Brier score after", shift.brier_after),
        _number("Change in Brier score", shift.brier_change, "{:+z.3f}"),
        _number("The model's Brier score", shift.brier_model),
    ]
    note = (
        f"Means over {counted(shift.pairs, 'pair')} of estimates on real cases. The Brier score "
        "is the squared error against the real outcome, so lower is better. It describes these "
        "cases only, which need not be typical of a clinic."
    )
    return _statistics("Raters' own estimates", rows, note)
