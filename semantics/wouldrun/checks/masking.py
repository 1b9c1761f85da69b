"""Failures that a cleanup or a handler hides from the run's status."""

from collections.abc import Iterator

from wouldrun.checks.finding import Finding
from wouldrun.checks.subject import Subject
from wouldrun.model.job import Task
from wouldrun.model.status import HANDLERS, RunIf, RunStatus, TaskStatus
from wouldrun.model.words import listing
from wouldrun.rules.run_if import Edge
from wouldrun.symbolic.circuit import FALSE, TRUE

_TOLERANT = HANDLERS | {RunIf.ALL_DONE}


def masked_failure(subject: Subject) -> Iterator[Finding]:
    if not any(task.run_if in _TOLERANT for task in subject.job.tasks):
        return
    model, search, graph = subject.model, subject.search, subject.graph
    circuit, masked = model.circuit, model.run.get(RunStatus.SUCCESS_WITH_FAILURES, FALSE)
    if masked == FALSE:
        return
    watched = {key for key in search.failing if not _may_fail(graph.tasks[key])}
    # Scripting a failure for a task that never gets to work is no failure.
    real = circuit.any([circuit.all((failing, model.tasks[key].works)) for key, failing in search.failing.items()])
    for key, dead_ends in _dead_ends(subject).items():
        reached = circuit.any(model.classes(name, None).get(Edge.FAILED, FALSE) for name in dead_ends)
        goal = circuit.all((masked, real, reached, model.tasks[key].starts))
        if found := dict(search.single_failures(goal, graph.ancestors(dead_ends).union(dead_ends) & watched)):
            hidden = graph.in_definition_order(found)
            inputs = search.with_fewer_flips(found[hidden[0]], goal)
            witness = subject.replayer.witness(inputs, lambda run: run.status is RunStatus.SUCCESS_WITH_FAILURES)
            yield _finding(subject, graph.tasks[key], hidden, dead_ends, witness.command)


def _dead_ends(subject: Subject) -> dict[str, list[str]]:
    """For each tolerant task, its dependencies that have no other kind of task to pass a failure to."""
    graph, traced = subject.graph, subject.model.tasks
    by_masker: dict[str, list[str]] = {}
    for key, dependents in graph.dependents.items():
        live = [name for name in dependents if traced[name].has(TaskStatus.DISABLED) != TRUE]
        if all(graph.tasks[name].run_if in _TOLERANT for name in live):
            for name in live:
                by_masker.setdefault(name, []).append(key)
    return by_masker


def _may_fail(task: Task) -> bool:
    return task.facts.may_fail or any("on_failure" in each.alerts.recipients for each in (task, task.body))


def _finding(subject: Subject, task: Task, hidden: list[str], dead_ends: list[str], command: str | None) -> Finding:
    message = (
        f"'{task.key}' ({task.run_if}) hides a failure of {listing(hidden, 12, 'or')}: the run ends "
        "SUCCESS_WITH_FAILURES, which sends on_success and not on_failure"
    )
    if callers := subject.around.callers:
        message += f". {listing(callers)}, which {'start' if callers[1:] else 'starts'} this job, then shows SUCCESS"
    fix = (
        f"Add a leaf task that depends on {listing(dead_ends)} with run_if NONE_FAILED, so that a failure "
        "reaches a leaf. Or give the hidden tasks on_failure recipients."
    )
    return subject.finding("masked-failure", task.key, task.position("run_if"), message, fix, command=command)
