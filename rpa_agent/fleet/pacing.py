"""A site's rate limit and its cap on rows in flight, which hold across all workers."""

from __future__ import annotations

import sqlalchemy as sa

from rpa_agent.ledger.database import Ledger
from rpa_agent.ledger.schema import sites

_LIMITS = sa.select(sites).where(sites.c.site == sa.bindparam("site"))


def wait_for_site(db: sa.Connection, site: str, in_flight: int, now: float) -> float | None:
    """None if a row may start, which uses up its turn. Else the seconds to wait; 0 if unknown."""
    limits = db.execute(_LIMITS, {"site": site}).first()
    if limits is None:
        return None
    if limits.next_at > now:
        return float(limits.next_at - now)
    if limits.at_once is not None and in_flight >= limits.at_once:
        return 0
    if limits.per_minute is not None:
        db.execute(sites.update().filter_by(site=site).values(next_at=now + 60 / limits.per_minute))
    return None


def hold_site(db: sa.Connection, ledger: Ledger, site: str, until: float) -> None:
    """Start no row on the site before then."""
    new = ledger.insert(sites).values(site=site, next_at=until)
    db.execute(
        new.on_conflict_do_update(
            sites.primary_key, set_={"next_at": until}, where=sites.c.next_at < until
        )
    )
