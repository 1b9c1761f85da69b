"""A task, or a loop iteration, that has started and does ordinary work."""

from msgspec import Struct

from wouldrun.evaluator.attempts import Attempts, describe_attempts, play_attempts, scripted_steps
from wouldrun.evaluator.state import Ended, RunState, Stop, not_started
from wouldrun.evaluator.values import Absent, missing_value, oversized, received_parameters
from wouldrun.model.job import Task
from wouldrun.model.run import Attempt, Run, TaskRun
from wouldrun.model.scenario import Script
from wouldrun.model.status import Outcome, RuleSet, TaskStatus
from wouldrun.model.values import Value
from wouldrun.rules.retries import auto_optimized, policy_of


class Start(Struct, frozen=True):
    """`rule` and `reason` say why it starts. For an iteration, `task` is the loop and `index` is set."""

    task: Task
    script: Script
    at_ms: int
    stop: Stop | None
    rule: str
    reason: str
    index: int | None = None
    item: Value | Absent = Absent.UNKNOWN

    @property
    def body(self) -> Task:
        return self.task if self.index is None else self.task.body

    @property
    def deadline(self) -> int | None:
        return self.stop.at_ms if self.stop else None


def at_once(start: Start, status: TaskStatus, rule: str, reason: str, branch: str | None = None) -> Ended:
    """One attempt that takes no time."""
    run = TaskRun(
        task_key=start.body.key,
        status=status,
        rule=rule,
        reason=reason,
        attempts=1,
        start_ms=start.at_ms,
        end_ms=start.at_ms,
        branch=branch,
        history=(Attempt(status, start.at_ms, start.at_ms),),
    )
    return Ended(run, start.at_ms)


def fails_for_missing_value(state: RunState, start: Start) -> Ended | None:
    missing = missing_value(state, start.task.key, start.body)
    return at_once(start, TaskStatus.FAILED, *missing) if missing else None


def stopped_before_start(key: str, stop: Stop) -> Ended:
    run = not_started(key, TaskStatus.UPSTREAM_CANCELED, stop.rule, f"had not started when {stop.cause}")
    return Ended(run, stop.at_ms, cut=True)


def do_work(state: RunState, start: Start) -> Ended:
    body, script = start.body, start.script
    results = script.results or (Outcome.SUCCESS,)
    too_large = oversized(script) if script.values else []
    if too_large:
        results = tuple(Outcome.FAILURE if result is Outcome.SUCCESS else result for result in results)
    policy = policy_of(body, state.world.rules)
    durations = script.durations or (start.task.facts.duration_ms or 0,)
    # An iteration can hang until its loop's timeout.
    steps = scripted_steps(results, durations, body.timeout_ms, can_hang=start.task.timeout_ms > 0)
    attempts = play_attempts(policy, steps, start.at_ms, start.deadline)
    if attempts.status is not TaskStatus.SUCCESS or attempts.count != 1:
        _remark_on(state, start, attempts)
    if too_large and attempts.status is TaskStatus.FAILED:
        return ended_by(state, start, attempts, ("PARAM-3", f"set '{too_large[0]}', a task value larger than 48 KiB"))
    return ended_by(state, start, attempts)


def _remark_on(state: RunState, start: Start, attempts: Attempts) -> None:
    body = start.body
    statuses = {attempt.status for attempt in attempts.history}
    if TaskStatus.TIMEDOUT in statuses and not body.timeout_ms:
        state.remark("RETRY-3", body.key, "no timeout_seconds is set, so a real attempt would hang, not time out.")
    if TaskStatus.FAILED in statuses and auto_optimized(body):
        state.world.disputed["RETRY-4"] = None
        if state.world.rules is RuleSet.OBSERVED and (not body.max_retries or attempts.status is TaskStatus.FAILED):
            text = "serverless compute is assumed to make sure of one retry, not to add one, whatever the error."
            state.remark("RETRY-4a", body.key, text)


def ended_by(
    state: RunState, start: Start, attempts: Attempts, why: tuple[str, str] | None = None, child: Run | None = None
) -> Ended:
    body = start.body
    if attempts.cut and start.stop:
        if attempts.count == 0:
            return stopped_before_start(body.key, start.stop)
        why = (start.stop.rule, f"was canceled when {start.stop.cause}")
    elif why is None and attempts.status is TaskStatus.SUCCESS and attempts.count == 1:
        why = (start.rule, start.reason)
    rule, reason = why or describe_attempts(policy_of(body, state.world.rules), attempts)
    run = TaskRun(
        task_key=body.key,
        status=attempts.status,
        rule=rule,
        reason=reason,
        attempts=attempts.count,
        start_ms=start.at_ms,
        end_ms=attempts.end_ms,
        parameters=received_parameters(state, start.task.key, body, start.item),
        history=attempts.history,
        child=child,
    )
    return Ended(run, attempts.end_ms, attempts.cut, start.script)
