"""The times at which a run, or a task with work inside it, is stopped (TIME-1, TIME-4)."""

from wouldrun.evaluator.state import Stop
from wouldrun.model.durations import format_duration
from wouldrun.model.job import Job, Task
from wouldrun.model.status import RunStatus


def job_timeout(job: Job, start_ms: int) -> Stop | None:
    cause = f"the job timed out after {format_duration(job.timeout_ms)}"
    return Stop(start_ms + job.timeout_ms, RunStatus.TIMEDOUT, "TIME-1", cause) if job.timeout_ms else None


def cancellation(at_ms: int | None) -> Stop | None:
    cause = f"the run was canceled at {format_duration(at_ms)}"
    return None if at_ms is None else Stop(at_ms, RunStatus.CANCELED, "TIME-4", cause)


def task_timeout(task: Task, start_ms: int) -> Stop | None:
    cause = f"{task.key} timed out after {format_duration(task.timeout_ms)}"
    return Stop(start_ms + task.timeout_ms, RunStatus.CANCELED, "RETRY-3", cause) if task.timeout_ms else None
