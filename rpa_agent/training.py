"""`rpa train`: from a task and a site map to a bot."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from rpa_agent.hexmap.picture import draw_map
from rpa_agent.learning import Learned, NoPathError, learn_path, learn_site_policy
from rpa_agent.learning.referee import shortest_path
from rpa_agent.model.bot import Bot, Curve, Detours, Step
from rpa_agent.model.errors import InputError
from rpa_agent.model.graph import SiteGraph, View
from rpa_agent.model.sitemap import Samples, SiteMap
from rpa_agent.model.task import Task
from rpa_agent.model.timings import Timings
from rpa_agent.model.workspace import Workspace, checked_name
from rpa_agent.planning.meaning import plan_task
from rpa_agent.planning.rules import TaskRules
from rpa_agent.planning.steps import step_on, steps_of

if TYPE_CHECKING:
    from rpa_agent.browser.session import Session
    from rpa_agent.fleet.choices import Choices
    from rpa_agent.fleet.results import Run
    from rpa_agent.model.table import Rows


@dataclass(frozen=True)
class Training:
    name: str
    bot: Bot | None
    """None if a rehearsal stopped before the path was whole."""
    steps: int
    shortest: int
    """By exact search, which only checks the learner."""
    episodes: int
    seconds: float
    path: Path
    picture: Path
    rehearsal: Run | None = None


class Trainer:
    def __init__(
        self,
        workspace: Workspace,
        task_file: Path,
        *,
        algo: str,
        seed: int,
        device: str,
        new_labels: bool,
    ) -> None:
        self._workspace, self._file = workspace, task_file
        self._algo, self._seed, self._device, self._new_labels = algo, seed, device, new_labels
        self.task = Task.load(task_file)
        self.name = checked_name(task_file.stem, "bot")
        if (workspace.policy(self.name) / "dispatcher.json").exists():
            raise InputError(f'"{self.name}" is a dispatcher\'s name. Rename the task file.')
        self._site = SiteMap.named(workspace, self.task.site)
        self._samples = Samples.named(workspace, self.task.site)
        self._id = Bot.id_for(workspace, self.name, self.task)

    def train(self) -> Training:
        self._learn(self._plan(rehearsing=False))
        return self._save()

    def rehearse(self, rows: Rows, *, headed: bool, **choices: Unpack[Choices]) -> Training:
        from rpa_agent.fleet.front import Fleet

        self._learn(self._plan(rehearsing=True))
        guide = None if self._rules.complete else self._guide
        with Fleet(self._workspace.root) as fleet:
            run = fleet.rehearse(self.name, self._bot(), rows, guide, headed=headed, **choices)
        return replace(self._save(), rehearsal=run)

    def _plan(self, *, rehearsing: bool) -> TaskRules:
        graph = SiteGraph(self._site)
        try:
            return plan_task(
                self.task, graph, self._samples, rehearsing=rehearsing, new_labels=self._new_labels
            )
        except InputError as error:
            raise InputError(f"{self._file.name}: {error}") from None

    def _learn(self, rules: TaskRules) -> None:
        try:
            self._learned: Learned = learn_path(
                rules,
                algo=self._algo,
                seed=self._seed,
                device=self._device,
                costs=Timings.named(self._workspace, self.task.site).costs(rules.graph),
            )
        except NoPathError as error:
            raise InputError(f"{self._file.name}: {error}") from None
        self._rules, self._steps = rules, steps_of(self.task, rules, self._learned.path)

    def _bot(self) -> Bot:
        site = self._site
        return Bot.model_construct(
            id=self._id,
            url=site.url,
            sign_in=site.sign_in,
            allow_read=site.allow_read,
            background=site.background,
            task=self.task,
            steps=self._steps,
        )

    async def _guide(
        self, session: Session, done: Sequence[Step], typed: Sequence[str]
    ) -> tuple[list[Step], bool]:
        """Add the page that the write led to, and learn the way on from there."""
        from rpa_agent.recording.landing import add_landing

        screen, write = self._rules.graph.spots[self._learned.path[-1]]
        write.to = await add_landing(session, self._site, self._samples, typed)
        self._samples.save(Samples.file(self._workspace, self._site.name))
        self._site.save(self._workspace.map_file(self._site.name))
        await asyncio.to_thread(self._learn, self._plan(rehearsing=True))
        place = self._learned.path.index(self._rules.graph.index[screen.id, write.id])
        return [*done, *self._steps[place + 1 :]], self._rules.complete

    def _save(self) -> Training:
        folder, learned, rules = self._workspace.policy(self.name), self._learned, self._rules
        bot = self._bot() if rules.complete else None
        shortest = len(shortest_path(rules) or ())
        if bot is not None:
            learned.save(folder / "weights.safetensors")
            Curve(
                algo=learned.algo,
                shortest=shortest,
                returns=[round(total, 2) for total in learned.returns],
                lengths=[(check.episodes, check.length) for check in learned.checks],
            ).save(Curve.file(self._workspace, self.name))
            self._detours().save(Detours.file(self._workspace, self.name))
            bot.save(self._workspace.bot_file(self.name))
            title = f"{self.name} on {self.task.site}"
            draw_map(
                rules.graph,
                [folder / "map.png", folder / "map.svg"],
                path=learned.path,
                title=title,
            )
        return Training(
            name=self.name,
            bot=bot,
            steps=len(learned.path),
            shortest=shortest,
            episodes=learned.episodes,
            seconds=learned.seconds,
            path=self._workspace.bot_file(self.name),
            picture=folder / "map.png",
        )

    def _detours(self) -> Detours:
        """The way, from every screen, to the last one that the path reaches by plain navigation."""
        graph = self._rules.graph
        spots = [graph.spots[spot] for spot in self._learned.path]
        rejoin = 0
        for n, ((screen, element), step) in enumerate(zip(spots[:-1], self._steps, strict=False)):
            if step.action not in ("click", "hover") or step.write or element.to == screen.id:
                break
            if element.enters_record:
                break
            rejoin = n + 1 if element.to else rejoin
        goal = View(spots[rejoin].screen.id)
        choices = learn_site_policy(graph, goals=[goal], seed=self._seed).next_steps(goal)
        ways: dict[str, list[Step]] = {}
        for screen in graph.site.screens:
            view: View | None = View(screen.id)
            path = []
            while view in choices and view is not None and view.screen == screen.id:
                path.append(choices[view])
                view = graph.after(view, path[-1])
            elements = [graph.spots[spot].element for spot in path]
            if path and not any(element.record or element.enters_record for element in elements):
                ways.setdefault(screen.address, [step_on(graph, spot) for spot in path])
        return Detours(rejoin=rejoin, steps=ways)
