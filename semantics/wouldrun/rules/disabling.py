"""Knock-on disabling, which is settled before the run starts (DIS-1 to DIS-3)."""

from collections.abc import Collection, Iterable

from wouldrun.model.graph import Graph
from wouldrun.model.job import Task
from wouldrun.model.status import RuleSet
from wouldrun.rules.logic import BOOLEANS
from wouldrun.rules.run_if import disables, survives_disabling
from wouldrun.rules.task_values import control_suppliers


def outlives_its_supplier(graph: Graph, rules: RuleSet, task: Task, disabled: Collection[str]) -> bool:
    suppliers = control_suppliers(graph, task) if disabled else ()
    return survives_disabling(BOOLEANS, rules, any(key in disabled for key in suppliers))


def disabled_tasks(graph: Graph, rules: RuleSet, turned_off: Iterable[str], exempt: Collection[str] = ()) -> set[str]:
    """The tasks `turned_off`, and those that they take with them. `exempt` tasks are never taken."""
    disabled = set(turned_off)
    if not disabled:
        return disabled
    for task in graph.order:
        states = {parent in disabled for parent in graph.parents[task.key]}
        if (
            task.key not in exempt
            and disables(BOOLEANS, task.run_if, True in states, False in states)
            and not outlives_its_supplier(graph, rules, task, disabled)
        ):
            disabled.add(task.key)
    return disabled
