"""Who is told what, and when (NOTIFY-1 to NOTIFY-4, TIME-2)."""

from collections.abc import Iterator, Mapping

from wouldrun.evaluator.state import RunState
from wouldrun.model.job import Alerts, Task
from wouldrun.model.run import Notification, Run, TaskRun
from wouldrun.model.status import FAILURES, RunStatus, TaskStatus

SLOW = "on_duration_warning_threshold_exceeded"
Event = tuple[str, int, int | None]  # its name, its time, and how many like ones it stands for


def notifications_of(
    state: RunState, tasks: Mapping[str, TaskRun], status: RunStatus, end: int | None
) -> list[Notification]:
    job_events = _addressed(state.job.alerts, None, _job_events(state.job.alerts, status, state.start_ms, end))
    sent = [notification for notification in job_events if notification.event == "on_start"]
    for task in state.graph.order:
        run = tasks[task.key]
        if task.key in state.selection.kept or task.condition:
            continue
        if task.for_each and task.body.alerts.recipients:
            for iteration in run.iterations or ():
                sent += _addressed(task.body.alerts, task.body.key, _attempt_events(task.body.alerts, iteration))
        if task.alerts.recipients:
            sent += _addressed(task.alerts, task.key, _task_events(state, task, run))
    sent += [notification for notification in job_events if notification.event != "on_start"]
    return sorted(sent, key=lambda notification: notification.at_ms)


def _addressed(alerts: Alerts, key: str | None, events: Iterator[Event]) -> list[Notification]:
    return [
        Notification(event, key, at, list(alerts.recipients[event]), count)
        for event, at, count in events
        if event in alerts.recipients
    ]


def _slow(alerts: Alerts, start: int, end: int | None) -> int | None:
    limit = alerts.duration_warning_ms
    return start + limit if limit is not None and (end is None or end - start > limit) else None


def _job_events(alerts: Alerts, status: RunStatus, start: int, end: int | None) -> Iterator[Event]:
    if status is not RunStatus.SKIPPED:
        yield "on_start", start, 1
    if (at := _slow(alerts, start, end)) is not None:
        yield SLOW, at, 1
    muted = {RunStatus.CANCELED: alerts.mute_canceled, RunStatus.SKIPPED: alerts.mute_skipped}
    if end is not None and not muted.get(status):
        succeeded = status in (RunStatus.SUCCESS, RunStatus.SUCCESS_WITH_FAILURES)
        yield "on_success" if succeeded else "on_failure", end, 1


def _task_events(state: RunState, task: Task, run: TaskRun) -> Iterator[Event]:
    yield from _attempt_events(task.alerts, run)
    skipped = run.status in (TaskStatus.UPSTREAM_FAILED, TaskStatus.UPSTREAM_CANCELED)
    if skipped and not task.alerts.mute_skipped and "on_failure" in task.alerts.recipients:
        state.remark("NOTIFY-4", task.key, "a task skipped by a failure is assumed to send on_failure. It may not.")
        yield "on_failure", state.ended[task.key].at_ms or 0, 1


def _attempt_events(alerts: Alerts, run: TaskRun) -> Iterator[Event]:
    for index, attempt in enumerate(run.history):
        if index == 0 or not alerts.last_attempt_only:
            yield "on_start", attempt.start_ms, 1 if alerts.last_attempt_only else attempt.count
        if (at := _slow(alerts, attempt.start_ms, attempt.end_ms)) is not None:
            yield SLOW, at, attempt.count
        last = index == len(run.history) - 1 and attempt.count == 1
        if attempt.end_ms is None or (attempt.status is TaskStatus.CANCELED and alerts.mute_canceled):
            continue
        if attempt.status is TaskStatus.SUCCESS:
            yield "on_success", attempt.end_ms, 1
        elif last or not alerts.last_attempt_only:
            yield "on_failure", attempt.end_ms, attempt.count


def unreported_failures(tasks: Mapping[str, TaskRun], notifications: list[Notification]) -> list[str]:
    """The paths of the tasks that failed, in child runs too, with no on_failure sent for them or their run."""
    told = {notification.task_key for notification in notifications if notification.event == "on_failure"}
    paths: dict[str, None] = {}
    if None in told:  # the job's own alert went out
        return []
    for key, run in tasks.items():
        if not run.attempts:
            continue
        parts = run.iterations or [run]
        children = [part.child for part in parts if part.child]
        if run.status not in FAILURES:
            paths |= {f"{key}/{path}": None for child in children for path in child.unreported_failures}
        elif told.isdisjoint({key, parts[0].task_key}) and not any(map(_told_of_failure, children)):
            paths[key] = None
    return list(paths)


def _told_of_failure(child: Run) -> bool:
    return any(sent.event == "on_failure" for sent in child.notifications) and not child.unreported_failures
