"""Collecting one patient's resources from a bundle, its pages, or a list."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from explainers.cohorts.files.fhir.resources import Resource
from explainers.errors import Refusal

_READ_TYPES = frozenset(
    {"Bundle", "Patient", "Observation", "Procedure", "Condition", "Medication"}
    | {f"Medication{name}" for name in ("Request", "Order", "Administration", "Statement")}
)
_KNOWN_TYPE_KEYS = frozenset(map(str.lower, _READ_TYPES))


def is_fhir(document: Any) -> bool:
    """Whether `document` is a resource, or a list of resources or bundle entries."""
    item = document[0] if isinstance(document, list) and document else document
    resource = item.get("resource", item) if isinstance(item, dict) else None
    return isinstance(resource, dict) and "resourceType" in resource


def parse_resources(document: Any) -> tuple[Resource, list[Resource]]:
    """Return the patient, and the current version of each other resource that is not void."""
    bundles: list[dict[str, Any]] = []
    try:
        resources = [
            Resource.model_validate(resource | {"fullUrl": url})
            for url, resource in _iterate_entries(document, bundles)
            if resource["resourceType"] in _READ_TYPES
        ]
        is_complete = _has_every_page(bundles)
    except KeyError, TypeError, AttributeError, ValueError, RecursionError:
        raise Refusal("The file is not a FHIR bundle with well-formed entries.") from None
    if not is_complete:
        raise Refusal(
            "The FHIR bundle is one page of several, so findings may be absent. Export every "
            "page, as one bundle or as a list of bundles."
        )
    resources = [item for item in _select_latest_versions(resources) if not item.is_void]
    patients = [item for item in resources if item.resource_type == "Patient"]
    if len(patients) != 1:
        raise Refusal(f"A FHIR bundle must hold one patient; this one holds {len(patients)}.")
    _check_subjects(patients[0], resources)
    return patients[0], resources


def _iterate_entries(
    document: Any, bundles: list[dict[str, Any]]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each resource with its full URL, and append each Bundle to `bundles`."""
    for entry in document if isinstance(document, list) else [document]:
        resource = entry if "resourceType" in entry else entry.get("resource")
        if resource is None:
            continue
        _check_resource_type(resource["resourceType"])
        if resource["resourceType"] == "Bundle":
            bundles.append(resource)
            yield from _iterate_entries(resource.get("entry", []), bundles)
        else:
            yield entry.get("fullUrl", ""), _inline_medication(resource)
            yield from (("", item) for item in _get_contained(resource, "Observation"))


def _get_contained(resource: dict[str, Any], resource_type: str) -> list[dict[str, Any]]:
    return [
        item for item in resource.get("contained") or () if item["resourceType"] == resource_type
    ]


def _inline_medication(resource: dict[str, Any]) -> dict[str, Any]:
    """Resolve a contained Medication here, since its id is unique only within `resource`."""
    codes = [item.get("code") for item in _get_contained(resource, "Medication")]
    return {"medicationCodeableConcept": codes[0]} | resource if codes else resource


def _check_resource_type(name: str) -> None:
    """Reject a misspelt type, since its resource would be skipped like an irrelevant one."""
    is_known = name.lower() in _KNOWN_TYPE_KEYS
    if name not in _READ_TYPES and (is_known or not (name.isascii() and name.isalpha())):
        raise ValueError("resourceType is not a FHIR type name")


def _has_every_page(bundles: list[dict[str, Any]]) -> bool:
    pages = [{link["relation"]: link["url"] for link in b.get("link", [])} for b in bundles]
    if {page.get("next") for page in pages} - {None, *(page.get("self") for page in pages)}:
        return False
    if pages and all("previous" in page or "prev" in page for page in pages):
        return False
    entry_count = sum(len(bundle.get("entry", [])) for bundle in bundles)
    return all(int(bundle.get("total", 0)) <= entry_count for bundle in bundles)


def _select_latest_versions(resources: list[Resource]) -> list[Resource]:
    """Drop repeated copies, and versions that a later `meta.versionId` supersedes."""

    def get_version(resource: Resource) -> tuple[int, str]:
        text = resource.meta.version_id
        return (len(text), text) if resource.id and text.isdecimal() else (0, "")

    latest = {
        (item.resource_type, item.id): get_version(item)
        for item in sorted(resources, key=get_version)
    }
    distinct = {
        item.model_dump_json(exclude={"full_url"}) if item.id else index: item
        for index, item in enumerate(resources)
        if get_version(item) == latest[item.resource_type, item.id]
    }
    return list(distinct.values())


def _check_subjects(patient: Resource, resources: list[Resource]) -> None:
    identifiers = {identifier.value for identifier in patient.identifier}
    other_subjects = set()
    for subject in (resource.subject for resource in resources):
        _, is_search, token = unquote(subject.reference).partition("?identifier=")
        if is_search or not subject.reference:
            identifier = token.rpartition("|")[2] or subject.identifier.value
            if identifier and identifier not in identifiers:
                other_subjects.add(identifier)
        elif subject.key not in patient.keys:
            other_subjects.add(subject.key)
    # A Patient with no id cannot be referenced, so one subject is taken to be that patient.
    if len(other_subjects) > (0 if patient.keys or identifiers else 1):
        raise Refusal(
            "The FHIR bundle's findings name another patient than its Patient resource. "
            "Export one patient with her own findings."
        )
