"""Generated histories, made by the evaluator. `python -m tests.support.histories` rewrites the demo job's."""

import csv
import io
import json
import random
from datetime import UTC, datetime

import yaml

import wouldrun
from tests.support.places import DEMO
from tests.support.records import record_of

SAMPLE = DEMO.with_name("nightly.runs.json")
DAY_MS = 86_400_000
# For each task, its usual seconds, and how often a first attempt and a retry fail.
NIGHTLY = {
    "extract": (600, 0.2, 0.5),
    "transform": (1500, 0.05, 0.5),
    "publish": (300, 0.02, 0.5),
    "quarantine": (120, 0, 0),
    "page_oncall": (60, 0, 0),
    "cleanup": (150, 0, 0),
}


def outcomes_of(definition, habits, chance):
    """A slow day slows every task."""
    pace, outcomes = chance.lognormvariate(0, 0.25), {}
    for settings in definition["tasks"]:
        key = settings["task_key"]
        if "condition_task" in settings:
            outcomes[key] = "true" if chance.random() < 0.9 else "false"
            continue
        usual, first, retry = habits[key]
        results = ["failure" if chance.random() < rate else "success" for rate in (first, *[retry] * 5)]
        lengths = [usual * pace * chance.lognormvariate(0, 0.1) * (0.4 if each == "failure" else 1) for each in results]
        outcomes[key] = {"result": results, "duration": list(map(round, lengths))}
    return outcomes


def runs_of(definition, habits, count, seed, rules=None):
    job, chance = wouldrun.load(definition), random.Random(seed)
    return [wouldrun.simulate(job, outcomes_of(definition, habits, chance), rules=rules) for _ in range(count)]


def history_of(definition, runs, job_id=123):
    """As `jobs list-runs --expand-tasks` gives them, a day apart."""
    records = []
    for day, run in enumerate(runs):
        record = record_of(definition, run, history=False)
        record |= {"job_id": job_id, "run_id": job_id * 100_000 + day, "run_name": definition["name"]}
        record["end_time"] = record["start_time"] + run.duration_ms
        for index, each in enumerate((record, *record["tasks"])):
            each |= {name: each[name] + day * DAY_MS for name in ("start_time", "end_time")}
            each |= {"run_id": record["run_id"] * 1000 + index} if index else {}
        records.append(record)
    return records


def timeline_of(records):
    """The rows of job_task_run_timeline, cut at each hour."""
    words = {"SUCCESS": "SUCCEEDED", "FAILED": "FAILED", "TIMEDOUT": "TIMED_OUT", "CANCELED": "CANCELLED"}
    rows = [["job_id", "job_run_id", "run_id", "task_key", "period_start_time", "period_end_time", "result_state"]]
    for record in records:
        for each in record["tasks"]:
            start, end = each["start_time"], each["end_time"]
            cuts = [start, *range(start // 3_600_000 * 3_600_000 + 3_600_000, end, 3_600_000), end]
            for index in range(len(cuts) - 1):
                times = [datetime.fromtimestamp(at / 1000, UTC).isoformat() for at in cuts[index : index + 2]]
                result = words.get(each["state"]["result_state"], "SKIPPED") if index == len(cuts) - 2 else ""
                rows.append([record["job_id"], record["run_id"], each["run_id"], each["task_key"], *times, result])
    return rows


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def demo_definition():
    return yaml.safe_load(DEMO.read_text())["definition"]


def sample_text():
    definition = demo_definition()
    records = history_of(definition, runs_of(definition, NIGHTLY, 60, seed=3))
    kept = ("task_key", "depends_on", "run_if", "condition_task", "attempt_number", "state", "start_time", "end_time")
    for record in records:
        record["tasks"] = [{name: each[name] for name in kept if name in each} for each in record["tasks"]]
        for each in (each for each in record["tasks"] if each["state"]["result_state"] == "FAILED"):
            each["state"]["state_message"] = "Connection reset by the source database."
    lines = ",\n".join(json.dumps(each, separators=(",", ":")) for each in records)
    return f'{{"generated": "wouldrun made these runs up for its demo job.", "runs": [\n{lines}\n]}}\n'


if __name__ == "__main__":
    SAMPLE.write_text(sample_text())
