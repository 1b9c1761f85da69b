"""If/else tasks before a run: which are decided, and which outcomes of the others can go together."""

from collections.abc import Mapping, Sequence
from decimal import Context, Decimal
from itertools import pairwise

from msgspec import Struct

from wouldrun.deploy.plan import Plan
from wouldrun.model.job import Task
from wouldrun.model.status import Operator, TaskStatus
from wouldrun.rules.conditions import NUMERIC, compare, number_in
from wouldrun.rules.parameters import fixed_lookup
from wouldrun.rules.references import Reference, Resolved, references_in, resolve
from wouldrun.rules.task_values import upstream_of

_MIRRORED = {
    Operator.GREATER_THAN: Operator.LESS_THAN,
    Operator.LESS_THAN: Operator.GREATER_THAN,
    Operator.GREATER_THAN_OR_EQUAL: Operator.LESS_THAN_OR_EQUAL,
    Operator.LESS_THAN_OR_EQUAL: Operator.GREATER_THAN_OR_EQUAL,
}


class Comparison(Struct, frozen=True):
    """`subject op constant`, for an unknown subject. Two unknown operands are a subject to compare with 0."""

    subject: tuple[str, ...]
    op: Operator
    constant: str


def operands(
    plan: Plan, task: Task, parameters: Mapping[str, Resolved], states: Mapping[str, TaskStatus]
) -> tuple[Resolved, Resolved]:
    """What is unknown is spelt in one way, so that like operands compare equal."""
    assert task.condition
    fixed = fixed_lookup(plan.job, task, parameters)

    def lookup(reference: Reference) -> Resolved:
        if reference.is_result_state and reference.path[1] in states:
            return Resolved(states[reference.path[1]].lower())
        own = f" of {task.key}" if reference.path[0] == "task" else ""
        return fixed(reference) or Resolved(f"{reference}{own}", known=False)

    return resolve(task.condition.left, lookup), resolve(task.condition.right, lookup)


def watched_tasks(plan: Plan, task: Task) -> list[str]:
    """The upstream tasks whose result_state the condition reads."""
    found = (reference for text in task.templates for reference in references_in(text) if reference.is_result_state)
    return sorted({each.path[1] for each in found if upstream_of(plan.graph, task.key, each) == each.path[1]})


def open_comparison(plan: Plan, task: Task, pinned: Mapping[str, Resolved]) -> Comparison | None:
    """None if the definition and the statuses upstream decide the condition, or make it fail."""
    assert task.condition
    op = task.condition.op
    left, right = operands(plan, task, pinned, dict.fromkeys(watched_tasks(plan, task), TaskStatus.SUCCESS))
    if left.known and right.known:
        return None
    if op in NUMERIC and any(side.known and number_in(side.text) is None for side in (left, right)):
        return None
    left, right = operands(plan, task, pinned, {})
    if left.known or (not right.known and right.text < left.text):
        left, op, right = right, _MIRRORED.get(op, op), left
    return Comparison((left.text,), op, right.text) if right.known else Comparison((left.text, right.text), op, "0")


def unscripted_branch(plan: Plan, task: Task, parameters: Mapping[str, Resolved]) -> bool | None:
    """The branch that `run` takes with all of a run's parameters. None if that depends on the run, or if it fails."""
    assert task.condition
    references = [reference for text in task.templates for reference in references_in(text)]
    if not all(reference.parameter or reference.value_key for reference in references):
        return None
    left, right = operands(plan, task, parameters, {})
    # An unknown operand makes it true, unless the other one makes it fail.
    outcome = compare(left.text if left.known else "0", task.condition.op, right.text if right.known else "0")
    return outcome if outcome is None or (left.known and right.known) else True


def consistent_outcomes(comparisons: Sequence[Comparison]) -> dict[tuple[bool, ...], str]:
    """The outcomes that comparisons of one subject can have together, each with a value that gives them."""
    constants = list(dict.fromkeys(comparison.constant for comparison in comparisons))
    numbers = sorted({number for constant in constants if (number := number_in(constant)) is not None})
    exact = Context(prec=30_000)
    between = [exact.multiply(exact.add(low, high), Decimal("0.5")) for low, high in pairwise(numbers)]
    outside = [exact.subtract(numbers[0], 1), exact.add(numbers[-1], 1)] if numbers else []
    candidates = [*constants, *(f"{number:f}" for number in (*outside, *between))]
    for text in [f"{number:f}" for number in numbers] or ["other"]:
        # The same number in a spelling that no constant has, since equality compares text.
        while text in constants:
            text += "0" if "." in text else ".0"
        candidates.append(text)
    found: dict[tuple[bool, ...], str] = {}
    for value in candidates:
        # A value that equals some word is no number, so no numeric comparison holds for it.
        found.setdefault(tuple(bool(compare(value, each.op, each.constant)) for each in comparisons), value)
    return found
