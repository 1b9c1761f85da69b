"""Retries, timeouts and cancels."""

import pytest

import wouldrun
from tests.support.jobs import NOTEBOOK, ON_CLUSTER, gate, job, loop, note, noted, statuses, task


def alone(script, rules=None, job_timeout=0, **settings):
    return wouldrun.simulate(job(task("a", **settings), timeout_seconds=job_timeout), {"a": script}, rules=rules)


def spans(ended):
    return [(each.start_ms // 1000, each.end_ms // 1000) for each in ended.history]


@pytest.mark.parametrize(
    ("script", "settings", "status", "attempts", "rule", "reason"),
    [
        ("failure", {}, "FAILED", 1, "RETRY-1", "failed, and has no retries"),
        ("failure", {"max_retries": 1}, "FAILED", 2, "RETRY-1", "failed on both attempts"),
        ("failure", {"max_retries": 2}, "FAILED", 3, "RETRY-1", "failed on all 3 attempts"),
        (
            ["failure", "success"],
            {"max_retries": 5},
            "SUCCESS",
            2,
            "RETRY-1",
            "succeeded on attempt 2, and only the last attempt counts",
        ),
        ("canceled", {"max_retries": 5}, "CANCELED", 1, "TIME-3", "was canceled, which is never retried"),
        (
            ["failure", "canceled"],
            {"max_retries": 5},
            "CANCELED",
            2,
            "TIME-3",
            "was canceled on attempt 2, which is never retried",
        ),
        ("timeout", {"timeout_seconds": 60}, "TIMEDOUT", 1, "RETRY-3", "timed out after 1m"),
        ("timeout", {"max_retries": 1}, "TIMEDOUT", 1, "RETRY-3", "timed out, and retry_on_timeout is off"),
        (["failure", "timeout"], {"max_retries": 1}, "TIMEDOUT", 2, "RETRY-3", "timed out on attempt 2"),
        (
            ["timeout", "failure"],
            {"max_retries": 1, "retry_on_timeout": True},
            "FAILED",
            2,
            "RETRY-1",
            "failed on attempt 2",
        ),
        ("failure", {"max_retries": -1}, "RUNNING", None, "RETRY-1", "never succeeds, and is retried without limit"),
    ],
)
def test_how_attempts_end(script, settings, status, attempts, rule, reason):
    ended = alone(script, **settings).tasks["a"]
    assert (ended.status, ended.attempts, ended.rule, ended.reason) == (status, attempts, rule, reason)
    assert ended.retries == (attempts and attempts - 1)


def test_the_interval_runs_from_start_to_start():
    run = alone({"result": "failure", "duration": [10, 90, 10]}, max_retries=3, min_retry_interval_millis=60_000)
    assert spans(run.tasks["a"]) == [(0, 10), (60, 150), (150, 160), (210, 220)]


@pytest.mark.parametrize(("duration", "status", "took"), [(60, "SUCCESS", 60), (61, "TIMEDOUT", 60)])
def test_an_attempt_may_end_on_its_timeout(duration, status, took):
    run = alone({"duration": duration}, timeout_seconds=60)
    assert (run.tasks["a"].status, run.duration_seconds) == (status, took)


def test_a_timeout_on_a_task_without_one_is_noted():
    run = alone({"result": "timeout", "duration": 7})
    assert run.duration_seconds == 7
    assert note(run, "RETRY-3").startswith("a: no timeout_seconds")
    assert not note(alone("timeout", timeout_seconds=5), "RETRY-3")


def test_a_billion_retries_are_counted_and_not_played():
    run = alone({"result": "failure", "duration": 2}, max_retries=10**9, timeout_seconds=3)
    assert (run.tasks["a"].attempts, run.duration_seconds, run.worst_case_seconds) == (
        10**9 + 1,
        2 * 10**9 + 2,
        3 * 10**9 + 3,
    )
    assert (spans(run.tasks["a"])[0], run.tasks["a"].history[0].count) == ((0, 2), 10**9)


def test_endless_retries_block_what_waits():
    tasks = (
        task("a", max_retries=-1),
        task("b", "a", "c", run_if="ALL_DONE"),
        task("c"),
        task("d", "b"),
        task("e", "a", disabled=True),
    )
    run = wouldrun.simulate(job(*tasks), {"a": "failure"})
    assert statuses(run) == {"a": "RUNNING", "b": "BLOCKED", "c": "SUCCESS", "d": "BLOCKED", "e": "DISABLED"}
    assert (run.status, run.duration_seconds, run.repair_set, run.tasks["a"].end_seconds) == ("RUNNING", None, [], None)
    assert (run.reason, run.tasks["b"].reason) == (
        "a never ends, and the job has no timeout",
        "waits for ever: a never ends",
    )


@pytest.mark.parametrize(
    ("duration", "interval", "attempts", "last"),
    [(30, 0, 4, (90, 100)), (25, 0, 4, (75, 100)), (10, 40, 3, (80, 90)), (10, 50, 2, (50, 60)), (0, 0, None, (0, 0))],
)
def test_the_job_timeout_ends_endless_retries(duration, interval, attempts, last):
    script = {"result": "failure", "duration": duration}
    run = alone(script, job_timeout=100, max_retries=-1, min_retry_interval_millis=interval * 1000)
    ended = run.tasks["a"]
    assert (run.status, run.duration_seconds, run.worst_case_seconds) == ("TIMEDOUT", 100, 100)
    assert (ended.status, ended.attempts, spans(ended)[-1], ended.end_seconds) == ("CANCELED", attempts, last, 100)


TASKS = task("a"), task("b", "a"), task("cleanup", "b", run_if="ALL_DONE"), task("quick")


def test_the_job_timeout_cancels_and_starts_nothing():
    run = wouldrun.simulate(job(*TASKS, timeout_seconds=60), {"a": {"duration": 61}})
    assert statuses(run) == {
        "a": "CANCELED",
        "b": "UPSTREAM_CANCELED",
        "cleanup": "UPSTREAM_CANCELED",
        "quick": "SUCCESS",
    }
    assert (run.status, run.rule, run.reason) == ("TIMEDOUT", "TIME-1", "the job timed out after 1m")
    assert run.tasks["a"].reason == "was canceled when the job timed out after 1m"
    assert run.tasks["b"].reason == "had not started when the job timed out after 1m"
    assert run.repair_set == ["a", "b", "cleanup"]
    assert [(each.rule, each.message[:2]) for each in run.notes] == [("TIME-1a", "a:")]


def test_a_run_may_end_on_its_timeout_but_not_begin_work_there():
    loaded = job(*TASKS, timeout_seconds=60)
    assert wouldrun.simulate(loaded, {"a": {"duration": 60}}).status == "SUCCESS"
    run = wouldrun.simulate(loaded, {"a": {"duration": 60}, "b": {"duration": 1}})
    assert (run.status, run.tasks["b"].status, run.tasks["b"].attempts) == ("TIMEDOUT", "UPSTREAM_CANCELED", 0)


def test_the_job_timeout_can_be_left_out():
    run = wouldrun.simulate(
        job(task("a", timeout_seconds=90), timeout_seconds=60), {"a": {"duration": 70}}, job_timeout=False
    )
    assert (run.status, run.duration_seconds, run.worst_case_seconds) == ("SUCCESS", 70, 90)


@pytest.mark.parametrize(("at", "status"), [(30, "CANCELED"), (60, "TIMEDOUT"), (90, "TIMEDOUT")])
def test_the_earlier_of_a_cancel_and_the_timeout_wins(at, status):
    run = wouldrun.simulate(job(*TASKS, timeout_seconds=60), {"a": {"duration": 100}}, cancel_run_at=at)
    assert (run.status, run.duration_seconds) == (status, min(at, 60))
    assert noted(run) == ([] if status == "CANCELED" else ["TIME-1a"])


def test_a_cancel_after_the_end_is_noted():
    run = wouldrun.simulate(job(task("a")), {"a": {"duration": 5}}, cancel_run_at="1m")
    assert run.status == "SUCCESS"
    assert "ends after 5s, before the cancel" in note(run, "TIME-4")


@pytest.mark.parametrize(
    ("settings", "attempts"),
    [
        (NOTEBOOK, 2),
        (NOTEBOOK | {"max_retries": 3}, 4),
        (NOTEBOOK | {"environment_key": "e"}, 2),
        ({"spark_python_task": {}}, 2),
        ({"python_wheel_task": {}}, 2),
        ({"spark_jar_task": {}}, 2),
        (NOTEBOOK | {"disable_auto_optimization": True}, 1),
        (NOTEBOOK | {"job_cluster_key": "k"}, 1),
        ({"notebook_task": {"warehouse_id": "w"}}, 1),
        (ON_CLUSTER, 1),
        ({"sql_task": {}}, 1),
        ({}, 1),
    ],
)
def test_serverless_tasks_get_one_retry_under_the_observed_rules(settings, attempts):
    run = alone("failure", "observed", **settings)
    assert run.tasks["a"].attempts == attempts
    assert bool(note(run, "RETRY-4a")) == (attempts > 1)
    assert (run.tasks["a"].rule == "RETRY-4") == (attempts == 2)


def test_the_serverless_retry_is_for_failures_only():
    ended = alone("timeout", "observed", timeout_seconds=5, retry_on_timeout=True, **NOTEBOOK).tasks["a"]
    assert (ended.attempts, ended.reason, ended.worst_case_seconds) == (1, "timed out after 5s", 10)
    assert not alone(["failure", "success"], "observed", max_retries=1, **NOTEBOOK).notes


@pytest.mark.parametrize(
    ("settings", "facts", "seconds"),
    [
        ({"timeout_seconds": 60, "max_retries": 2}, {}, 180),
        ({"timeout_seconds": 60, "max_retries": 2, "min_retry_interval_millis": 100_000}, {}, 260),
        ({"timeout_seconds": 60}, {"max_duration": 20}, 20),
        ({"timeout_seconds": 60}, {"max_duration": 90}, 60),
        ({"max_retries": 1}, {"max_duration": 20}, 40),
        ({"disabled": True}, {}, 0),
        ({}, {}, None),
        ({"timeout_seconds": 60, "max_retries": -1}, {}, None),
    ],
)
def test_a_tasks_worst_case(settings, facts, seconds):
    run = wouldrun.simulate(job(task("a", **settings)), facts={"a": facts})
    assert (run.tasks["a"].worst_case_seconds, run.worst_case_seconds) == (seconds, seconds)


def test_the_runs_worst_case_is_the_longest_path():
    tasks = (task("a", timeout_seconds=10), task("b", timeout_seconds=30), gate("g", "1", "EQUAL_TO", "1", "a", "b"))
    last = loop("l", "[1, 2, 3]", "g:true", concurrency=2, nested={"timeout_seconds": 100})
    assert wouldrun.simulate(job(*tasks, last)).worst_case_seconds == 230


def test_a_script_that_contradicts_the_facts_is_noted():
    loaded, facts = job(task("z"), task("a", "z")), {"z": {"duration": 50}, "a": {"max_duration": 10}}
    assert noted(wouldrun.simulate(loaded, {"a": {"duration": 11}}, facts=facts)) == ["SCRIPT-4"]
    assert noted(wouldrun.simulate(loaded, {"a": {"duration": 10}}, facts=facts)) == []


def history_of(run):
    return [(each.status, each.start_ms, each.end_ms, each.count) for each in run.tasks["a"].history]


@pytest.mark.parametrize(
    ("retries", "cancel_at", "history"),
    [
        (2, None, [("FAILED", 0, 3000, 1), ("FAILED", 5000, 8000, 1), ("FAILED", 10_000, 13_000, 1)]),
        (2, 6, [("FAILED", 0, 3000, 1), ("CANCELED", 5000, 6000, 1)]),
        (2, 5, [("FAILED", 0, 3000, 1)]),
        (2, 5.001, [("FAILED", 0, 3000, 1), ("CANCELED", 5000, 5001, 1)]),
        (2, 0, []),
        (51, None, [("FAILED", 0, 3000, 51), ("FAILED", 255_000, 258_000, 1)]),
        (-1, None, [("FAILED", 0, 3000, None)]),
        (-1, 301, [("FAILED", 0, 3000, 60), ("CANCELED", 300_000, 301_000, 1)]),
    ],
)
def test_the_history_has_each_attempt_or_a_row_of_like_ones(retries, cancel_at, history):
    loaded = job(task("a", max_retries=retries, min_retry_interval_millis=5000))
    run = wouldrun.simulate(loaded, {"a": {"result": "failure", "duration": 3}}, cancel_run_at=cancel_at)
    assert history_of(run) == history


def test_fifty_retries_are_listed_one_by_one():
    run = wouldrun.simulate(job(task("a", max_retries=50)), {"a": {"result": "failure", "duration": 1}})
    assert history_of(run) == [("FAILED", at * 1000, at * 1000 + 1000, 1) for at in range(51)]


def test_conditions_and_loops_have_one_attempt():
    for settings, end in ((gate("a", "1", "EQUAL_TO", "1", "first"), 2000), (loop("a", "[1, 2]", "first"), 8000)):
        run = wouldrun.simulate(job(task("first"), settings), {"first": {"duration": 2}}, facts={"a": {"duration": 3}})
        assert history_of(run) == [("SUCCESS", 2000, end, 1)]
