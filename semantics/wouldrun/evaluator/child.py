"""A Run Job task, or an iteration of one, that has started (RUNJOB-2 to RUNJOB-4)."""

from wouldrun.evaluator.attempts import Step, describe_attempts, play_attempts
from wouldrun.evaluator.run_queue import Admission
from wouldrun.evaluator.selection import whole_run
from wouldrun.evaluator.state import Ended, RunState, Stop, earliest
from wouldrun.evaluator.stops import job_timeout, task_timeout
from wouldrun.evaluator.values import lookup_for
from wouldrun.evaluator.work import Start, do_work, ended_by
from wouldrun.evaluator.worst_case import Calls
from wouldrun.model.durations import format_duration
from wouldrun.model.run import Run
from wouldrun.model.status import RunStatus, TaskStatus
from wouldrun.rules.parameters import job_parameters, keyed_parameters
from wouldrun.rules.retries import policy_of

_PASSES = (RunStatus.SUCCESS, RunStatus.SUCCESS_WITH_FAILURES)
# Past this many contested attempts, the rest are taken to go as the last one did.
_MOST_PLAYED = 100
_BY_CALLER = "RUNJOB-3"  # the rule of a run that its caller stopped


async def run_job(state: RunState, start: Start) -> Ended:
    body, script, world = start.body, start.script, state.world
    replaced = not script.tasks and (script.results or script.durations or start.task.facts.duration_ms is not None)
    if replaced or body.child not in world.child_graphs:
        if not replaced:
            lack = "cannot be evaluated (see `wouldrun check`)" if body.child else "is not in this source"
            text = f"the job that it starts {lack}, so it is a plain task. Script it with --fail TASK or --duration."
            state.remark("SCRIPT-3", start.task.key, text)
        elif (script.durations or start.task.facts.duration_ms) and world.worst_cases.competition(
            state.graph, start.task, None
        ):
            text = "its duration replaces the child run, so it does not queue. Give the time to TASK/KEY instead."
            state.remark("RUNJOB-4", start.task.key, text)
        return do_work(state, start)
    policy = policy_of(body, world.rules)
    rivals = world.worst_cases.competition(state.graph, start.task, state.outside)
    steps: list[Step] = []
    at = start.at_ms
    while True:
        await world.clock.until(at)
        step, child, reason = await _attempt(state, start, rivals)
        steps.append(step)
        status, length = step
        # With no rivals every attempt goes as the first did, and their number can be computed.
        if not rivals or length is None or not policy.retries(status, len(steps) - 1):
            break
        at += policy.period(length)
        if start.deadline is not None and at > start.deadline:
            break
        if len(steps) == _MOST_PLAYED:
            state.remark("RUNJOB-4", start.task.key, f"attempts after the first {_MOST_PLAYED} are taken to go alike.")
            break
    attempts = play_attempts(policy, steps, start.at_ms, start.deadline)
    if attempts.count != 1 or attempts.status is TaskStatus.TIMEDOUT:
        reason = f"{describe_attempts(policy, attempts)[1]}: {reason}"
    return ended_by(state, start, attempts, ("RUNJOB-3" if child else "RUNJOB-4", reason), child)


async def _attempt(state: RunState, start: Start, rivals: Calls) -> tuple[Step, Run | None, str]:
    """One call, which begins now."""
    world, key, called_at = state.world, start.body.child or "", state.world.clock.now
    own_timeout = task_timeout(start.body, called_at)
    stop = earliest(own_timeout, start.stop)
    admission = await world.queues[key].enter(_order(state, start), stop.at_ms if stop else None)
    waited = world.clock.now - called_at
    after_wait = f", after {format_duration(waited)} in its queue" if waited else ""
    if admission is Admission.SKIPPED:
        _remark_on_failure(state, start)
        return ((TaskStatus.FAILED, waited), None, f"{key} was at max_concurrent_runs, and skipped the run{after_wait}")
    if admission is Admission.STOPPED:
        assert stop
        return _stopped(stop, own_timeout, called_at), None, f"{key} was still queued"
    child_state = _child_state(state, start, stop, rivals)
    child = await world.play(child_state)
    reason = f"its run of {key} ended {child.status}{after_wait}"
    if child.duration_ms is None:
        return (TaskStatus.RUNNING, None), child, f"its run of {key} never ends"
    world.queues[key].leave_at(child_state.start_ms + child.duration_ms)
    if stop and child.rule == _BY_CALLER:
        return _stopped(stop, own_timeout, called_at), child, f"its run of {key} was canceled{after_wait}"
    if child.status is RunStatus.SUCCESS_WITH_FAILURES:
        reason += ", which counts as a success"
    elif child.status not in (RunStatus.SUCCESS, RunStatus.FAILED):
        _remark_on_failure(state, start)
    status = TaskStatus.SUCCESS if child.status in _PASSES else TaskStatus.FAILED
    return (status, waited + child.duration_ms), child, reason


def _stopped(stop: Stop, own_timeout: Stop | None, called_at: int) -> Step:
    # Any other stop is the task's deadline, and a step without end is what runs into that.
    return (TaskStatus.TIMEDOUT, stop.at_ms - called_at) if stop is own_timeout else (TaskStatus.RUNNING, None)


def _remark_on_failure(state: RunState, start: Start) -> None:
    text = "a child run that timed out, was canceled or was skipped is assumed to fail its caller."
    state.remark("RUNJOB-3a", start.task.key, f"{text} The caller may take the child's state instead.")


def _order(state: RunState, start: Start) -> tuple[tuple[str, int], ...]:
    return (*state.order, (start.task.key, start.index or 0))


def _child_state(state: RunState, start: Start, stop: Stop | None, rivals: Calls) -> RunState:
    world, key = state.world, start.body.child or ""
    child, graph, now = world.children[key], world.child_graphs[key], world.clock.now
    world.count_child_run(child)
    passed = keyed_parameters(start.body, state.parameters, lookup_for(state, start.task.key, start.body, start.item))
    by_caller = Stop(stop.at_ms, RunStatus.CANCELED, _BY_CALLER, "its calling task was stopped") if stop else None
    return RunState(
        world=world,
        job=child,
        graph=graph,
        scripts=start.script.tasks,
        parameters=job_parameters(child, passed),
        selection=whole_run(graph, world.rules, start.script.tasks),
        stop=earliest(job_timeout(child, now), by_caller),
        start_ms=now,
        prefix=f"{state.prefix}{start.task.key}/",
        order=_order(state, start),
        outside=rivals,
    )
