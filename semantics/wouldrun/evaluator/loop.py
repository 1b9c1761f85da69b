"""A For each task that has started (EACH-1 to EACH-7)."""

from collections import deque
from collections.abc import Sequence

from msgspec.structs import replace

from wouldrun.evaluator.child import run_job
from wouldrun.evaluator.state import Ended, RunState, earliest, not_started
from wouldrun.evaluator.stops import task_timeout
from wouldrun.evaluator.values import Absent, lookup_for
from wouldrun.evaluator.work import Start, at_once, do_work, fails_for_missing_value, stopped_before_start
from wouldrun.model.durations import format_duration
from wouldrun.model.errors import ScenarioError
from wouldrun.model.run import Attempt, TaskRun
from wouldrun.model.status import Outcome, TaskStatus
from wouldrun.model.values import Value, as_text
from wouldrun.model.words import counted, listing
from wouldrun.rules.loops import loop_items, slots
from wouldrun.rules.references import resolve


async def run_loop(state: RunState, start: Start) -> Ended:
    task, clock = start.task, state.world.clock
    assert task.for_each
    items = _items(state, start)
    if isinstance(items, str):
        return at_once(start, TaskStatus.FAILED, "EACH-2", f"its inputs {items}")
    stop = earliest(task_timeout(task, start.at_ms), start.stop)
    done = _kept(state, start, items)
    kept_scripts = {index: ended.script for index, ended in done.items()}
    pending = deque(index for index in range(len(items)) if index not in done)
    width = min(slots(task.for_each), len(pending))
    canceled = start.script.results == (Outcome.CANCELED,)

    async def work_through() -> None:
        at: int | None = start.at_ms
        while pending and at is not None:
            await clock.until(at)
            if not pending:
                return
            index = pending.popleft()
            script = start.script.of_iteration(index)
            each = Start(task, script, at, stop, "EACH-3", "succeeded", index, items[index])
            done[index] = ended = await _iteration(state, each)
            at = None if ended.cut or canceled else ended.at_ms

    for worker in [clock.spawn(work_through()) for _ in range(width)]:
        await worker
    for index in pending:
        done[index] = _never_started(task.for_each.task.key, replace(start, stop=stop))
    iterations = [done[index] for index in range(len(items))]
    # An iteration that is kept keeps the values that it set.
    start = replace(start, script=replace(start.script, iterations={**start.script.iterations, **kept_scripts}))
    by_own_timeout = stop is not start.stop
    return _outcome(state, replace(start, stop=stop), items, iterations, canceled, by_own_timeout)


async def _iteration(state: RunState, start: Start) -> Ended:
    if failed := fails_for_missing_value(state, start):
        return failed
    return await run_job(state, start) if start.body.kind == "run_job_task" else do_work(state, start)


def _items(state: RunState, start: Start) -> Sequence[Value | Absent] | str:
    task, script = start.task, start.script
    assert task.for_each
    inputs = resolve(task.for_each.inputs, lookup_for(state, task.key, task))
    count = script.iteration_count
    items: Sequence[Value | Absent] | str = ()
    if count is None and inputs.known:
        items = loop_items(task.for_each, inputs.text)
        if isinstance(items, str):
            return items
        count = len(items)
    elif count is None and (count := task.facts.iteration_count) is None:
        count = max(script.iterations, default=0) + 1
        text = f"its inputs are unknown, so it has {counted(count, 'iteration')}."
        state.remark("SCRIPT-2", task.key, f"{text} Settle it with --iteration-count TASK=N, or --value.")
    if (beyond := max(script.iterations, default=-1)) >= count:
        problem = f"'{task.key}' has {counted(count, 'iteration')}, numbered from 0, so none is number {beyond}"
        raise ScenarioError(problem, script.iterations[beyond].position)
    if not count and script.results not in ((), (Outcome.SUCCESS,)):
        state.remark("EACH-4", task.key, "it has no iterations, so what is scripted for them has no effect.")
    state.world.count_iterations(count)
    return items or [Absent.UNKNOWN] * count


def _text(item: Value | Absent) -> str | None:
    return None if isinstance(item, Absent) else as_text(item)


