"""How long a run can take, against what limits it."""

from collections.abc import Iterator

from wouldrun.analysis.critical_path import expected_timeline
from wouldrun.analysis.duration import Bounds
from wouldrun.analysis.longest import PathSearch
from wouldrun.checks.finding import Finding, Severity
from wouldrun.checks.subject import Subject
from wouldrun.model.durations import format_duration
from wouldrun.model.job import Task
from wouldrun.model.status import Outcome
from wouldrun.model.words import listing
from wouldrun.rules.timing import least, longest_path
from wouldrun.symbolic.solver import OutOfTime

_CHECK = "job-timeout-too-short"


def _timeout(task: Task) -> int:
    """How long one attempt, or one iteration, can hang."""
    return least(task.timeout_ms or None, task.body.timeout_ms or None) or 0


def job_timeout_too_short(subject: Subject) -> Iterator[Finding]:
    job = subject.job
    if not job.timeout_ms:
        return
    limit, position = (f"the job times out after {format_duration(job.timeout_ms)}", job.position("timeout_seconds"))
    longer = (task for task in job.tasks if _timeout(task) > job.timeout_ms)
    task = next(filter(subject.may_work, sorted(longer, key=_timeout, reverse=True)), None)
    expected = expected_timeline(subject.plan, subject.around.rules, subject.parameters)
    if expected and expected.length_ms > job.timeout_ms:
        message = f"{limit}, but by facts a run takes {format_duration(expected.length_ms)}"
        fix = f"Raise timeout_seconds, or shorten the path {' -> '.join(expected.critical_path[:8])}."
        yield subject.finding(_CHECK, None, position, message, fix, command=subject.command())
    elif task:
        message = (
            f"{limit}, but '{task.key}' alone may take {format_duration(_timeout(task))}. If it hangs, the run is "
            "stopped before any retry, handler or cleanup"
        )
        fix = "Raise the job's timeout_seconds, or lower the task's. `wouldrun duration` gives the worst case."
        yield subject.finding(_CHECK, None, position, message, fix, command=subject.command_with(task, Outcome.TIMEOUT))


def job_timeout_below_worst_case(subject: Subject) -> Iterator[Finding]:
    job = subject.job
    if not job.timeout_ms or any(job_timeout_too_short(subject)):
        return
    own = Bounds(subject.model, subject.search).own
    # With a task that has no bound, the job timeout is the bound, as it is meant to be.
    if (longest_path(subject.graph, own) or 0) > job.timeout_ms:
        weights = {key: bound or 0 for key, bound in own.items()}
        longest = PathSearch(subject.model, subject.search, weights).run(None)
        if not longest.finished:
            raise OutOfTime
        if longest.upper > job.timeout_ms:
            message = (
                f"the job times out after {format_duration(job.timeout_ms)}, and its tasks' timeouts and retries "
                f"allow {format_duration(longest.upper)}"
            )
            fix = "Raise timeout_seconds if every retry should get its turn."
            yield subject.finding(_CHECK, None, job.position("timeout_seconds"), message, fix, severity=Severity.INFO)


def unbounded_duration(subject: Subject) -> Iterator[Finding]:
    job = subject.job
    if job.timeout_ms or job.is_continuous:
        return
    bounds = Bounds(subject.model, subject.search)
    if keys := [key for key in bounds.unbounded() if subject.graph.tasks[key].body.max_retries >= 0]:
        first = subject.graph.tasks[keys[0]]
        message = f"nothing limits how long {listing(keys)} can take, so a hang holds the run for good"
        fix = "Give the job, or these tasks, a timeout_seconds."
        yield subject.finding("unbounded-duration", first.key, first.position(), message, fix)
