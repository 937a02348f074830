"""A trained dispatcher and its folder."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import safetensors.torch
from pydantic import Field

from rpa_agent.dispatch.choosing import Chooser
from rpa_agent.dispatch.learners.agent import Agent
from rpa_agent.dispatch.learners.training import Training
from rpa_agent.dispatch.policy import Actions, Algorithm
from rpa_agent.dispatch.profile import Experience
from rpa_agent.dispatch.scenario import Scenario
from rpa_agent.model.errors import InputError
from rpa_agent.model.files import Stored, replacing
from rpa_agent.model.workspace import Workspace

FILE = "dispatcher.json"


class Record(Stored):
    KIND: ClassVar[str] = "dispatcher"
    REMEDY: ClassVar[str] = "Make it with `rpa dispatch train`."

    algorithm: Algorithm
    actions: Actions
    min_samples: int = Field(ge=1)
    fitted: bool
    block: int
    validation: dict[int, float]
    """By block: mean minutes a case."""
    weights_sha256: str = Field(pattern=r"^[0-9a-f]{64}$")
    experience: Experience

    @property
    def weights_file(self) -> str:
        """Named by content, so replacing the JSON file switches both files in one step."""
        return f"weights-{self.weights_sha256[:12]}.safetensors"


@dataclass(frozen=True)
class Dispatcher:
    record: Record
    agent: Agent

    @classmethod
    def of(cls, training: Training, scenario: Scenario) -> Self:
        agent = training.agent
        record = Record(
            algorithm=agent.algorithm,
            actions=agent.actions,
            min_samples=scenario.min_samples,
            fitted=scenario.fitted,
            block=training.block,
            validation=training.curve,
            weights_sha256=hashlib.sha256(_weights(agent)).hexdigest(),
            experience=scenario.experience,
        )
        return cls(record, agent)

    def chooser(self, *, seed: int | None = None) -> Chooser:
        return Chooser(self.record.experience, self.agent.policy, seed=seed)

    def save(self, workspace: Workspace, name: str) -> Path:
        folder = free_folder(workspace, name)
        try:
            with replacing(folder / self.record.weights_file) as draft:
                draft.write_bytes(_weights(self.agent))
            self.record.save(folder / FILE)
            for weights in folder.glob("weights-*.safetensors"):
                if weights.name != self.record.weights_file:
                    weights.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"{folder}: {error.strerror}.") from None
        return folder

    @classmethod
    def load(cls, workspace: Workspace, name: str) -> Self:
        folder = workspace.policy(name)
        if not (folder / FILE).exists():
            known = sorted(path.parent.name for path in folder.parent.glob(f"*/{FILE}"))
            advice = f"It has: {', '.join(known)}." if known else Record.REMEDY
            raise InputError(f'No dispatcher "{name}" in {folder.parent}. {advice}')
        record = Record.load(folder / FILE)
        path = folder / record.weights_file
        try:
            return cls._of(record, path.read_bytes(), str(path))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. {Record.REMEDY}") from None

    def to_bytes(self) -> tuple[bytes, bytes]:
        return self.record.to_bytes(), _weights(self.agent)

    @classmethod
    def from_bytes(cls, record: bytes, weights: bytes, where: str) -> Self:
        return cls._of(Record.from_bytes(record, where), weights, where)

    @classmethod
    def _of(cls, record: Record, weights: bytes, where: str) -> Self:
        agent = Agent(record.algorithm, record.actions)
        try:
            if hashlib.sha256(weights).hexdigest() != record.weights_sha256:
                raise RuntimeError
            agent.load_state_dict(safetensors.torch.load(weights))
        except (RuntimeError, safetensors.SafetensorError):
            raise InputError(f"{where}: not the weights of {FILE}. {Record.REMEDY}") from None
        return cls(record, agent)


def free_folder(workspace: Workspace, name: str) -> Path:
    """The folder for a dispatcher of this name, unless something else has it."""
    folder = workspace.policy(name)
    if workspace.bot_file(name).exists():
        raise InputError(f'"{name}" is the name of a bot ({folder}). Choose another.')
    for path in (folder, *folder.parents):
        if path.is_file():
            raise InputError(f"{path}: a file is in the way of the dispatcher's folder.")
    return folder


def _weights(agent: Agent) -> bytes:
    return safetensors.torch.save(agent.state_dict())