def _kept(state: RunState, start: Start, items: Sequence[Value | Absent]) -> dict[int, Ended]:
    """EACH-7: the iterations that succeeded before this repair, unless their input has changed."""
    earlier, kept = state.selection.earlier.get(start.task.key), {}
    if earlier is None:
        return {}
    for index, (run, item) in enumerate(zip(earlier.run.iterations or (), items, strict=False)):
        if run.status is TaskStatus.SUCCESS and (run.input == _text(item) or None in (run.input, _text(item))):
            same = not_started(run.task_key, run.status, "EACH-7", "succeeded earlier, and is kept")
            kept[index] = Ended(same, start.at_ms, script=earlier.script.of_iteration(index))
    return kept


def _never_started(key: str, start: Start) -> Ended:
    if start.script.results == (Outcome.CANCELED,):
        return Ended(not_started(key, TaskStatus.UPSTREAM_CANCELED, "TIME-3", "the loop was canceled"), start.at_ms)
    if start.stop:
        return stopped_before_start(key, start.stop)
    return Ended(not_started(key, TaskStatus.BLOCKED, "EACH-3", "no slot ever comes free"), None)


def _outcome(
    state: RunState,
    start: Start,
    items: Sequence[Value | Absent],
    iterations: list[Ended],
    canceled: bool,
    by_own_timeout: bool,
) -> Ended:
    ends = [ended.at_ms for ended in iterations]
    end = None if None in ends else max((at for at in ends if at is not None), default=start.at_ms)
    cut = any(ended.cut for ended in iterations)
    runs = [replace(ended.run, input=_text(item)) for ended, item in zip(iterations, items, strict=True)]
    if cut and start.stop and by_own_timeout:
        status, rule, reason = (
            TaskStatus.TIMEDOUT,
            "RETRY-3",
            f"timed out after {format_duration(start.task.timeout_ms)}",
        )
    elif cut and start.stop:
        if all(run.attempts == 0 for run in runs):
            return stopped_before_start(start.task.key, start.stop)
        status, rule, reason = TaskStatus.CANCELED, start.stop.rule, f"was canceled when {start.stop.cause}"
    elif end is None:
        status, rule, reason = TaskStatus.RUNNING, "RETRY-1", "an iteration never ends"
    elif canceled and runs:
        status, rule, reason = TaskStatus.CANCELED, "TIME-3", "was canceled"
    else:
        status, rule, reason = _from_iterations(state, start, runs)
    run = TaskRun(
        task_key=start.task.key,
        status=status,
        rule=rule,
        reason=reason,
        attempts=1,
        start_ms=start.at_ms,
        end_ms=end,
        history=(Attempt(status, start.at_ms, end),),
        iterations=runs,
    )
    return Ended(run, end, cut and not by_own_timeout, start.script)


def _from_iterations(state: RunState, start: Start, runs: list[TaskRun]) -> tuple[TaskStatus, str, str]:
    loop = start.task.for_each
    assert loop
    if not runs:
        return TaskStatus.SUCCESS, "EACH-4", "has no inputs, which counts as a success"
    failed = [index for index, run in enumerate(runs) if run.status is not TaskStatus.SUCCESS]
    if not failed:
        kept = sum(run.attempts == 0 for run in runs)
        pace = f", {slots(loop)} at a time" if len(runs) - kept > 1 else ""
        if pace and slots(loop) < loop.concurrency:
            pace += " because a pipeline runs one update at a time"
        earlier = f" ({kept:,} kept from earlier)" if kept else ""
        return TaskStatus.SUCCESS, "EACH-3", f"{counted(len(runs), 'iteration')} succeeded{earlier}{pace}"
    first_end = min(runs[index].end_ms or 0 for index in failed)
    later = (index for index, run in enumerate(runs) if run.attempts and index != failed[0])
    if any((runs[index].end_ms or 0) > first_end or index >= failed[0] + slots(loop) for index in later):
        text = "the other iterations are assumed to go on after one fails. They may be stopped instead."
        state.remark("EACH-5a", start.task.key, text)
    if len(failed) == len(runs) > 1:
        return TaskStatus.FAILED, "EACH-5", f"none of its {len(runs):,} iterations succeeded"
    which = f"{'iterations' if failed[1:] else 'iteration'} {listing(map(str, failed))} of {len(runs):,}"
    return TaskStatus.FAILED, "EACH-5", f"{which} did not succeed"
