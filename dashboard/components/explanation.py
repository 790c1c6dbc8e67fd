"""An explained patient in three cards: the risk, the bars and the interactions."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from dash import html

from dashboard.components.graph import contribution_chart
from dashboard.components.layout import Child, card, note
from dashboard.components.widgets import InteractionList
from dashboard.figures.contributions import is_uncertain
from dashboard.figures.icon_array import icon_array
from dashboard.figures.wording import in_hundred, percent, points
from explainers.explained import Bar, ExplainedPatient, Interaction

CHART = "contributions"
INTERACTIONS = "Values that interact"
MOST_INTERACTIONS = 20


def risk_card(shown: ExplainedPatient) -> html.Section:
    figure, headline, context = (_risk_words if shown.model.absolute_risk else _score_words)(shown)
    caution = "A research estimate, not a basis for treatment."
    if shown.model.synthetic:
        caution = "Synthetic, for demonstration, and not a basis for treatment."
    words = html.Div([html.H2(headline), html.P(context), html.P(caution)])
    filled = round(100 * shown.prediction)
    icons = html.Img(src=icon_array(filled), alt=f"{filled} of 100 dots are filled")
    return html.Section(
        [html.Div(figure, className="figure"), words, icons if shown.model.absolute_risk else None],
        id="risk",
        className="card risk",
    )


def contribution_card(shown: ExplainedPatient, panel: Child = None) -> html.Section:
    noun = outcome_noun(shown)
    chart = contribution_chart(shown.bars, noun, "Contributions in percentage points", id=CHART)
    head = html.Div([html.H2(contribution_title(shown)), note(_legend(shown))])
    footer = html.Div([note(_footnote(shown)), _how_to_read(noun)], className="foot")
    return html.Section([head, chart, panel, footer], className="card contributions")


def interaction_card(shown: ExplainedPatient) -> html.Section:
    return card(INTERACTIONS, interaction_list(shown), aside="Largest first")


def interaction_list(shown: ExplainedPatient) -> InteractionList | html.Div:
    if rows := interaction_rows(shown.bars, shown.interactions, outcome_noun(shown)):
        return InteractionList("interactions", CHART, rows)
    why = "It takes two known values to interact."
    if shown.method == "explain":
        why = "EXPLAIN looks at one value at a time, so it finds no interactions."
    return html.Div(note(why), id="interactions")


def outcome_noun(shown: ExplainedPatient) -> str:
    return "risk" if shown.model.absolute_risk else "score"


def written(shown: ExplainedPatient, probability: float) -> str:
    """A risk is a percentage; a score is not."""
    return percent(probability) if shown.model.absolute_risk else in_hundred(probability)


def contribution_title(shown: ExplainedPatient) -> str:
    noun, prediction = outcome_noun(shown), written(shown, shown.prediction)
    if shown.method == "explain":
        return f"What each value adds to all the others in the {noun} of {prediction}"
    return f"What moves the {noun} from {written(shown, shown.prior)} to {prediction}"


def _risk_words(shown: ExplainedPatient) -> tuple[str, str, str]:
    outcome, count = shown.model.outcome, in_hundred(shown.prediction)
    many = {"<1": "Fewer than 1", ">99": "More than 99"}.get(count, f"About {count}")
    return (
        percent(shown.prediction),
        f"{many} in 100 {outcome.people} like this {outcome.phrase}",
        f"{_likely(shown)}Across the whole cohort it is {in_hundred(shown.prior)} in 100.",
    )


def _score_words(shown: ExplainedPatient) -> tuple[str, str, str]:
    return (
        in_hundred(shown.prediction),
        f"{shown.model.outcome.event}: a score from 0 to 100, not a risk",
        f"{_likely(shown)}The cohort's average is {in_hundred(shown.prior)}. Its controls were "
        "sampled, so the score ranks patients and overstates how many have the event.",
    )


def _likely(shown: ExplainedPatient) -> str:
    if shown.range is None:
        return ""
    return f"Likely range {in_hundred(shown.range[0])}–{in_hundred(shown.range[1])}. "


def _legend(shown: ExplainedPatient) -> str:
    parts = ["Bar: contribution in percentage points", "┃ the value alone"]
    if any(bar.range for bar in shown.bars):
        parts += ["grey line: 90% range", "pale bar: direction uncertain"]
    return "  ·  ".join(part.replace(" ", "\N{NO-BREAK SPACE}") for part in parts)


def _footnote(shown: ExplainedPatient) -> str:
    total = f"The bars add up to {points(shown.prediction - shown.prior)}."
    parts = [total if shown.method == "ime" else "These bars need not add up."]
    parts.append("They describe the model, not causes.")
    if unknown := [shown.labels[name] for name, value in shown.values.items() if value is None]:
        parts.append(f"Unknown, so without a bar: {', '.join(unknown)}.")
    if shown.sampled:
        error = max((bar.sampling_error or 0 for bar in shown.bars), default=0)
        parts.append(
            f"Estimated from a sample of subsets: sampling error up to ± {100 * error:.1f}."
        )
    if shown.marginals == "perturb":
        parts.append("Values were left out by swapping in other patients', not by refitting.")
    return " ".join(parts)


@cache
def _how_to_read(noun: str) -> html.Details:
    advice = [
        f"Start from the cohort's {noun}. Each bar moves it up or down, and together they end at "
        "this patient's. The shares come from the model's answers for combinations of values.",
        "The upright mark is what that value says when nothing else is known. Where it lies far "
        "from the bar's end, the value overlaps with others or is strengthened by them.",
        "The grey line shows how far the bar might move had the model learnt from another cohort "
        "of this size. It does not say that the model is right.",
        f"A bar is not the effect of changing that value: treating it need not change the {noun}.",
    ]
    return html.Details(
        [html.Summary("How to read this"), html.Ul([html.Li(line) for line in advice])],
        className="no-print",
    )


def interaction_rows(
    bars: Sequence[Bar], interactions: Sequence[Interaction], noun: str
) -> list[dict[str, Any]]:
    """What an InteractionList shows. `noun` names the prediction: "risk", "probability"."""
    places = {bar.field: place for place, bar in enumerate(bars)}

    def row(interaction: Interaction) -> dict[str, Any]:
        members, likely = [places[name] for name in interaction.features], interaction.range
        return {
            "bars": members,
            "phrases": [bars[place].phrase for place in members],
            "reading": reading(interaction, [bars[place].alone for place in members], noun),
            "value": points(interaction.value),
            "margin": f"± {50 * (likely[1] - likely[0]):.1f}" if likely else "",
            "raises": interaction.value > 0,
            "uncertain": is_uncertain(likely),
        }

    return [row(interaction) for interaction in interactions[:MOST_INTERACTIONS]]


def reading(interaction: Interaction, alone: list[float], noun: str) -> str:
    """An interaction in plain words, given what its values do alone."""
    raises = interaction.value > 0
    if is_uncertain(interaction.range):
        return "Uncertain: could be chance"
    if len(alone) > 2:
        smaller = "pairs" if len(alone) == 3 else "smaller groups"
        return f"{'Raises' if raises else 'Lowers'} the {noun} beyond what their {smaller} explain"
    if alone[0] * alone[1] <= 0:
        return f"Together they give a {'higher' if raises else 'lower'} {noun} than their sum"
    verb, opposite = ("raise", "lower") if alone[0] > 0 else ("lower", "raise")
    together = sum(alone) + interaction.value
    if points(together) == points(0):
        return f"Cancel out: each alone {verb}s the {noun}, but together they do not"
    if together * alone[0] < 0:
        return f"Reverse: each alone {verb}s the {noun}, but together they {opposite} it"
    if raises == (alone[0] > 0):
        return f"Reinforce: together they {verb} the {noun} more than their sum"
    return f"Overlap: together they {verb} the {noun} less than their sum"
