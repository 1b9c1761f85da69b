"""A task's attempts. Their number is computed, so a billion retries cost no more than one."""

from collections.abc import Sequence

from msgspec import Struct

from wouldrun.model.durations import format_duration
from wouldrun.model.run import Attempt
from wouldrun.model.status import Outcome, TaskStatus
from wouldrun.rules.retries import Policy

# How an attempt ends, and how long it takes (None: for ever).
Step = tuple[TaskStatus, int | None]

STATUS_OF = {
    Outcome.SUCCESS: TaskStatus.SUCCESS,
    Outcome.FAILURE: TaskStatus.FAILED,
    Outcome.TIMEOUT: TaskStatus.TIMEDOUT,
    Outcome.CANCELED: TaskStatus.CANCELED,
    # A disabled task gets this far only when a repair or a partial run forces it to.
    Outcome.DISABLED: TaskStatus.SUCCESS,
}
_MOST_LISTED = 50


class Attempts(Struct, frozen=True):
    status: TaskStatus
    count: int | None
    end_ms: int | None
    history: tuple[Attempt, ...]
    cut: bool = False  # by the deadline


def scripted_steps(
    results: Sequence[Outcome], durations: Sequence[int], timeout_ms: int, *, can_hang: bool = False
) -> list[Step]:
    """With no timeout of its own, a scripted timeout hangs if it `can_hang`, until something else ends it."""
    steps: list[Step] = []
    for number in range(max(len(results), len(durations))):
        status = STATUS_OF[results[min(number, len(results) - 1)]]
        length = durations[min(number, len(durations) - 1)]
        if timeout_ms and (status is TaskStatus.TIMEDOUT or length > timeout_ms):
            steps.append((TaskStatus.TIMEDOUT, timeout_ms))
        elif can_hang and status is TaskStatus.TIMEDOUT:
            steps.append((TaskStatus.RUNNING, None))
        else:
            steps.append((status, length))
    return steps


def play_attempts(policy: Policy, steps: Sequence[Step], start_ms: int, deadline: int | None) -> Attempts:
    """The last step repeats. An attempt may end on the deadline, but not begin there and take time."""
    history: list[Attempt] = []
    number, now = 0, start_ms
    while deadline is None or now <= deadline:
        status, length = steps[min(number, len(steps) - 1)]
        if length is not None and number >= len(steps) - 1:
            repeats = _repeats(policy, status, length, number, None if deadline is None else deadline - now)
            history += _row(status, now, length, policy.period(length), repeats)
            if repeats is None:
                endless = TaskStatus.RUNNING if deadline is None else TaskStatus.CANCELED
                return Attempts(endless, None, deadline, tuple(history), cut=deadline is not None)
            number, now = number + repeats, now + repeats * policy.period(length)
        if deadline is not None and (length is None or now + length > deadline):
            if now < deadline:
                history.append(Attempt(TaskStatus.CANCELED, now, deadline))
                number += 1
            break
        end = None if length is None else now + length
        history.append(Attempt(status, now, end))
        if length is None or not policy.retries(status, number):
            return Attempts(status, number + 1, end, tuple(history))
        number, now = number + 1, now + policy.period(length)
    return Attempts(TaskStatus.CANCELED, number, deadline, tuple(history), cut=True)


def _repeats(policy: Policy, status: TaskStatus, length: int, number: int, time_left: int | None) -> int | None:
    """How many like attempts are followed by another that begins in time."""
    allowed, period = policy.allowance(status), policy.period(length)
    repeats = None if allowed is None else max(allowed - number, 0)
    if time_left is None or not period:
        return repeats
    in_time = max(time_left - 1, 0) // period
    return in_time if repeats is None else min(repeats, in_time)


def _row(status: TaskStatus, start: int, length: int, period: int, count: int | None) -> list[Attempt]:
    if count is None or count > _MOST_LISTED:
        return [Attempt(status, start, start + length, count)]
    return [Attempt(status, start + index * period, start + index * period + length) for index in range(count)]


def describe_attempts(policy: Policy, attempts: Attempts) -> tuple[str, str]:
    """The rule and the reason for a task that did not simply succeed."""
    count = attempts.count
    if count is None:
        return "RETRY-1", "never succeeds, and is retried without limit"
    last = "" if count == 1 else f" on attempt {count:,}"
    if attempts.status is TaskStatus.SUCCESS:
        return "RETRY-1", f"succeeded{last}, and only the last attempt counts"
    if attempts.status is TaskStatus.CANCELED:
        return "TIME-3", f"was canceled{last}, which is never retried"
    when = last
    if count > 1 and all(attempt.status is attempts.status for attempt in attempts.history):
        when = " on both attempts" if count == 2 else f" on all {count:,} attempts"
    if attempts.status is TaskStatus.FAILED:
        if count == 1:
            return "RETRY-1", "failed, and has no retries"
        if policy.unasked:
            return "RETRY-4", f"failed{when}, the second being a serverless retry"
        return "RETRY-1", f"failed{when}"
    limit = f" after {format_duration(policy.timeout_ms)}" if policy.timeout_ms else ""
    spare = policy.retries(TaskStatus.FAILED, count - 1) and not policy.unasked
    return "RETRY-3", f"timed out{limit}{when}{', and retry_on_timeout is off' if spare else ''}"
