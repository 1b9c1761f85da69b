"""Proven upper bounds on how long tasks and runs take. None means that there is no bound."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from wouldrun.model import limits
from wouldrun.model.errors import LimitError
from wouldrun.model.job import Job, Task
from wouldrun.model.status import RuleSet
from wouldrun.rules import queueing
from wouldrun.rules.disabling import disabled_tasks
from wouldrun.rules.graph import Graph
from wouldrun.rules.loops import declared_count, loop_items, slots
from wouldrun.rules.parameters import fixed_lookup, job_parameters, keyed_parameters
from wouldrun.rules.references import Resolved, resolve
from wouldrun.rules.retries import policy_of

Parameters = Mapping[str, Resolved]
Calls = Counter[str]  # how many calls to each job can be in flight at once


def least(*bounds: int | None) -> int | None:
    return min((bound for bound in bounds if bound is not None), default=None)


def waves(count: int, width: int) -> int:
    return -(-count // width)


def longest_path(graph: Graph, lengths: Mapping[str, int | None]) -> int | None:
    ends: dict[str, int] = {}
    for task in graph.order:
        length = lengths[task.key]
        if length is None:
            return None
        ends[task.key] = length + max([ends[parent] for parent in graph.parents[task.key]], default=0)
    return max(ends.values(), default=0)


def iteration_count(job: Job, task: Task, parameters: Parameters) -> int | None:
    """A loop's length, as far as it is known before the run."""
    assert task.for_each
    inputs = resolve(task.for_each.inputs, fixed_lookup(job, task, parameters))
    if not inputs.known:
        return declared_count(task)
    items = loop_items(task.for_each, inputs.text)
    return len(items) if isinstance(items, list) else 0


class WorstCases:
    """Bounds for one run and the child runs below it. `graphs` holds each child that can be evaluated."""

    def __init__(self, children: Mapping[str, Job], graphs: Mapping[str, Graph], rules: RuleSet) -> None:
        self._children = {key: children[key] for key in graphs}
        self._graphs = graphs
        self._rules = rules
        self._runs: dict[object, int | None] = {}
        self._calls: dict[str, Calls] = {}

    def of_tasks(
        self, job: Job, graph: Graph, parameters: Parameters, idle: Collection[str], outside: Calls | None = None
    ) -> dict[str, int | None]:
        """Each task's own bound. `idle` tasks cannot start, and `outside` calls compete for child jobs."""
        return {
            task.key: 0 if task.key in idle else self._task(job, graph, task, parameters, outside) for task in job.tasks
        }

    def of_attempt(self, job: Job, graph: Graph, task: Task, parameters: Parameters) -> int | None:
        """The bound on one attempt of the task or, for a loop, of its nested task."""
        return self._attempt(job, task, parameters, self.competition(graph, task, None))

    def _task(self, job: Job, graph: Graph, task: Task, parameters: Parameters, outside: Calls | None) -> int | None:
        if task.condition:
            return 0
        policy = policy_of(task.body, self._rules)
        rivals = self._rivals(graph, task, outside) if task.body.child in self._children else None
        if not task.for_each:
            return policy.longest(self._attempt(job, task, parameters, rivals))
        count, width = iteration_count(job, task, parameters), slots(task.for_each)
        if count is None or count == 0:
            return 0 if count == 0 else task.timeout_ms or None
        child = self._children.get(task.body.child or "")
        if child and not rivals and not self._calls_below(child.key) and queueing.settings_known(child):
            # Only the loop's own iterations compete, so the child's limit just narrows the waves.
            narrowed = min(width, queueing.run_limit(child)) if queueing.may_wait(child, 1) else width
            each = policy.longest(self._attempt(job, task, parameters, None))
            total = None if each is None else waves(count, narrowed) * each
            if each is not None and 1 < narrowed < width and policy.after_failure:
                # A retry rejoins the queue at the back, which can leave a slot idle at the end.
                total = waves((count - 1) * each, narrowed) + each
            # An attempt's timeout runs while it waits, too.
            timed = policy.longest(policy.timeout_ms or None)
            total = least(total, None if timed is None else waves(count, width) * timed)
        else:
            competing = None if rivals is None else rivals + self._sibling_calls(task)
            each = policy.longest(self._attempt(job, task, parameters, competing))
            total = None if each is None else waves(count, width) * each
        return least(total, task.timeout_ms or None)

    def _attempt(self, job: Job, task: Task, parameters: Parameters, rivals: Calls | None) -> int | None:
        body = task.body
        declared = body.facts.max_duration_ms
        bound = least(body.timeout_ms or None, task.facts.max_duration_ms if declared is None else declared)
        child = self._children.get(body.child or "")
        if child is None:
            return bound
        rivals = rivals or Calls()
        passed = keyed_parameters(body, parameters, fixed_lookup(job, body, parameters))
        own = self._run(child, job_parameters(child, passed), rivals)
        ahead = rivals[child.key]
        if own is None or (ahead and not queueing.settings_known(child)):
            return bound
        turns = ahead // queueing.run_limit(child) if ahead and queueing.may_wait(child, 1) else 0
        if not turns:
            return least(bound, own)
        # The runs ahead in the queue may have any parameters.
        other = self._run(child, {}, rivals)
        return least(
            bound, own + min(queueing.LONGEST_WAIT_MS, queueing.LONGEST_WAIT_MS if other is None else turns * other)
        )

    def _run(self, child: Job, parameters: Parameters, rivals: Calls) -> int | None:
        outside = Calls({key: rivals[key] for key in self._calls_below(child.key) if rivals[key]})
        memo = (child.key, frozenset(parameters.items()), frozenset(outside.items()))
        if memo not in self._runs:
            if len(self._runs) >= limits.ITERATIONS:
                raise LimitError(f"the Run Job tasks start more than the limit of {limits.ITERATIONS:,} child runs")
            graph = self._graphs[child.key]
            idle = disabled_tasks(graph, self._rules, [task.key for task in child.tasks if task.disabled])
            path = longest_path(graph, self.of_tasks(child, graph, parameters, idle, outside))
            self._runs[memo] = least(path, child.timeout_ms or None)
        return self._runs[memo]

    def competition(self, graph: Graph, task: Task, outside: Calls | None) -> Calls:
        """The calls that can be in flight beside one of this task's, its own other iterations included."""
        return self._rivals(graph, task, outside) + self._sibling_calls(task)

    def _rivals(self, graph: Graph, task: Task, outside: Calls | None) -> Calls:
        """RUNJOB-4: the calls by other tasks that can compete with this one's, for its child or below."""
        mine = self._calls_by([task])
        if not mine:
            return mine
        others = (other for other in graph.callers if graph.unordered(other.key, task.key))
        everything = self._calls_by(others) + (outside or Calls())
        return Calls({key: everything[key] for key in mine if everything[key]})

    def _sibling_calls(self, task: Task) -> Calls:
        return self._calls_by([task]) - self._calls_by([task.body])

    def _calls_by(self, tasks: Iterable[Task]) -> Calls:
        calls = Calls()
        for task in tasks:
            child = task.body.child
            if child in self._children:
                width = slots(task.for_each) if task.for_each else 1
                calls[child] += width
                for key, count in self._calls_below(child).items():
                    calls[key] += width * count
        return calls

    def _calls_below(self, key: str) -> Calls:
        if key not in self._calls:
            self._calls[key] = self._calls_by(self._graphs[key].callers)
        return self._calls[key]
