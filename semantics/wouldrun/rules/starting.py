"""The whole decision on one task in one run: which dependencies count, the verdict, and the words for it."""

from collections.abc import Iterable

from msgspec import Struct

from wouldrun.model.job import Task
from wouldrun.model.run import TaskRun
from wouldrun.model.status import RuleSet
from wouldrun.rules.reasons import NO_DEPENDENCIES, reason_for, what_they_did
from wouldrun.rules.run_if import Edge, Verdict, edge_class, verdict_for


class Decision(Struct, frozen=True):
    verdict: Verdict
    rule: str
    reason: str
    edges: list[tuple[Edge, TaskRun]] = []
    disputed: bool = False


def decide_start(
    rules: RuleSet, task: Task, upstream: Iterable[tuple[TaskRun, str | None]], *, forced: bool, outlives: bool
) -> Decision:
    """`upstream` has each dependency that takes part in the run (PART-3), with the outcome that it names.

    A `forced` task overlooks its disabled dependencies (REPAIR-6). One that `outlives` its supplier takes
    them for successes (DIS-3).
    """
    edges = [(edge_class(run.status, run.branch, wanted), run) for run, wanted in upstream]
    if forced:
        edges = [(edge, run) for edge, run in edges if edge is not Edge.DISABLED]
    elif outlives:
        edges = [(Edge.SUCCESS if edge is Edge.DISABLED else edge, run) for edge, run in edges]
    if task.depends_on and not edges:
        rule = "REPAIR-6" if forced else "PART-3"
        return Decision(Verdict.STARTS, rule, "is selected, and none of its dependencies is")
    classes = frozenset([edge for edge, _ in edges])
    verdict = verdict_for(rules, task.run_if, classes)
    reason = reason_for(verdict, task.run_if) if edges or verdict is not Verdict.STARTS else NO_DEPENDENCIES
    blamed = [(run.task_key, run.status, run.branch) for edge, run in edges if edge in reason.blamed]
    disputed = verdict_for(rules.other, task.run_if, classes) is not verdict
    rule = ("RUNIF-6" if edges else "RUNIF-8") if disputed else reason.rule
    return Decision(verdict, rule, reason.template.format(what_they_did(blamed)), edges, disputed)
