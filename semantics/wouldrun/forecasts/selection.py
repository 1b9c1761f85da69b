"""Which runs of a history are a job's own, and fit to learn from."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from wouldrun.model.errors import ScenarioError
from wouldrun.model.job import Job
from wouldrun.model.record import History, Record
from wouldrun.model.status import RunStatus, TaskStatus
from wouldrun.model.words import counted, listing

_Group = tuple[int | None, str]  # a job's id, and its name


class OwnRuns(Struct, frozen=True):
    """The runs of a job and of its children, by key."""

    by_job: dict[str, list[Record]]
    notes: list[str]


class ForeignHistory(ScenarioError):
    pass


def _bare(name: str) -> str:
    """Without what a development target puts before it."""
    return re.sub(r"^\s*\[[^\]]*\]", "", name).strip().casefold()


def _groups(records: Sequence[Record]) -> dict[_Group, list[Record]]:
    names = {each.job_id: each.job.name for each in records}
    groups: dict[_Group, list[Record]] = {}
    for each in records:
        groups.setdefault((each.job_id, each.job.name if each.job_id is None else names[each.job_id]), []).append(each)
    return groups


def _keys(records: Sequence[Record]) -> dict[str, None]:
    return {entry.task_key: None for each in records for entry in each.entries}


def _label(group: _Group) -> str:
    return (
        " ".join([f"'{group[1]}'"] * (group[1] not in ("", "run")) + [f"(job {group[0]})"] * (group[0] is not None))
        or "another job"
    )


def _best(
    job: Job, groups: Mapping[_Group, list[Record]], job_ids: Mapping[str, str], *, by_tasks: bool
) -> _Group | None:
    """By its id, else by its name, else by having at least half of its tasks in common."""
    own = set(job.task_keys)

    def likeness(group: _Group) -> tuple[bool, bool, bool, float]:
        keys = _keys(groups[group]).keys() - {task.body.key for task in job.tasks if task.for_each}
        is_named = bool(group[1]) and _bare(group[1]) in (_bare(job.name), _bare(job.key))
        overlap = len(own & keys) / max(len(own), len(keys))
        is_exact = group[1] == job.name_prefix + job.name
        return job_ids.get(str(group[0])) == job.key, is_named, is_exact, overlap

    fits = {each: likeness(each) for each in groups if job_ids.get(str(each[0]), job.key) == job.key}
    best = max(fits, key=fits.__getitem__, default=None)
    is_named = best is not None and best[1] not in ("", "run")
    if not best or not (any(fits[best][:2]) or (fits[best][3] >= 0.5 and (by_tasks or not is_named))):
        return None
    # One may be a development copy, or the job as it was before a redeploy, with quite other odds.
    alike = [each for each, fit in fits.items() if fit == fits[best]]
    if alike[1:]:
        raise ScenarioError(
            f"the history has runs of {listing(map(_label, alike))}, which fit job '{job.key}' equally well. "
            f"Say which is meant with --job-id NUMBER={job.key}."
        )
    return best


def _unfit(record: Record, job: Job) -> str | None:
    statuses = {entry.status for entry in record.entries}
    if record.status is RunStatus.RUNNING or TaskStatus.RUNNING in statuses:
        return "not ended"
    is_late = 0 < job.timeout_ms * 0.98 <= (record.duration_ms or 0)
    if record.status is RunStatus.CANCELED:
        return "canceled"
    if record.status is None and TaskStatus.CANCELED in statuses and not is_late:
        return "canceled, or stopped by a shorter job timeout than today's (the table does not say which)"
    if any(entry.unselected for entry in record.entries):
        return "of only some tasks"
    return "skipped" if record.status is RunStatus.SKIPPED else None


def own_runs(
    job: Job, history: History, job_ids: Mapping[str, str], renamed: Mapping[str, str], *, by_tasks: bool = True
) -> OwnRuns:
    """Without `by_tasks`, a run that bears another job's name is never taken. Raises ForeignHistory."""
    unread = Counter(history.unread)
    if not history.records:
        raise ScenarioError(f"the history has no runs{f' that can be used: {_counts(unread)}' * bool(unread)}")
    groups = _groups([_renamed(each, renamed) for each in history.records])
    chosen: dict[str, _Group] = {}
    for each in (job, *job.children.values()):
        free = {group: runs for group, runs in groups.items() if group not in chosen.values()}
        if group := _best(each, free, job_ids, by_tasks=by_tasks and each is job):
            chosen[each.key] = group
    if job.key not in chosen or _keys(groups[chosen[job.key]]).keys().isdisjoint(job.task_keys):
        seen = listing((f"{_label(group)} with {listing(_keys(runs))}" for group, runs in groups.items()), 2)
        raise ForeignHistory(
            f"the history has no run with the tasks of job '{job.key}', but only of {seen}. If they are this job's, "
            "say so with --job-id NUMBER=KEY, and give any new keys with --renamed OLD=NEW."
        )
    by_job = {}
    for key, group in chosen.items():
        owner = job.children.get(key, job)
        unread.update(filter(None, (_unfit(each, owner) for each in groups[group])))
        by_job[key] = [each for each in groups[group] if not _unfit(each, owner)]
    if not by_job[job.key]:
        raise ScenarioError(f"the history has no run of job '{job.key}' that can be used: {_counts(unread)}")
    notes = [*history.notes, *[f"Some runs are left out: {_counts(unread)}."] * bool(unread)]
    if others := [group for group in groups if group not in chosen.values()]:
        count = counted(sum(len(groups[each]) for each in others), "run")
        notes.append(
            f"Left out {count} of other jobs: {listing(map(_label, others))}. --job-id NUMBER=KEY says which is which."
        )
    group = chosen[job.key]
    if group[1] not in ("", "run") and _bare(group[1]) not in (_bare(job.name), _bare(job.key)):
        notes.append(f"The runs are of {_label(group)}, which is taken to be this job.")
    return OwnRuns(by_job, [*notes, *_strangers(job, by_job[job.key])])


def _renamed(record: Record, keys: Mapping[str, str]) -> Record:
    if not any(entry.task_key in keys for entry in record.entries):
        return record
    entries = tuple(replace(each, task_key=keys.get(each.task_key, each.task_key)) for each in record.entries)
    return replace(record, entries=entries, job=replace(record.job, tasks=()))


def _counts(unread: Mapping[str, int]) -> str:
    return "; ".join(f"{count:,} {why}" for why, count in unread.items())


def _strangers(job: Job, records: Sequence[Record]) -> Iterator[str]:
    known, seen = {task.key for task in job.all_tasks()}, _keys(records)
    if gone := [key for key in seen if key not in known]:
        new = [key for key in job.task_keys if key not in seen]
        example = f"{gone[0]}={new[0]}" if len(gone) == len(new) == 1 else "OLD=NEW"
        yield (
            f"The history has {listing(gone, 6)}, which the job lacks. If a task was renamed, give --renamed {example}."
        )
