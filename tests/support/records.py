"""A simulated run, written as `jobs get-run` would give it."""

_ORIGIN = 1_700_000_000_000


def entry(settings, status, attempt=0, start=None, end=None, **more):
    state = {"life_cycle_state": "TERMINATED", "result_state": status}
    times = {} if start is None else {"start_time": _ORIGIN + start, "end_time": _ORIGIN + end}
    return settings | {"attempt_number": attempt, "state": state} | times | more


def record(status, *entries, **more):
    state = {"life_cycle_state": "TERMINATED", "result_state": status}
    return {"run_id": 42, "run_name": "job", "start_time": _ORIGIN, "state": state, "tasks": list(entries)} | more


def record_of(definition, run, *, history=True):
    entries, rounds, counts, offset = [], [], {}, 0
    for each in (run, *run.repairs):
        first = len(entries)
        for settings in definition["tasks"]:
            key = settings["task_key"]
            ended = each.tasks[key]
            if ended.branch:
                settings = settings | {"condition_task": settings["condition_task"] | {"outcome": ended.branch}}
            attempts = [(one.status, offset + one.start_ms, offset + one.end_ms) for one in ended.history]
            if not attempts or attempts[-1][0] != ended.status:
                attempts.append((ended.status, offset + each.duration_ms, offset + each.duration_ms))
            for status, start, end in attempts if each.rerun is None or key in each.rerun else ():
                counts[key] = counts.get(key, -1) + 1
                entries.append(entry(settings, status, counts[key], start, end, run_id=1000 + len(entries)))
                if ended.rule == "PART-2":
                    entries[-1]["state"]["state_message"] = "Left out of the partial run."
        ids = [one["run_id"] for one in entries[first:]]
        rounds.append({"type": "REPAIR", "id": len(rounds), "task_run_ids": ids} if rounds else {"task_run_ids": ids})
        offset += each.duration_ms + 60_000
    return record(each.status, *entries, **({"repair_history": rounds} if history else {}))
