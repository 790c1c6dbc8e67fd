"""`ime reproduce`: the paper's experiments, beside its printed figures."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dashboard.cli.common import (
    NEW_FILE,
    comma_list,
    format_option,
    json_text,
    progress_bar,
    table_text,
    tell,
)
from explainers.experiments.paper import PAPER_DATASETS, PAPER_LEARNERS
from explainers.learners import LEARNERS

if TYPE_CHECKING:
    from explainers.experiments.concepts import SyntheticConcept
    from explainers.experiments.tables import QualityResult

HARDWARE = (
    "Ours are CPU seconds of one run on one core. The paper's are means of ten runs in Java on "
    "2008 hardware (2.4 GHz), with other implementations of the learners."
)


def _names(text: str) -> list[str]:
    if not (names := comma_list(text)):
        raise click.BadParameter("Name at least one.")
    return names


def _concepts(context: click.Context, option: click.Parameter, text: str) -> list[SyntheticConcept]:
    from explainers.experiments.concepts import get_concept

    return list(dict.fromkeys(map(get_concept, _names(text))))


def _learners(context: click.Context, option: click.Parameter, text: str) -> list[str]:
    choice = click.Choice(list(LEARNERS), case_sensitive=False)
    return list(dict.fromkeys(choice.convert(name, option, context) for name in _names(text)))


def _experiment_options[Command: Callable[..., Any]](function: Command) -> Command:
    options = [
        click.option(
            "--datasets",
            "concepts",
            metavar="A,B",
            default=",".join(PAPER_DATASETS),
            callback=_concepts,
            help=f"By default the paper's: {', '.join(PAPER_DATASETS)}. There is also monk1.",
        ),
        click.option(
            "--learners",
            metavar="A,B",
            default=",".join(PAPER_LEARNERS),
            callback=_learners,
            help=f"From {', '.join(LEARNERS)}. By default the paper's five.",
        ),
        click.option(
            "--seed",
            type=click.IntRange(0, 2**32 - 1),
            metavar="N",
            default=0,
            help="Decides the data and the learners' random choices. By default 0.",
        ),
        format_option("table", "json"),
    ]
    for option in reversed(options):
        function = option(function)
    return function


@click.group("reproduce")
def command() -> None:
    """Run the IME paper's experiments on its artificial data sets."""


@command.command()
@_experiment_options
@click.option(
    "--figure", type=NEW_FILE, help="Also draw Fig. 1, as an HTML file that works offline."
)
def table3(
    concepts: list[SyntheticConcept],
    learners: list[str],
    seed: int,
    output_format: str,
    figure: Path | None,
) -> None:
    """Brier score, and distance from the optimal explanation. Lower is better in both."""
    from explainers.experiments.tables import compute_table_3

    if figure and (figure.suffix.lower() not in (".html", ".htm") or not figure.parent.is_dir()):
        raise click.BadParameter(
            "Name an .html file in a folder that exists.", param_hint="--figure"
        )
    with progress_bar() as progress:
        cells = compute_table_3(concepts, learners, seed, progress)
    click.echo(json_text(list(map(asdict, cells))) if output_format == "json" else _report(cells))
    if figure:
        _draw(cells, figure)


@command.command()
@_experiment_options
def table6(
    concepts: list[SyntheticConcept], learners: list[str], seed: int, output_format: str
) -> None:
    """Running times. Seconds to fit the sub-models and explain one instance, or all 1,000."""
    from explainers.experiments.tables import compute_table_6

    with progress_bar() as progress:
        cells = compute_table_6(concepts, learners, seed, progress)
    if output_format == "json":
        click.echo(json_text(list(map(asdict, cells))))
        tell(HARDWARE)
        return
    headers = ["Data set", "Learner", "One", "Paper", "All 1,000", "Paper", "One, once fitted"]
    rows = [
        [
            c.dataset,
            c.learner,
            *_figures(2, c.one, c.paper_one, c.all, c.paper_all),
            *_figures(3, c.once_fitted),
        ]
        for c in cells
    ]
    click.echo(f"{table_text(rows, headers)}\n\n{HARDWARE}")


def _report(cells: Sequence[QualityResult]) -> str:
    from explainers.experiments.tables import TOLERANCE

    headers = ["Data set", "Learner", "Brier", "Paper", "Distance", "Paper", "Differs"]
    rows = [
        [
            c.dataset,
            c.learner,
            *_figures(3, c.brier, c.paper_brier, c.distance, c.paper_distance),
            c.difference,
        ]
        for c in cells
    ]
    table = table_text(rows, headers)
    compared = [cell.difference for cell in cells if cell.paper_distance is not None]
    if not compared:
        return table
    return (
        f"{table}\n\nDistances within {TOLERANCE} of the paper's: {compared.count('')} of "
        f"{len(compared)}. Better: {compared.count('better')}. Worse: {compared.count('worse')}."
    )


def _figures(decimals: int, *numbers: float | None) -> list[str]:
    return ["" if number is None else f"{number:.{decimals}f}" for number in numbers]


def _draw(cells: Sequence[QualityResult], path: Path) -> None:
    from plotly.io import write_html

    from dashboard.figures.quality import quality_figure

    write_html(quality_figure(cells), path, config={"displayModeBar": False})
    tell(f"Fig. 1 is in {path}.")
