"""The elements of FHIR resources that are read, in their DSTU2 to R5 forms."""

import re
from calendar import monthrange
from collections.abc import Collection, Iterator
from datetime import date
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import pydantic
from pydantic import AliasChoices, AliasPath, BeforeValidator
from pydantic.alias_generators import to_camel

from explainers.cohorts.files.fhir.terminology import ANSWERS, INTERPRETATIONS
from explainers.errors import Refusal

_SEMANTIC_TAG = re.compile(r" \((?:qualifier value|finding|disorder)\)$")
_VOID_STATUSES = frozenset(
    {"entered-in-error", "cancelled", "not-done", "not-taken", "registered", "preparation"}
    | {"draft", "intended", "refuted"}
)
_DATE_ELEMENTS: tuple[str | AliasPath, ...] = (
    *(f"{name}DateTime" for name in ("performed", "occurrence", "effective", "onset")),
    *(AliasPath(f"{name}Period", "start") for name in ("performed", "occurrence", "effective")),
    AliasPath("onsetPeriod", "start"),
    *("effectiveInstant", "authoredOn", "dateWritten", "recordedDate", "dateRecorded"),
)

# An element that one version of FHIR repeats may be single in another.
type Repeated[T] = Annotated[
    list[T], BeforeValidator(lambda value: [value] if isinstance(value, dict) else value)
]


class DateRange(NamedTuple):
    """The first and last day that a date may mean: FHIR allows "1965" and "1965-03"."""

    first: date
    last: date


def parse_date(text: str) -> DateRange:
    try:
        year, *rest = map(int, text[:10].split("-"))
        if len(rest) == 2:
            return DateRange(date(year, *rest), date(year, *rest))
        first, last = (rest[0], rest[0]) if rest else (1, 12)
        return DateRange(date(year, first, 1), date(year, last, monthrange(year, last)[1]))
    except ValueError, OverflowError, TypeError:
        raise Refusal("A date in the FHIR bundle is not in the form YYYY-MM-DD.") from None


class Element(pydantic.BaseModel):
    """Undeclared elements, the patient's name included, are dropped on parsing."""

    model_config = pydantic.ConfigDict(alias_generator=to_camel)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, value: Any) -> Any:
        """FHIR omits an absent element, but many serializers write null."""
        if isinstance(value, dict):
            return {key: item for key, item in value.items() if item is not None}
        return value


class Coding(Element):
    system: str = ""
    code: str = ""
    display: str = ""


class Concept(Element):
    coding: list[Coding] = []
    text: str = ""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _wrap_code(cls, value: Any) -> Any:
        return {"coding": [{"code": value}]} if isinstance(value, str) else value

    def has_code(self, codes: Collection[str]) -> bool:
        return any(coding.code in codes for coding in self.coding)

    def get_descriptions(self) -> list[str]:
        descriptions = (*(coding.display for coding in self.coding), self.text)
        return [_SEMANTIC_TAG.sub("", text) for text in descriptions if text]

    def get_texts(self) -> list[str]:
        """Return every way that the concept is written, the most reliable first."""
        codes = [coding.code for coding in self.coding if coding.code]
        answers = [ANSWERS[code] for code in codes if code in ANSWERS]
        return [*answers, *self.get_descriptions(), *codes]


def join_descriptions(*concepts: Concept) -> str:
    """Return the concepts' displays and texts, in lower case, for a keyword search."""
    return "; ".join(text[:300] for c in concepts for text in c.get_descriptions()).lower()


class Identifier(Element):
    value: str = ""


class Reference(Element):
    reference: str = ""
    display: str = ""
    identifier: Identifier = Identifier()

    @property
    def key(self) -> str:
        return normalize_reference(self.reference)


def normalize_reference(url: str) -> str:
    """Return "Patient/p" for "https://host/Patient/p/_history/2"."""
    return "/".join(url.partition("/_history/")[0].split("/")[-2:])


class Extension(Element):
    url: str = ""
    value_code: str = ""
    value_codeable_concept: Concept = Concept()
    value_reference: Reference = Reference()


class Quantity(Element):
    value: str = ""
    comparator: str = ""
    unit: str = ""
    code: str = ""

    def format_value(self) -> str:
        unit = self.code or self.unit
        unit = "" if unit.startswith("{") or unit in ("1", "#") else unit
        return f"{self.comparator}{self.value} {unit}".strip() if self.value else ""


