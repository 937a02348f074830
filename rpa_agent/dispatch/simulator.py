"""The rules of the process. Training, evaluation and the PettingZoo environment all run these."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Sequence
from heapq import heappop, heappush
from math import inf
from typing import Any

import numpy as np

from rpa_agent.dispatch.arrays import Floats, Integers
from rpa_agent.dispatch.durations import Durations
from rpa_agent.dispatch.observation import Situation
from rpa_agent.dispatch.policy import Policy, award
from rpa_agent.dispatch.profile import Profile
from rpa_agent.dispatch.scenario import Cases

# At one instant, resources are freed before any task is assigned.
ENDS, OPENS = 0, 1
ARRIVES, FOLLOWS = -2, -1
_TASKS_AT_ONCE = 4096


def _view(array: Floats | Integers) -> Any:
    return array.data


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
        self.resource[open_task] = winners
        moves = zip(self._players, winners.tolist(), strict=True)
        self.task = np.array([player.send(winner) for player, winner in moves])
        self.steps += 1
        return winners, self.assigned[open_task] - self.ended[open_task]

    def play_blind(self, policy: Policy) -> None:
        """As stepping to the end would, for a policy that never looks at the queues."""
        for run, player in enumerate(self._players):
            tasks = self._offset[run] + np.arange(self.length)
            activity, logged = self._cases.activity[tasks], self._cases.logged[tasks]
            for part in (
                slice(n, n + _TASKS_AT_ONCE) for n in range(0, self.length, _TASKS_AT_ONCE)
            ):
                capable = self._profile.capable[activity[part]]
                idle = np.zeros(capable.shape)
                bids = policy.bids(Situation(activity[part], idle, idle, idle, idle, logged[part]))
                self.resource[run, part] = award(bids, capable, self._tie_luck[run, part])
            task, winners = int(self.task[run]), self.resource[run].tolist()
            for _ in winners:
                task = player.send(winners[task])
        self.steps = self.length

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
        # Cases join the heap one at a time, as they arrive, which keeps it small.
        coming = [(time, OPENS, task, ARRIVES) for time, task in arrivals][::-1]
        events = [coming.pop()]
        case_ends = {*firsts, length}
        luck, means, durations = self._duration_luck[run].tolist(), self._means, self._durations
        # One item is several times quicker to set through a view than through NumPy.
        clock, assigned, started, ended = map(
            _view, (self._now, self.assigned[run], self.started[run], self.ended[run])
        )
        counts, waiting, doing, since = (
            _view(table[run]) for table in (self._queue, self._waiting, self._doing, self._since)
        )
        queues: list[deque[int]] = [deque() for _ in self._profile.resources]

        while events:
            now, kind, task, resource = heappop(events)
            if kind == OPENS:
                if resource == ARRIVES and coming:
                    heappush(events, coming.pop())
                clock[run] = now
                resource = yield task
                queue, activity = queues[resource], activities[task]
                minutes = durations[activity][resource]
                assigned[task] = now
                started[task] = start = ended[queue[-1]] if queue else now
                ended[task] = end = start + minutes[int(luck[task] * len(minutes))]
                if queue:
                    waiting[resource] += means[activity][resource]
                else:
                    doing[resource], since[resource] = activity, now
                    heappush(events, (end, ENDS, task, resource))
                queue.append(task)
            else:
                if task + 1 not in case_ends:
                    heappush(events, (now, OPENS, task + 1, FOLLOWS))
                queue = queues[resource]
                queue.popleft()
                if queue:
                    task = queue[0]
                    doing[resource], since[resource] = activities[task], now
                    heappush(events, (ended[task], ENDS, task, resource))
                    rest = waiting[resource] - means[activities[task]][resource]
                    # Subtraction leaves a residue that would break ties.
                    waiting[resource] = rest if rest > 0 and len(queue) > 1 else 0.0
                else:
                    doing[resource], since[resource] = -1, inf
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
    if policy.blind:
        simulator.play_blind(policy)
    while not simulator.done:
        simulator.step(policy.bids(simulator.situation()))
    return simulator
