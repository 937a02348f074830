"""Small event logs for the tests."""

from datetime import UTC, datetime, timedelta

import numpy as np

from rpa_agent.dispatch.logs import EventLog, LoggedTask

MONDAY = datetime(2024, 1, 15, 9, tzinfo=UTC)


def task(case, activity, resource, start, minutes):
    begin = MONDAY + timedelta(minutes=start)
    return LoggedTask(str(case), activity, resource, begin, begin + timedelta(minutes=minutes))


def generated(steps, *, cases, gap=1.0, seed=0):
    """`steps` is {activity: {resource: mean minutes}}. Cases arrive `gap` apart on average."""
    rng = np.random.default_rng(seed)
    tasks = []
    for case, now in enumerate(rng.exponential(gap, cases).cumsum()):
        for activity, means in steps.items():
            resource = list(means)[rng.integers(len(means))]
            minutes = rng.gamma(4, means[resource] / 4)
            tasks.append(task(case, activity, resource, now, minutes))
            now += minutes
    return EventLog(tasks)


def seniors(cases=600):
    """Earliest finish gives Enter to the seniors, and so starves the steps that only they do."""
    both = ["senior 1", "senior 2"]
    steps = {
        "Check": dict.fromkeys(both, 0.3),
        "Enter": dict.fromkeys(both, 3.5) | {f"bot {n}": 5.0 for n in range(8)},
        "Approve": dict.fromkeys(both, 0.5),
    }
    return generated(steps, cases=cases)
