"""Which cancer a bundle is about, its operation, and the treatment given before it."""

import re
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from explainers.cohorts.files.fhir import terminology
from explainers.cohorts.files.fhir.resources import Concept, DateRange, Resource, join_descriptions

EPISODE_LENGTH = timedelta(365)  # events further apart belong to different courses of treatment
_CANCER = re.compile(
    r"malignan|cancer|[ck]ar[cz]inom|melanom|sarcom|lymphoma|leuk[ae]+mi|myeloma|\b[dl]cis\b"
)
_NOT_A_DIAGNOSIS = re.compile(
    r"family history|screening|suspect|risk (?:of|for)|susceptib|fear of|premalignan|non-?malignan"
    r"|malignant (?:essential )?hyper"
)
_BREAST = re.compile(r"breast|mamma|nipple|\b[dl]cis\b")
_BREAST_HISTOLOGY = re.compile(r"(?:duct(?:al)?|lobular) carcinoma(?!.* of )")
_SECONDARY = re.compile(r"secondary (?:malignan|cancer)|(?<!micro)met[aá]sta")
_NEGATED_METASTASIS = re.compile(
    r"(?:\bnon-?|\b(?:no|not|without|negative for) (?:\w+ ){0,3})metasta"
)
_LYMPH_NODES = re.compile(r"lymph(?!oma)|\bnod(?:e|al)|axill?a")
_DISTANT_SITE = re.compile(r"distant|abdom|inguin|pelvi|bone|liver|lung|brain")
_RECURRENCE = re.compile(r"(?<!no )(?<!of )(?<!without )\b(?:recurren|relapse)")
_NEOPLASM = re.compile(r"^(?!.*benign).*(?:neoplasm|tumou?r)")
_BREAST_OPERATION = re.compile(
    r"maste[ck]tom|lumpectom|quadrantectom|breast.conserving|(?:excision|resection)[^;]* breast"
)
_OPERATION = re.compile(r"ectomy|excision|resection|dissection|surgery")
_NOT_AN_OPERATION = re.compile(
    r"^(?:history of|post-?)|prophyla|risk.reduc|benign|\bcyst\b|implant of"
)
_ANTICANCER_TREATMENT = re.compile(
    r"chemotherap|antineoplastic|radiotherap|radiation therap|(?:endocrine|immuno) ?therap"
    r"|rubicin|taxel|platin|cyclophosphamide|fluorouracil|capecitabine|ciclib|olaparib"
    r"|tuzumab|pembrolizumab|tamoxifen|trozole|exemestane|fulvestrant|goserelin"
)


def _has_icd_code(concept: Concept, pattern: str) -> bool:
    return any(
        ("icd" in coding.system.lower() or coding.system.endswith(terminology.ICD_SYSTEM_OIDS))
        and re.match(pattern, coding.code)
        for coding in concept.coding
    )


def _is_breast_concept(concept: Concept) -> bool:
    return (
        concept.has_code(terminology.BREAST_CANCERS | terminology.BREAST_SITES)
        or _has_icd_code(concept, r"C50|D05|17[45]")
        or bool(_BREAST.search(join_descriptions(concept)))
    )


def _is_cancer(condition: Resource) -> bool:
    text = join_descriptions(condition.code)
    return not _NOT_A_DIAGNOSIS.search(text) and (
        condition.has_profile("cancercondition")
        or condition.code.has_code(terminology.BREAST_CANCERS)
        or _has_icd_code(condition.code, r"C\d\d|D05|1[4-9]\d")
        or bool(_CANCER.search(text))
        or _is_secondary(condition)
    )


def _is_secondary(condition: Resource) -> bool:
    return (
        condition.has_profile("secondarycancercondition")
        or _has_icd_code(condition.code, r"C7[7-9]|C80\.?0|19[6-8]")
        or condition.code.has_code(terminology.SECONDARY_CANCERS)
        or bool(_SECONDARY.search(_NEGATED_METASTASIS.sub("", join_descriptions(condition.code))))
    )


def _is_regional(condition: Resource) -> bool:
    """Whether a secondary cancer is in lymph nodes that are not described as distant."""
    text = join_descriptions(condition.code, *condition.body_site)
    if _DISTANT_SITE.search(text) or _has_icd_code(condition.code, r"C77\.?[245]"):
        return False
    return bool(_LYMPH_NODES.search(text)) or _has_icd_code(condition.code, "C77|196")


