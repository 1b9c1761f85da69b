"""Small random jobs, with a question on each. None of them knows its answer: the evaluator does."""

from collections.abc import Callable, Mapping
from random import Random
from typing import Any

from msgspec import Struct

from wouldrun.model.durations import format_duration
from wouldrun.model.status import RunIf
from wouldrun.study.misconceptions import Wrong

Settings = dict[str, Any]
_SUBJECTS = ("orders", "payments", "stock", "clicks", "claims", "trips", "invoices", "sensors")
_NAMES = {
    RunIf.ALL_SUCCESS: ("build_marts", "publish_gold", "train_model"),
    RunIf.AT_LEAST_ONE_SUCCESS: ("refresh_preview", "merge_available"),
    RunIf.NONE_FAILED: ("export_feed", "refresh_dashboard"),
    RunIf.ALL_DONE: ("drop_temp_tables", "write_audit_log"),
    RunIf.AT_LEAST_ONE_FAILED: ("open_ticket", "alert_team"),
    RunIf.ALL_FAILED: ("page_oncall", "restore_backup"),
}
_HANDLERS = (RunIf.AT_LEAST_ONE_FAILED, RunIf.ALL_FAILED)


class Draft(Struct, frozen=True):
    """`kind` says what is asked, and `key` of which task. `wrong` adds to the usual wrong choices."""

    tasks: list[Settings]
    outcomes: dict[str, Any]
    kind: str
    key: str | None = None
    wrong: list[Wrong] = []


def _task(key: str, *after: str | Settings, **settings: Any) -> Settings:
    edges = [{"task_key": each} if isinstance(each, str) else each for each in after]
    return {"task_key": key} | ({"depends_on": edges} if edges else {}) | settings


def _waiting(random: Random, run_if: RunIf, *after: str) -> tuple[str, Settings]:
    key = random.choice(_NAMES[run_if])
    return key, _task(key, *after, **({} if run_if is RunIf.ALL_SUCCESS else {"run_if": run_if.value}))


def _steps(random: Random) -> tuple[str, str]:
    subject = random.choice(_SUBJECTS)
    return f"ingest_{subject}", f"clean_{subject}"


def _loads(random: Random, count: int) -> list[str]:
    return [f"load_{subject}" for subject in random.sample(_SUBJECTS, count)]


def _failing(random: Random, keys: list[str]) -> dict[str, Any]:
    chosen = random.sample(keys, random.randint(0, len(keys)))
    return {key: "failure" for key in keys if key in chosen}


def _minutes(count: int) -> str:
    return format_duration(count * 60_000)


def run_if(random: Random) -> Draft:
    loads = _loads(random, random.randint(2, 3))
    tasks, parents = [_task(key) for key in loads], list(loads)
    if random.random() < 0.4:
        parents[0] = loads[0].replace("load", "clean")
        tasks.append(_task(parents[0], loads[0]))
    key, last = _waiting(random, random.choice(list(RunIf)), *parents)
    return Draft([*tasks, last], _failing(random, loads), "task_status", key)


def exclusion(random: Random) -> Draft:
    ingest, clean = _steps(random)
    handler, handling = _waiting(random, random.choice(_HANDLERS), ingest)
    condition = random.choice([RunIf.ALL_SUCCESS, RunIf.NONE_FAILED, RunIf.ALL_DONE])
    key, last = _waiting(random, condition, *random.choice([[handler], [clean, handler], [clean, handler]]))
    outcomes = random.choice([{}, {}, {ingest: "failure"}])
    return Draft([_task(ingest), _task(clean, ingest), handling, last], outcomes, "task_status", key)


def run_status(random: Random) -> Draft:
    ingest, clean = _steps(random)
    kinds = random.sample([RunIf.ALL_SUCCESS, RunIf.ALL_DONE, RunIf.AT_LEAST_ONE_FAILED], random.randint(1, 2))
    leaves = [_waiting(random, kind, clean)[1] for kind in kinds]
    tasks = [_task(ingest), _task(clean, ingest), *leaves]
    outcomes: dict[str, Any] = {random.choice([ingest, clean]): "failure"}
    if random.random() < 0.2:
        tasks[0]["max_retries"], outcomes = 2, {ingest: ["failure", "success"]}
    return Draft(tasks, outcomes, "run_status")


