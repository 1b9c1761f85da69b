"""Edits that leave every status alone, but change attempts, time, alerts or a default."""

from collections.abc import Mapping

from msgspec import Struct

from wouldrun.deploy.plan import Plan
from wouldrun.evaluator.worst_case import WorstCases, run_bound
from wouldrun.model.durations import seconds
from wouldrun.model.job import Alerts
from wouldrun.rules.parameters import job_parameters
from wouldrun.rules.references import Resolved
from wouldrun.rules.retries import policy_of
from wouldrun.rules.rule_sets import Rules
from wouldrun.rules.run import disabled_tasks

Measure = float | str | None


class Change(Struct, frozen=True):
    """`task_key` is None for the job as a whole. A value of None is unlimited."""

    task_key: str | None
    what: str
    old: Measure
    new: Measure


def changes_between(old: Plan, new: Plan, rules: Rules, pinned: Mapping[str, Resolved]) -> list[Change]:
    before, after = _measures(old, rules, pinned), _measures(new, rules, pinned)
    return [Change(*name, before[name], value) for name, value in after.items() if before.get(name, value) != value]


def _measures(plan: Plan, rules: Rules, pinned: Mapping[str, Resolved]) -> dict[tuple[str | None, str], Measure]:
    job, graph = plan.job, plan.graph
    cases = WorstCases(job.children, plan.child_graphs, rules)
    bounds = cases.of_tasks(
        job,
        graph,
        job_parameters(job, pinned),
        disabled_tasks(rules, job, graph, (task.key for task in job.tasks if task.disabled)),
    )
    measures: dict[tuple[str | None, str], Measure] = {
        (None, "worst_case_seconds"): seconds(run_bound(job, graph, bounds))
    }
    measures |= {(None, f"parameters.{name}"): default for name, default in job.parameters.items()}
    measures[None, "on_failure"] = _told(job.alerts)
    for task in job.tasks:
        measures[task.key, "on_failure"] = _told(task.alerts)
        policy = policy_of(task.body, rules)
        measures[task.key, "max_attempts"] = None if policy.after_failure is None else policy.after_failure + 1
        measures[task.key, "retry_on_timeout"] = "true" if task.body.retry_on_timeout else "false"
        measures[task.key, "worst_case_seconds"] = seconds(bounds[task.key])
    return measures


def _told(alerts: Alerts) -> str:
    return ", ".join(sorted(alerts.recipients.get("on_failure", ()))) or "nobody"
