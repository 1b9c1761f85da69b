"""Scenarios that show a point. Each is played through the evaluator before anyone sees it."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from wouldrun.analysis.comparisons import unscripted_branch
from wouldrun.analysis.model import Model
from wouldrun.analysis.scripts import script_flags, scripts_as_data, setting_flags
from wouldrun.analysis.space import Inputs, ending, fixed_inputs
from wouldrun.evaluator.binding import parameter_names
from wouldrun.evaluator.variation import Variation, Variations
from wouldrun.model.job import Task
from wouldrun.model.scenario import UNSCRIPTED, Script
from wouldrun.model.status import STARTED, Outcome, RuleSet, RunStatus, TaskStatus
from wouldrun.rules.parameters import job_parameters
from wouldrun.symbolic.circuit import FALSE

_MISSING_VALUE = ("COND-4", "DIS-3")
# With more open conditions than this, a command names only those that `run` would take the other way.
_MOST_BRANCHES_NAMED = 4


class Witness(Struct, frozen=True):
    """`outcomes` can be given to `simulate` as it is. `command` is None if no command can show the point."""

    outcomes: dict[str, Any]
    command: str | None
    status: RunStatus
    task_statuses: Mapping[str, TaskStatus]


class Replayer:
    def __init__(self, model: Model) -> None:
        self.model = model
        self._job = model.plan.job
        self._default = {key: model.space.branch_in(frozenset(), comparison) for key, comparison in model.open.items()}
        self._base = {key: Script(branch=branch) for key, branch in self._default.items()}
        self._bases: dict[RuleSet, Variations] = {}
        # Of two jobs that are compared, one may lack a parameter.
        known = parameter_names(self._job) if model.space.parameters else ()
        self._parameters = {name: value for name, value in model.space.parameters.items() if name in known}
        # Run Job tasks, loops and long `facts` durations can end otherwise than as chosen.
        self._wayward = [
            task
            for task in self._job.tasks
            if task.for_each or task.child or 0 < task.timeout_ms < (task.facts.duration_ms or 0)
        ]

    def _variations(self, rules: RuleSet) -> Variations:
        if rules not in self._bases:
            self._bases[rules] = Variations(self.model.plan, rules, self._parameters, self._base)
        return self._bases[rules]

    def under_both_rules(self, inputs: Inputs) -> tuple[Witness, Mapping[str, TaskStatus]]:
        """A witness, and the statuses that its command gives under the other rule set."""
        scripts, played = self.play(inputs)
        changes = {key: script for key, script in scripts.items() if script != self._base.get(key)}
        return self._witness(scripts, played), self._variations(self.model.rules.other).with_scripts(changes).statuses

    def play(self, inputs: Inputs, extra: Mapping[str, Script] | None = None) -> tuple[dict[str, Script], Variation]:
        """The scripts for a scenario, without the parts that have no effect, and the run that they give."""
        space, tasks = self.model.space, self.model.plan.graph.tasks
        outcomes = {key: outcome for key, outcome in space.outcomes_in(inputs).items() if key in tasks}
        branches = {key: space.branch_in(inputs, comparison) for key, comparison in self.model.open.items()}
        changes = {key: Script(results=(outcome,)) for key, outcome in outcomes.items() if not tasks[key].condition}
        changes |= {key: Script(branch=branch) for key, branch in branches.items() if branch != self._default[key]}
        changes |= extra or {}
        while True:
            played = self._variations(self.model.rules).with_scripts(changes)
            pins = {
                task.key: pinned
                for task in self._wayward
                if (pinned := self._pinned(task, outcomes.get(task.key, Outcome.SUCCESS), played, changes))
            }
            if not pins:
                break
            changes |= pins
        every = self._base | changes
        keys = self.model.plan.graph.in_definition_order(every)
        return {key: every[key] for key in keys if played.statuses[key] in STARTED}, played

    def _pinned(self, task: Task, outcome: Outcome, played: Variation, scripts: Mapping[str, Script]) -> Script | None:
        """A firmer script, if the task did not end as chosen and one can make it."""
        run, script = played.task(task.key), scripts.get(task.key, UNSCRIPTED)
        parts = run.iterations or [run]
        wanted = ending(self._job, task, outcome, self.model.space.pinned)
        if run.status not in STARTED or parts[0].rule in _MISSING_VALUE:
            return None
        pinned = script
        if task.for_each and not run.iterations and self.model.tasks[task.key].works != FALSE:
            # The default of a job parameter gave it no iterations, and other values would.
            needs_one = script.results or self.model.suppliers(task)
            if needs_one and fixed_inputs(self._job, task, self.model.space.pinned) is None:
                pinned = replace(script, iteration_count=1)
        elif run.status is not wanted and len(script.results) < 2:  # a list of attempts is as firm as can be
            slow = task.facts.duration_ms
            pinned = replace(script, results=(outcome,), durations=(0,) if slow else ())
        return None if pinned == script else pinned

    def witness(
        self, inputs: Inputs, shows: Callable[[Variation], bool], extra: Mapping[str, Script] | None = None
    ) -> Witness:
        scripts, played = self.play(inputs, extra)
        if not shows(played):
            raise AssertionError(f"the analysis and the evaluator disagree on {scripts_as_data(scripts)}")
        return self._witness(scripts, played)

    def _witness(self, scripts: Mapping[str, Script], played: Variation) -> Witness:
        timeout_fires = 0 < self._job.timeout_ms < played.duration_ms
        return Witness(
            scripts_as_data(scripts),
            self.command(scripts, job_timeout=not timeout_fires),
            played.status,
            played.statuses,
        )

    def witness_that(self, inputs: Inputs, key: str, statuses: Collection[TaskStatus]) -> Witness:
        return self.witness(inputs, lambda run: run.statuses[key] in statuses)

    @cached_property
    def _unscripted(self) -> dict[str, bool | None]:
        plan = self.model.plan
        parameters = job_parameters(plan.job, self.model.space.pinned)
        return {key: unscripted_branch(plan, plan.graph.tasks[key], parameters) for key in self.model.open}

    def command(self, scripts: Mapping[str, Script], *, job_timeout: bool) -> str | None:
        words = setting_flags(self._job, self.model.rules, self._parameters)
        brief = len(self.model.open) > _MOST_BRANCHES_NAMED
        for key, script in scripts.items():
            if not (brief and script.branch is not None and script.branch is self._unscripted[key]):
                words += script_flags(key, script)
        return self._job.command(words if job_timeout else [*words, "--no-job-timeout"])
