"""One run of one job, from its first task to its status."""

from collections import deque

from msgspec.structs import replace

from wouldrun.evaluator.admission import admit
from wouldrun.evaluator.child import run_job
from wouldrun.evaluator.clock import Signal
from wouldrun.evaluator.condition import evaluate_condition
from wouldrun.evaluator.loop import run_loop
from wouldrun.evaluator.notifications import notifications_of, unreported_failures
from wouldrun.evaluator.state import Ended, RunState
from wouldrun.evaluator.values import executions
from wouldrun.evaluator.work import Start, do_work, fails_for_missing_value
from wouldrun.evaluator.worst_case import run_bound
from wouldrun.model.job import Task
from wouldrun.model.run import Run, TaskRun
from wouldrun.model.status import RunStatus, TaskStatus
from wouldrun.rules.reasons import what_they_did
from wouldrun.rules.repair import repair_set
from wouldrun.rules.run_status import deciding_tasks, explained_status, leaves_of, run_status


async def play_run(state: RunState) -> Run:
    await _play_tasks(state)
    return _summary(state)


def begin(state: RunState, task: Task) -> Ended | Start:
    """Most tasks follow from their dependencies alone. Loops and Run Job tasks are left to `play_out`."""
    start = admit(state, task)
    if isinstance(start, Ended):
        return start
    if failed := fails_for_missing_value(state, start):
        return failed
    if task.for_each or task.kind == "run_job_task":
        return start
    return (evaluate_condition if task.condition else do_work)(state, start)


async def play_out(state: RunState, start: Start) -> Ended:
    return await (run_loop if start.task.for_each else run_job)(state, start)


def _play_tasks(state: RunState) -> Signal[None]:
    graph, clock = state.graph, state.world.clock
    waiting = {key: len(parents) for key, parents in graph.parents.items()}
    ready = deque(key for key, count in waiting.items() if not count)
    all_ended: Signal[None] = Signal(clock)

    def record(key: str, ended: Ended) -> None:
        if key in state.selection.earlier:
            ended = replace(ended, earlier_attempts=executions(state.selection.earlier[key]))
        state.ended[key] = ended
        for dependent in graph.dependents[key]:
            waiting[dependent] -= 1
            if not waiting[dependent]:
                ready.append(dependent)

    async def on_the_clock(key: str, start: Start) -> None:
        record(key, await play_out(state, start))
        advance()

    def advance() -> None:
        while ready:
            key = ready.popleft()
            ended = begin(state, graph.tasks[key])
            if isinstance(ended, Ended):
                record(key, ended)
            else:
                clock.spawn(on_the_clock(key, ended))
        if len(state.ended) == len(graph.tasks):
            all_ended.fire(None)

    advance()
    return all_ended


def _summary(state: RunState) -> Run:
    graph, selection, world = state.graph, state.selection, state.world
    idle = selection.disabled | selection.unselected | selection.kept
    bounds = world.worst_cases.of_tasks(state.job, graph, state.parameters, idle, state.outside)
    tasks = {key: replace(state.ended[key].run, worst_case_ms=bounds[key]) for key in graph.tasks}
    ends = [ended.at_ms for ended in state.ended.values()]
    end = None if None in ends else max(at for at in ends if at is not None)
    status, rule, reason = _status(state, tasks, end)
    for key, task in tasks.items():
        if task.worst_case_ms is not None and (task.end_ms or 0) - (task.start_ms or 0) > task.worst_case_ms:
            text = "as scripted it outlasts its worst case, which goes by `facts` and by the job that it starts."
            state.remark("SCRIPT-4", key, text)
    notifications = notifications_of(state, tasks, status, end)
    return Run(
        job=state.job.key,
        rules=world.rules,
        status=status,
        rule=rule,
        reason=reason,
        tasks=tasks,
        duration_ms=None if end is None else end - state.start_ms,
        worst_case_ms=run_bound(state.job, graph, bounds),
        repair_set=[]
        if end is None
        else repair_set(world.rules, graph, {key: run.status for key, run in tasks.items()}),
        notifications=notifications,
        unreported_failures=unreported_failures(tasks, notifications),
    )


def _status(state: RunState, tasks: dict[str, TaskRun], end: int | None) -> tuple[RunStatus, str, str]:
    if end is None:
        endless = ((key, run.status, None) for key, run in tasks.items() if run.status is TaskStatus.RUNNING)
        return RunStatus.RUNNING, "RETRY-1", f"{what_they_did(endless)}, and the job has no timeout"
    if state.stop and (cut := [key for key, ended in state.ended.items() if ended.cut]):
        for key in cut:
            if state.stop.rule == "TIME-1" and tasks[key].status is TaskStatus.CANCELED:
                state.remark("TIME-1a", key, "a task ended by the job timeout is assumed CANCELED. It may be TIMEDOUT.")
        return state.stop.status, state.stop.rule, state.stop.cause
    statuses = {key: run.status for key, run in tasks.items()}
    status, rule, reason = explained_status(state.graph, statuses)
    if status in (RunStatus.FAILED, RunStatus.CANCELED):
        deciding = deciding_tasks(status, statuses, leaves_of(state.graph, statuses))
        _remark_on(state, status, [tasks[key] for key in deciding], statuses)
    return status, rule, reason


def _remark_on(state: RunState, status: RunStatus, deciding: list[TaskRun], statuses: dict[str, TaskStatus]) -> None:
    for run in deciding:
        if run.status is TaskStatus.TIMEDOUT:
            state.remark(
                "STATUS-3a",
                run.task_key,
                "a leaf that timed out is assumed to make the run FAILED. It may be TIMEDOUT.",
            )
        elif status is RunStatus.CANCELED:
            state.remark(
                "STATUS-3b", run.task_key, "a canceled leaf is assumed to make the run CANCELED. It may be FAILED."
            )
    if deciding and TaskStatus.DISABLED in statuses.values():
        static = run_status(statuses, {key: not below for key, below in state.graph.dependents.items()})
        for run in deciding if static is not status else ():
            text = (
                "only disabled tasks depend on it, so it is assumed to count as a leaf. By the guide's wording "
                f"a leaf has no dependents at all, and the run would be {static}."
            )
            state.remark("STATUS-4", run.task_key, text)
