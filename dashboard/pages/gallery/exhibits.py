"""What the scenes of artificial concepts draw. Instances are picked by their values alone."""

import numpy as np

from dashboard.pages.gallery.artificial import Learnt, first_row, instances
from dashboard.pages.gallery.panels import Chart, Exhibit
from explainers.experiments import baselines
from explainers.explained import Bar


def _three_ways(learnt: Learnt, row: int) -> Exhibit:
    charts = learnt.ime(row), learnt.explain(row), learnt.optimal(row)
    return Exhibit(learnt.setting(row), charts, explore=learnt.address(row))


def disjunction(tree: Learnt) -> Exhibit:
    return _three_ways(tree, first_row(tree.concept, I1=1, I2=1, I3=0))


def _monk_row(learnt: Learnt) -> int:
    return first_row(learnt.concept, A1=1, A2=1, A5=1)


def two_learners(network: Learnt, bayes: Learnt) -> Exhibit:
    row = _monk_row(network)
    charts = network.ime(row, network.title), bayes.ime(row, bayes.title)
    return Exhibit(network.setting(row, "Two learners"), charts, explore=network.address(row))


def sphere_corner(svm: Learnt) -> Exhibit:
    from_centre = abs(instances(svm.concept).X[["I1", "I2", "I3"]] - 0.5)
    return _three_ways(svm, int(np.argmax(from_centre.min(axis=1))))


def sphere_overview(svm: Learnt) -> Exhibit:
    return Exhibit(svm.setting(), overviews=svm.overviews(), explore=svm.address(0))


def _enhanced(learnt: Learnt, row: int) -> Exhibit:
    chart = learnt.ime(row)
    return Exhibit(
        learnt.setting(row), (chart,), learnt.interactions(row), explore=learnt.address(row)
    )


def redundancy(network: Learnt) -> Exhibit:
    return _enhanced(network, _monk_row(network))


def parity(tree: Learnt) -> Exhibit:
    return _enhanced(tree, first_row(tree.concept, I1=1, I2=0, I3=1))


def two_baselines() -> Exhibit:
    def chart(baseline: baselines.Point) -> Chart:
        # The chart counts in points, so one unit of F is drawn as one point.
        shares = baselines.compute_contributions(baseline) / 100
        names = [f"x{place} = {value}" for place, value in enumerate(baselines.INPUT, 1)]
        bars = tuple(
            Bar(field=name, label=name, value="", phrase=name, contribution=share, alone=share)
            for name, share in zip(names, shares, strict=True)
        )
        start, end = baselines.evaluate_model(np.array([baseline, baselines.INPUT]))
        title = f"Compared with {baseline}".replace("-", "−")
        return Chart(title, f"F goes from {start} to {end}", bars, start / 100, end / 100)

    setting = (
        "The model is F = x1 − x2, explained at (1, 0). The baseline fills in left-out values."
    )
    return Exhibit(setting, tuple(map(chart, baselines.BASELINES)), noun="F", unit="units of F")
