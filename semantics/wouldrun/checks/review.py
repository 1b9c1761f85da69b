"""Every check, over one job."""

from collections.abc import Iterator

from wouldrun.checks import behaviour, compute, data_flow, disputes, masking, references, settings, timing, values
from wouldrun.checks.finding import Finding, Severity
from wouldrun.checks.subject import Subject
from wouldrun.symbolic.solver import OutOfTime

_OF_THE_TEXT = (
    compute.undefined_compute,
    compute.wrong_compute,
    compute.invalid_git_path,
    compute.continuous_pipeline,
    compute.missing_task_type,
    settings.unlimited_retries,
    settings.ignored_setting,
    values.unset_task_value,
    values.numeric_equality,
    values.impossible_comparison,
    data_flow.unsafe_retry,
)
_HINTS_OF_THE_TEXT = (
    settings.retry_on_timeout_without_timeout,
    settings.serial_loop,
    settings.concurrency_has_no_effect,
    settings.serverless_retry,
    references.shadowed_parameter,
    references.literal_reference,
    references.deprecated_reference,
)
_OF_BEHAVIOUR = (
    timing.job_timeout_too_short,
    masking.masked_failure,
    behaviour.never_runs,
    behaviour.value_may_be_missing,
    disputes.disputed_behaviour,
    data_flow.missing_dependency,
    data_flow.write_race,
)
_HINTS_OF_BEHAVIOUR = (
    timing.job_timeout_below_worst_case,
    timing.unbounded_duration,
    behaviour.disabled_cascade,
    behaviour.bypassed_gate,
    data_flow.unneeded_dependency,
    behaviour.redundant_dependency,
)


def review(subject: Subject, *, hints: bool) -> tuple[list[Finding], bool]:
    """The findings, and whether the budget sufficed. Without `hints`, checks that give only info are skipped."""
    # A task that lost its dependencies to a typo would look wrong in many other ways.
    miswired = {fault.task_key for fault in subject.faults if fault.meant in ("depends_on", "run_if")}
    findings = list(_faults(subject, miswired))
    checks = [*_OF_THE_TEXT, *(_HINTS_OF_THE_TEXT if hints else ())]
    if subject.can_be_evaluated and not miswired:
        checks += [*_OF_BEHAVIOUR, *(_HINTS_OF_BEHAVIOUR if hints else ())]
    try:
        for check in checks:
            for finding in check(subject):
                findings.append(finding)
    except OutOfTime:
        return findings, False
    return findings, True


def _faults(subject: Subject, miswired: set[str | None]) -> Iterator[Finding]:
    for fault in subject.faults:
        if fault.check != "reference-not-upstream" or not miswired:
            merged = fault.check == "duplicate-task-key" and not fault.blocking
            severity = Severity.WARNING if merged else None
            yield subject.finding(
                fault.check, fault.task_key, fault.position, fault.message, fault.fix, severity=severity
            )
