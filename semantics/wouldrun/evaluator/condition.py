"""An If/else task that has started."""

from wouldrun.evaluator.attempts import STATUS_OF
from wouldrun.evaluator.state import Ended, RunState
from wouldrun.evaluator.values import Absent, lookup_for, value_at
from wouldrun.evaluator.work import Start, at_once
from wouldrun.model.status import TaskStatus
from wouldrun.rules.conditions import NUMERIC, SYMBOLS, branch_name, compare, number_in
from wouldrun.rules.reasons import ENDED
from wouldrun.rules.references import resolve
from wouldrun.rules.task_values import value_references


def evaluate_condition(state: RunState, start: Start) -> Ended:
    task, script, condition = start.task, start.script, start.task.condition
    assert condition
    if script.results and (status := STATUS_OF[script.results[0]]) is not TaskStatus.SUCCESS:
        return at_once(start, status, "COND-8", f"{ENDED[status]} as scripted, so it has no outcome")
    if script.branch is not None:
        return _decided(start, script.branch, f"is {branch_name(script.branch)}, as scripted")
    for supplier, reference in value_references(state.graph, task.key, task):
        value = value_at(state, supplier, reference)
        if not isinstance(value, str | bool | Absent):
            return at_once(start, TaskStatus.FAILED, "COND-1", f"{reference} is not a number, a string or a boolean")
    lookup = lookup_for(state, task.key, task)
    left, right = resolve(condition.left, lookup), resolve(condition.right, lookup)
    for operand in (left, right) if condition.op in NUMERIC else ():
        if operand.known and number_in(operand.text) is None:
            state.remark("COND-3", task.key, "comparing text as a number is assumed to fail. It may give false.")
            reason = f"{SYMBOLS[condition.op]} compares numbers, and {_quoted(operand.text)} is not one"
            return at_once(start, TaskStatus.FAILED, "COND-3", reason)
    if not (left.known and right.known):
        text = "an operand is unknown, so the true branch is taken. Settle it with --branch TASK=false, or --value."
        state.remark("SCRIPT-1", task.key, text)
        return _decided(start, True, f"taken as true: {(right if left.known else left).text} is unknown")
    outcome = bool(compare(left.text, condition.op, right.text))
    one, other = (text if condition.op in NUMERIC else _quoted(text) for text in (left.text, right.text))
    how = "" if condition.op in NUMERIC else ", compared as text"
    return _decided(start, outcome, f"{one} {SYMBOLS[condition.op]} {other} is {branch_name(outcome)}{how}")


def _decided(start: Start, outcome: bool, reason: str) -> Ended:
    return at_once(start, TaskStatus.SUCCESS, "COND-1", reason, branch_name(outcome))


def _quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'
