"""The space of scenarios: what each task can be made to do, and which way each open condition can go."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from wouldrun.analysis.comparisons import (
    Comparison,
    consistent_outcomes,
    open_comparison,
    unscripted_branch,
    watched_tasks,
)
from wouldrun.deploy.plan import Plan
from wouldrun.evaluator.attempts import STATUS_OF, play_attempts, scripted_steps
from wouldrun.evaluator.binding import require_parameters
from wouldrun.evaluator.worst_case import iteration_count, waves
from wouldrun.model.job import Job, Task
from wouldrun.model.status import Outcome, RuleSet, TaskStatus
from wouldrun.rules.loops import loop_items, slots
from wouldrun.rules.parameters import fixed_lookup, given, job_parameters
from wouldrun.rules.references import Resolved, resolve
from wouldrun.rules.retries import policy_of
from wouldrun.symbolic.circuit import FALSE, TRUE, Circuit

# A scenario is the set of circuit inputs that are true. The empty set fails no task.
Inputs = frozenset[int]

DESCRIPTION = (
    "each task that starts succeeds, fails or (if it has a timeout) times out, and each undecided If/else goes "
    "either way; nothing is canceled, and the job timeout does not fire"
)


class Group(Struct, frozen=True):
    """Comparisons of one subject. Each option has their outcomes, its inputs, and a value that gives it."""

    comparisons: list[Comparison]
    options: list[tuple[tuple[bool, ...], Inputs, str]]


def fixed_inputs(job: Job, task: Task, pinned: Mapping[str, Resolved]) -> Sequence[object] | str | None:
    """A loop's items if the definition settles them, or why they are refused. Otherwise None."""
    if not task.for_each:
        return None
    inputs = resolve(task.for_each.inputs, fixed_lookup(job, task, pinned))
    return loop_items(task.for_each, inputs.text) if inputs.known else None


def ending(job: Job, task: Task, outcome: Outcome, pinned: Mapping[str, Resolved]) -> TaskStatus | None:
    """The status of a task whose every attempt has this outcome. None if it would be retried for ever."""
    if outcome is Outcome.SUCCESS or task.condition or fixed_inputs(job, task, pinned) == []:
        return TaskStatus.SUCCESS
    policy = policy_of(task.body, RuleSet.DOCUMENTED)
    if not task.for_each or not task.timeout_ms:
        status = TaskStatus.FAILED if task.for_each else STATUS_OF[outcome]
        return None if policy.allowance(STATUS_OF[outcome]) is None else status
    # Which comes first, the last iteration's end or the loop's own timeout, is a matter of time.
    steps = scripted_steps([outcome], [0], policy.timeout_ms, can_hang=True)
    each = play_attempts(policy, steps, 0, None).end_ms
    count = iteration_count(job, task, job_parameters(job, pinned)) or 1
    in_time = each is not None and waves(count, slots(task.for_each)) * each <= task.timeout_ms
    return TaskStatus.FAILED if in_time else TaskStatus.TIMEDOUT


def possible_outcomes(job: Job, task: Task, pinned: Mapping[str, Resolved]) -> list[Outcome]:
    """One outcome for each status that the task can end with by choice."""
    by_status: dict[TaskStatus | None, Outcome] = {}
    tried = (Outcome.SUCCESS, Outcome.FAILURE, Outcome.TIMEOUT)
    for outcome in tried if task.timeout_ms or task.body.timeout_ms else tried[:2]:
        by_status.setdefault(ending(job, task, outcome, pinned), outcome)
    return [outcome for status, outcome in by_status.items() if status]


