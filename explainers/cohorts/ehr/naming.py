"""Chosen features as a model's fields, with readable names and a few bands each."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from explainers.cohorts.ehr.rules import Derived, Feature, Kind
from explainers.cohorts.fields import Field
from explainers.cohorts.inference.bands import quantile_bands
from explainers.cohorts.text import header_words, shortened

Numbers = NDArray[np.float32]

_SAYS: dict[Kind, tuple[str, str]] = {  # in a label, and in its help
    "age": ("Age", "Years since birth"),
    "sex": ("Sex", "As recorded"),
    "e": ("recorded", "Whether there is any entry"),
    "fd": ("first recorded", "Time since the first entry"),
    "ld": ("last recorded", "Time since the last entry"),
    "p": ("time span", "Time from the first to the last entry"),
    "f": ("frequency", "The yearly number of entries"),
    "v": ("latest value", "The latest result"),
    "ve": ("ever measured", "Whether there is any result"),
    "s": ("trend", "The slope of a straight line through all the results"),
    "se": ("measured repeatedly", "Whether there are results on two or more days"),
}
_ABSENT = {"v": "Not measured", "s": "No trend known"}
_YEARS = (0.5, 1.0, 2.0, 5.0)
_SPANS = ("Under 6 months", "6–12 months", "1–2 years", "2–5 years", "Over 5 years")
_NO_UNIT = ("UNK", "N/A")
_LONGEST_NAME = 48


def fields_for(
    features: Sequence[Feature], numbers: Numbers, descriptions: Mapping[str, str]
) -> list[tuple[Field, Derived]]:
    """`numbers` are the training patients', with NaN where a feature does not exist."""
    titles = _titles({feature.code for feature in features} - {""}, descriptions)
    names: Counter[str] = Counter()
    fields = []
    for feature, column in zip(features, numbers.T, strict=True):
        title = titles.get(feature.code)
        name = "_".join([*header_words((title or "")[:_LONGEST_NAME]), feature.kind])
        names[name] += 1
        says, means = _SAYS[feature.kind]
        levels, rule = _banded(feature, _as_written(column[~np.isnan(column)]))
        field = Field(
            name=name if names[name] == 1 else f"{name}_{names[name]}",
            label=f"{title}, {says}" if title else says,
            help=f"{means} with the code {feature.code}." if title else f"{means}.",
            levels=tuple(levels),
            ordered=True,
            wording=_wording(feature.kind, title or ""),
        )
        fields.append((field, rule))
    return fields


def level_places(rule: Derived, numbers: Numbers) -> NDArray[np.intp]:
    """Each number's place among its field's levels; -1 is unknown."""
    places = np.searchsorted(np.array(rule.cuts, np.float32), numbers, "right")
    if rule.kind in ("e", "ve", "se"):
        return np.where(np.isnan(numbers), 0, places)
    if rule.absent is None:
        return np.where(np.isnan(numbers), -1, places)
    return np.where(np.isnan(numbers), rule.absent, places + (places >= rule.absent))


def _wording(kind: Kind, title: str) -> str:
    """A value inside a sentence. A level with a unit keeps its case."""
    level = "{level}" if kind in ("v", "s") else "{lower}"
    special = {"age": "Age {level}", "sex": "{level}", "e": f"{title}: {level}"}
    return special.get(kind, f"{title} ({_SAYS[kind][0]}) {level}")


def _as_written(numbers: Numbers) -> NDArray[np.float64]:
    """5.1 rather than 5.0999999, which is how 32 bits hold it."""
    return numbers.astype(np.str_).astype(np.float64)


def _banded(feature: Feature, numbers: NDArray[np.float64]) -> tuple[list[str], Derived]:
    kind = feature.kind
    plain = Derived(kind=kind, code=feature.code, cuts=(0.5,))
    if kind in ("sex", "e", "ve", "se"):
        return ["Female", "Male"] if kind == "sex" else ["No", "Yes"], plain
    believable = None
    if kind in ("fd", "ld", "p"):
        cuts: tuple[float, ...] = _YEARS
        levels = [span if kind == "p" else f"{span} ago" for span in _SPANS]
    else:
        numbers = np.floor(numbers) if kind == "age" else numbers
        bands = quantile_bands(numbers if len(numbers) else np.zeros(1), -np.inf, np.inf)
        cuts = tuple(
            max(band.low, 1e-30) if band.low > 0 else band.low for band in bands.intervals[1:]
        )
        levels = [f"{label} {_unit(feature)}".strip() for label in bands.labels]
        levels = levels if cuts else ["Any"]
        if kind in ("age", "v"):
            believable = (bands.intervals[0].low, bands.intervals[-1].high)
    # "Never" lies beyond the longest time since the last entry, and before the least of the rest.
    absent = None if kind == "age" else len(levels) if kind == "ld" else 0
    if absent is not None:
        levels.insert(absent, _ABSENT.get(kind, "Never"))
    return levels, plain.model_copy(
        update={"cuts": cuts, "absent": absent, "believable": believable}
    )


def _unit(feature: Feature) -> str:
    # MEDS has no column for it, but results are usually coded as LAB//item//unit.
    parts = feature.code.split("//")
    unit = parts[2] if len(parts) == 3 and parts[0] == "LAB" and parts[2] not in _NO_UNIT else ""
    return {"v": unit, "s": f"{unit} a year".strip(), "f": "a year"}.get(feature.kind, "")


def _titles(codes: set[str], descriptions: Mapping[str, str]) -> dict[str, str]:
    """Two codes that would read alike keep their codes beside the words."""
    titles = {code: _title(code, descriptions.get(code, "")) for code in codes}
    uses = Counter(titles.values())
    return {
        code: title if uses[title] == 1 else f"{title} ({code})" for code, title in titles.items()
    }


def _title(code: str, description: str) -> str:
    # "Glucose [Mass/volume] in Serum" reads as well without its bracket.
    words = re.sub(r" \[[^\]]*\]", "", description).strip() or _in_words(code)
    return shortened(words[:1].upper() + words[1:] or code, _LONGEST_NAME)


def _in_words(code: str) -> str:
    """MEDICATION//Insulin is "Insulin", but LAB//50931//mg/dL needs its system: "Lab 50931"."""
    system, *parts = code.replace("_", " ").split("//")
    parts = parts[:1] if system == "LAB" else parts
    if parts and re.search(r"[^\W\d]{3}", parts[-1]):
        return " ".join(parts)
    return " ".join([system.capitalize(), *parts]) if parts else system
