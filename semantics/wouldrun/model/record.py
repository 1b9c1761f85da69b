"""A run as a workspace recorded it."""

from msgspec import Struct

from wouldrun.model.job import Job
from wouldrun.model.source import Position
from wouldrun.model.status import RunStatus, TaskStatus


class Entry(Struct, frozen=True, kw_only=True):
    """One attempt, or one skipping, of a task."""

    task_key: str
    attempt_number: int
    status: TaskStatus | None  # None: skipped, and the record does not say how
    branch: str | None
    unselected: bool  # left out of a partial run
    start_ms: int | None
    end_ms: int | None
    repair: int | None  # 0 for the original run; None when the record has no history
    position: Position


class Record(Struct, frozen=True, kw_only=True):
    job: Job
    run_id: int | None
    latest_repair_id: int | None
    status: RunStatus
    duration_ms: int | None
    entries: tuple[Entry, ...]
