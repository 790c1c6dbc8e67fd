"""What the gallery draws, as plain data."""

from dataclasses import dataclass

from explainers.explained import Bar, Interaction
from explainers.models.overview import Influence


@dataclass(frozen=True)
class Chart:
    """One instance's contributions."""

    title: str
    caption: str
    bars: tuple[Bar, ...]
    prior: float
    prediction: float


@dataclass(frozen=True)
class Overview:
    """A model explanation."""

    title: str
    caption: str
    features: tuple[Influence, ...]


@dataclass(frozen=True)
class Exhibit:
    """Charts stand side by side on one scale, and so do overviews."""

    setting: str  # the data and the model, in a line
    charts: tuple[Chart, ...] = ()
    interactions: tuple[Interaction, ...] | None = None  # of the first chart
    overviews: tuple[Overview, ...] = ()
    noun: str = "probability"  # what the bars raise or lower
    unit: str = "percentage points"
    explore: str | None = None  # the address that opens the same instance with every choice free
