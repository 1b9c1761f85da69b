"""The arithmetic of time that dependencies and slots give. None stands for no bound."""

from collections.abc import Mapping

from wouldrun.model.graph import Graph


def least(*bounds: int | None) -> int | None:
    return min((bound for bound in bounds if bound is not None), default=None)


def waves(count: int, width: int) -> int:
    """EACH-3: how many turns `count` like iterations need, `width` at a time."""
    return -(-count // width)


def end_times(graph: Graph, lengths: Mapping[str, int]) -> dict[str, int]:
    """RUNIF-1, DIS-1: a task begins when its last dependency ends. One that has no length is skipped."""
    ends: dict[str, int] = {}
    for task in graph.order:
        ends[task.key] = lengths.get(task.key, 0) + max([ends[key] for key in graph.parents[task.key]], default=0)
    return ends


def longest_path(graph: Graph, lengths: Mapping[str, int | None]) -> int | None:
    if None in lengths.values():
        return None
    return max(end_times(graph, {key: length or 0 for key, length in lengths.items()}).values(), default=0)


def critical_path(graph: Graph, ends: Mapping[str, int], last: str | None = None) -> list[str]:
    """The tasks that keep `last` waiting, with it. By default `last` is the task that ends the run."""
    path, candidates = [], list(ends) if last is None else [last]
    while candidates:
        path.append(max(candidates, key=ends.__getitem__))
        candidates = graph.parents[path[-1]]
    return path[::-1]
