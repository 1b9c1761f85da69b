"""The status of a run that went to its end (STATUS-1 to STATUS-4, DIS-4)."""

from collections.abc import Mapping
from typing import Generic

from msgspec import Struct

from wouldrun.model.graph import Graph
from wouldrun.model.status import STARTED, RunStatus, TaskStatus
from wouldrun.rules.logic import BOOLEANS, Bit, Logic
from wouldrun.rules.reasons import what_they_did
from wouldrun.rules.run_if import EDGE_OF, FAILED_OR_CANCELED, Edge


class Ending(Struct, Generic[Bit], frozen=True):
    """How each task ended, by key."""

    failed: Mapping[str, Bit]
    canceled: Mapping[str, Bit]
    disabled: Mapping[str, Bit]


def leaves(logic: Logic[Bit], graph: Graph, disabled: Mapping[str, Bit]) -> dict[str, Bit]:
    """STATUS-4: whether each task has nothing but disabled tasks below it."""
    leaf: dict[str, Bit] = {}
    gone: dict[str, Bit] = {}
    for task in reversed(graph.order):
        leaf[task.key] = logic.all([gone[dependent] for dependent in graph.dependents[task.key]])
        gone[task.key] = logic.all((leaf[task.key], disabled[task.key]))
    return leaf


def leaves_of(graph: Graph, statuses: Mapping[str, TaskStatus]) -> dict[str, bool]:
    return leaves(BOOLEANS, graph, {key: status is TaskStatus.DISABLED for key, status in statuses.items()})


def decide_run(logic: Logic[Bit], ending: Ending[Bit], leaf: Mapping[str, Bit]) -> dict[RunStatus, Bit]:
    """Exactly one status holds: the first that applies."""
    applies = {
        RunStatus.SKIPPED: logic.all(ending.disabled.values()),
        RunStatus.FAILED: logic.any([logic.all((leaf[key], bit)) for key, bit in ending.failed.items()]),
        RunStatus.CANCELED: logic.any([logic.all((leaf[key], bit)) for key, bit in ending.canceled.items()]),
        RunStatus.SUCCESS_WITH_FAILURES: logic.any([*ending.failed.values(), *ending.canceled.values()]),
        RunStatus.SUCCESS: logic.all(()),
    }
    decided: dict[RunStatus, Bit] = {}
    for status, bit in applies.items():
        decided[status] = logic.all((bit, logic.not_(logic.any(decided.values()))))
    return decided


def run_status(statuses: Mapping[str, TaskStatus], leaf: Mapping[str, bool]) -> RunStatus:
    # Only which statuses occur on and off the leaves matters, so one task stands for each pair.
    kinds = {(status, leaf[key]): key for key, status in statuses.items()}
    classes = (Edge.FAILED, Edge.CANCELED, Edge.DISABLED)
    ending = Ending(*({key: EDGE_OF[status] is edge for (status, _), key in kinds.items()} for edge in classes))
    return next(status for status, holds in decide_run(BOOLEANS, ending, leaf).items() if holds)


# The rule, and a template in which `{}` stands for what the deciding tasks did.
RUN_REASONS = {
    RunStatus.SKIPPED: ("DIS-4", "every task is disabled"),
    RunStatus.FAILED: ("STATUS-1", "the leaf tasks decide: {}"),
    RunStatus.CANCELED: ("STATUS-3", "the leaf tasks decide: {}"),
    RunStatus.SUCCESS_WITH_FAILURES: ("STATUS-1", "no leaf task failed, although {}"),
    RunStatus.SUCCESS: ("STATUS-1", "no task failed"),
}


def deciding_tasks(status: RunStatus, statuses: Mapping[str, TaskStatus], leaf: Mapping[str, bool]) -> list[str]:
    if status is RunStatus.SUCCESS_WITH_FAILURES:
        unsuccessful = [key for key, each in statuses.items() if each in FAILED_OR_CANCELED]
        return [key for key in unsuccessful if statuses[key] in STARTED] or unsuccessful
    bad = Edge.CANCELED if status is RunStatus.CANCELED else Edge.FAILED
    return [key for key, each in statuses.items() if leaf[key] and EDGE_OF[each] is bad]


def explained_status(graph: Graph, statuses: Mapping[str, TaskStatus]) -> tuple[RunStatus, str, str]:
    """The status, its rule and its reason."""
    leaf = leaves_of(graph, statuses)
    status = run_status(statuses, leaf)
    rule, template = RUN_REASONS[status]
    deciding = ((key, statuses[key], None) for key in deciding_tasks(status, statuses, leaf))
    return status, rule, template.format(what_they_did(deciding))
