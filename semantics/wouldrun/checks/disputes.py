"""Tasks on which the documentation and reports from real workspaces disagree."""

from collections.abc import Iterator

from wouldrun.analysis.caveats import dispute
from wouldrun.analysis.space import Inputs
from wouldrun.analysis.witness import Witness
from wouldrun.analysis.wording import in_words
from wouldrun.checks.finding import Finding
from wouldrun.checks.subject import Subject
from wouldrun.model.job import Task
from wouldrun.model.status import RuleSet, RunIf, TaskStatus
from wouldrun.rules.run_if import is_undisputed

_FIXES = {
    "RUNIF-8": "Remove its run_if, or give it a dependency.",
    "DIS-3": "Disable it too, or enable the task that supplies it.",
}


def disputed_behaviour(subject: Subject) -> Iterator[Finding]:
    model, search = subject.model, subject.search
    for task in subject.graph.order:
        rule, literal = dispute(model, task)
        inputs = search.smallest(literal)
        if inputs is None:
            continue
        shown = _shown(subject, task, inputs) or _shown(
            # A dispute further up can cancel this one out, so another scenario is tried.
            subject,
            task,
            search.smallest(literal, model.differs_from(model.other, task.key)),
        )
        if shown:
            witness, theirs = shown
            results = {model.rules: witness.task_statuses[task.key], model.rules.other: theirs}
            documented, observed = (_in_short(results[rules]) for rules in RuleSet)
            message = (
                f"when {in_words(witness.outcomes)}, '{task.key}' {documented} by the documentation, but "
                f"{observed} by reports from real workspaces ({rule})"
            )
            fix, position = _FIXES.get(rule) or _undisputed_run_if(subject, task), task.position("run_if")
            yield subject.finding("disputed-behaviour", task.key, position, message, fix, command=witness.command)


def _shown(subject: Subject, task: Task, inputs: Inputs | None) -> tuple[Witness, TaskStatus] | None:
    """The scenario and the task's status under the other rule set, if the evaluator finds them to differ."""
    if inputs is None:
        return None
    witness, theirs = subject.replayer.under_both_rules(inputs)
    return None if theirs[task.key] is witness.task_statuses[task.key] else (witness, theirs[task.key])


def _in_short(status: TaskStatus) -> str:
    return "runs" if status is TaskStatus.SUCCESS else f"is {status}"


def _undisputed_run_if(subject: Subject, task: Task) -> str:
    """Of the conditions that mean one thing under both rule sets, the nearest to the task's own."""
    model, search = subject.model, subject.search
    edges = model.tasks[task.key].edges
    differences = {
        (run_if, rules): model.circuit.differ(
            *(model.starts_with(each, rules, edges) for each in (task.run_if, run_if))
        )
        for rules in (model.rules, model.rules.other)
        for run_if in filter(is_undisputed, RunIf)
    }
    run_if, rules = min(differences, key=lambda option: search.sampled([differences[option]]).bit_count())
    if search.possible(differences[run_if, rules]):
        return f"The nearest run_if that means the same under both rule sets is {run_if}."
    return f"Use run_if {run_if}: under both rule sets it starts the task as {task.run_if} does under `{rules}`."
