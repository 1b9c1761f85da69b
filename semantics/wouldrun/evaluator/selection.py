"""Which tasks take part in a whole run and in a partial one."""

from collections.abc import Mapping, Sequence

from wouldrun.evaluator.state import Participants
from wouldrun.model.graph import Graph
from wouldrun.model.scenario import Script
from wouldrun.model.status import RuleSet
from wouldrun.rules.disabling import disabled_tasks
from wouldrun.rules.repair import partial_run


def turned_off(graph: Graph, scripts: Mapping[str, Script]) -> frozenset[str]:
    scripted = (key for key, script in scripts.items() if script.disabled)
    return frozenset(key for key, task in graph.tasks.items() if task.disabled).union(scripted)


def whole_run(graph: Graph, rules: RuleSet, scripts: Mapping[str, Script]) -> Participants:
    off = turned_off(graph, scripts)
    return Participants(turned_off=off, disabled=frozenset(disabled_tasks(graph, rules, off)))


def part_of_run(graph: Graph, only: Sequence[str], scripts: Mapping[str, Script]) -> Participants:
    return Participants(unselected=frozenset(graph.tasks.keys() - partial_run(graph, only, turned_off(graph, scripts))))
