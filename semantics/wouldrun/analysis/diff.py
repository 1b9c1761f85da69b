"""Whether two definitions behave alike, and the smallest scenarios in which they do not."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from wouldrun.analysis.caveats import caveats, first_dispute
from wouldrun.analysis.changes import Change, changes_between, child_notes
from wouldrun.analysis.model import Model
from wouldrun.analysis.scripts import MOST_ATTEMPTS_LISTED
from wouldrun.analysis.space import Inputs, Space, ending
from wouldrun.analysis.witness import Replayer, Witness
from wouldrun.deploy.plan import Plan
from wouldrun.evaluator.attempts import STATUS_OF
from wouldrun.evaluator.binding import parameter_names, require_parameters
from wouldrun.model.job import Note, Task
from wouldrun.model.scenario import Script
from wouldrun.model.status import Outcome, RuleSet, RunStatus
from wouldrun.rules.references import sole_reference
from wouldrun.rules.retries import policy_of
from wouldrun.symbolic.circuit import FALSE
from wouldrun.symbolic.search import Search
from wouldrun.symbolic.solver import OutOfTime, ShouldStop


class Difference(Struct, frozen=True):
    """`values` gives what a reference holds where that sends a changed condition different ways."""

    outcomes: dict[str, Any]
    values: dict[str, str]
    old: Witness
    new: Witness


class Diff(Struct, frozen=True, kw_only=True):
    """`equivalent` is None when undecided. `truncated` says that the limit kept differences off the list."""

    old_job: str
    new_job: str
    rules: RuleSet
    equivalent: bool | None
    added: list[str]
    removed: list[str]
    differences: list[Difference]
    changes: list[Change]
    truncated: bool
    complete: bool
    notes: list[Note]


def diff(
    old: Plan, new: Plan, rules: RuleSet, parameters: Mapping[str, str], limit: int, should_stop: ShouldStop
) -> Diff:
    require_parameters(new.job, parameters.keys() - set(parameter_names(old.job)))

    def offer(task: Task, possible: list[Outcome]) -> list[Outcome]:
        twins = (plan.graph.tasks.get(task.key, task) for plan in (old, new))
        retries = [policy_of(twin.body, rules).after_failure for twin in twins]
        # Against unlimited retries a witness lists each failed attempt, which it cannot do for millions.
        too_many = None in retries and max(count or 0 for count in retries) > MOST_ATTEMPTS_LISTED
        return possible[:1] if too_many else possible

    space = Space([old, new], parameters, offer)
    models = Model(space, old, rules), Model(space, new, rules)
    search = Search(space, should_stop)
    added = [key for key in new.graph.tasks if key not in old.graph.tasks]
    removed = [key for key in old.graph.tasks if key not in new.graph.tasks]
    found: dict[Inputs, None] = {}
    complete, truncated = True, False
    try:
        for inputs in _smallest_differences(models, search):
            if truncated := len(found) == limit > 0:
                break
            found[inputs] = None
    except OutOfTime:
        complete = False
    replayers = Replayer(models[0]), Replayer(models[1])
    differences = [
        _difference(replayers, inputs) for inputs in sorted(found, key=lambda each: len(space.outcomes_in(each)))
    ]
    return Diff(
        old_job=old.job.key,
        new_job=new.job.key,
        rules=rules,
        equivalent=False if added or removed or found else True if complete else None,
        added=added,
        removed=removed,
        differences=differences,
        changes=changes_between(old, new, rules, space.pinned),
        truncated=truncated,
        complete=complete and not search.cut_short,
        notes=[*_notes(models, search, bool(found)), *child_notes(old, new)],
    )


def _differ(old: Model, new: Model) -> tuple[int, int]:
    """When the run statuses differ, and when those of some task in both jobs do."""
    circuit = old.circuit
    run = circuit.any([circuit.differ(old.run.get(status, FALSE), new.run.get(status, FALSE)) for status in RunStatus])
    return run, circuit.any([old.differs_from(new, key) for key in old.tasks if key in new.tasks])


def _smallest_differences(models: tuple[Model, Model], shared: Search) -> Iterator[Inputs]:
    """The minimal sets of failures that change the run's status, then those that change only tasks'."""
    space = shared.space
    changing_the_run: list[list[int]] = []
    for goal in _differ(*models):
        search = Search(space, shared.should_stop, shared.samples)
        for failures in changing_the_run:
            search.forbid(failures)
        while (inputs := search.smallest(goal)) is not None:
            shared.cut_short |= search.cut_short
            yield inputs
            changing_the_run.append([search.failing[key] for key in space.outcomes_in(inputs)])
            search.forbid(changing_the_run[-1])


def _difference(replayers: tuple[Replayer, Replayer], inputs: Inputs) -> Difference:
    space = replayers[0].model.space
    scripts = {key: _outlasting(replayers, key, outcome) for key, outcome in space.outcomes_in(inputs).items()}
    old, new = (
        replayer.witness(
            inputs, lambda _: True, {key: each for key, each in scripts.items() if each and key in replayer.model.tasks}
        )
        for replayer in replayers
    )
    shared = old.task_statuses.keys() & new.task_statuses.keys()
    if old.status is new.status and all(old.task_statuses[key] is new.task_statuses[key] for key in shared):
        raise AssertionError(f"the analysis and the evaluator disagree on {new.outcomes}")
    outcomes, values = old.outcomes | new.outcomes, dict[str, str]()
    for key in [key for key, branch in old.outcomes.items() if branch in ("true", "false") and outcomes[key] != branch]:
        del outcomes[key]
        values |= _deciding_values(replayers, key, inputs)
    for text, value in values.items():
        reference = sole_reference(text)
        if reference and reference.value_key and isinstance(script := outcomes.get(reference.path[1], {}), dict):
            outcomes[reference.path[1]] = script | {"values": script.get("values", {}) | {reference.value_key: value}}
    return Difference(outcomes, values, old, new)


def _outlasting(replayers: tuple[Replayer, Replayer], key: str, outcome: Outcome) -> Script | None:
    """If one side would retry for ever: attempts that use up the other side's retries, then a success."""
    sides = [(each.model, task) for each in replayers if (task := each.model.plan.graph.tasks.get(key))]
    if all(ending(model.plan.job, task, outcome, model.space.pinned) for model, task in sides):
        return None
    policies = [policy_of(task.body, model.rules) for model, task in sides]
    retries = max(policy.allowance(STATUS_OF[outcome]) or 0 for policy in policies)
    return Script(results=(*[outcome] * (retries + 1), Outcome.SUCCESS))


def _deciding_values(replayers: tuple[Replayer, Replayer], key: str, inputs: Inputs) -> dict[str, str]:
    space = replayers[0].model.space
    subjects = {each.model.open[key].subject for each in replayers if key in each.model.open}
    return {
        group.comparisons[0].subject[0]: value
        for group in space.groups
        if group.comparisons[0].subject in subjects and len(group.comparisons[0].subject) == 1
        for vector, _, value in group.options
        if vector == tuple(space.branch_in(inputs, comparison) for comparison in group.comparisons)
    }


def _notes(models: tuple[Model, Model], search: Search, differs: bool) -> list[Note]:
    old, new = models

    def other_answer() -> str | None:
        theirs = search.possible(old.circuit.any(_differ(old.other, new.other)))
        return None if theirs == differs else f"{'some' if theirs else 'no'} scenario gives different statuses"

    try:
        in_old = first_dispute(old, search)
    except OutOfTime:
        in_old = None
    return caveats(new, search, other_answer, also=in_old[0] if in_old else None)
