"""The ledger's side of a row, under any order of workers' moves and deaths."""

import shutil
import tempfile
from collections import Counter
from pathlib import Path

import sqlalchemy as sa
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rpa_agent import Fleet
from rpa_agent.fleet.claims import Claim, Claims
from rpa_agent.fleet.order import Kit, Order
from rpa_agent.fleet.plan import Offer, find_run
from rpa_agent.fleet.roster import Post
from rpa_agent.ledger.schema import cases
from rpa_agent.model.outcome import Outcome
from rpa_agent.running.turn import Attempt

POLICIES = Path(__file__).parents[2] / "policies"
ROWS = [{"title": title, "full_name": "Demo User"} for title in "ab"]


class Hand:
    """A worker that takes one small step each time it is moved, and does not notice its own death."""

    def __init__(self, fleet, name, run, sent):
        self.ledger, self.name, self.run, self.sent, self.claim = (
            fleet.ledger,
            name,
            run,
            sent,
            None,
        )
        self.claims = Claims(self.ledger, name, lambda *args: None)
        with self.ledger.reading() as db:
            self.order = Order(self.ledger, find_run(db, run), Kit())

    def be_taken_for_dead(self):
        Post(self.ledger, self.name, 1, Offer()).hand_back(unless=lambda: False)

    def move(self, lucky):
        if self.claim is None:
            self.begin()
        elif lucky and not self.claim.marked:
            if self.claims.mark(self.claim):
                self.sent[self.claim.case.place] += 1
            else:
                self.claim = self.claims.abandon(self.claim, "taken")
        else:
            status = ("needs_review", "succeeded")[lucky] if self.claim.marked else "failed"
            self.claims.finish(self.claim, Attempt(Outcome(status, "why")), again=False)
            self.claim = None

    def begin(self):
        free = (cases.c.status == "waiting") | (
            (cases.c.status == "queued") & (cases.c.worker == self.name)
        )
        with self.ledger.writing() as db:
            if not (
                case := db.execute(sa.select(cases).filter_by(run=self.run).where(free)).first()
            ):
                return
            db.execute(
                cases.update()
                .filter_by(run=self.run, place=case.place)
                .values(status="queued", worker=self.name)
            )
        answer = self.claims.begin(self.order, case)
        self.claim = answer if isinstance(answer, Claim) else None


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@example([(0, "+"), (0, "+"), (0, "x"), (0, "+")])  # its answer comes after it was given up
@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from("+++++-x")), min_size=8, max_size=40))
def test_a_row_is_sent_at_most_once_and_its_status_says_so(moves):
    with tempfile.TemporaryDirectory() as folder, Fleet(folder) as fleet:
        shutil.copytree(POLICIES / "sign", Path(folder) / "policies" / "sign")
        runs, sent = [fleet.submit("sign", ROWS, strict=True) for _ in range(2)], Counter()
        hands = [Hand(fleet, f"w{n}", runs[n // 2], sent) for n in range(3)]
        for who, what in moves:
            hands[who].be_taken_for_dead() if what == "x" else hands[who].move(what == "+")
            assert max(sent.values(), default=0) <= 1
        for hand in hands:
            hand.be_taken_for_dead()
        for run in runs:
            fleet.cancel(run)
            for place, row in enumerate(fleet.rows(run)):
                assert row.status in (
                    ("succeeded", "needs_review", "failed") if sent[place] else ("failed",)
                )
                if sent[place] and any(
                    one.marked and one.run == run for one in fleet.audit(run, row.line).tries
                ):
                    assert row.status != "failed"
