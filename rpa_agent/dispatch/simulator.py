"""The rules of the process. Training, evaluation and the PettingZoo environment all run these."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Generator, Sequence
from heapq import heappop, heappush

import numpy as np

from rpa_agent.dispatch.arrays import Floats, Integers
from rpa_agent.dispatch.durations import Durations
from rpa_agent.dispatch.observation import Situation
from rpa_agent.dispatch.policy import Policy, award
from rpa_agent.dispatch.profile import Profile
from rpa_agent.dispatch.scenario import Cases

# At one instant, resources are freed before any task is assigned.
ENDS, OPENS = 0, 1


class Simulator:
    """One run for each seed, in step, so that a policy decides for all of them in one call.

    A run plays `length` tasks from the start of its case in `first_cases`: by default, all cases.
    A resource does one task at a time from its own FIFO queue. A case's next task opens when its
    last ends, and is assigned at once.
    """

    def __init__(
        self,
        cases: Cases,
        durations: Durations,
        profile: Profile,
        seeds: Sequence[int],
        *,
        length: int | None = None,
        first_cases: Sequence[int] | None = None,
    ) -> None:
        self._cases, self._durations, self._profile = cases, durations, profile
        self._means: list[list[float]] = profile.mean.tolist()
        self.length = min(length or cases.tasks, cases.tasks)
        self.steps = 0
        runs = len(seeds)
        self._runs = np.arange(runs)
        first = list(first_cases or [0] * runs)
        self._offset = cases.first[first]
        luck = [np.random.default_rng(seed).random((2, self.length)) for seed in seeds]
        self._duration_luck, self._tie_luck = np.stack(luck, axis=1)

        self.resource = np.full((runs, self.length), -1)
        self.assigned, self.started, self.ended = np.zeros((3, runs, self.length))
        self._now = np.zeros(runs)
        self._queue, self._waiting = np.zeros((2, runs, len(profile.resources)))
        self._doing = np.full(self._queue.shape, -1)
        self._since = np.full_like(self._queue, np.inf)
        self._players = [self._play(run, case) for run, case in enumerate(first)]
        self.task = np.array([next(player) for player in self._players])
        """The open task of each run, counted from the run's first."""

    @property
    def done(self) -> bool:
        return self.steps == self.length

    def situation(self) -> Situation:
        task = self._offset + self.task
        elapsed = np.maximum(self._now[:, None] - self._since, 0)
        return Situation(
            activity=self._cases.activity[task],
            queue=self._queue.copy(),
            waiting=self._waiting.copy(),
            elapsed=elapsed,
            time_left=self._profile.time_left(self._doing, elapsed),
            logged=self._cases.logged[task],
        )

    def step(self, bids: Floats) -> tuple[Integers, Floats]:
        """Award each run's open task. Returns the winners and the rewards: -(end - assigned)."""
        open_task = self._runs, self.task
        capable = self._profile.capable[self._cases.activity[self._offset + self.task]]
        winners = award(bids, capable, self._tie_luck[open_task])
        self.resource[open_task], self.assigned[open_task] = winners, self._now
        moves = zip(self._players, winners.tolist(), strict=True)
        self.task = np.array([player.send(winner) for player, winner in moves])
        self.steps += 1
        return winners, self.assigned[open_task] - self.ended[open_task]

    def case_times(self) -> dict[str, Floats]:
        """Minutes, as runs by cases, of finished runs that began at the first case."""
        first = self._cases.first[self._cases.first < self.length]
        waiting = np.add.reduceat(self.started - self.assigned, first, axis=1)
        processing = np.add.reduceat(self.ended - self.started, first, axis=1)
        return {"throughput": waiting + processing, "waiting": waiting, "processing": processing}

    def _play(self, run: int, first_case: int) -> Generator[int, int, None]:
        """Yields each task as it opens, and is sent its resource."""
        offset, length = int(self._offset[run]), self.length
        activities = self._cases.activity[offset : offset + length].tolist()
        cases = slice(first_case, np.searchsorted(self._cases.first, offset + length))
        firsts = (self._cases.first[cases] - offset).tolist()
        arrivals = zip(self._cases.arrival[cases].tolist(), firsts, strict=True)
        events = [(time, OPENS, task, -1) for time, task in arrivals]
        case_ends = {*firsts, length}
        luck = self._duration_luck[run].tolist()
        started, ended = self.started[run], self.ended[run]
        counts, waiting = self._queue[run], self._waiting[run]
        doing, since = self._doing[run], self._since[run]
        queues: defaultdict[int, deque[int]] = defaultdict(deque)
        free_at: dict[int, float] = {}

        while events:
            now, kind, task, resource = heappop(events)
            if kind == OPENS:
                self._now[run] = now
                resource = yield task
                queue, minutes = queues[resource], self._durations[activities[task]][resource]
                started[task] = start = free_at[resource] if queue else now
                ended[task] = free_at[resource] = start + minutes[int(luck[task] * len(minutes))]
                if queue:
                    waiting[resource] += self._means[activities[task]][resource]
                else:
                    doing[resource], since[resource] = activities[task], now
                    heappush(events, (free_at[resource], ENDS, task, resource))
                queue.append(task)
            else:
                if task + 1 not in case_ends:
                    heappush(events, (now, OPENS, task + 1, -1))
                queue = queues[resource]
                queue.popleft()
                if queue:
                    task = queue[0]
                    doing[resource], since[resource] = activities[task], now
                    heappush(events, (ended.item(task), ENDS, task, resource))
                    rest = waiting.item(resource) - self._means[activities[task]][resource]
                    # Subtraction leaves a residue that would break ties.
                    waiting[resource] = max(rest, 0) if len(queue) > 1 else 0
                else:
                    doing[resource], since[resource] = -1, np.inf
            counts[resource] = len(queue)
        yield 0


def simulate(
    policy: Policy,
    cases: Cases,
    durations: Durations,
    seeds: Sequence[int],
    *,
    length: int | None = None,
) -> Simulator:
    """Let a policy play to the end. The same seed gives any policy the same luck."""
    simulator = Simulator(cases, durations, policy.profile, seeds, length=length)
    while not simulator.done:
        simulator.step(policy.bids(simulator.situation()))
    return simulator
