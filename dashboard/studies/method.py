"""The paragraph that states a study's method, from its design and from what was really done."""

from collections import Counter

from dashboard.studies.ratings import Ratings
from dashboard.studies.results import Results
from explainers.cohorts.text import counted
from explainers.explained import ModelStamp


def method_paragraph(ratings: Ratings, results: Results) -> str:
    sentences = [
        f"{counted(len(results.by_rater), 'rater')} judged the contributions of "
        f"{counted(len(ratings.features), 'feature')} in {counted(results.cases, 'case')}.",
        _cases(ratings),
        _models(ratings),
        *_procedure(ratings),
        "Agreement is the share of “agree” among the answers “agree” and “disagree”; "
        f"“cannot judge” ({counted(results.overall.cannot_judge, 'answer')}) is counted apart.",
        *_statistics(results),
    ]
    return " ".join(sentence for sentence in sentences if sentence)


def _cases(ratings: Ratings) -> str:
    design = ratings.design
    if design.source == "clinic":
        return "Clinicians chose the cases themselves, and may have known their outcomes."
    if design.source == "import":
        return "The answers were collected elsewhere and imported as a table."
    real = [case for case in ratings.cases if not case.decoy]
    deleted = design.plan.cases - len(real)
    later = f" Of these, {deleted} {'was' if deleted == 1 else 'were'} deleted." * (deleted > 0)
    if design.source == "list":
        return f"The coordinator listed {counted(design.plan.cases, 'case')}.{later}"
    rightly = Counter(case.predicted_rightly for case in real)
    return (
        f"From patients held out of training, {design.plan.cases} were drawn at random (seed "
        f"{design.plan.seed}), evenly over the four pairs of outcome and prediction and preferring "
        f"patients whose values differ.{later} By design, {rightly[False]} of {len(real)} are "
        "predicted wrongly."
    )


def _models(ratings: Ratings) -> str:
    shown = [case.shown for case in ratings.cases if case.shown]
    used = dict.fromkeys(f"{each.method.upper()} for {_named(each.model)}" for each in shown)
    return f"Contributions were computed by {' and by '.join(used)}." if used else ""


def _named(model: ModelStamp) -> str:
    synthetic = "; synthetic patients, for demonstration" * model.synthetic
    return f"the model “{model.title}” (version {model.version}{synthetic})"


def _procedure(ratings: Ratings) -> list[str]:
    design = ratings.design
    if design.source == "import":
        return []
    sentences = ["To agree was to accept both the direction and the size of a contribution."]
    if design.takes_raters:
        sentences.append(
            "Each rater saw the cases in their own random order, without the outcomes or other "
            "raters' answers."
        )
    if design.plan.estimates:
        sentences.append(
            "Raters locked their own estimate of the risk before seeing the model, and estimated "
            "again after judging its contributions."
        )
    if decoys := int(ratings.decoy.sum()):
        sentences.append(
            f"With their consent they also saw {counted(decoys, 'decoy case')}, in which every "
            "contribution was moved to another value; decoys count only in the comparison with "
            "real cases."
        )
    return sentences


def _statistics(results: Results) -> list[str]:
    several = len(results.by_rater) > 1
    sentences = [
        f"Approximate 95% intervals are percentiles of {results.draws:,} bootstrap draws that "
        f"resample {'both cases and raters' if several else 'cases'}; for a rate, they are widened "
        "to the Wilson interval where that reaches further."
    ]
    if results.decoys:
        sentences.append("Real minus decoy agreement is likewise widened to Newcombe's interval.")
    if not several:
        return [*sentences, "They do not reflect how another rater might answer."]
    if len(results.by_rater) < 10:
        sentences.append("With fewer than ten raters they tend to be too narrow.")
    if results.between_raters["raw"].value is not None:
        sentences.append(
            "Agreement between raters takes each contribution as a subject and “cannot judge” as "
            "missing; its intervals resample cases."
        )
    return sentences
