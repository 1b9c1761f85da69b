"""Many scenarios close to one base scenario, each played only as far as it differs."""

from collections.abc import Mapping
from functools import cached_property
from heapq import heappop, heappush

from msgspec import Struct
from msgspec.structs import replace

from wouldrun.deploy.plan import Plan
from wouldrun.evaluator.run import Progress, play_run
from wouldrun.evaluator.scenario import Round, play
from wouldrun.evaluator.state import Ended, World
from wouldrun.model.scenario import UNSCRIPTED, Scenario
from wouldrun.model.status import RunStatus, TaskStatus
from wouldrun.rules.ending import RunEnding
from wouldrun.rules.logic import BOOLEANS, sole
from wouldrun.rules.references import references_in
from wouldrun.rules.rule_sets import Rules
from wouldrun.rules.run_if import edge_from
from wouldrun.rules.task_values import upstream_of


class Variation(Struct, frozen=True):
    ending: RunEnding[bool]
    statuses: Mapping[str, TaskStatus]
    ended: Mapping[str, Ended]

    @staticmethod
    def of(played: Round) -> "Variation":
        return Variation(played.ending, {key: run.status for key, run in played.run.tasks.items()}, played.state.ended)

    @property
    def status(self) -> RunStatus:
        return sole(self.ending.statuses)

    @property
    def duration_ms(self) -> int:
        return max(ended.at_ms or 0 for ended in self.ended.values())


class Variations:
    def __init__(self, plan: Plan, rules: Rules, base: Scenario) -> None:
        self._plan, self._rules, self._base = plan, rules, base

    @cached_property
    def _played(self) -> tuple[Round, Variation]:
        played = play(self._plan, self._base, self._rules)[0]
        return played, Variation.of(played)

    @cached_property
    def _edges(self) -> dict[str, dict]:  # type: ignore[type-arg]
        return {key: edge_from(BOOLEANS, ending, None) for key, ending in self._played[0].ending.tasks.items()}

    @cached_property
    def _rank(self) -> dict[str, int]:
        return {task.key: rank for rank, task in enumerate(self._plan.graph.order)}

    def play(self, scenario: Scenario) -> Variation:
        base, scripts, graph = self._base.outcomes, scenario.outcomes, self._plan.graph
        changed = {key for key in (*base, *scripts) if base.get(key, UNSCRIPTED) != scripts.get(key, UNSCRIPTED)}
        # Child runs compete for slots, so among them a change can reach tasks that do not depend on it.
        if (
            self._plan.child_graphs
            or replace(scenario, outcomes=base) != self._base
            or any(each.get(key, UNSCRIPTED).disabled for key in changed for each in (base, scripts))
        ):
            return Variation.of(play(self._plan, scenario, self._rules)[0])
        played, usual = self._played
        world, statuses = World(self._plan, self._rules, play_run), dict(usual.statuses)
        state = replace(played.state, world=world, scripts=scripts, ended=dict(usual.ended))
        progress = Progress(state)
        progress.rules.ended.update(usual.ending.tasks)
        progress.rules.plain_edges.update(self._edges)
        pending = sorted(self._rank[key] for key in changed)
        while pending:
            task = graph.order[heappop(pending)]
            before = state.ended[task.key]
            if started := progress.begin(task):
                world.clock.run(progress.play_out(*started))
            statuses[task.key] = state.ended[task.key].run.status
            if _effect(before) != _effect(state.ended[task.key]):
                # A task reads values and states from any ancestor, not only from its dependencies.
                for key in (*graph.dependents[task.key], *self._readers.get(task.key, ())):
                    if key not in changed:
                        changed.add(key)
                        heappush(pending, self._rank[key])
        return Variation(progress.rules.finish(), statuses, state.ended)

    @cached_property
    def _readers(self) -> dict[str, list[str]]:
        readers: dict[str, list[str]] = {}
        for task in self._plan.job.tasks:
            for text in {*task.templates, *task.body.templates}:
                for reference in references_in(text):
                    if supplier := upstream_of(self._plan.graph, task.key, reference):
                        readers.setdefault(supplier, []).append(task.key)
        return readers


def _effect(ended: Ended) -> tuple[object, ...]:
    return ended.run.status, ended.run.branch, ended.run.attempts, ended.ending.cut, ended.at_ms, ended.script
