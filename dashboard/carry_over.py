"""Applying a home's revocations and deletions to the backup that is about to replace it.

The backup is usually older than the home, but may be newer, or from a copy that has diverged. The
audit logs tell which side changed a link or an account last.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import delete, exists, insert, select, update
from sqlalchemy.orm import Session

from dashboard.db.accounts import Account
from dashboard.db.audit import AuditEvent
from dashboard.db.studies import Assignment, Case, Rater, Study
from dashboard.db.tombstones import UNKNOWN_CHECKSUM, DeletableTable, Tombstone, compute_checksums
from dashboard.studies.answers import CLINIC
from dashboard.studies.store import State

LINK_ACTION = re.compile(r"(?:revoked|renewed) the link of rater (\d+)")
ACCOUNT_ACTIONS = {
    "password_hash": re.compile("set a password"),
    "active": re.compile("(?:enabled|disabled) an account"),
    "role": re.compile("made an account a .*"),
}
NEVER = datetime.min.replace(tzinfo=UTC)


class _Event(NamedTuple):
    at: datetime
    actor: str
    action: str
    subject: str


@dataclass
class CarriedChanges:
    counts: Counter[str] = field(default_factory=Counter)  # such as {"deleted cases": 2}
    deleted_models: set[str] = field(default_factory=set)
    has_common_origin: bool = False  # if not, the home knows nothing about the backup's rows


class _AuditLog:
    def __init__(self, session: Session) -> None:
        columns = (AuditEvent.at, AuditEvent.actor, AuditEvent.action, AuditEvent.subject)
        self.events = {_Event(*row) for row in session.execute(select(*columns))}
        self._change_times: dict[tuple[str, str], datetime] = {}
        for event in sorted(self.events):
            if match := LINK_ACTION.fullmatch(event.action):
                self._change_times["link", match[1]] = event.at
            for column, pattern in ACCOUNT_ACTIONS.items():
                if pattern.fullmatch(event.action):
                    self._change_times[column, event.subject] = event.at

    def get_change_time(self, attribute: str, subject: object) -> datetime:
        return self._change_times.get((attribute, str(subject)), NEVER)


def carry_over_changes(home: Session, backup: Session) -> CarriedChanges:
    """Edit `backup`, a scratch copy. Every link that `home` cannot vouch for is paused."""
    changes = CarriedChanges()
    backup.execute(update(Rater).values(link_paused=Rater.token_hash.is_not(None)))
    # The clinic's row is created with the database, so its timestamp identifies the origin.
    origin = select(Study.created_at).filter_by(name=CLINIC)
    if home.scalar(origin) != backup.scalar(origin):
        return changes
    changes.has_common_origin = True
    home_log, backup_log = _AuditLog(home), _AuditLog(backup)
    _apply_tombstones(home, backup, backup_log.events <= home_log.events, changes.counts)
    _carry_over_links(home, backup, home_log, backup_log, changes.counts)
    _carry_over_accounts(home, backup, home_log, backup_log, changes.counts)
    if new_events := sorted(home_log.events - backup_log.events):
        backup.execute(insert(AuditEvent), [event._asdict() for event in new_events])
    changes.deleted_models = {it.subject for it in new_events if it.action == "deleted model"}
    return changes


def _apply_tombstones(
    home: Session, backup: Session, is_ancestor: bool, counts: Counter[str]
) -> None:
    """`is_ancestor` is whether the home has been through everything in the backup's audit log."""
    query = select(Tombstone.table_name, Tombstone.row_id, Tombstone.checksum)
    # Otherwise, a row may be missing from the home because an earlier restore dropped it.
    trusted = query if is_ancestor else query.where(Tombstone.checksum != UNKNOWN_CHECKSUM)
    tombstones = {tuple(row) for row in home.execute(trusted)}
    tables: list[DeletableTable] = [Study, Rater, Case]
    for table in tables:
        deleted_ids = {
            row_id
            for row_id, checksum in compute_checksums(backup, table).items()
            if (table.__tablename__, row_id, checksum) in tombstones
            or (table.__tablename__, row_id, UNKNOWN_CHECKSUM) in tombstones
        }
        if table is Case:
            deleted_ids -= _find_redesigned_cases(backup, deleted_ids)
        for row_id in deleted_ids:
            backup.execute(delete(table).filter_by(id=row_id))
            counts[f"deleted {table.__tablename__}"] += 1
    if counts["deleted raters"]:  # a clinic patient is stored only while it has an evaluation
        clinic_id = select(Study.id).filter_by(name=CLINIC).scalar_subquery()
        is_evaluated = exists().where(Assignment.case_id == Case.id)
        backup.execute(delete(Case).where(Case.study_id == clinic_id, ~is_evaluated))
    if new_tombstones := tombstones - {tuple(row) for row in backup.execute(query)}:
        columns = ("table_name", "row_id", "checksum")
        rows = [dict(zip(columns, values, strict=True)) for values in new_tombstones]
        backup.execute(insert(Tombstone), rows)


def _find_redesigned_cases(backup: Session, missing_ids: set[int]) -> set[int]:
    """A draft that lost all its cases was redesigned, so its old design keeps its old cases."""
    redesigned_ids: set[int] = set()
    for study_id in backup.scalars(select(Study.id).filter_by(state=State.DRAFT)).all():
        case_ids = set(backup.scalars(select(Case.id).filter_by(study_id=study_id)))
        if case_ids <= missing_ids:
            redesigned_ids |= case_ids
    return redesigned_ids


def _carry_over_links(
    home: Session, backup: Session, home_log: _AuditLog, backup_log: _AuditLog, counts: Counter[str]
) -> None:
    home_raters = {rater.id: rater for rater in home.scalars(select(Rater))}
    home_checksums, backup_checksums = (compute_checksums(it, Rater) for it in (home, backup))
    for rater in backup.scalars(select(Rater).where(Rater.account_id.is_(None))).all():
        home_time, backup_time = (
            log.get_change_time("link", rater.id) for log in (home_log, backup_log)
        )
        previous_hash = rater.token_hash
        if home_checksums.get(rater.id) == backup_checksums[rater.id] and home_time >= backup_time:
            rater.token_hash = home_raters[rater.id].token_hash
            rater.link_paused = home_raters[rater.id].link_paused
        elif rater.id not in home_raters and home_time > backup_time:
            rater.token_hash, rater.link_paused = None, False  # an earlier restore dropped the row
        if rater.token_hash != previous_hash:
            counts["renewed links" if rater.token_hash else "revoked links"] += 1


def _carry_over_accounts(
    home: Session, backup: Session, home_log: _AuditLog, backup_log: _AuditLog, counts: Counter[str]
) -> None:
    home_accounts = {(it.name, it.created_at): it for it in home.scalars(select(Account))}
    for account in backup.scalars(select(Account)).all():
        home_account = home_accounts.get((account.name, account.created_at))
        for column in ACCOUNT_ACTIONS:
            home_time, backup_time = (
                log.get_change_time(column, account.name) for log in (home_log, backup_log)
            )
            if home_account and home_time >= backup_time:
                setattr(account, column, getattr(home_account, column))
            elif not home_account and home_time > backup_time:
                account.active = False  # an earlier restore dropped the row, and the new value
        counts["changed accounts"] += backup.is_modified(account)
