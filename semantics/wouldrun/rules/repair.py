"""Which tasks a repair or a partial run selects (REPAIR-2, PART-1)."""

from collections.abc import Collection, Iterable, Mapping

from wouldrun.model.graph import Graph
from wouldrun.model.job import Note
from wouldrun.model.status import RuleSet, TaskStatus
from wouldrun.rules.logic import BOOLEANS, Bit, Logic
from wouldrun.rules.run_if import FAILED_OR_CANCELED

ONE_TASK = Note("REPAIR-1", "A repair needs a job with two or more tasks. For this one, use Run now.")


def needs_repair(
    logic: Logic[Bit], rules: RuleSet, graph: Graph, unsuccessful: Mapping[str, Bit], excluded: Mapping[str, Bit]
) -> Mapping[str, Bit]:
    """Whether each task is in the default repair set."""
    if rules is RuleSet.OBSERVED:
        return unsuccessful
    tainted: dict[str, Bit] = {}
    selected: dict[str, Bit] = {}
    for task in graph.order:
        key = task.key
        below_failure = logic.any([tainted[parent] for parent in graph.parents[key]])
        tainted[key] = logic.any((unsuccessful[key], below_failure))
        selected[key] = logic.any((unsuccessful[key], logic.all((excluded[key], below_failure))))
    return selected


def repair_set(rules: RuleSet, graph: Graph, statuses: Mapping[str, TaskStatus]) -> list[str]:
    unsuccessful = {key: status in FAILED_OR_CANCELED for key, status in statuses.items()}
    excluded = {key: status is TaskStatus.EXCLUDED for key, status in statuses.items()}
    selected = needs_repair(BOOLEANS, rules, graph, unsuccessful, excluded)
    return [key for key in graph.tasks if selected[key]]


def selector_key(selector: str) -> str:
    return selector.removeprefix("+").removesuffix("+")


def partial_run(graph: Graph, only: Iterable[str], disabled: Collection[str]) -> set[str]:
    """`+key` adds what is upstream and `key+` what is downstream, apart from disabled tasks."""
    named = {selector: selector_key(selector) for selector in only}
    added = graph.ancestors(key for selector, key in named.items() if selector.startswith("+"))
    added |= graph.descendants(key for selector, key in named.items() if selector.endswith("+"))
    return added.difference(disabled).union(named.values())
