"""Many scenarios close to one base scenario, each played only as far as it differs."""

from collections.abc import Mapping
from functools import cached_property
from heapq import heappop, heappush

from msgspec import Struct
from msgspec.structs import replace

from wouldrun.deploy.plan import Plan
from wouldrun.evaluator.play import play
from wouldrun.evaluator.run import begin, play_out, play_run
from wouldrun.evaluator.state import Ended, World
from wouldrun.model.run import TaskRun
from wouldrun.model.scenario import Scenario, Script
from wouldrun.model.status import RuleSet, RunStatus, TaskStatus
from wouldrun.rules.references import references_in
from wouldrun.rules.run_status import leaves_of, run_status
from wouldrun.rules.task_values import upstream_of


class Variation(Struct, frozen=True):
    status: RunStatus
    statuses: Mapping[str, TaskStatus]
    ended: Mapping[str, Ended]

    def task(self, key: str) -> TaskRun:
        return self.ended[key].run

    @property
    def duration_ms(self) -> int:
        return max(ended.at_ms or 0 for ended in self.ended.values())


class Variations:
    """The job timeout is off, and a variation may not disable a task."""

    def __init__(self, plan: Plan, rules: RuleSet, parameters: Mapping[str, str], base: Mapping[str, Script]) -> None:
        self._plan = plan
        self._rules = rules
        self._scenario = Scenario(outcomes=base, parameters=parameters, job_timeout=False)
        self._state = play(plan, self._scenario, rules)[0].state
        self._statuses = {key: self._state.ended[key].run.status for key in plan.graph.tasks}
        self._leaf = leaves_of(plan.graph, self._statuses)
        self._rank = {task.key: rank for rank, task in enumerate(plan.graph.order)}

    def with_scripts(self, changes: Mapping[str, Script]) -> Variation:
        scripts = {**self._scenario.outcomes, **changes}
        if self._plan.child_graphs:
            # Child runs compete for slots, so a change can reach tasks that do not depend on it.
            whole = play(self._plan, replace(self._scenario, outcomes=scripts), self._rules)[0]
            statuses = {key: run.status for key, run in whole.run.tasks.items()}
            return Variation(whole.run.status, statuses, whole.state.ended)
        graph, statuses = self._plan.graph, dict(self._statuses)
        world = World(self._plan, self._rules, play_run)
        state = replace(self._state, world=world, scripts=scripts, ended=dict(self._state.ended))
        pending = sorted(self._rank[key] for key in changes)
        queued = set(changes)
        while pending:
            task = graph.order[heappop(pending)]
            before, ended = state.ended[task.key], begin(state, task)
            if not isinstance(ended, Ended):
                ended = world.clock.run(play_out(state, ended))
            state.ended[task.key], statuses[task.key] = ended, ended.run.status
            if _effect(before) != _effect(ended):
                # A task reads values and states from any ancestor, not only from its dependencies.
                for key in (*graph.dependents[task.key], *self._readers.get(task.key, ())):
                    if key not in queued:
                        queued.add(key)
                        heappush(pending, self._rank[key])
        endless = TaskStatus.RUNNING in statuses.values()
        return Variation(RunStatus.RUNNING if endless else run_status(statuses, self._leaf), statuses, state.ended)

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
    return ended.run.status, ended.run.branch, ended.run.attempts, ended.at_ms, ended.script