class Space:
    """The circuit's inputs for one job, or for two that are compared. `offer` may change a task's outcomes."""

    def __init__(
        self,
        plans: Sequence[Plan],
        parameters: Mapping[str, str],
        offer: Callable[[Task, list[Outcome]], list[Outcome]] = lambda _, possible: possible,
    ) -> None:
        self.circuit = Circuit()
        self.parameters = parameters
        self.pinned = given(parameters)
        if len(plans) == 1:
            require_parameters(plans[0].job, parameters)
        self.outcomes: dict[str, list[Outcome]] = {}  # the first is the one that holds when no input is true
        for plan in plans:
            for task in plan.graph.order:
                offered = offer(task, possible_outcomes(plan.job, task, self.pinned))
                self.outcomes[task.key] = list(dict.fromkeys([*self.outcomes.get(task.key, ()), *offered]))
        self.selectors = {
            key: {outcome: self.circuit.new_input() for outcome in outcomes[1:]}
            for key, outcomes in self.outcomes.items()
        }
        self._selected = {
            node: (key, outcome) for key, each in self.selectors.items() for outcome, node in each.items()
        }
        # Only a condition on result_state can tell a timeout from a failure.
        self.reads_states = any(
            task.condition and watched_tasks(plan, task) for plan in plans for task in plan.job.tasks
        )
        self.holds: dict[Comparison, int] = {}
        self.groups = self._groups(plans)
        self.branch_inputs = [frozenset(abs(self.holds[each]) for each in group.comparisons) for group in self.groups]
        self.valid = self.circuit.all([self._consistent(group) for group in self.groups if group.comparisons[1:]])

    def _groups(self, plans: Sequence[Plan]) -> list[Group]:
        subjects: dict[tuple[str, ...], dict[Comparison, bool | None]] = {}
        for plan in plans:
            parameters = job_parameters(plan.job, self.pinned)
            for task in plan.graph.order:
                if task.condition and (comparison := open_comparison(plan, task, self.pinned)):
                    usual = unscripted_branch(plan, task, parameters)
                    subjects.setdefault(comparison.subject, {}).setdefault(comparison, usual)
        return [self._group(usual) for usual in subjects.values()]

    def _group(self, usual: Mapping[Comparison, bool | None]) -> Group:
        """The first option, which sets no input, is the nearest to what `run` does unscripted."""
        values = consistent_outcomes(list(usual))
        wanted = [outcome is not False for outcome in usual.values()]
        vectors = sorted(values, key=lambda vector: sum(map(bool.__ne__, vector, wanted)))
        nodes = [self.circuit.new_input() for _ in usual]
        for comparison, node, default in zip(usual, nodes, vectors[0], strict=True):
            self.holds[comparison] = -node if default else node
        options = []
        for vector in vectors:
            flipped = (node for node, one, other in zip(nodes, vector, vectors[0], strict=True) if one != other)
            options.append((vector, frozenset(flipped), values[vector]))
        return Group(list(usual), options)

    def _consistent(self, group: Group) -> int:
        literals = [self.holds[comparison] for comparison in group.comparisons]
        return self.circuit.any(
            self.circuit.all(literal if holds else -literal for literal, holds in zip(literals, vector, strict=True))
            for vector, _, _ in group.options
        )

    def chosen(self, key: str, outcome: Outcome) -> int:
        """Whether the task is given this outcome. Of a task's selectors that are true, the last counts."""
        outcomes, selectors = self.outcomes[key], self.selectors[key]
        if outcome not in outcomes:
            return FALSE
        later = [-selectors[other] for other in outcomes[outcomes.index(outcome) + 1 :]]
        return self.circuit.all((selectors.get(outcome, TRUE), *later))

    def failing(self) -> dict[str, int]:
        """For each task that can be made to fail or time out, whether it is."""
        return {key: self.circuit.any(selectors.values()) for key, selectors in self.selectors.items() if selectors}

    def outcomes_in(self, inputs: Inputs) -> dict[str, Outcome]:
        return dict(self._selected[node] for node in sorted(inputs) if node in self._selected)

    def branch_in(self, inputs: Inputs, comparison: Comparison) -> bool:
        literal = self.holds[comparison]
        return (abs(literal) in inputs) == (literal > 0)
