"""The job under check, with what several checks share."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from msgspec import Struct

from wouldrun.analysis.model import Model
from wouldrun.analysis.scripts import setting_flags
from wouldrun.analysis.space import Space, fixed_inputs
from wouldrun.analysis.witness import Replayer
from wouldrun.checks.catalogue import SEVERITY
from wouldrun.checks.files import file_of
from wouldrun.checks.finding import Finding, Severity
from wouldrun.deploy.plan import Plan, all_faults, plan_with
from wouldrun.evaluator.binding import parameter_names
from wouldrun.model.graph import Graph
from wouldrun.model.job import Job, Task
from wouldrun.model.scenario import Script
from wouldrun.model.source import Map, Position, Text
from wouldrun.model.status import Outcome, RuleSet
from wouldrun.symbolic.search import Search
from wouldrun.symbolic.solver import ShouldStop


class Surroundings(Struct, frozen=True, kw_only=True):
    """What the checks need from outside the job's own definition."""

    rules: RuleSet
    parameters: Mapping[str, str]
    should_stop: ShouldStop
    resources: Map | None = None
    callers: Sequence[str] = ()  # the jobs that start this one
    other_targets: Sequence[Job] = ()
    values_set: Callable[[Text], Mapping[str, bool] | None]  # reads the code at a path


class Subject:
    def __init__(self, job: Job, around: Surroundings) -> None:
        self.job = job
        self.around = around
        self._values_set: dict[str, Mapping[str, bool] | None] = {}
        self.graph = Graph(job)
        self.faults = all_faults(job, self.graph)

    @property
    def can_be_evaluated(self) -> bool:
        return not any(fault.blocking for fault in self.faults)

    @cached_property
    def plan(self) -> Plan:
        return plan_with(self.job, self.graph, self.faults)

    @cached_property
    def parameters(self) -> dict[str, str]:
        """The pinned parameters that this job has. Others may be meant for other jobs."""
        known = parameter_names(self.job) if self.around.parameters else ()
        return {name: value for name, value in self.around.parameters.items() if name in known}

    @cached_property
    def model(self) -> Model:
        return Model(Space([self.plan], self.parameters), self.plan, self.around.rules)

    @cached_property
    def search(self) -> Search:
        return Search(self.model.space, self.around.should_stop)

    @cached_property
    def replayer(self) -> Replayer:
        return Replayer(self.model)

    def may_work(self, task: Task) -> bool:
        """Whether some scenario has the task do its work. In a job that cannot be evaluated, any enabled one may."""
        if task.disabled or task.condition or fixed_inputs(self.job, task, {}) == []:
            return False
        return not self.can_be_evaluated or self.search.possible(self.model.tasks[task.key].works)

    def command(self) -> str | None:
        """For the run in which nothing is scripted."""
        flags = setting_flags(self.job, self.around.rules, self.parameters)
        return self.job.command(flags) if self.can_be_evaluated else None

    def command_with(self, task: Task, *results: Outcome) -> str | None:
        """For the smallest scenario in which a task that `may_work` starts, and has these results."""
        if not self.can_be_evaluated:
            return None
        scripts, _ = self.replayer.play(self.search.smallest_known(self.model.tasks[task.key].works))
        return self.replayer.command(scripts | {task.key: Script(results=results)}, job_timeout=True)

    def values_set(self, task: Task) -> Mapping[str, bool] | None:
        """The values that the task's code sets, and which are floats. None if that cannot be told."""
        if task.key not in self._values_set:
            path, in_git = file_of(self.job, task)
            # With a Git source, the code that runs is not the local file.
            self._values_set[task.key] = None if path is None or in_git else self.around.values_set(path)
        return self._values_set[task.key]

    def finding(
        self,
        check: str,
        task_key: str | None,
        position: Position,
        message: str,
        fix: str,
        *,
        command: str | None = None,
        severity: Severity | None = None,
    ) -> Finding:
        return Finding(
            check=check,
            severity=severity or SEVERITY[check],
            job=self.job.key,
            task_key=task_key,
            file=position.file,
            line=position.line,
            column=position.column,
            message=message,
            fix=fix,
            command=command,
        )
