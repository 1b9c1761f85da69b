"""When a task is tried again, and how long that can take (RETRY-1 to RETRY-5)."""

from msgspec import Struct

from wouldrun.model.job import Task
from wouldrun.model.status import RuleSet, TaskStatus

UNLIMITED = -1
_SERVERLESS_KINDS = ("notebook_task", "spark_python_task", "python_wheel_task", "spark_jar_task")


class Policy(Struct, frozen=True):
    """Retries allowed after a failure and after a timeout. They share one count, and None is no limit."""

    after_failure: int | None
    after_timeout: int | None
    interval_ms: int
    timeout_ms: int
    unasked: bool = False  # RETRY-4: the one retry is serverless compute's own

    def allowance(self, status: TaskStatus) -> int | None:
        if status is TaskStatus.FAILED:
            return self.after_failure
        return self.after_timeout if status is TaskStatus.TIMEDOUT else 0

    def retries(self, status: TaskStatus, attempt_number: int) -> bool:
        allowed = self.allowance(status)
        return allowed is None or attempt_number < allowed

    def period(self, length_ms: int) -> int:
        """RETRY-2: from the start of a failed attempt to the start of the next."""
        return max(length_ms, self.interval_ms)

    def longest(self, attempt_ms: int | None) -> int | None:
        """RETRY-3: the most that all attempts can take, if each takes at most `attempt_ms`."""
        if attempt_ms is None or self.after_failure is None:
            return None
        return self.after_failure * self.period(attempt_ms) + attempt_ms


def auto_optimized(task: Task) -> bool:
    return task.kind in _SERVERLESS_KINDS and not task.names_compute and not task.disable_auto_optimization


def policy_of(task: Task, rules: RuleSet) -> Policy:
    if task.condition or task.for_each:
        return Policy(0, 0, 0, task.timeout_ms)
    asked = None if task.max_retries == UNLIMITED else task.max_retries
    unasked = rules is RuleSet.OBSERVED and asked == 0 and auto_optimized(task)
    after_timeout = asked if task.retry_on_timeout else 0
    return Policy(1 if unasked else asked, after_timeout, task.retry_interval_ms, task.timeout_ms, unasked)
