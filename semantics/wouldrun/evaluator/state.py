"""What the evaluator keeps track of while it plays one scenario."""

from collections.abc import Awaitable, Callable, Mapping

from msgspec import Struct

from wouldrun.deploy.plan import Plan
from wouldrun.evaluator.clock import Clock
from wouldrun.evaluator.run_queue import Order, RunQueue
from wouldrun.evaluator.worst_case import Calls, WorstCases
from wouldrun.model import limits
from wouldrun.model.errors import LimitError
from wouldrun.model.graph import Graph
from wouldrun.model.job import Job, Note
from wouldrun.model.run import Run, TaskRun
from wouldrun.model.scenario import UNSCRIPTED, Script
from wouldrun.model.status import RuleSet, RunStatus, TaskStatus
from wouldrun.model.words import listing
from wouldrun.rules.references import Resolved


class Stop(Struct, frozen=True):
    """A time at which whatever still runs is canceled. `cause` completes "canceled when ..."."""

    at_ms: int
    status: RunStatus
    rule: str
    cause: str


def earliest(*stops: Stop | None) -> Stop | None:
    """Of two at the same time, the first named."""
    return min((stop for stop in stops if stop), key=lambda stop: stop.at_ms, default=None)


class Ended(Struct, frozen=True):
    """A task's result, with what later tasks and repairs need to know of it."""

    run: TaskRun
    at_ms: int | None  # when its dependents may go on; None for never
    cut: bool = False  # it, or something that it waited for, was ended by a stop
    script: Script = UNSCRIPTED  # for its values
    earlier_attempts: int = 0


def not_started(key: str, status: TaskStatus, rule: str, reason: str) -> TaskRun:
    return TaskRun(task_key=key, status=status, rule=rule, reason=reason)


class Participants(Struct, frozen=True, kw_only=True):
    """Which tasks take part in a run or a repair."""

    turned_off: frozenset[str] = frozenset()
    disabled: frozenset[str] = frozenset()  # those, and the ones that they take with them
    unselected: frozenset[str] = frozenset()  # PART-3: their edges only give order
    forced: frozenset[str] = frozenset()  # REPAIR-6: run despite disabled dependencies
    kept: frozenset[str] = frozenset()  # a repair leaves them as they were
    earlier: Mapping[str, Ended] = {}


class World:
    """What a run shares with the child runs below it."""

    def __init__(self, plan: Plan, rules: RuleSet, play: Callable[["RunState"], Awaitable[Run]]) -> None:
        self.rules = rules
        self.play = play
        self.clock = Clock()
        self.children = plan.job.children
        self.child_graphs = plan.child_graphs
        self.queues = {
            key: RunQueue(self.clock, self.children[key], rank) for rank, key in enumerate(plan.child_graphs)
        }
        self.worst_cases = WorstCases(self.children, plan.child_graphs, rules)
        self.disputed: dict[str, None] = {}  # the rules met on which the rule sets part
        self._remarks: dict[tuple[str, str], dict[str, None]] = {}
        self._iterations = 0
        self._child_runs = 0
        self._child_task_runs = 0

    def remark(self, rule: str, path: str, text: str) -> None:
        """A note on a task. Like notes are joined, and `TASK` in the text becomes the first one's path."""
        self._remarks.setdefault((rule, text), {})[path] = None

    def notes(self) -> list[Note]:
        return [
            Note(rule, f"{listing(sorted(paths))}: {text.replace('TASK', min(paths))}")
            for (rule, text), paths in sorted(self._remarks.items())
        ]

    def count_iterations(self, count: int) -> None:
        self._iterations += count
        if self._iterations > limits.ITERATIONS:
            raise LimitError(f"the run has more than the limit of {limits.ITERATIONS:,} loop iterations")

    def count_child_run(self, child: Job) -> None:
        self._child_runs += 1
        self._child_task_runs += len(child.tasks)
        if self._child_runs > limits.CHILD_RUNS:
            raise LimitError(f"the Run Job tasks start more than the limit of {limits.CHILD_RUNS:,} child runs")
        if self._child_task_runs > limits.CHILD_TASK_RUNS:
            raise LimitError(f"the child runs hold more than the limit of {limits.CHILD_TASK_RUNS:,} tasks")


class RunState(Struct, kw_only=True):
    """One run in progress."""

    world: World
    job: Job
    graph: Graph
    scripts: Mapping[str, Script]
    parameters: Mapping[str, Resolved]
    selection: Participants
    stop: Stop | None
    start_ms: int = 0
    repair_count: int = 0
    prefix: str = ""  # what stands before a task's key in its path
    order: Order = ()
    outside: Calls | None = None
    ended: dict[str, Ended] = {}
    pushed: dict[str, str] = {}  # the parameters as text, once a task has needed them

    def remark(self, rule: str, key: str, text: str) -> None:
        self.world.remark(rule, self.prefix + key, text)
