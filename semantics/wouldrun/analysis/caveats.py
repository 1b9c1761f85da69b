"""What an answer over every scenario rests on: disputed rules, and assumed ones."""

from collections.abc import Callable, Iterator

from wouldrun.analysis.model import Model
from wouldrun.evaluator.notes import definition_notes
from wouldrun.model.job import Note, Task
from wouldrun.model.status import RuleSet, TaskStatus
from wouldrun.model.words import listing
from wouldrun.rules.conditions import NUMERIC, number_in
from wouldrun.rules.run_if import Edge, Verdict
from wouldrun.rules.task_values import control_suppliers
from wouldrun.symbolic.circuit import FALSE, TRUE
from wouldrun.symbolic.search import Search
from wouldrun.symbolic.solver import OutOfTime


def dispute(model: Model, task: Task) -> tuple[str, int]:
    """The rule on which the rule sets may part at this task, and when they do, given the same upstream."""
    circuit, traced = model.circuit, model.tasks[task.key]
    suppliers = control_suppliers(model.plan.graph, task)
    supplier_off = circuit.any([model.tasks[key].has(TaskStatus.DISABLED) for key in suppliers])
    if supplier_off != FALSE:
        return "DIS-3", circuit.all((supplier_off, model.differs_from(model.other, task.key)))
    if task.depends_on and traced.edges[Edge.EXCLUDED] == FALSE:
        return "RUNIF-6", FALSE
    starts = (model.decide(rules, task, traced.edges).get(Verdict.STARTS, FALSE) for rules in RuleSet)
    literal = circuit.all((circuit.differ(*starts), -traced.has(TaskStatus.DISABLED)))
    return "RUNIF-6" if task.depends_on else "RUNIF-8", literal


def first_dispute(model: Model, search: Search) -> tuple[str, str] | None:
    """A rule and a task at which some scenario goes differently under the other rule set."""
    disputes = [(task.key, *dispute(model, task)) for task in model.plan.graph.order]
    if not search.possible(model.circuit.any(literal for _, _, literal in disputes)):
        return None
    likely = sorted(disputes, key=lambda each: not search.sampled([each[2]]))
    return next((rule, key) for key, rule, literal in likely if search.possible(literal))


def caveats(
    model: Model, search: Search, other_answer: Callable[[], str | None] | None = None, also: str | None = None
) -> list[Note]:
    """`other_answer` gives the answer under the other rule set, or None if it is the same.

    It is asked only if statuses can differ, or `also` names another disputed rule that bears on it.
    """
    notes = list(definition_notes(model.plan))
    other = model.rules.other
    try:
        if found := first_dispute(model, search) or (also and (also, "")):
            rule, key = found
            answer = other_answer() if other_answer else f"{key} ends differently in some scenarios"
            notes += [Note(rule, f"Under --rules {other}, {answer}.")] if answer else []
        notes += _assumptions(model, search)
    except OutOfTime:
        notes.append(Note("ANALYSIS-2", f"The budget ran out before the answer was compared with --rules {other}."))
    return notes


def _assumptions(model: Model, search: Search) -> Iterator[Note]:
    circuit, graph = model.circuit, model.plan.graph
    corners: dict[tuple[str, str], list[str]] = {}
    for task in graph.order:
        traced = model.tasks[task.key]
        below = graph.dependents[task.key]
        skipped = (
            circuit.all((-traced.starts, -traced.has(TaskStatus.DISABLED)))
            if traced.edges[Edge.DISABLED] != FALSE
            else FALSE
        )
        cases = {
            ("COND-5", "on a branch not taken, its run_if still decides. The study guides say Excluded."): (
                traced.edges[Edge.UNMATCHED] if len(task.depends_on) > 1 else FALSE,
                traced.starts,
            ),
            ("COND-3", "comparing text as a number is assumed to fail. It may give false."): (
                traced.has(TaskStatus.FAILED) if task.condition and task.key not in model.open else FALSE,
                traced.works,
            ),
            ("DIS-2a", "when ruled out beside a disabled dependency, it is assumed not to be DISABLED."): (
                traced.edges[Edge.DISABLED],
                skipped,
            ),
            ("STATUS-4", "when only disabled tasks depend on it, it is assumed to count as a leaf."): (
                circuit.all(model.tasks[key].has(TaskStatus.DISABLED) for key in below) if below else FALSE,
                -traced.has(TaskStatus.DISABLED) if below else TRUE,
            ),
        }
        for corner, literals in cases.items():
            if FALSE not in literals and search.possible(*literals):
                corners.setdefault(corner, []).append(task.key)
    words = {each.subject for each in model.open.values() if number_in(each.constant) is None}
    if mixed := [key for key, each in model.open.items() if each.op in NUMERIC and each.subject in words]:
        text = "its operand is compared with a word elsewhere. Given that word it counts as false here, but may fail."
        corners["COND-3", text] = mixed
    for (rule, text), keys in corners.items():
        yield Note(rule, f"{listing(keys)}: {text}")
