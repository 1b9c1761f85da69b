"""Which upstream tasks a task takes values from (COND-4, DIS-3, REF-5)."""

from wouldrun.model.graph import Graph
from wouldrun.model.job import Task
from wouldrun.rules.references import Reference, references_in


def upstream_of(graph: Graph, key: str, reference: Reference) -> str | None:
    """The task that the reference speaks of, if it is upstream of `key`. A nested task counts as its loop."""
    named = reference.task_key
    if named is None:
        return None
    named = graph.loop_of.get(named, named)
    return named if graph.is_upstream(named, of=key) else None


def value_references(graph: Graph, key: str, reader: Task) -> list[tuple[str, Reference]]:
    """The values that `reader` needs, with their suppliers. `reader` is task `key`, or is nested in it."""
    return [
        (supplier, reference)
        for text in reader.templates
        for reference in references_in(text)
        if reference.value_key is not None and (supplier := upstream_of(graph, key, reference))
    ]


def control_suppliers(graph: Graph, task: Task) -> list[str]:
    """The tasks that supply an If/else task's operands or a For each task's inputs."""
    if task.condition is None and task.for_each is None:
        return []
    return [supplier for supplier, _ in value_references(graph, task.key, task)]
