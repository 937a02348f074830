"""Every way of choosing a resource is an auction: the lowest capable bid wins."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rpa_agent.dispatch.arrays import Flags, Floats, Integers
from rpa_agent.dispatch.observation import Situation
from rpa_agent.dispatch.profile import Experience, Profile

Algorithm = Literal["mappo", "qmix"]
Actions = Literal["bid", "volunteer"]


@dataclass(frozen=True)
class Policy:
    profile: Profile
    """The durations that it expects."""
    bids: Callable[[Situation], Floats]
    blind: bool = False
    """Its bids depend on the task alone, so they can all be made beforehand."""


def award(bids: Floats, capable: Flags, luck: Floats) -> Integers:
    """Each run's winner. Its `luck`, from [0, 1), settles a tie."""
    offers = np.where(capable, bids, np.inf)
    tied = (capable & (offers == offers.min(axis=1, keepdims=True))).cumsum(axis=1)
    winners: Integers = (tied > (luck * tied[:, -1])[:, None]).argmax(axis=1)
    return winners


def volunteering(volunteers: Flags) -> Floats:
    """As bids: volunteers tie at the lowest, and without any, everyone does."""
    return np.where(volunteers, 0.0, 1.0)


def earliest_finish(profile: Profile) -> Policy:
    return Policy(profile, lambda now: now.backlog + profile.mean[now.activity])


def baselines(experience: Experience) -> dict[str, Policy]:
    """The rules to compare with, on plain training figures."""
    plain = Profile(experience, prior_samples=0)
    everyone = np.arange(len(plain.resources))

    def logged(now: Situation) -> Floats:
        assert now.logged is not None
        return volunteering(everyone == now.logged[:, None])

    return {
        "random": Policy(plain, lambda now: np.zeros_like(now.queue), blind=True),
        "best_median": Policy(plain, lambda now: plain.median[now.activity], blind=True),
        "ground_truth": Policy(plain, logged, blind=True),
        "shortest_queue": Policy(plain, lambda now: now.queue),
        "earliest_finish": earliest_finish(plain),
    }
