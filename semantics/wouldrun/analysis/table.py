"""Truth tables: compact, full, or summarised by run status."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice, product
from math import prod
from typing import TypeVar

from msgspec import Struct

from wouldrun.analysis.caveats import caveats
from wouldrun.analysis.model import Model
from wouldrun.analysis.space import Inputs, Space
from wouldrun.analysis.summary import column_choices, summary_rows
from wouldrun.deploy.plan import Plan
from wouldrun.evaluator.binding import require_task
from wouldrun.model.job import Note, Task
from wouldrun.model.status import Outcome, RuleSet, RunStatus, TaskStatus
from wouldrun.rules.conditions import branch_name
from wouldrun.rules.run_status import leaves_of, run_status
from wouldrun.symbolic.circuit import TRUE, mask_of
from wouldrun.symbolic.search import Search
from wouldrun.symbolic.solver import OutOfTime, ShouldStop

ANY = "any"
# The choice in each column, each task's status (none in a summary), and the run's.
Cells = tuple[Sequence[str], Sequence[TaskStatus], RunStatus]
Name = TypeVar("Name")
_CHUNK = 4096


class Row(Struct, frozen=True):
    outcomes: dict[str, str]
    task_statuses: dict[str, TaskStatus]
    status: RunStatus


class Table(Struct, frozen=True, kw_only=True):
    """If not `complete`, `cut_by` is "limit" or "budget"."""

    job: str
    rules: RuleSet
    rows: list[Row]
    complete: bool
    cut_by: str | None
    notes: list[Note]


class Rows:
    """A table that is worked out as it is read, once. `cut_by` is known when the rows have run out."""

    def __init__(
        self,
        plan: Plan,
        rules: RuleSet,
        parameters: Mapping[str, str],
        vary: Collection[str] | None,
        outcomes: Collection[Outcome],
        form: str,
        limit: int,
        should_stop: ShouldStop,
    ) -> None:
        for key in vary or ():
            require_task(plan.job, plan.graph, key, None)

        def varies(task: Task) -> bool:
            return not task.condition and not task.disabled and (vary is None or task.key in vary)

        def offer(task: Task, possible: list[Outcome]) -> list[Outcome]:
            wanted = [outcome for outcome in (*possible, Outcome.DISABLED) if outcome in outcomes and varies(task)]
            return wanted or [Outcome.SUCCESS]

        self._space = Space([plan], parameters, offer)
        self._model = Model(self._space, plan, rules)
        self._search = Search(self._space, should_stop)
        self._limit = limit
        self.form = form
        self.outcomes = list(dict.fromkeys(outcomes))
        self.job, self.rules = plan.job.key, rules
        self.task_keys = plan.job.task_keys
        self.columns = [task.key for task in plan.job.tasks if varies(task) or task.key in self._model.open]
        sizes = [*map(len, self._space.outcomes.values()), *(len(group.options) for group in self._space.groups)]
        self.combinations = prod(sizes)
        self.notes = caveats(self._model, self._search)
        self.cut_by: str | None = None

    def __iter__(self) -> Iterator[Cells]:
        rows = {"compact": self._compact, "full": self._full, "summary": self._summary}[self.form]()
        try:
            yield from islice(rows, self._limit or None)
            if next(rows, None):
                self.cut_by = "limit"
        except OutOfTime:
            self.cut_by = "budget"

    def row(self, cells: Cells) -> Row:
        choices, statuses, status = cells
        return Row(
            dict(zip(self.columns, choices, strict=True)), dict(zip(self.task_keys, statuses, strict=False)), status
        )

    def table(self) -> Table:
        rows = [self.row(cells) for cells in self]
        return Table(
            job=self.job,
            rules=self.rules,
            rows=rows,
            complete=self.cut_by is None,
            cut_by=self.cut_by,
            notes=self.notes,
        )

    def _summary(self) -> Iterator[Cells]:
        for choices, status in summary_rows(self._model, self._search, self.columns, self._limit):
            yield [choices.get(key, ANY) for key in self.columns], (), status

    def _task_options(self, key: str) -> list[tuple[str, Inputs]]:
        selectors = self._space.selectors[key]
        return [
            (outcome.value, frozenset({selectors[outcome]} if outcome in selectors else ()))
            for outcome in self._space.outcomes[key]
        ]

    def _full(self) -> Iterator[Cells]:
        """A chunk at a time, with a byte for each row in every mask, so that a status column is a sum of masks."""
        model, space = self._model, self._space
        variables = [[inputs for _, inputs in self._task_options(key)] for key in self.columns if key not in model.open]
        variables += [[inputs for _, inputs, _ in group.options] for group in space.groups]
        columns = [column_choices(model, key) for key in self.columns]
        tasks = [model.tasks[key].statuses for key in self.task_keys]
        shown = [*(each.values() for each in columns), *(each.values() for each in tasks), model.run.values()]
        nodes = model.circuit.cone(literal for literals in shown for literal in literals)
        combinations = product(*(range(len(options)) for options in variables))
        while chunk := list(islice(combinations, _CHUNK)):
            self._search.check_time()
            values: dict[int, int] = {}
            for options, picks in zip(variables, zip(*chunk, strict=True), strict=True):
                for node in frozenset().union(*options):
                    is_set = [node in inputs for inputs in options]
                    values[node] = int.from_bytes(bytes(map(is_set.__getitem__, picks)))
            model.circuit.evaluate(nodes, values, int.from_bytes(b"\1" * len(chunk)))
            choices = [_decoded(column, values, len(chunk)) for column in columns]
            statuses = [_decoded(task, values, len(chunk)) for task in tasks]
            chosen = zip(*choices, strict=True) if choices else [()]
            yield from zip(chosen, zip(*statuses, strict=True), _decoded(model.run, values, len(chunk)), strict=True)

    def _compact(self) -> Iterator[Cells]:
        """Depth first in dependency order. A task splits the row only if its choice changes how it ends."""
        model, graph = self._model, self._model.plan.graph
        order = [task.key for task in graph.order]
        values = {node: 0 for node, gate in enumerate(model.circuit.gates) if gate is None} | {TRUE: 1}
        # Each task evaluates the gates that it is the first to need, since gates are shared however they arose.
        spans, known = {}, {TRUE}
        for key in order:
            traced = model.tasks[key]
            spans[key] = model.circuit.cone([*traced.statuses.values(), traced.true, traced.works], known)
            known.update(spans[key])
        choices, statuses = (dict.fromkeys(self.columns, ANY), dict.fromkeys(self.task_keys, TaskStatus.SUCCESS))
        leaves: dict[tuple[bool, ...], dict[str, bool]] = {}

        def settle(key: str, setting: Mapping[int, int]) -> tuple[TaskStatus, int]:
            values.update(setting)
            model.circuit.evaluate(spans[key], values, 1)
            traced = model.tasks[key]
            status = next(status for status, literal in traced.statuses.items() if mask_of(literal, values, 1))
            return status, mask_of(traced.true, values, 1)

        def branches(key: str) -> Iterator[bool]:
            options = self._compact_options(key, choices)
            endings = {settle(key, setting) for _, setting in options}
            idle = not mask_of(model.tasks[key].works, values, 1) and options[0][0] != Outcome.DISABLED
            indifferent = len(endings) == 1 and (len(options) > 1 or idle)
            for word, setting in [(ANY, options[0][1])] if indifferent else options:
                statuses[key] = settle(key, setting)[0]
                if key in choices:
                    choices[key] = word
                yield True
            if key in choices:
                choices[key] = ANY

        stack = [branches(order[0])]
        while stack:
            if not next(stack[-1], False):
                stack.pop()
            elif len(stack) < len(order):
                stack.append(branches(order[len(stack)]))
            else:
                self._search.check_time()
                disabled = tuple([status is TaskStatus.DISABLED for status in statuses.values()])
                if disabled not in leaves:
                    leaves = {disabled: leaves_of(graph, statuses)}
                yield list(choices.values()), list(statuses.values()), run_status(statuses, leaves[disabled])

    def _compact_options(self, key: str, choices: Mapping[str, str]) -> list[tuple[str, dict[int, int]]]:
        """The task's choices, each with the inputs to set. A condition's must fit the branches chosen so far."""
        model, space = self._model, self._space
        if key not in model.open:
            nodes = space.selectors[key].values()
            return [(word, {node: int(node in inputs) for node in nodes}) for word, inputs in self._task_options(key)]
        comparison = model.open[key]
        group = next(group for group in space.groups if group.comparisons[0].subject == comparison.subject)
        settled = [
            (group.comparisons.index(other), choices[gate] == "true")
            for gate, other in model.open.items()
            if other.subject == comparison.subject and choices[gate] != ANY
        ]
        fitting = [vector for vector, _, _ in group.options if all(vector[index] == value for index, value in settled)]
        outcomes = sorted({vector[group.comparisons.index(comparison)] for vector in fitting}, reverse=True)
        literal = space.holds[comparison]
        return [(branch_name(outcome), {abs(literal): int(outcome == (literal > 0))}) for outcome in outcomes]


def _decoded(literals: Mapping[Name, int], values: dict[int, int], rows: int) -> list[Name]:
    """For each row, the name whose literal holds."""
    ones, names = int.from_bytes(b"\1" * rows), list(literals)
    codes = sum(index * mask_of(literal, values, ones) for index, literal in enumerate(literals.values()))
    return list(map(names.__getitem__, codes.to_bytes(rows)))
