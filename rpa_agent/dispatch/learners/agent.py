"""The network that all agents share. It is all of a learner that is needed after training."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from rpa_agent.dispatch.arrays import Floats, Integers
from rpa_agent.dispatch.observation import CAPABLE, FEATURES, FINISH, Observer
from rpa_agent.dispatch.policy import Actions, Algorithm, Policy, volunteering
from rpa_agent.dispatch.profile import Profile

WIDTH = 32
MARKUPS = np.log([1, 1.5, 3, 2 / 3])
"""QMIX needs discrete actions, so its agents bid their expected finish times one of these."""
TEMPERATURE = 0.25
"""A MAPPO agent's bid is log(expected finish), less this times its output."""


def perceptron(sizes: list[int], generator: torch.Generator, *, last_gain: float = 1) -> nn.Module:
    layers: list[nn.Module] = []
    for number, (inputs, outputs) in enumerate(pairwise(sizes), 2):
        # A layer made in the usual way would draw from torch's global generator.
        layer = nn.Linear(inputs, outputs, device="meta")
        gain = last_gain if number == len(sizes) else 1
        weight = torch.randn(outputs, inputs, generator=generator) * gain / inputs**0.5
        layer.weight, layer.bias = nn.Parameter(weight), nn.Parameter(torch.zeros(outputs))
        layers += [layer, nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1])


class Agent(nn.Module):
    """Untrained, it outputs zero: a bidder is earliest finish, and a volunteer is random."""

    def __init__(
        self, algorithm: Algorithm, actions: Actions, generator: torch.Generator | None = None
    ) -> None:
        super().__init__()
        self.algorithm, self.actions = algorithm, actions
        self.outputs = 1 if algorithm == "mappo" else len(MARKUPS) if actions == "bid" else 2
        sizes = [len(FEATURES), WIDTH, WIDTH, self.outputs]
        self.layers = perceptron(sizes, generator or torch.Generator(), last_gain=0)

    def forward(self, seen: Tensor) -> Tensor:
        """Each agent's outputs from its own observation: zero where it is not capable."""
        rows = seen.flatten(end_dim=-2)
        capable = rows[:, CAPABLE].nonzero()[:, 0]
        outputs = self.layers(rows.index_select(0, capable))
        everyone = outputs.new_zeros(len(rows), self.outputs).index_copy(0, capable, outputs)
        result: Tensor = everyone.unflatten(0, seen.shape[:-1])
        return result

    def think(self, seen: Floats) -> Floats:
        with torch.inference_mode():
            outputs: Floats = self(torch.from_numpy(seen)).numpy()
        return outputs

    def bids(self, seen: Floats) -> Floats:
        """Without exploration."""
        outputs = self.think(seen)
        if self.algorithm == "qmix":
            return self.bids_of(outputs.argmax(axis=-1), seen)
        if self.actions == "volunteer":
            return volunteering(outputs[..., 0] > 0)
        return seen[..., FINISH] - TEMPERATURE * outputs[..., 0]

    def bids_of(self, choices: Integers, seen: Floats) -> Floats:
        """Discrete actions as bids."""
        if self.actions == "volunteer":
            return volunteering(choices == 1)
        return seen[..., FINISH] + MARKUPS[choices]

    def untrained(self) -> Agent:
        return Agent(self.algorithm, self.actions)

    def policy(self, profile: Profile) -> Policy:
        observer = Observer(profile)
        return Policy(profile, lambda now: self.bids(observer.observe(now)))
