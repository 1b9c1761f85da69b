"""A recorded run against the rules. What ran is given; what was skipped, and the run's status, are derived."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from wouldrun.model.graph import Graph
from wouldrun.model.job import Note, Task
from wouldrun.model.record import Entry, Record
from wouldrun.model.run import TaskRun
from wouldrun.model.source import Position
from wouldrun.model.status import STARTED, RuleSet, RunStatus, TaskStatus
from wouldrun.model.words import listing
from wouldrun.rules.disabling import outlives_its_supplier
from wouldrun.rules.reasons import ENDED
from wouldrun.rules.repair import ONE_TASK, repair_set
from wouldrun.rules.run_if import RUNS, SKIPPED_AS, Verdict
from wouldrun.rules.run_status import explained_status
from wouldrun.rules.starting import Decision, decide_start
from wouldrun.verify.rounds import Entries, graph_of, rounds_of

STOPPED = (RunStatus.CANCELED, RunStatus.TIMEDOUT)


class Mismatch(Struct, frozen=True, kw_only=True):
    """`task_key` is None for the run. `derived` is a status, or RUNS for a task that should have started."""

    task_key: str | None
    recorded: str
    derived: str
    rule: str
    reason: str
    position: Position


class Replay(Struct, frozen=True, kw_only=True):
    job: str
    rules: RuleSet
    matches: bool
    other_rules_match: bool
    status: RunStatus
    recorded_status: RunStatus
    reason: str
    mismatches: list[Mismatch]
    tasks: dict[str, TaskRun]
    repair_set: list[str]
    repair_request: dict[str, Any] | None
    notes: list[Note]

    def __bool__(self) -> bool:
        """So that a bare `assert` cannot pass by mistake."""
        return self.matches


class _Derivation:
    """`derived` and `recorded` hold each task's latest state, by the rules and by the record."""

    def __init__(self, record: Record, graph: Graph, rounds: list[Entries], rules: RuleSet) -> None:
        self.graph, self.rules = graph, rules
        self.derived: dict[str, TaskRun] = {}
        self.recorded: dict[str, TaskRun] = {}
        self._unselected = {key for key, entries in rounds[0].items() if entries[-1].unselected}
        self._mismatches: dict[str | None, Mismatch] = {}
        for number, entries in enumerate(rounds):
            # Only the last round has a recorded status, so a canceled task stands for an earlier stop.
            canceled = any(each[-1].status is TaskStatus.CANCELED for each in entries.values())
            stopped = record.status in STOPPED if entries is rounds[-1] else canceled
            for task in graph.order:
                if task.key in entries:
                    self._take(task, entries, stopped=stopped, repaired=number > 0)
        self.status, self.reason = self._run_status(record)
        self.mismatches = list(self._mismatches.values())

    def _take(self, task: Task, entries: Entries, *, stopped: bool, repaired: bool) -> None:
        key, last = task.key, entries[task.key][-1]
        if last.status in STARTED:
            self._unselected.discard(key)
        # A record does not say which tasks a repair or a partial run named, so either reading will do.
        may_be_forced = (repaired or bool(self._unselected)) and last.status is not TaskStatus.DISABLED
        forced = may_be_forced and not _fits(last, self._decide(task, self.derived, forced=False))
        decision = self._decide(task, self.derived, forced=forced)
        skipped_as = SKIPPED_AS.get(decision.verdict)
        was_stopped = stopped and last.status in (None, TaskStatus.CANCELED, TaskStatus.UPSTREAM_CANCELED)
        is_given = was_stopped or (last.status is TaskStatus.DISABLED and skipped_as is not TaskStatus.DISABLED)
        # A task that fits the recorded states above it only echoes their mismatch.
        fits = is_given or _fits(last, decision) or _fits(last, self._decide(task, self.recorded, forced=forced))
        unspecified = skipped_as or (TaskStatus.UPSTREAM_CANCELED if stopped else TaskStatus.EXCLUDED)
        self.recorded[key] = self._given(task, entries, last.status or unspecified)
        if skipped_as and not is_given and last.status not in STARTED:
            self.derived[key] = TaskRun(task_key=key, status=skipped_as, rule=decision.rule, reason=decision.reason)
        else:
            self.derived[key] = self.recorded[key]
        self._mismatches.pop(key, None)  # JSON-4: a task's latest entry is the one that counts
        if not fits:
            self._mismatches[key] = Mismatch(
                task_key=key,
                recorded=last.status or "SKIPPED",
                derived=skipped_as or RUNS,
                rule=decision.rule,
                reason=decision.reason,
                position=last.position,
            )

    def _decide(self, task: Task, states: dict[str, TaskRun], *, forced: bool) -> Decision:
        edges = (edge for edge in task.depends_on if edge.task_key in states and edge.task_key not in self._unselected)
        upstream = [(states[edge.task_key], edge.outcome) for edge in edges]
        disabled = [key for key, run in states.items() if run.status is TaskStatus.DISABLED] if task.templates else []
        outlives = outlives_its_supplier(self.graph, self.rules, task, disabled)
        return decide_start(self.rules, task, upstream, forced=forced, outlives=outlives)

    def _given(self, task: Task, entries: Entries, status: TaskStatus) -> TaskRun:
        last, earlier = entries[task.key][-1], self.recorded.get(task.key)
        reason = "was not selected in this partial run" if last.unselected else f"{ENDED[status]}, as recorded"
        run = TaskRun(task_key=task.key, status=status, rule="JSON-4", reason=reason)
        if status not in STARTED:
            return run
        attempts = [entry for entry in entries[task.key] if entry.status in STARTED]
        return replace(
            run,
            attempts=len(attempts) + (earlier.attempts or 0 if earlier else 0),
            start_ms=attempts[0].start_ms,
            end_ms=last.end_ms,
            branch=branch_of(self.graph, task, entries),
        )

    def _run_status(self, record: Record) -> tuple[RunStatus, str]:
        if record.status in STOPPED:
            return record.status, f"the run {ENDED[TaskStatus(record.status)]}, as recorded"
        (status, rule, reason), (echoed, _, _) = (
            explained_status(self.graph, {key: states[key].status for key in self.graph.tasks})
            for states in (self.derived, self.recorded)
        )
        if record.status not in (status, echoed):
            self._mismatches[None] = Mismatch(
                task_key=None,
                recorded=record.status,
                derived=status,
                rule=rule,
                reason=reason,
                position=record.job.position(),
            )
        return status, reason


