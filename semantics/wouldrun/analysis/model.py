"""The rules traced over a job: for each task and status, a literal that says when the task has it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import product
from math import prod
from typing import TypeVar

from msgspec import Struct

from wouldrun.analysis.comparisons import Comparison, open_comparison, operands, watched_tasks
from wouldrun.analysis.space import Space, ending, fixed_inputs
from wouldrun.deploy.plan import Plan
from wouldrun.model.errors import LimitError
from wouldrun.model.job import Dependency, Task
from wouldrun.model.status import Outcome, RuleSet, RunIf, RunStatus, TaskStatus
from wouldrun.rules.conditions import compare
from wouldrun.rules.run_if import (
    SKIPPED_AS,
    Edge,
    Verdict,
    decide,
    decide_root,
    disables,
    edge_class,
    survives_disabling,
)
from wouldrun.rules.run_status import Ending, decide_run, leaves
from wouldrun.rules.task_values import control_suppliers, value_references
from wouldrun.symbolic.circuit import FALSE, TRUE

_MOST_COMBINATIONS = 50_000
_EDGES = tuple(Edge)
Endings = list[tuple[TaskStatus, int]]
Key = TypeVar("Key")


class Traced(Struct, frozen=True):
    """One task's literals. A status, or a verdict, that plainly cannot occur is left out."""

    statuses: dict[TaskStatus, int]
    verdicts: dict[Verdict, int]
    turned_off: int
    edges: dict[Edge, int]  # which classes occur, as its run_if sees them
    outlives: int  # DIS-3: it takes its disabled dependencies for successes
    works: int  # it starts, and has all the values that it needs
    true: int  # an If/else that came out true

    @property
    def starts(self) -> int:
        return self.verdicts.get(Verdict.STARTS, FALSE)

    def has(self, status: TaskStatus) -> int:
        return self.statuses.get(status, FALSE)


