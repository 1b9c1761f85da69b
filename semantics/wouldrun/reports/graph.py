"""A small job's graph in plain text. Each task has a row, and a line that runs down to those that wait for it."""

from wouldrun.model.graph import Graph
from wouldrun.model.job import Job
from wouldrun.model.run import Run
from wouldrun.reports.blocks import Section, Verbatim, titled

_MOST_TASKS, _STEP, _WIDEST = 12, 5, 96


def _depth_first(graph: Graph) -> list[str]:
    order: list[str] = []
    pending = [key for key, parents in graph.parents.items() if not parents][::-1]
    while pending:
        order.append(pending.pop())
        pending += [key for key in graph.dependents[order[-1]][::-1] if set(graph.parents[key]) <= set(order)]
    return order


def graph_section(job: Job, run: Run) -> Section:
    if len(job.tasks) > _MOST_TASKS or not any(task.depends_on for task in job.tasks):
        return []
    graph, lanes, lines, done = Graph(job), dict[str, int](), list[str](), set[str]()
    for key in _depth_first(graph):
        task, ended, column = graph.tasks[key], run.tasks[key], max(lanes.values(), default=-_STEP) + _STEP
        joined = [lanes[parent] for parent in graph.parents[key]]
        cells = [" " if not joined or at < min(joined) else "-" for at in range(column)]
        for at in lanes.values():
            cells[at] = "+" if at in joined else "|"
        cells[-2:] = "> " if joined else cells[-2:]
        branches = "".join(f" (if {edge.task_key} is {edge.outcome})" for edge in task.depends_on if edge.outcome)
        lines.append(f"{''.join(cells)}{key}{branches}: {ended.status}")
        done.add(key)
        lanes = {
            each: at for each, at in (lanes | {key: column}).items() if not done.issuperset(graph.dependents[each])
        }
    return titled("Graph", [Verbatim("\n".join(lines))]) if max(map(len, lines)) <= _WIDEST else []
