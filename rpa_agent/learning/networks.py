"""The networks that the learners share, and their optimiser."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.adam import adam

from rpa_agent.hexmap.gosper import Ints
from rpa_agent.learning.settings import Settings
from rpa_agent.model.errors import InputError


@contextmanager
def computing_on(device: str) -> Iterator[torch.device]:
    """The named device, with torch on one thread: networks this small gain nothing from more."""
    present: dict[str, Callable[[], bool]] = {
        "cpu": lambda: True,
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
    }
    if device not in present:
        raise InputError(f'"{device}" is not a device. Choose from: {", ".join(present)}.')
    if not present[device]():
        raise InputError(
            f"PyTorch {torch.__version__} finds no {device} device here. Use --device cpu."
        )
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield torch.device(device)
    finally:
        torch.set_num_threads(threads)


class Network(nn.Module):
    """From a state's number, through an embedding and one residual layer, to `outputs` values."""

    def __init__(
        self, *, width: int, outputs: int, rng: np.random.Generator, device: torch.device
    ) -> None:
        super().__init__()
        self.rng, self.device = rng, device
        self.embedding = self._random(0, width, spread=0)
        self.hidden = self._random(width, width, spread=width**-0.5)
        self.hidden_bias = self._random(width, spread=0)
        self.head = self._random(outputs, width, spread=(width * outputs) ** -0.5 / 2)
        self.head_bias = self._random(outputs, spread=0)

    def _random(self, *shape: int, spread: float) -> nn.Parameter:
        return nn.Parameter(self.tensor(self.rng.normal(0, spread, shape)))

    def tensor(self, array: NDArray[Any]) -> Tensor:
        dtype = torch.float32 if array.dtype.kind == "f" else None
        return torch.as_tensor(array, dtype=dtype, device=self.device)

    def _reserve(self, states: int) -> None:
        """Make room for states that have come into sight."""
        rows, width = self.embedding.shape
        if states > rows:
            fresh = self._random(states + states // 4 - rows, width, spread=0.1)
            self.embedding = nn.Parameter(torch.cat([self.embedding.detach(), fresh.detach()]))

    def forward(self, states: Ints) -> Tensor:
        self._reserve(int(states.max()) + 1)
        embedded = self.embedding.index_select(0, self.tensor(states))
        features = embedded + functional.linear(embedded, self.hidden, self.hidden_bias).relu()
        return functional.linear(features, self.head, self.head_bias)

    @torch.no_grad()
    def evaluate(self, states: Ints) -> NDArray[np.float32]:
        return self.forward(states).cpu().numpy()

    def copy_from(self, other: Network) -> None:
        for name, weight in other.named_parameters():
            setattr(self, name, nn.Parameter(weight.detach().clone(), requires_grad=False))

    def weights(self) -> dict[str, NDArray[np.float32]]:
        return {name: weight.detach().cpu().numpy() for name, weight in self.named_parameters()}


class Adam:
    """Adam on a network that grows. torch.optim.Adam would also spend a second on imports."""

    def __init__(self, network: Network, settings: Settings) -> None:
        self.network, self.settings = network, settings
        self._weights: list[Tensor] = list(network.parameters())
        self._means = [torch.zeros_like(weight) for weight in self._weights]
        self._squares = [torch.zeros_like(weight) for weight in self._weights]
        self._updates = 0
        self._counts = [weight.new_zeros(()) for weight in self._weights]

    def descend(self, loss: Tensor) -> float:
        if self._weights[0] is not self.network.embedding:
            self._weights[0] = self.network.embedding
            for moments in (self._means, self._squares):
                new_rows = len(self._weights[0]) - len(moments[0])
                moments[0] = functional.pad(moments[0], (0, 0, 0, new_rows))
        self._updates += 1
        gradients = list(torch.autograd.grad(loss, self._weights))
        for group, rate in ((slice(1), 1.0), (slice(1, None), self.settings.shared_rate)):
            adam(
                self._weights[group],
                gradients[group],
                self._means[group],
                self._squares[group],
                [],
                self._counts[group],
                fused=loss.device.type != "mps",
                amsgrad=False,
                beta1=self.settings.adam_betas[0],
                beta2=self.settings.adam_betas[1],
                lr=self.settings.learning_rate * rate / (1 + self._updates / self.settings.halving),
                weight_decay=0,
                eps=self.settings.adam_epsilon,
                maximize=False,
            )
        return loss.item()
