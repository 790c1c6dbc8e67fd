"""A field's value from the observations with its codes, or else from a TNM category."""

import math
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from explainers.cohorts.fields import Field
from explainers.cohorts.files.fhir import terminology
from explainers.cohorts.files.fhir.resources import DateRange, Resource, join_descriptions
from explainers.cohorts.files.fhir.staging import Category, select_pathological
from explainers.cohorts.text import listed, means_unknown, quoted
from explainers.errors import Refusal

_CLINICAL_METHOD = re.compile(
    r"imaging|radiol|mammogra|ultras|sonogra|magnetic|\bmri?\b|tomogra|\bct\b|physical|palpat"
)
_COUNT = re.compile(r"\d{1,3}(?:\.\d+)?")


class Result(NamedTuple):
    observation: Resource
    text: str


def expand_codes(codes: Iterable[str]) -> set[str]:
    return {same for code in codes for same in (code, *terminology.EQUIVALENT_CODES.get(code, ()))}


@dataclass
class FindingReader:
    observations: list[Resource]
    categories: list[Category]
    operation: DateRange | None
    notices: list[str]

    def read_field(self, field: Field) -> str | None:
        """Return None if nothing in the bundle has the field's codes, and "" if it has no value."""
        stages = select_pathological(self.categories, field.stages.letter) if field.stages else []
        counts_nodes = terminology.REGIONAL_NODES in field.fhir
        cell = self._count_regional_nodes(field) if counts_nodes else self._read_codes(field)
        if cell:
            self._report_contradictions(field, cell, stages)
            return cell
        if stages:
            self.notices.append(f"{field.label}: taken from the category {stages[0]}.")
            return _require_agreement(field, stages)
        if counts_nodes and (cell := self._count_some_nodes(field)):
            return cell
        if field.stages and (
            clinical := [str(c) for c in self.categories if c.axis == field.stages.letter]
        ):
            self.notices.append(f"{field.label}: {clinical[0]} is not a finding at surgery.")
        codes = expand_codes(field.fhir)
        return "" if any(item.code.has_code(codes) for item in self.observations) else None

    def _find_results(
        self, codes: Collection[str], value_codes: Collection[str] = ()
    ) -> list[Result]:
        """Return the known values with `codes`. A component may also have one of `value_codes`."""
        return [
            Result(observation, text)
            for observation in self.observations
            for finding in observation.iterate_findings()
            if finding.code.has_code(codes)
            or (observation.code.has_code(codes) and finding.code.has_code(value_codes))
            if not means_unknown(text := finding.format_value())
        ]

    def _read_codes(self, field: Field) -> str:
        is_size = not terminology.TUMOUR_SIZE.isdisjoint(field.fhir)
        clinical_sizes: list[str] = []
        for code in field.fhir:
            results = self._find_results(expand_codes([code]), field.fhir)
            if is_size:
                clinical_sizes += [r.text for r in results if self._is_clinical(r.observation)]
                results = [r for r in results if not self._is_clinical(r.observation)]
            if results:
                return _require_agreement(field, [result.text for result in results])
        if clinical_sizes:
            self.notices.append(
                f"{field.label}: {quoted(clinical_sizes[0])} was measured by imaging, by "
                "examination or before the operation, so it is not used as the size at surgery."
            )
        return ""

    def _is_clinical(self, observation: Resource) -> bool:
        if observation.method.has_code(terminology.PATHOLOGY_METHODS):
            return False
        concepts = (observation.method, *observation.category)
        text = join_descriptions(*concepts, observation.code)
        if any(concept.has_code(terminology.CLINICAL_METHODS) for concept in concepts):
            return True
        if "patholog" in text:
            return False
        day = observation.date_range
        is_early = day and self.operation and day.last < self.operation.first
        return bool(is_early or _CLINICAL_METHOD.search(text))

    def _count_regional_nodes(self, field: Field) -> str:
        results = self._find_results(expand_codes([terminology.REGIONAL_NODES]))
        if not results:
            return ""
        total = self._add_specimens(field, results)
        specimens = {result.observation.specimen.key for result in results}
        sentinel_results = self._find_results([terminology.SENTINEL_NODES])
        if sentinel_results and _COUNT.fullmatch(total):
            sentinel = self._add_specimens(field, sentinel_results)
            is_separate = specimens.isdisjoint(r.observation.specimen.key for r in sentinel_results)
            # The regional count includes the sentinel nodes, unless it is of another specimen.
            if _COUNT.fullmatch(sentinel) and (
                float(sentinel) > float(total) or (is_separate and "" not in specimens)
            ):
                _require_unambiguous_sum(field, [sentinel, total])
        return total

    def _count_some_nodes(self, field: Field) -> str:
        """Count from the sizes of the metastases, or else from the sentinel nodes."""
        codes = (terminology.MACROMETASTATIC_NODES, terminology.MICROMETASTATIC_NODES)
        counts = [self._add_specimens(field, r) for c in codes if (r := self._find_results([c]))]
        if counts and all(map(_COUNT.fullmatch, counts)):
            total = sum(map(float, counts))
            if len(counts) == 2 or total:
                self.notices.append(
                    f"{field.label}: counted the nodes with macrometastases or micrometastases."
                )
                return f"{math.floor(total)}-{math.ceil(total)}" if total % 1 else f"{total:g}"
        if terminology.SENTINEL_NODES in field.fhir and (
            results := self._find_results([terminology.SENTINEL_NODES])
        ):
            self.notices.append(f"{field.label}: the bundle counts the sentinel nodes only.")
            return self._add_specimens(field, results)
        return ""

    def _add_specimens(self, field: Field, results: list[Result]) -> str:
        """Add the counts of different specimens. Counts that name none may be repeats."""
        texts = [result.text for result in results]
        if len(texts) == 1 or not all(map(_COUNT.fullmatch, texts)):
            return _require_agreement(field, texts)
        sites = join_descriptions(*(site for r in results for site in r.observation.body_site))
        if "left" in sites and "right" in sites:
            raise Refusal(f"{field.label}: the bundle counts nodes on both sides. Keep one side.")
        counts = {(r.observation.specimen.key, float(r.text)) for r in results}
        specimens = {specimen for specimen, _ in counts}
        if "" not in specimens and len(specimens) == len(counts):
            total = f"{sum(count for _, count in counts):g}"
            if len(counts) > 1:
                self.notices.append(
                    f"{field.label}: added {len(counts)} specimens, giving {total}."
                )
            return total
        distinct = {
            (r.observation.date_text[:10], join_descriptions(*r.observation.body_site), r.text)
            for r in results
        }
        return _require_unambiguous_sum(field, sorted(text for *_, text in distinct))

    def _report_contradictions(self, field: Field, cell: str, stages: list[str]) -> None:
        for stage in stages:
            with suppress(Refusal):  # such as pT4, which implies no size
                if field.read(stage) not in (None, field.read(cell)):
                    self.notices.append(
                        f"{field.label}: the bundle's {stage} contradicts {quoted(cell)}, which "
                        "was used. Check the pathology report."
                    )


def _require_unambiguous_sum(field: Field, counts: list[str]) -> str:
    """Return the largest of `counts`, if their sum has the same level."""
    largest, total = max(counts, key=float), f"{sum(map(float, counts)):g}"
    if len(counts) > 1 and field.read(largest) != field.read(total):
        raise Refusal(
            f"{field.label} ({field.name}): the bundle holds the counts {listed(counts)}, and does "
            f"not say whether they add up to {total}. Give one count for all the specimens."
        )
    return largest


def _require_agreement(field: Field, values: list[str]) -> str:
    values = list(dict.fromkeys(values))
    if len(values) > 1 and len({field.read(value) for value in values}) > 1:
        raise Refusal(
            f"{field.label} ({field.name}): the bundle holds findings that disagree, "
            f"{listed(map(quoted, values))}. Keep the one from surgery."
        )
    return values[0]
