"""When tasks start, decided over every scenario."""

from collections.abc import Iterator, Mapping

from wouldrun.analysis.model import Model
from wouldrun.analysis.wording import in_words
from wouldrun.checks.finding import Finding
from wouldrun.checks.subject import Subject
from wouldrun.checks.values import impossible_comparison
from wouldrun.model.job import Dependency, Task
from wouldrun.model.source import position_of
from wouldrun.model.status import FAILURES, STARTED, TaskStatus
from wouldrun.model.words import listing
from wouldrun.rules.reasons import ENDED
from wouldrun.rules.references import references_in
from wouldrun.rules.run_if import Edge, Verdict
from wouldrun.rules.task_values import upstream_of
from wouldrun.symbolic.circuit import FALSE, TRUE


def _is_disabled(subject: Subject, key: str) -> bool:
    return subject.model.tasks[key].has(TaskStatus.DISABLED) == TRUE


def never_runs(subject: Subject) -> Iterator[Finding]:
    graph, model = subject.graph, subject.model
    live = (task for task in graph.order if not _is_disabled(subject, task.key))
    idle = [task.key for task in live if not subject.search.possible(model.tasks[task.key].starts)]
    if not idle:
        return
    explained = [finding.task_key or "" for finding in impossible_comparison(subject)]
    explained += [fault.task_key or "" for fault in subject.faults if fault.check == "invalid-for-each"]
    knock_on = graph.descendants([*idle, *explained])
    elsewhere = [Subject(job, subject.around) for job in subject.around.other_targets]
    for key in idle:
        if key not in knock_on and not any(_may_run(other, key) for other in elsewhere):
            yield _never_runs(subject, graph.tasks[key], len(graph.descendants([key]).intersection(idle)))


def _may_run(subject: Subject, key: str) -> bool:
    if key not in subject.graph.tasks:
        return False
    return not subject.can_be_evaluated or subject.search.possible(subject.model.tasks[key].starts)


def _never_runs(subject: Subject, task: Task, below: int) -> Finding:
    scripts, played = subject.replayer.play(frozenset())
    gates = [
        edge.task_key
        for edge in task.depends_on
        if edge.outcome and edge.task_key not in subject.model.open and played.task(edge.task_key).branch
    ]
    why = "".join(f"; {gate}: {played.task(gate).reason}" for gate in dict.fromkeys(gates))
    others = f", nor can {below:,} below it" if below else ""
    message = (
        f"'{task.key}' cannot start in any scenario{others}. When nothing fails: {played.task(task.key).reason}{why}"
    )
    fix = f"Correct the condition of '{gates[0]}'" if gates else "Change its run_if or its dependencies"
    command = subject.replayer.command(scripts, job_timeout=True)
    return subject.finding("never-runs", task.key, task.position(), message, f"{fix}, or remove it.", command=command)


def value_may_be_missing(subject: Subject) -> Iterator[Finding]:
    model = subject.model
    for task in subject.job.tasks:
        for supplier in model.suppliers(task):
            lacking = (model.tasks[task.key].starts, -model.tasks[supplier].has(TaskStatus.SUCCESS))
            if (inputs := subject.search.smallest(*lacking)) is not None:
                witness = subject.replayer.witness_that(inputs, task.key, FAILURES)
                text, reference = next(
                    (text, reference)
                    for text in (*task.templates, *task.body.templates)
                    for reference in references_in(text)
                    if reference.value_key and upstream_of(subject.graph, task.key, reference) == supplier
                )
                message = (
                    f"when {in_words(witness.outcomes)}, '{task.key}' starts although '{supplier}' "
                    f"{ENDED[witness.task_statuses[supplier]]}, and fails unless {reference} was set"
                )
                fix = f"Let it start only after '{supplier}' succeeds, or read the value in code with a default."
                position, command = position_of(text), witness.command
                yield subject.finding("value-may-be-missing", task.key, position, message, fix, command=command)
                break


def disabled_cascade(subject: Subject) -> Iterator[Finding]:
    graph = subject.graph
    taken = {task.key for task in subject.job.tasks if not task.disabled and _is_disabled(subject, task.key)}
    for task in subject.job.tasks if taken else ():
        if task.disabled and not taken.isdisjoint(graph.dependents[task.key]):
            below = graph.in_definition_order(graph.descendants([task.key]) & taken)
            message = f"disabling '{task.key}' also disables {listing(below, 6)}"
            fix = "If they should still run, give them a run_if that allows it, such as ALL_DONE."
            position, command = task.position("disabled"), subject.replayer.command({}, job_timeout=True)
            yield subject.finding("disabled-cascade", task.key, position, message, fix, command=command)


def bypassed_gate(subject: Subject) -> Iterator[Finding]:
    model = subject.model
    for task in subject.job.tasks:
        # Depending on both outcomes is how a join says that either will do.
        gates = [edge.task_key for edge in task.depends_on if edge.outcome]
        for edge in (edge for edge in task.depends_on if edge.outcome and gates.count(edge.task_key) == 1):
            untaken = model.classes(edge.task_key, edge.outcome).get(Edge.UNMATCHED, FALSE)
            decided = model.tasks[edge.task_key].has(TaskStatus.SUCCESS)
            if (inputs := subject.search.smallest(model.tasks[task.key].starts, untaken, decided)) is not None:
                witness = subject.replayer.witness_that(inputs, task.key, STARTED)
                message = (
                    f"'{task.key}' also runs when '{edge.task_key}' is not {edge.outcome}, because {task.run_if} "
                    "is met by its other dependencies"
                )
                fix = "That suits a join. If the condition should guard the task, use ALL_SUCCESS."
                yield subject.finding("bypassed-gate", task.key, edge.position, message, fix, command=witness.command)
                break


def redundant_dependency(subject: Subject) -> Iterator[Finding]:
    graph, model, possible = subject.graph, subject.model, subject.search.possible
    for task in subject.job.tasks:
        if len(task.depends_on) < 2 or _has_disabled_parent(model, task):
            continue
        kept, implied = list(task.depends_on), graph.implied_parents(task.key)
        for edge in (edge for edge in task.depends_on if edge.task_key in implied):
            rest = [other for other in kept if other is not edge]
            if not (possible(_changes(model, task, rest)) or possible(_changes(model.other, task, rest))):
                kept = rest
                through = next(other.task_key for other in rest if graph.is_upstream(edge.task_key, of=other.task_key))
                message = f"'{task.key}' already waits for '{edge.task_key}' through '{through}'"
                fix = "Remove the dependency: no scenario changes."
                yield subject.finding("redundant-dependency", task.key, edge.position, message, fix)


def _has_disabled_parent(model: Model, task: Task) -> bool:
    """Then its other dependencies also decide whether it is disabled, which `_changes` does not see."""
    parents = model.plan.graph.parents[task.key]
    return any(each.tasks[key].has(TaskStatus.DISABLED) != FALSE for each in (model, model.other) for key in parents)


def _changes(model: Model, task: Task, dependencies: list[Dependency]) -> int:
    """When the task would end otherwise with only these dependencies."""

    def telling(verdicts: Mapping[Verdict, int]) -> list[int]:
        return [verdicts.get(verdict, FALSE) for verdict in (Verdict.STARTS, Verdict.UPSTREAM_FAILED)]

    without = model.decide(model.rules, task, model.occurring(dependencies))
    pairs = zip(telling(model.tasks[task.key].verdicts), telling(without), strict=True)
    return model.circuit.any([model.circuit.differ(*pair) for pair in pairs])
