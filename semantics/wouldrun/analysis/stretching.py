"""Scripts that make a task take a given time, for the worst case's witness."""

from msgspec.structs import replace

from wouldrun.analysis.scripts import MOST_ATTEMPTS_LISTED
from wouldrun.evaluator.worst_case import waves
from wouldrun.model import limits
from wouldrun.model.job import Task
from wouldrun.model.scenario import Script
from wouldrun.model.status import Outcome
from wouldrun.rules.loops import slots
from wouldrun.rules.retries import Policy


def stretched(
    task: Task, policy: Policy, attempt_ms: int | None, count: int | None, total_ms: int, last: Outcome
) -> Script:
    """`count` is a loop's length, if known. The caller replays the script, since not every time can be hit."""
    if not task.for_each:
        return _attempts(policy, attempt_ms, total_ms, last)
    width, each = slots(task.for_each), policy.longest(attempt_ms)
    iterations = count or min((waves(total_ms, each) - 1) * width + 1 if each else 1, limits.ITERATIONS // 2)
    share, spare = divmod(total_ms, waves(iterations, width))
    first = _attempts(policy, attempt_ms, share + spare, last)
    return replace(
        _attempts(policy, attempt_ms, share, last),
        iteration_count=None if count else iterations,
        iterations=dict.fromkeys(range(min(width, iterations)), first) if spare else {},
    )


def _attempts(policy: Policy, attempt_ms: int | None, total_ms: int, last: Outcome) -> Script:
    if not attempt_ms and policy.interval_ms and attempt_ms is not None:
        attempt_ms, retries = 0, waves(total_ms, policy.interval_ms)
    elif not attempt_ms or total_ms <= attempt_ms:
        attempt_ms, retries = total_ms, 0
    else:
        retries = waves(total_ms - attempt_ms, policy.period(attempt_ms))
    if retries > MOST_ATTEMPTS_LISTED or (last is Outcome.FAILURE and retries == policy.after_failure):
        return Script(results=(Outcome.FAILURE,), durations=(attempt_ms,))
    final = max(total_ms - retries * policy.period(attempt_ms), 0)
    durations = (attempt_ms,) if final == attempt_ms else (*[attempt_ms] * retries, final)
    results = (*[Outcome.FAILURE] * retries, last)
    return Script(results=() if results == (Outcome.SUCCESS,) else results, durations=durations)
