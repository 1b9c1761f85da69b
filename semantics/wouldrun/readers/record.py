"""The output of `jobs get-run` to a Record."""

from collections.abc import Mapping

from wouldrun.model.errors import ReadError
from wouldrun.model.fields import whole_number
from wouldrun.model.job import Form
from wouldrun.model.record import Entry, Record
from wouldrun.model.source import Map, Node, Position, Seq, Text, dig, maps_in, place, position_of
from wouldrun.model.status import RunStatus, TaskStatus
from wouldrun.readers.forms import Document, missing_pages
from wouldrun.readers.job import read_job

_ENDED = ("TERMINATED", "SKIPPED", "INTERNAL_ERROR")
_SKIPPED = "SKIPPED"
# JSON-7: the set of termination codes is open, and any other one is an error of some kind.
_CODES = {
    "SUCCESS": "SUCCESS",
    "SUCCESS_WITH_FAILURES": "SUCCESS_WITH_FAILURES",
    "USER_CANCELED": "CANCELED",
    "CANCELED": "CANCELED",
    "DISABLED": "DISABLED",
    "SKIPPED": _SKIPPED,
    "MAX_CONCURRENT_RUNS_EXCEEDED": _SKIPPED,
    "MAX_JOB_QUEUE_SIZE_EXCEEDED": _SKIPPED,
}


def read_record(document: Document) -> Record:
    run = dig(document.root, "run") or document.root
    if not isinstance(run, Map) or not maps_in(run.get("tasks")) or not (run.get("state") or run.get("status")):
        problem = "this is not the record of a run with tasks. Expected the output of `databricks jobs get-run`."
        raise ReadError(problem, Position(document.file))
    if missing := missing_pages(run):
        raise ReadError(f"{missing.message}. {missing.fix}", missing.position)
    result = _result(run, "the run")
    if result not in RunStatus.__members__ and result != "DISABLED":
        raise ReadError(f"'{result}' is not a status of a run", position_of(run))
    history = maps_in(run.get("repair_history"))
    repairs = {
        whole_number(run_id): index
        for index, item in reversed(list(enumerate(history)))
        if isinstance(run_ids := item.get("task_run_ids"), Seq)
        for run_id in run_ids
    }
    origin = whole_number(run.get("start_time")) or 0
    tasks = maps_in(run.get("tasks"))
    entries = [_entry(task, origin, repairs) for task in tasks]
    latest = {entry.task_key: task for entry, task in sorted(zip(entries, tasks, strict=True), key=_by_attempt)}
    definition = Map(name=run.get("run_name"), tasks=place(Seq(latest.values()), run.file, run.mark))
    name = run.get("run_name")
    key = place(Text(name if isinstance(name, Text) and name else "run"), run.file, run.mark)
    return Record(
        job=read_job(key, place(definition, run.file, run.mark), {}, Form.SKETCH),
        run_id=whole_number(run.get("run_id")),
        latest_repair_id=whole_number(history[-1].get("id")) if history else None,
        status=RunStatus.__members__.get(result, RunStatus.SKIPPED),
        duration_ms=_since(origin, run.get("end_time")),
        entries=tuple(entries),
    )


def _by_attempt(pair: tuple[Entry, Map]) -> int:
    return pair[0].attempt_number


def _entry(task: Map, origin: int, repairs: Mapping[int | None, int]) -> Entry:
    key = task.get("task_key")
    if not isinstance(key, Text) or not key:
        raise ReadError("a task has no task_key", position_of(task))
    result = _result(task, f"task '{key}'")
    if result != _SKIPPED and (result not in TaskStatus.__members__ or result in ("RUNNING", "BLOCKED")):
        raise ReadError(f"'{result}' is not a status of a task that has ended", position_of(task))
    branch = dig(task, "condition_task", "outcome")
    message = dig(task, "state", "state_message") or dig(task, "status", "termination_details", "message")
    return Entry(
        task_key=str(key),
        attempt_number=whole_number(task.get("attempt_number")) or 0,
        status=TaskStatus.__members__.get(result),
        branch=str(branch) if branch in ("true", "false") else None,
        unselected=isinstance(message, Text) and "partial run" in message,
        start_ms=_since(origin, task.get("start_time")),
        end_ms=_since(origin, task.get("end_time")),
        repair=repairs.get(whole_number(task.get("run_id"))),
        position=position_of(task),
    )


def _result(item: Map, name: str) -> str:
    life_cycle = dig(item, "state", "life_cycle_state") or dig(item, "status", "state")
    result, details = dig(item, "state", "result_state"), dig(item, "status", "termination_details")
    code, message = dig(details, "code"), dig(details, "message")
    if isinstance(life_cycle, Text) and life_cycle not in _ENDED:
        raise ReadError(f"{name} has not ended: it is {life_cycle}. Replay it once it has.", position_of(item))
    if isinstance(result, Text):
        return _SKIPPED if result == "MAXIMUM_CONCURRENT_RUNS_REACHED" else str(result)
    if isinstance(code, Text):
        timed_out = code == "CANCELED" and isinstance(message, Text) and "timed out" in message.lower()
        return "TIMEDOUT" if timed_out else _CODES.get(code, "FAILED")
    if life_cycle in ("SKIPPED", "INTERNAL_ERROR"):
        return _SKIPPED if life_cycle == "SKIPPED" else "FAILED"
    raise ReadError(f"{name} has no result_state", position_of(item))


def _since(origin: int, time: Node) -> int | None:
    millis = whole_number(time)
    return max(millis - origin, 0) if millis else None