def _is_in_situ(condition: Resource) -> bool:
    text = re.sub("non-?invasive|non-?infiltrating", "in situ", join_descriptions(condition.code))
    is_in_situ = _has_icd_code(condition.code, "D05") or re.search(r"in.situ|\b[dl]cis\b", text)
    return bool(is_in_situ) and not re.search("invasive|infiltrating", text)


def _get_dates(resources: list[Resource]) -> list[DateRange]:
    return sorted(item.date_range for item in resources if item.date_range)


def _measure_distance(day: DateRange, others: list[DateRange]) -> timedelta:
    return min(abs(day.first - other.first) for other in others)


@dataclass
class Course:
    """The breast cancer's course or, if the patient has none, that of any cancer."""

    resources: list[Resource]

    def _select(self, resource_type: str) -> list[Resource]:
        return [item for item in self.resources if item.resource_type == resource_type]

    @cached_property
    def _cancers(self) -> list[Resource]:
        return list(filter(_is_cancer, self._select("Condition")))

    @cached_property
    def _breast_operations(self) -> list[Resource]:
        return [
            item
            for item in self._select("Procedure")
            if not _NOT_AN_OPERATION.search(text := join_descriptions(item.code))
            and (
                item.code.has_code(terminology.BREAST_OPERATIONS) or _BREAST_OPERATION.search(text)
            )
        ]

    @cached_property
    def _breast_cancers(self) -> list[Resource]:
        return [
            item
            for item in self._cancers
            if any(map(_is_breast_concept, (item.code, *item.body_site)))
            or (self._breast_operations and _BREAST_HISTOLOGY.search(join_descriptions(item.code)))
        ]

    @cached_property
    def conditions(self) -> list[Resource]:
        return self._breast_cancers or [item for item in self._cancers if not _is_secondary(item)]

    @cached_property
    def _condition_keys(self) -> set[str]:
        return {key for item in self.conditions for key in item.keys}

    @cached_property
    def _other_cancers(self) -> list[Resource]:
        selected = set(map(id, self.conditions))
        return [c for c in self._cancers if id(c) not in selected and not _is_secondary(c)]

    @cached_property
    def _other_keys(self) -> set[str]:
        return {key for item in self._other_cancers for key in item.keys}

    @cached_property
    def diagnosis_dates(self) -> list[DateRange]:
        return _get_dates(self.conditions)

    @cached_property
    def _anchor_dates(self) -> tuple[list[DateRange], list[DateRange]]:
        """The first and last dates of this cancer's events, and of the other cancers'."""
        own = _get_dates([*self.conditions, *self._breast_operations])
        others = _get_dates(self._other_cancers)
        return own[:10] + own[-10:], others[:10] + others[-10:]

    def includes(self, resource: Resource) -> bool:
        """False if `resource` is about another cancer, by its links, its site or its date."""
        links = resource.get_linked_keys()
        concepts = (*resource.body_site, *resource.reason_code)
        if not self._other_cancers or links & self._condition_keys:
            return True
        if links & self._other_keys:
            return False
        if any(map(_is_breast_concept, concepts)) or "axilla" in join_descriptions(*concepts):
            return True
        if join_descriptions(*resource.body_site) and "lymph" not in join_descriptions(*concepts):
            return False
        day, (own, others) = resource.date_range, self._anchor_dates
        if not (day and own and others):
            return True
        return _measure_distance(day, own) <= _measure_distance(day, others)

    @cached_property
    def observations(self) -> list[Resource]:
        return list(filter(self.includes, self._select("Observation")))

    @cached_property
    def _cancer_operations(self) -> list[Resource]:
        return [
            item
            for item in filter(self.includes, self._select("Procedure"))
            if item.has_profile("cancerrelatedsurgicalprocedure")
            or (
                (
                    item.get_linked_keys() & self._condition_keys
                    or any(map(_is_breast_concept, item.reason_code))
                )
                and _OPERATION.search(join_descriptions(item.code))
            )
        ]

    @cached_property
    def operation_dates(self) -> list[DateRange]:
        """The date of the first operation in each episode of treatment."""
        dates = _get_dates(self._breast_operations) or _get_dates(self._cancer_operations)
        if self.diagnosis_dates:
            # An operation long before the diagnosis was for something else.
            diagnosis = self.diagnosis_dates[0].first
            dates = [day for day in dates if diagnosis - day.last < EPISODE_LENGTH / 2] or dates
        episodes = dates[:1]
        for day in dates:
            if day.first - episodes[-1].first > EPISODE_LENGTH:
                episodes.append(day)
        return episodes

    def select_operation_dates(self, findings: list[Resource]) -> list[DateRange]:
        """Return the episodes that the dated `findings` are nearest to, or all of them."""
        episodes = self.operation_dates
        if len(episodes) < 2:
            return episodes
        nearest = {
            min(episodes, key=lambda episode: abs(episode.first - day.first))
            for day in set(_get_dates(findings))
        }
        return sorted(nearest) or episodes

    def describe_site(self) -> str:
        """Return "breast", "breast, in situ", another cancer's name, or "" if none is named."""
        if self._breast_cancers:
            return "breast, in situ" if all(map(_is_in_situ, self._breast_cancers)) else "breast"
        if self._breast_operations and not self.conditions:
            return "breast"
        concepts = [item.code for item in self.conditions] or [
            concept
            for item in self._cancer_operations
            for concept in (*item.reason_code, *item.body_site)
        ]
        concepts = concepts or [
            item.code
            for item in self._select("Condition")
            if _NEOPLASM.search(text := join_descriptions(item.code))
            and not _NOT_A_DIAGNOSIS.search(text)
        ]
        if any(map(_is_breast_concept, concepts)):
            return "breast"
        return next((text for concept in concepts for text in concept.get_texts()), "")

    def has_distant_metastasis(self) -> bool:
        return any(_is_secondary(item) and not _is_regional(item) for item in self._cancers)

    def has_recurrence(self) -> bool:
        return any(
            item.clinical_status.has_code(("recurrence", "relapse"))
            or _RECURRENCE.search(join_descriptions(item.code))
            for item in self.conditions
        )

    def has_neoadjuvant_treatment(self, operation: DateRange | None) -> bool:
        """By its recorded intent, or by its date between the diagnosis and `operation`."""
        drugs = {key: item.code for item in self._select("Medication") for key in item.keys}
        for item in self.resources:
            if item.resource_type in ("Patient", "Observation", "Condition", "Medication"):
                continue
            names = [item.code, item.medication_codeable_concept]
            names.append(
                drugs.get(item.medication_reference.key)
                or Concept(text=item.medication_reference.display)
            )
            intents = [*item.category, *(e.value_codeable_concept for e in item.extension)]
            if not self.includes(item):
                continue
            if any(concept.has_code(terminology.NEOADJUVANT) for concept in (*names, *intents)) or (
                re.search("neo-?adjuvant", join_descriptions(*names, *intents))
            ):
                return True
            is_adjuvant = any(concept.has_code([terminology.ADJUVANT]) for concept in intents)
            if not is_adjuvant and _is_anticancer(item, names) and self._precedes(item, operation):
                return True
        return False

    def _precedes(self, treatment: Resource, operation: DateRange | None) -> bool:
        day = treatment.date_range
        if not day or not operation or day.last >= operation.first:
            return False
        diagnoses = [d.first for d in self.diagnosis_dates if d.first <= operation.last]
        is_recent = operation.first - day.last <= EPISODE_LENGTH
        if not diagnoses:
            return is_recent
        # A recurrence has a later diagnosis, which leaves out the first cancer's treatment.
        return day.last >= (diagnoses[0] if is_recent else diagnoses[-1])


def _is_anticancer(treatment: Resource, names: list[Concept]) -> bool:
    codings = [coding for name in names for coding in name.coding]
    text = join_descriptions(*names)
    return (
        treatment.has_profile("cancerrelatedmedication")
        or treatment.code.has_code(terminology.ANTICANCER_TREATMENTS)
        or any("atc" in item.system and item.code.startswith(("L01", "L02")) for item in codings)
        or bool(
            _ANTICANCER_TREATMENT.search(text) and not re.search(r"\bplan|educat|consult", text)
        )
    )
