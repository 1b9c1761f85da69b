"""Edits that leave every status alone, but change attempts, time or a default."""

from collections.abc import Mapping

from msgspec import Struct

from wouldrun.evaluator.plan import Plan
from wouldrun.evaluator.selection import whole_run
from wouldrun.model.durations import seconds
from wouldrun.model.status import RuleSet
from wouldrun.rules.parameters import job_parameters
from wouldrun.rules.references import Resolved
from wouldrun.rules.retries import policy_of
from wouldrun.rules.worst_case import WorstCases, least, longest_path

Measure = float | str | None


class Change(Struct, frozen=True):
    """`task_key` is None for the job as a whole. A value of None is unlimited."""

    task_key: str | None
    what: str
    old: Measure
    new: Measure


def changes_between(old: Plan, new: Plan, rules: RuleSet, pinned: Mapping[str, Resolved]) -> list[Change]:
    before, after = _measures(old, rules, pinned), _measures(new, rules, pinned)
    return [Change(*name, before[name], value) for name, value in after.items() if before.get(name, value) != value]


def _measures(plan: Plan, rules: RuleSet, pinned: Mapping[str, Resolved]) -> dict[tuple[str | None, str], Measure]:
    job, graph = plan.job, plan.graph
    cases = WorstCases(job.children, plan.child_graphs, rules)
    bounds = cases.of_tasks(job, graph, job_parameters(job, pinned), whole_run(graph, rules, {}).disabled)
    measures: dict[tuple[str | None, str], Measure] = {
        (None, "worst_case_seconds"): seconds(least(longest_path(graph, bounds), job.timeout_ms or None))
    }
    measures |= {(None, f"parameters.{name}"): default for name, default in job.parameters.items()}
    for task in job.tasks:
        policy = policy_of(task.body, rules)
        measures[task.key, "max_attempts"] = None if policy.after_failure is None else policy.after_failure + 1
        measures[task.key, "retry_on_timeout"] = "true" if task.body.retry_on_timeout else "false"
        measures[task.key, "worst_case_seconds"] = seconds(bounds[task.key])
    return measures