class Range(Element):
    low: Quantity = Quantity()
    high: Quantity = Quantity()

    def format_value(self) -> str:
        low, high = self.low.format_value(), self.high.format_value()
        if low and high:
            return f"{self.low.value}-{high}"
        return f">={low}" if low else f"<={high}" if high else ""


class Ratio(Element):
    numerator: Quantity = Quantity()
    denominator: Quantity = Quantity()

    def format_value(self) -> str:
        return f"{self.numerator.value}/{self.denominator.value}" if self.numerator.value else ""


class Finding(Element):
    """An Observation, or one of its components."""

    code: Concept = Concept()
    value_quantity: Quantity = Quantity()
    value_codeable_concept: Concept = Concept()
    value_integer: str = ""
    value_string: str = ""
    value_boolean: bool | None = None
    value_range: Range = Range()
    value_ratio: Ratio = Ratio()
    interpretation: Repeated[Concept] = []

    def format_value(self) -> str:
        return (
            self.value_quantity.format_value()
            or next(iter(self.value_codeable_concept.get_texts()), "")
            or self.value_integer
            or self.value_string.strip()
            or ("" if self.value_boolean is None else str(self.value_boolean))
            or self.value_range.format_value()
            or self.value_ratio.format_value()
            or self._format_interpretation()
        )

    def _format_interpretation(self) -> str:
        codes = (coding.code for concept in self.interpretation for coding in concept.coding)
        return next((INTERPRETATIONS[code] for code in codes if code in INTERPRETATIONS), "")


class ConditionStage(Element):
    summary: Concept = Concept()


class Meta(Element):
    profile: list[str] = []
    version_id: str = ""


class Resource(Finding):
    resource_type: str
    id: str = ""
    full_url: str = ""  # of its bundle entry
    meta: Meta = Meta()
    status: str = ""
    verification_status: Concept = Concept()
    not_performed: bool = pydantic.Field(
        False, validation_alias=AliasChoices("notPerformed", "doNotPerform")
    )
    extension: list[Extension] = []
    identifier: Repeated[Identifier] = []
    subject: Reference = pydantic.Field(
        Reference(), validation_alias=AliasChoices("subject", "patient")
    )
    date_text: str = pydantic.Field("", validation_alias=AliasChoices(*_DATE_ELEMENTS))
    category: Repeated[Concept] = []
    body_site: Repeated[Concept] = []
    # Patient
    gender: str = ""
    birth_date: str = ""
    # Observation
    component: list[Finding] = []
    method: Concept = Concept()
    specimen: Reference = Reference()
    focus: Repeated[Reference] = []
    # Condition
    clinical_status: Concept = Concept()
    stage: Repeated[ConditionStage] = []
    # Procedure and medications
    intent: str = ""
    reason_code: Repeated[Concept] = []
    reason_reference: Repeated[Reference] = []
    medication_reference: Reference = Reference()
    medication_codeable_concept: Concept = pydantic.Field(
        Concept(),
        validation_alias=AliasChoices(
            "medicationCodeableConcept", AliasPath("medication", "concept")
        ),
    )

    @property
    def is_void(self) -> bool:
        return (
            self.status in _VOID_STATUSES
            or self.verification_status.has_code(_VOID_STATUSES)
            or self.not_performed
            or self.intent == "proposal"
        )

    @cached_property
    def date_range(self) -> DateRange | None:
        return parse_date(self.date_text) if self.date_text else None

    @cached_property
    def keys(self) -> set[str]:
        """The normalized references that point to this resource."""
        keys = {f"{self.resource_type}/{self.id}", f"urn:uuid:{self.id}"} if self.id else set()
        return keys | {normalize_reference(self.full_url)} - {""}

    def has_profile(self, name: str) -> bool:
        """`name` is in lower case without hyphens, since mCODE's early names had none."""
        return any(name in profile.lower().replace("-", "") for profile in self.meta.profile)

    def get_linked_keys(self) -> set[str]:
        """Return the references to what this resource is about, such as a Condition."""
        extensions = (extension.value_reference for extension in self.extension)
        return {link.key for link in (*self.focus, *self.reason_reference, *extensions)}

    def iterate_findings(self) -> Iterator[Finding]:
        yield self
        yield from self.component