def _fits(entry: Entry, decision: Decision) -> bool:
    if decision.verdict is Verdict.STARTS:
        return entry.status in STARTED
    return entry.status in (None, SKIPPED_AS[decision.verdict])


def branch_of(graph: Graph, task: Task, entries: Entries) -> str | None:
    """An If/else task's outcome. Where the record lacks it, the one that best fits what ran after it."""
    last = entries[task.key][-1]
    if not task.condition or last.status is not TaskStatus.SUCCESS:
        return None
    votes = [
        (edge.outcome == "true") == (entries[key][-1].status in STARTED)
        for key in graph.dependents[task.key]
        for edge in graph.tasks[key].depends_on
        if edge.task_key == task.key and key in entries
    ]
    return last.branch or ("true" if 2 * sum(votes) >= len(votes) else "false")


def compare_record(record: Record, rules: RuleSet) -> Replay:
    graph = graph_of(record)
    rounds = rounds_of(record, graph)
    ours, theirs = (_Derivation(record, graph, rounds, each) for each in (rules, rules.other))
    statuses = {key: ours.recorded[key].status for key in graph.tasks}
    keys = repair_set(rules, graph, statuses)
    request = {"run_id": record.run_id, "rerun_tasks": keys, "latest_repair_id": record.latest_repair_id}
    notes = list(_notes(record, graph, len(rounds) > 1, bool(keys)))
    if (other_keys := repair_set(rules.other, graph, statuses)) != keys:
        notes.append(Note("REPAIR-2", f"Under --rules {rules.other}, the repair set is {listing(other_keys, 8)}."))
    return Replay(
        job=record.job.key,
        rules=rules,
        matches=not ours.mismatches,
        other_rules_match=not theirs.mismatches,
        status=ours.status,
        recorded_status=record.status,
        reason=ours.reason,
        mismatches=ours.mismatches,
        tasks={key: ours.derived[key] for key in graph.tasks},
        repair_set=keys,
        repair_request={name: value for name, value in request.items() if value is not None} if keys else None,
        notes=notes,
    )


def _notes(record: Record, graph: Graph, repaired: bool, repairable: bool) -> Iterator[Note]:
    if repaired and record.latest_repair_id is None:
        text = "The run seems to have been repaired, and the repairs are told from retries by their times."
        yield Note("JSON-5", f"{text} Fetch it with --include-history, which also gives the latest_repair_id.")
    silent = (entry for entry in record.entries if entry.status is TaskStatus.SUCCESS and not entry.branch)
    if keys := {entry.task_key: None for entry in silent if graph.tasks[entry.task_key].condition}:
        yield Note("JSON-3", f"{listing(keys)}: the record has no outcome, so it is read off the tasks that ran.")
    if repairable and len(graph.tasks) == 1:
        yield ONE_TASK