def retries(random: Random) -> Draft:
    (key, following), count, timeout = _steps(random), random.randint(2, 4), random.choice([10, 20, 30])
    task = _task(key, max_retries=count, timeout_seconds=timeout * 60, retry_on_timeout=random.random() < 0.5)
    outcome = random.choice(["failure", "timeout", "timeout", ["failure", "timeout"]])
    hangs = "timeout" in outcome
    on_timeout = "A timeout is retried when retry on timeout is set, and only then."
    wrong = [
        Wrong(str(count + 1), "a timeout is retried like any failure", on_timeout),
        Wrong(str(count), "the retries include the first attempt", "Retries come on top of the first attempt."),
        Wrong("2" if isinstance(outcome, list) else "1", "a timeout is never retried", on_timeout)
        if hangs
        else Wrong("1", "retries are only for timeouts", "A failure is retried whatever retry on timeout says."),
        Wrong(str(count + 2), "a timeout has retries of its own", "Failures and timeouts draw on the same retries."),
    ]
    # The second task keeps the first from being a leaf, whose timeout would rest on an assumption.
    return Draft([task, _task(following, key)], {key: outcome}, "attempts", key, wrong if hangs else wrong[:3])


def retry_wait(random: Random) -> Draft:
    key, count = _steps(random)[0], random.randint(2, 3)
    length, wait = random.sample([2, 5, 10, 15], 2)
    task = _task(key, max_retries=count, min_retry_interval_millis=wait * 60_000)
    period = max(length, wait)
    doubling = sum(max(length, wait * 2**number) for number in range(count)) + length
    from_start = "The interval counts from the start of the failed attempt."
    wrong = [
        Wrong(_minutes(count * (length + wait) + length), "the wait counts from the end of the attempt", from_start),
        Wrong(
            _minutes((count - 1) * period + length), "the retries include the first attempt", "They come on top of it."
        ),
        Wrong(_minutes(doubling), "the wait doubles each time", "The interval stays the same."),
        Wrong(_minutes((count + 1) * length), "retries start at once", from_start),
    ]
    return Draft([task], {key: {"result": "failure", "duration": _minutes(length)}}, "duration", None, wrong)


def hang(random: Random) -> Draft:
    (key, following), count, timeout = _steps(random), random.randint(2, 3), random.choice([10, 20, 30])
    task = _task(key, max_retries=count, timeout_seconds=timeout * 60, retry_on_timeout=random.random() < 0.5)
    switch = "A timeout is retried when retry on timeout is set, and only then."
    wrong = [
        Wrong(_minutes(timeout), "one timeout covers all attempts", "Each attempt has the whole timeout."),
        Wrong(_minutes((count + 1) * timeout), "a timeout is retried like any failure", switch),
        Wrong(_minutes(count * timeout), "the retries include the first attempt", f"They come on top of it. {switch}"),
    ]
    return Draft([task, _task(following, key)], {key: "timeout"}, "duration", None, wrong)


def worst_case(random: Random) -> Draft:
    first, second = _loads(random, 2)
    count, (slow, quick, last) = random.randint(1, 3), random.sample([10, 15, 20, 30], 3)
    tasks = [
        _task(first, timeout_seconds=slow * 60, max_retries=count, retry_on_timeout=True),
        _task(second, timeout_seconds=quick * 60),
        _task(random.choice(_NAMES[RunIf.ALL_DONE]), first, second, run_if="ALL_DONE", timeout_seconds=last * 60),
    ]
    wrong = [
        Wrong(
            _minutes(max(slow, quick) + last), "one timeout covers all attempts", "Each attempt has the whole timeout."
        ),
        Wrong(
            _minutes(max(count * slow, quick) + last),
            "the retries include the first attempt",
            "They come on top of it.",
        ),
        Wrong(
            _minutes((count + 1) * slow + quick + last), "tasks run in list order", "Unlinked tasks run side by side."
        ),
    ]
    return Draft(tasks, {}, "worst_case", None, wrong)


