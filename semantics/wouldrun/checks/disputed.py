"""Tasks on which the documentation and reports from real workspaces disagree."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from msgspec.structs import replace

from wouldrun.checks.finding import Finding
from wouldrun.checks.subject import Subject
from wouldrun.explanations.doubts import NO_RUN_FOLLOWS
from wouldrun.explanations.witnesses import in_words
from wouldrun.model.job import Job, Task
from wouldrun.model.status import RuleSet, RunIf, TaskStatus
from wouldrun.rules.logic import differ
from wouldrun.rules.rule_sets import Doubt
from wouldrun.rules.run import judge
from wouldrun.rules.run_if import Verdict
from wouldrun.symbolic.circuit import FALSE
from wouldrun.symbolic.witness import Undecided, Witness

_CHECK = "disputed-behaviour"
_ON_STARTING = (Doubt.SUPPLIER_DISABLED, Doubt.EXCLUDED_IS_SUCCESS, Doubt.ROOT_ALWAYS_STARTS)
# The conditions that mean the same under both rule sets. ALL_DONE does too, but it hides failures.
_UNDISPUTED = {
    RunIf.ALL_SUCCESS: RunIf.NONE_FAILED,
    RunIf.AT_LEAST_ONE_SUCCESS: RunIf.NONE_FAILED,
    RunIf.ALL_FAILED: RunIf.AT_LEAST_ONE_FAILED,
}


def disputed_behaviour(subject: Subject) -> Iterator[Finding]:
    model, search, doubts = subject.model, subject.search, {}
    for task in subject.graph.order:
        rests_on = model.tasks[task.key].ending.rests_on
        if doubt := next((each for each in _ON_STARTING if each in rests_on), None):
            doubts[task.key] = doubt, rests_on[doubt]
    # What no sample shows is mostly impossible, which one question settles for all of it.
    rare = {when for _, when in doubts.values() if not search.sampled([when])}
    some_rare = cache(lambda: search.possible(model.circuit.any(rare)))
    for key, (doubt, when) in doubts.items():
        task = subject.graph.tasks[key]
        if when in rare and not (some_rare() and search.possible(when)):
            continue
        # A dispute further up can cancel this one out, and then another scenario is tried.
        shown = _shown(subject, task, when) or _shown(subject, task, when, model.differs_from(model.other, key))
        if shown:
            witness, theirs = shown
            results = {model.rules.name: witness.task_statuses[task.key], model.rules.name.other: theirs}
            documented, observed = (_in_short(results[rules]) for rules in RuleSet)
            message = (
                f"when {in_words(witness.outcomes)}, '{task.key}' {documented} by the documentation, but "
                f"{observed} by reports from real workspaces ({doubt})"
            ) + f". {NO_RUN_FOLLOWS[:-1]}" * (doubt is Doubt.EXCLUDED_IS_SUCCESS)
            otherwise = (
                "No one edit settles it without a new warning. Make sure that either result is safe, and ignore this."
            )
            fix = subject.safe_fix(_CHECK, task.key, _fixes(subject, task, doubt), otherwise)
            yield subject.finding(_CHECK, task.key, task.position("run_if"), message, fix, command=witness.command)


def _shown(subject: Subject, task: Task, *literals: int) -> tuple[Witness, TaskStatus] | None:
    """The scenario and the task's status under the other rule set, if the evaluator finds them to differ."""
    model, replayer = subject.model, subject.replayer
    with suppress(Undecided):
        if found := subject.witnesses.smallest(
            literals, lambda run: task.key in run.ending.tasks and bool(run.ending.tasks[task.key].rests_on)
        ):
            (ours,) = found[1]
            theirs = replayer.under(model.rules.other).status_of(task.key, ours.scenario)
            return None if theirs is ours.run.statuses[task.key] else (replayer.witness(ours), theirs)
    return None


def _in_short(status: TaskStatus) -> str:
    return "runs" if status is TaskStatus.SUCCESS else f"is {status}"


def _fixes(subject: Subject, task: Task, doubt: Doubt) -> Iterator[tuple[str, Job]]:
    if doubt is Doubt.ROOT_ALWAYS_STARTS:
        yield "Remove its run_if, or give it a dependency.", subject.edited(replace(task, run_if=RunIf.ALL_SUCCESS))
    elif doubt is Doubt.SUPPLIER_DISABLED:
        yield "Disable it too, or enable the task that supplies it.", subject.edited(replace(task, disabled=True))
    else:
        run_if = _UNDISPUTED[task.run_if]
        yield _run_if_fix(subject, task, run_if), subject.edited(replace(task, run_if=run_if))


def _run_if_fix(subject: Subject, task: Task, run_if: RunIf) -> str:
    model, start = subject.model, subject.model.tasks[task.key].start
    assert start
    for rules in (model.rules, model.rules.other):
        starts = (
            judge(model.circuit, rules, start.situation._replace(run_if=each))[0].get(Verdict.STARTS, FALSE)
            for each in (task.run_if, run_if)
        )
        if not subject.search.possible(differ(model.circuit, *starts)):
            return (
                f"Use run_if {run_if}: under both rule sets it starts the task as {task.run_if} does under "
                f"`{rules.name}`."
            )
    return f"The nearest run_if that means the same under both rule sets is {run_if}."