class Model:
    def __init__(self, space: Space, plan: Plan, rules: RuleSet) -> None:
        self.space = space
        self.plan = plan
        self.rules = rules
        self.circuit = space.circuit
        self.open: dict[str, Comparison] = {}  # the undecided If/else tasks
        self.tasks: dict[str, Traced] = {}
        self._classes: dict[tuple[str, str | None], dict[Edge, int]] = {}
        for task in plan.graph.order:
            self.tasks[task.key] = self._trace(task)

    def has(self, key: str, statuses: Iterable[TaskStatus]) -> int:
        return self.circuit.any([self.tasks[key].has(status) for status in statuses])

    @cached_property
    def other(self) -> "Model":
        """The same job under the other rule set."""
        return Model(self.space, self.plan, self.rules.other)

    @cached_property
    def ending(self) -> Ending[int]:
        classes = (Edge.FAILED, Edge.CANCELED, Edge.DISABLED)
        return Ending(*({key: self.classes(key, None).get(edge, FALSE) for key in self.tasks} for edge in classes))

    @cached_property
    def leaf(self) -> dict[str, int]:
        return leaves(self.circuit, self.plan.graph, self.ending.disabled)

    @cached_property
    def run(self) -> dict[RunStatus, int]:
        decided = decide_run(self.circuit, self.ending, self.leaf)
        return {status: literal for status, literal in decided.items() if literal != FALSE}

    def classes(self, key: str, wanted: str | None) -> dict[Edge, int]:
        """When an edge from task `key`, which names the outcome `wanted`, is of each class."""
        if (key, wanted) not in self._classes:
            traced, terms = self.tasks[key], dict[Edge, list[int]]()
            for status, literal in traced.statuses.items():
                if wanted is not None and status is TaskStatus.SUCCESS:
                    false = self.circuit.all((literal, -traced.true))
                    for branch, when in (("true", traced.true), ("false", false)):
                        terms.setdefault(edge_class(status, branch, wanted), []).append(when)
                else:
                    terms.setdefault(edge_class(status, None, wanted), []).append(literal)
            self._classes[key, wanted] = self._joined(terms)
        return self._classes[key, wanted]

    def occurring(self, dependencies: Sequence[Dependency]) -> dict[Edge, int]:
        terms: dict[Edge, list[int]] = {}
        for dependency in dependencies:
            for edge, literal in self.classes(dependency.task_key, dependency.outcome).items():
                terms.setdefault(edge, []).append(literal)
        return dict.fromkeys(_EDGES, FALSE) | self._joined(terms)

    def _joined(self, terms: Mapping[Key, list[int]]) -> dict[Key, int]:
        joined = ((key, self.circuit.any(some) if some[1:] else some[0]) for key, some in terms.items())
        return {key: literal for key, literal in joined if literal != FALSE}

    def _trace(self, task: Task) -> Traced:
        circuit = self.circuit
        turned_off = TRUE if task.disabled else self.space.chosen(task.key, Outcome.DISABLED)
        edges = self.occurring(task.depends_on)
        disabled, survives = turned_off, FALSE
        if edges[Edge.DISABLED] != FALSE:
            suppliers = control_suppliers(self.plan.graph, task)
            supplier_off = circuit.any(self.tasks[key].has(TaskStatus.DISABLED) for key in suppliers)
            survives = survives_disabling(circuit, self.rules, supplier_off)
            edges[Edge.SUCCESS] = circuit.any((edges[Edge.SUCCESS], circuit.all((survives, edges[Edge.DISABLED]))))
            edges[Edge.DISABLED] = circuit.all((edges[Edge.DISABLED], -survives))
            enabled = circuit.any(
                -self.tasks[key].has(TaskStatus.DISABLED) for key in self.plan.graph.parents[task.key]
            )
            disabled = circuit.any((turned_off, disables(circuit, task.run_if, edges[Edge.DISABLED], enabled)))
        verdicts = self.decide(self.rules, task, edges)
        if disabled != FALSE:
            verdicts = {verdict: circuit.all((literal, -disabled)) for verdict, literal in verdicts.items()}
            verdicts[Verdict.DISABLED] = disabled
        starts = verdicts.get(Verdict.STARTS, FALSE)
        works = circuit.all((starts, -self._fails_at_once(task)))
        terms = {TaskStatus.FAILED: [circuit.all((starts, -works))]}
        for verdict, literal in verdicts.items():
            if verdict is not Verdict.STARTS:
                terms.setdefault(SKIPPED_AS[verdict], []).append(literal)
        true, endings = self._condition(task, works) if task.condition else (FALSE, self._work(task, works))
        for status, literal in endings:
            terms.setdefault(status, []).append(literal)
        return Traced(self._joined(terms), verdicts, turned_off, edges, survives, works, true)

    def decide(self, rules: RuleSet, task: Task, edges: Mapping[Edge, int]) -> dict[Verdict, int]:
        if not task.depends_on:
            return {decide_root(rules, task.run_if): TRUE}
        verdicts = decide(self.circuit, rules, task.run_if, edges)
        del verdicts[Verdict.UPSTREAM_CANCELED]  # nothing is canceled in this space
        return {verdict: literal for verdict, literal in verdicts.items() if literal != FALSE}

    def starts_with(self, run_if: RunIf, rules: RuleSet, edges: Mapping[Edge, int]) -> int:
        return decide(self.circuit, rules, run_if, edges)[Verdict.STARTS]

    def differs_from(self, other: "Model", key: str) -> int:
        """When a task has another status in the other model, which shares this one's space."""
        mine, theirs = self.tasks[key], other.tasks[key]
        return self.circuit.any([self.circuit.differ(mine.has(each), theirs.has(each)) for each in TaskStatus])

    def suppliers(self, task: Task) -> list[str]:
        """The tasks without whose values this one fails. A loop with no iterations needs none for them."""
        if not task.templates and not task.body.templates:
            return []
        readers = [task]
        if task.for_each and fixed_inputs(self.plan.job, task, self.space.pinned) != []:
            readers.append(task.body)
        found = (key for reader in readers for key, _ in value_references(self.plan.graph, task.key, reader))
        return list(dict.fromkeys(found))

    def _fails_at_once(self, task: Task) -> int:
        if isinstance(fixed_inputs(self.plan.job, task, self.space.pinned), str):
            return TRUE
        return self.circuit.any([-self.tasks[key].has(TaskStatus.SUCCESS) for key in self.suppliers(task)])

    def _work(self, task: Task, works: int) -> Endings:
        endings = []
        for outcome in self.space.outcomes[task.key]:
            if outcome is not Outcome.DISABLED:
                # An outcome that would be retried for ever stands for failing as long as it may, then succeeding.
                status = ending(self.plan.job, task, outcome, self.space.pinned) or TaskStatus.SUCCESS
                endings.append((status, self.circuit.all((works, self.space.chosen(task.key, outcome)))))
        return endings

    def _condition(self, task: Task, works: int) -> tuple[int, Endings]:
        """When it comes out true, and how it ends."""
        holds, fails = self.comparison(task)
        true, failed, succeeded = (self.circuit.all((works, literal)) for literal in (holds, fails, -fails))
        return true, [(TaskStatus.FAILED, failed), (TaskStatus.SUCCESS, succeeded)]

    def comparison(self, task: Task) -> tuple[int, int]:
        """When the condition is true, and when it fails: by choice, or by the statuses that it reads."""
        assert task.condition
        if undecided := open_comparison(self.plan, task, self.space.pinned):
            self.open[task.key] = undecided
            return self.space.holds[undecided], FALSE
        watched = watched_tasks(self.plan, task)
        options = [self.tasks[key].statuses for key in watched]
        if prod(map(len, options)) > _MOST_COMBINATIONS:
            problem = (
                f"'{task.key}' reads result states with more than the limit of {_MOST_COMBINATIONS:,} combinations"
            )
            raise LimitError(problem, task.position())
        terms: dict[bool | None, list[int]] = {True: [], False: [], None: []}
        for statuses in product(*options):
            left, right = operands(self.plan, task, self.space.pinned, dict(zip(watched, statuses, strict=True)))
            outcome = compare(left.text, task.condition.op, right.text) if left.known and right.known else None
            terms[outcome].append(
                self.circuit.all(each[status] for each, status in zip(options, statuses, strict=True))
            )
        fails = self.circuit.any(terms[None]) if terms[True] or terms[False] else TRUE
        return self.circuit.any(terms[True]), fails
