"""How many runs of a job may overlap (QUEUE-1 to QUEUE-3)."""

from wouldrun.model.errors import ScenarioError
from wouldrun.model.job import Job

MAX_CONCURRENT_RUNS = 1000
LONGEST_WAIT_MS = 48 * 3_600_000


def has_pipeline(job: Job) -> bool:
    return any(task.body.kind == "pipeline_task" for task in job.tasks)


def settings_known(job: Job) -> bool:
    return job.max_concurrent_runs is not None and job.queue_enabled is not None


def run_limit(job: Job) -> int:
    """How many runs make progress at once."""
    if job.max_concurrent_runs is None or job.queue_enabled is None:
        field = "queue" if job.queue_enabled is None else "max_concurrent_runs"
        problem = f"{field} of job '{job.key}' is a variable with no value here. Give it one with --var NAME=VALUE."
        raise ScenarioError(problem, job.position(field))
    return min(job.max_concurrent_runs, 1) if has_pipeline(job) else job.max_concurrent_runs


def may_wait(job: Job, runs_ahead: int) -> bool:
    """Whether a run that cannot start waits its turn, as it also does behind a pipeline's one update."""
    allowed = job.max_concurrent_runs or 0
    return allowed > 0 and (bool(job.queue_enabled) or runs_ahead < allowed)
