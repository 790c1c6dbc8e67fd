"""Links that a restore has paused, and their confirmation by a coordinator."""

from sqlalchemy import func, select

from dashboard.db.audit import audit
from dashboard.db.database import Database
from dashboard.db.studies import Rater, Study
from dashboard.studies.store import get_row


def count_paused_links(database: Database) -> dict[str, int]:
    """Return the counts by study name, for the studies that have any."""
    query = select(Study.name, func.count()).join(Rater).where(Rater.link_paused)
    with database.read() as session:
        return dict(session.execute(query.group_by(Study.name)).all())


def confirm_links(
    database: Database, actor: str, study_id: int, rater_id: int | None = None
) -> int:
    """Resume the study's paused links, or only that of `rater_id`. Returns their count."""
    query = select(Rater).filter_by(study_id=study_id, link_paused=True).order_by(Rater.id)
    if rater_id is not None:
        query = query.filter_by(id=rater_id)
    with database.write() as session:
        study = get_row(session, Study, study_id, lock=True)
        raters = session.scalars(query).all()
        for rater in raters:
            rater.link_paused = False
            audit(session, actor, f"confirmed the link of rater {rater.id}", study.name)
    return len(raters)
