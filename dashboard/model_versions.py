"""Changing which version a model's name refers to, and what depends on each version."""

from dataclasses import dataclass

from sqlalchemy import func, select

from dashboard.db.audit import audit
from dashboard.db.database import Database
from dashboard.db.studies import Case, Study
from dashboard.studies.answers import CLINIC
from dashboard.studies.design import Design
from explainers.cohorts.text import counted, listed, quoted
from explainers.models.store import ModelStore
from explainers.models.versions import (
    Target,
    VersionSummary,
    describe_target,
    is_same_target,
    list_versions,
)
lazy from explainers.service import Service


@dataclass(frozen=True)
class VersionUsage:
    studies: list[str]
    clinic_case_count: int

    def __str__(self) -> str:
        users = [f"the study {quoted(name)}" for name in self.studies]
        if self.clinic_case_count:
            users.append(counted(self.clinic_case_count, "evaluated clinic case"))
        return listed(users, most=5) or "no study or evaluation"


@dataclass(frozen=True)
class Replacement:
    """What training under a used name would supersede."""

    name: str
    current: VersionSummary
    usage: VersionUsage
    new_target: Target | None

    @property
    def changes_outcome(self) -> bool:
        """False for a damaged version, whose outcome is unknown and which training repairs."""
        return not (self.current.error or is_same_target(self.current.target, self.new_target))

    @property
    def heading(self) -> str:
        other_outcome = " with a model of another outcome" * self.changes_outcome
        return f"This replaces the model {quoted(self.name)}{other_outcome}."

    def list_details(self) -> list[tuple[str, str]]:
        """Return (label, text) pairs."""
        current = self.current
        status = f"trained {current.trained_at:%Y-%m-%d}" if current.trained_at else "damaged"
        details = [
            ("Title", current.title),
            ("Version", f"{current.version}, {status}"),
            (
                "Outcome",
                current.outcome and f"{current.outcome}. {describe_target(current.target)}",
            ),
            ("New outcome", describe_target(self.new_target) * self.changes_outcome),
            ("Used by", str(self.usage)),
        ]
        return [(label, text) for label, text in details if text]


def find_replacement(
    store: ModelStore, database: Database, name: str, new_target: Target | None
) -> Replacement | None:
    """Return None if `name` has no current version."""
    current = next((it for it in list_versions(store, name) if it.is_current), None)
    if current is None:
        return None
    return Replacement(name, current, load_usage(database, name, current.version), new_target)


def load_usage(database: Database, name: str, version: str) -> VersionUsage:
    # Quotes inside JSON strings are escaped, so a patient's text cannot match these fragments.
    clinic_cases = (
        select(func.count())
        .select_from(Case)
        .join(Study)
        .where(
            Study.name == CLINIC,
            Case.shown.contains(f'"version":"{version}"', autoescape=True),
            Case.shown.contains(f'"name":"{name}"', autoescape=True),
        )
    )
    with database.read() as session:
        designs = session.execute(select(Study.name, Study.design).order_by(Study.id)).all()
        clinic_case_count = session.scalars(clinic_cases).one()
    studies = [
        study_name
        for study_name, design in designs
        if (stamp := Design.model_validate_json(design).model)
        and (stamp.name, stamp.version) == (name, version)
    ]
    return VersionUsage(studies, clinic_case_count)


def restore_version(
    service: Service, database: Database, actor: str, name: str, version: str
) -> None:
    """Make `version` current. The version that it supersedes stays stored."""
    database.check_writable()  # so that no change goes unaudited
    service.set_current_version(name, version)
    with database.write() as session:
        audit(session, actor, "restored model version", f"{name} {version}")