def if_else(random: Random) -> Draft:
    counter, limit = f"count_{random.choice(_SUBJECTS)}", random.choice([10, 100, 500])
    op = random.choice(["EQUAL_TO", "EQUAL_TO", "NOT_EQUAL", "GREATER_THAN", "GREATER_THAN_OR_EQUAL"])
    # Each value is one on which comparing as text and as a number disagree.
    value = 9 if "GREATER" in op else float(limit)
    condition = {"left": f"{{{{tasks.{counter}.values.rows}}}}", "op": op, "right": str(limit)}
    branches = {"full_load": "true", "delta_load": "false"}
    tasks = [_task(counter), _task("check_rows", counter, condition_task=condition)]
    tasks += [_task(key, {"task_key": "check_rows", "outcome": outcome}) for key, outcome in branches.items()]
    key = random.choice(list(branches))
    if random.random() < 0.2:
        never_asked = "When the task before it fails, the condition is never judged, and both branches are skipped."
        wrong = [Wrong(choice, "a failure takes the false branch", never_asked) for choice in ("SUCCESS", "EXCLUDED")]
        return Draft(tasks, {counter: "failure"}, "task_status", key, wrong)
    how = "== and != compare text. >, >=, < and <= compare numbers."
    belief = "equality compares numbers" if "GREATER" not in op else "every operator compares text"
    wrong = [Wrong(choice, belief, how) for choice in ("SUCCESS", "EXCLUDED")]
    not_failure = "An If/else task succeeds with either outcome, and the branch not taken is Excluded."
    wrong.append(Wrong("UPSTREAM_FAILED", "a false condition is a failure", not_failure))
    return Draft(tasks, {counter: {"values": {"rows": value}}}, "task_status", key, wrong)


def for_each(random: Random) -> Draft:
    count, length, width = random.randint(4, 6), random.choice([5, 10, 15]), random.choice([1, 1, 2, 3, 4])
    regions = ", ".join(f'"{name}"' for name in ("uk", "de", "fr", "us", "jp", "br")[:count])
    pipeline = width > 1 and random.random() < 0.3
    nested = _task("one_country", **({"pipeline_task": {"pipeline_id": "1"}} if pipeline else {}))
    loop = {"inputs": f"[{regions}]", "task": nested} | ({"concurrency": width} if width > 1 else {})
    slots = "Concurrency is 1 unless it is set, and each slot takes one iteration at a time."
    one_update = "A pipeline has one update at a time, whatever the concurrency."
    wrong = [
        Wrong(_minutes(-(-count // width) * length), "concurrency applies to a pipeline too", one_update),
        Wrong(_minutes(length), "all iterations start at once", slots),
        Wrong(_minutes(count * length), "iterations always go one by one", slots),
        Wrong(_minutes(count // width * length), "a last round that is not full is free", slots),
        Wrong(_minutes(-(-count // 2) * length), "two iterations run at once by default", slots),
    ]
    key = f"load_{random.choice(_SUBJECTS)}"
    wrong = wrong if width == 1 else wrong[:-1]
    return Draft([_task(key, for_each_task=loop)], {key: {"duration": _minutes(length)}}, "duration", None, wrong)


def disabled(random: Random) -> Draft:
    off, other = _loads(random, 2)
    tasks = [_task(off, disabled=True), _task(other)]
    if random.random() < 0.2:
        condition = {"left": f"{{{{tasks.{off}.values.rows}}}}", "op": "GREATER_THAN", "right": "0"}
        return Draft([*tasks, _task("has_rows", off, condition_task=condition)], {}, "task_status", "has_rows")
    key, last = _waiting(random, random.choice(list(RunIf)), *random.choice([[off], [off, other], [off, other]]))
    return Draft([*tasks, last], random.choice([{}, {}, {other: "failure"}]), "task_status", key)


def repair(random: Random) -> Draft:
    ingest, clean = _steps(random)
    _, publishing = _waiting(random, RunIf.ALL_SUCCESS, clean)
    _, tolerant = _waiting(random, random.choice([RunIf.ALL_DONE, RunIf.AT_LEAST_ONE_FAILED]), clean)
    tasks = [_task(ingest), _task(clean, ingest), publishing, tolerant]
    failed = random.choice([ingest, clean])
    keys = [task["task_key"] for task in tasks]
    kept = "A repair leaves every task that succeeded alone."
    wrong = [
        Wrong(failed, "only the failed task runs again", "The tasks that it kept from running are repaired too."),
        Wrong(", ".join(keys[keys.index(failed) :]), "all that is downstream runs again", kept),
        Wrong(", ".join(keys), "a repair starts over", kept),
        Wrong(", ".join(keys[:3]), "a repair redoes the failed task's inputs", kept),
    ]
    return Draft(tasks, {failed: "failure"}, "repair_set", None, wrong)


TOPICS: Mapping[str, tuple[Callable[[Random], Draft], ...]] = {
    "run-if": (run_if,),
    "exclusion": (exclusion,),
    "run-status": (run_status,),
    "retries": (retries, retry_wait),
    "timeouts": (hang, worst_case),
    "if-else": (if_else,),
    "for-each": (for_each,),
    "disabled": (disabled,),
    "repairs": (repair,),
}
