"""What there is to know about a job at a glance."""

from collections.abc import Sequence

from msgspec import Struct

from wouldrun.analysis.duration import Bounds, widest_for_time
from wouldrun.checks.finding import Finding, InputError, Severity
from wouldrun.checks.subject import Subject
from wouldrun.explanations.triggers import starts_in_words
from wouldrun.model.durations import seconds
from wouldrun.model.trigger import Starts
from wouldrun.rules.notifications import FAILURE
from wouldrun.symbolic.search import Search
from wouldrun.symbolic.solver import OutOfTime
from wouldrun.symbolic.space import Scope


class Overview(Struct, frozen=True, kw_only=True):
    """A worst case of None is no bound, unless it is not `worst_case_known`."""

    job: str
    name: str
    file: str
    target: str | None
    task_count: int
    starts: Starts | None
    starts_in_words: str
    paused: bool
    calls: list[str]
    called_by: list[str]
    pipelines: list[str]
    on_failure: list[str]  # the job's own recipients
    task_on_failure: list[str]
    worst_case_seconds: float | None
    worst_case_known: bool
    findings: list[dict[str, str]]


class Jobs(Struct, frozen=True):
    jobs: list[Overview]
    complete: bool
    errors: list[InputError]
    skipped: list[InputError]


def overview(subject: Subject, target: str | None, findings: Sequence[Finding]) -> Overview:
    job, worst, is_known = subject.job, None, subject.can_be_evaluated
    if is_known:
        model = widest_for_time(subject.plan, Scope(rules=subject.around.rules, parameters=subject.parameters))
        try:
            worst = Bounds(model, Search(model.space, model.valid, subject.around.should_stop)).worst()
        except OutOfTime:
            is_known = False
    return Overview(
        job=job.key,
        name=job.name,
        file=job.position().file,
        target=target,
        task_count=len(job.tasks),
        starts=next((each.starts for each in sorted(job.triggers, key=lambda each: bool(each.paused))), None),
        starts_in_words=starts_in_words(job),
        paused=job.is_paused,
        calls=job.calls,
        called_by=list(subject.around.callers),
        pipelines=list({task.pipeline: None for task in job.all_tasks() if task.pipeline}),
        on_failure=list(job.alerts.recipients.get(FAILURE, ())),
        task_on_failure=list(
            {each: None for task in job.all_tasks() for each in task.alerts.recipients.get(FAILURE, ())}
        ),
        worst_case_seconds=seconds(worst),
        worst_case_known=is_known,
        findings=[
            {"check": each.check, "severity": each.severity} for each in findings if each.severity is not Severity.INFO
        ],
    )
