"""Fields that look like ones which decide a run, but are not."""

from collections.abc import Iterator
from functools import lru_cache

from wouldrun.model.errors import Fault, nearest
from wouldrun.model.fields import ALERT_SECTIONS, RETRY_FIELDS
from wouldrun.model.job import Job
from wouldrun.model.source import Map, Node, key_position, maps_in

_TYPES = {"condition_task", "for_each_task", "run_job_task", "notebook_task", "pipeline_task"}
_EVENTS = {"on_start", "on_success", "on_failure", "on_duration_warning_threshold_exceeded"}
_MUTES = {"no_alert_for_skipped_runs", "no_alert_for_canceled_runs", "alert_on_last_attempt"}
_READ = {
    "job": {"tasks", "parameters", "timeout_seconds", "max_concurrent_runs", "queue", *ALERT_SECTIONS},
    "task": {"task_key", "depends_on", "run_if", "disabled", "timeout_seconds", "disable_auto_optimization"}
    | ALERT_SECTIONS
    | set(RETRY_FIELDS)
    | _TYPES,
    "dependency": {"task_key", "outcome"},
    "for_each_task": {"inputs", "concurrency", "task"},
    "notifications": _EVENTS | _MUTES,
}
# Real fields that are close enough to one of those to be taken for a slip.
_REAL = frozenset({"tags", "notebook_path"})
_INVENTED = {
    "job": {"timeout": "timeout_seconds", "notifications": "email_notifications"},
    "task": {
        **dict.fromkeys(
            ("precedes", "wait_for", "depends", "dependencies", "after", "needs", "upstream"), "depends_on"
        ),
        **dict.fromkeys(("retries", "retry", "retry_count", "max_retry", "max_attempts"), "max_retries"),
        **dict.fromkeys(("trigger_rule", "run_when"), "run_if"),
        "timeout": "timeout_seconds",
        "enabled": "disabled",
    },
    "dependency": {"run_if": "run_if"},
}
_CUTOFF = 0.84


def misspelt_fields(job: Job) -> Iterator[Fault]:
    yield from _slips(job.settings, "job", None)
    for task in job.all_tasks():
        yield from _slips(task.settings, "task", task.key)
        yield from _slips(task.settings.get("for_each_task"), "for_each_task", task.key)
        for edge in maps_in(task.settings.get("depends_on")):
            if len(edge) > 1:
                yield from _slips(edge, "dependency", task.key)


def _slips(settings: Node, kind: str, task_key: str | None) -> Iterator[Fault]:
    if not isinstance(settings, Map):
        return
    for field, value in settings.items():
        if field in ALERT_SECTIONS:
            yield from _slips(value, "notifications", task_key)
        elif field not in _READ[kind] and value is not None and (meant := _meant(str(field), kind)):
            message = f"'{field}' is not a field that the platform has here, so it has no effect"
            where = " on the task that waits" if field in ("precedes", "run_if") else ""
            yield Fault(
                "misspelt-field",
                key_position(settings, field),
                task_key,
                message,
                f"Use '{meant}'{where}.",
                rule="VALID-13",
                meant=meant,
            )


@lru_cache(maxsize=1024)
def _meant(field: str, kind: str) -> str | None:
    if field in _REAL:
        return None
    return _INVENTED.get(kind, {}).get(field) or nearest(field, _READ[kind], _CUTOFF)
