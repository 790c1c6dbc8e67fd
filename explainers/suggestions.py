"""Which model a file seems to be meant for."""

from collections.abc import Sequence

from explainers.cohorts.headers import HeaderMatcher
from explainers.errors import Refusal
from explainers.models.catalogue import ModelEntry
from explainers.service import Service

SMALLEST_SHARE = 0.5
MIN_SHARED_FIELDS = 2  # one header such as "age" is in almost any file


def better_fit(service: Service, current: str, headers: Sequence[str]) -> ModelEntry | None:
    """The model with the largest share of its fields among `headers`, unless that is `current`."""

    def share(entry: ModelEntry) -> float:
        try:
            schema = service.schema(entry.name)
        except Refusal:  # a damaged model fits nothing
            return 0
        matches = HeaderMatcher(schema).list_candidates(headers).values()
        field_count = len({match.field.name for match in matches})
        return field_count / len(schema.fields) if field_count >= MIN_SHARED_FIELDS else 0

    shares = {entry: share(entry) for entry in service.models()}
    best = max(shares, key=lambda entry: (shares[entry], entry.name == current))
    return best if best.name != current and shares[best] >= SMALLEST_SHARE else None
