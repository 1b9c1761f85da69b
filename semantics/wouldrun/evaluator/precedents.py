"""How unscripted tasks ended in earlier runs of one plan, so that a loop of scenarios works out only what is new."""

from msgspec import Struct

from wouldrun.evaluator.state import Ended, RunState
from wouldrun.model.job import Task
from wouldrun.rules.task_values import tasks_read

_MOST_PER_TASK = 8  # on average, which bounds the memory


class Bounds(Struct, frozen=True):
    """The worst cases, when the `idle` tasks cannot start."""

    idle: frozenset[str]
    tasks: dict[str, int | None]
    run: int | None


class Precedents(Struct):
    """They hold for runs with this `context`, which is all that such a task sees apart from its dependencies."""

    context: object
    ended: dict[object, Ended] = {}
    read: dict[str, list[str]] = {}  # the tasks whose values or states each one reads
    bounds: Bounds | None = None

    def case_of(self, state: RunState, task: Task) -> object | None:
        """All else that the task's end rests on. None if that includes a script, iterations or a child run."""
        key, ended = task.key, state.ended
        if key in state.scripts or task.for_each or task.kind == "run_job_task":
            return None
        case: list[object] = [key, key in state.turned_off]
        for parent in state.graph.parents[key]:
            case += ended[parent].effect
        if task.templates and key not in self.read:
            self.read[key] = tasks_read(state.graph, task)
        for other in self.read.get(key, ()):
            if other in state.scripts or state.graph.tasks[other].for_each:
                return None
            case += (*ended[other].effect, ended[other].executions)
        return tuple(case)

    def keep(self, state: RunState, case: object, ended: Ended) -> None:
        if len(self.ended) < _MOST_PER_TASK * len(state.graph.tasks):
            self.ended[case] = ended


def precedents_for(state: RunState, *, blames: bool) -> Precedents | None:
    """Child runs, repairs and partial runs have none."""
    if state.prefix or state.repair_count or state.selection.unselected:
        return None
    kept, key = state.world.precedents, (state.world.rules, blames)
    context = state.stop, dict(state.parameters)
    found: Precedents | None = kept.get(key)
    if found is None or found.context != context:
        found = kept[key] = Precedents(context)
    return found
