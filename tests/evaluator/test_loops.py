"""For each tasks."""

import json

import pytest

import wouldrun
from tests.support.jobs import declared, job, loop, note, notebook, noted, task


def run_loop(script, inputs="[1, 2, 3]", facts=None, job_timeout=0, **settings):
    loaded = job(task("a"), loop("l", inputs, "a", **settings), task("after", "l"), timeout_seconds=job_timeout)
    return wouldrun.simulate(loaded, script, facts=facts)


def parts(run, field):
    return [getattr(each, field) for each in run.tasks["l"].iterations]


def test_an_iteration_takes_the_first_slot_to_come_free():
    run = run_loop(
        {"a": {"duration": 1}, "l": {"duration": 10}, "l[0]": {"duration": 35}}, "[1, 2, 3, 4, 5, 6]", concurrency=2
    )
    assert parts(run, "start_seconds") == [1, 1, 11, 21, 31, 36]
    assert (run.tasks["l"].attempts, run.tasks["l"].start_seconds, run.tasks["l"].end_seconds) == (1, 1, 46)
    assert (run.tasks["l"].rule, run.tasks["l"].reason) == ("EACH-3", "6 iterations succeeded, 2 at a time")


def test_each_iteration_receives_its_input():
    run = run_loop(
        {}, '[{"k": "x", "n": 1.0}, {"k": "y"}]', nested=notebook(k="{{input.k}}", n="{{input.n}}", all="{{input}}")
    )
    assert parts(run, "parameters") == [
        {"k": "x", "n": "1.0", "all": '{"k":"x","n":1.0}'},
        {"k": "y", "n": "{{input.n}}", "all": '{"k":"y"}'},
    ]
    assert parts(run, "task_key") == ["l_one", "l_one"]


@pytest.mark.parametrize(
    ("script", "ended", "reason", "assumed"),
    [
        ({"l[0]": "failure"}, ["FAILED", "SUCCESS", "SUCCESS"], "iteration 0 of 3 did not succeed", True),
        ({"l[2]": "timeout"}, ["SUCCESS", "SUCCESS", "TIMEDOUT"], "iteration 2 of 3 did not succeed", False),
        (
            {"l_one": "failure", "l[0]": "success"},
            ["SUCCESS", "FAILED", "FAILED"],
            "iterations 1 and 2 of 3 did not succeed",
            True,
        ),
        ({"l": "failure"}, ["FAILED"] * 3, "none of its 3 iterations succeeded", True),
    ],
)
def test_any_unsuccessful_iteration_fails_the_loop(script, ended, reason, assumed):
    run = run_loop(script)
    assert (parts(run, "status"), run.tasks["l"].reason) == (ended, reason)
    assert (run.tasks["l"].status, run.tasks["l"].rule, run.tasks["after"].status) == (
        "FAILED",
        "EACH-5",
        "UPSTREAM_FAILED",
    )
    assert bool(note(run, "EACH-5a")) == assumed


@pytest.mark.parametrize(("other", "assumed"), [(10, False), (11, True)])
def test_going_on_is_assumed_only_if_an_iteration_outlives_the_failure(other, assumed):
    run = run_loop({"l": {"duration": other}, "l[0]": {"result": "failure", "duration": 10}}, concurrency=3)
    assert bool(note(run, "EACH-5a")) == assumed


def test_canceled_and_disabled_are_for_the_whole_loop():
    run = run_loop({"l": "canceled"}, concurrency=2)
    assert (run.tasks["l"].status, run.tasks["after"].status) == ("CANCELED", "UPSTREAM_CANCELED")
    assert parts(run, "status") == ["CANCELED", "CANCELED", "UPSTREAM_CANCELED"]
    for script in ({"l": "disabled", "l_one": "failure"}, {"l": "failure", "l_one": "disabled"}):
        assert run_loop(script).tasks["l"].status == "DISABLED"


def test_an_empty_loop_cannot_be_made_to_fail():
    run = run_loop({"l": "failure"}, "[]")
    assert (run.status, run.tasks["l"].rule, run.tasks["l"].iterations, noted(run)) == (
        "SUCCESS",
        "EACH-4",
        [],
        ["EACH-4"],
    )
    assert run_loop({"l": "success"}, "[]").notes == []


ITEMS = "{{tasks.a.values.items}}"


@pytest.mark.parametrize(
    ("script", "facts", "count", "guessed"),
    [
        ({}, None, 1, True),
        ({"l[3]": "success"}, None, 4, True),
        ({}, {"l": {"iteration_count": 5}}, 5, False),
        ({}, {"l_one": {"iteration_count": 5}}, 5, False),
        ({"l": {"iteration_count": 2}}, {"l": {"iteration_count": 5}}, 2, False),
        ({"a": {"values": {"items": [7, 8, 9]}}}, {"l": {"iteration_count": 5}}, 3, False),
    ],
)
def test_the_length_of_unknown_inputs(script, facts, count, guessed):
    run = run_loop(script, ITEMS, facts)
    assert (len(run.tasks["l"].iterations), "--iteration-count l=N" in note(run, "SCRIPT-2")) == (count, guessed)


@pytest.mark.parametrize(
    ("inputs", "value", "problem"),
    [
        (ITEMS, 5, "not a JSON array"),
        (ITEMS, [1, None], "null"),
        (ITEMS, ["x" * 12_000], None),
        (ITEMS, list(range(1001)), None),
        (f"[{ITEMS}, {ITEMS}]", {"k": "x" * 30_000}, "48 KB"),
        ("{{tasks.a.output.rows}}", [{"n": 1}] * 1000, None),
        ("{{tasks.a.output.rows}}", [{"n": 1}] * 1001, "1,000 rows"),
    ],
)
def test_inputs_from_a_task_have_limits(inputs, value, problem):
    ended = run_loop({"a": {"values": {"output.rows" if "rows" in inputs else "items": value}}}, inputs).tasks["l"]
    assert ended.status == ("FAILED" if problem else "SUCCESS")
    assert (problem or "succeeded") in ended.reason


@pytest.mark.parametrize(("length", "status"), [(10_000, "SUCCESS"), (10_001, "FAILED")])
def test_inputs_from_a_parameter_have_a_limit(length, status):
    loaded = job(loop("l", "{{job.parameters.p}}"), parameters=declared(p="[]"))
    run = wouldrun.simulate(loaded, parameters={"p": json.dumps(["x" * (length - 4)])})
    assert run.status == status


def test_a_loops_own_timeout_ends_it_and_not_the_run():
    run = run_loop({"l": {"duration": 10}}, timeout_seconds=15)
    assert (run.status, run.tasks["l"].status, run.tasks["l"].reason) == ("FAILED", "TIMEDOUT", "timed out after 15s")
    assert (parts(run, "status"), run.tasks["after"].status) == (
        ["SUCCESS", "CANCELED", "UPSTREAM_CANCELED"],
        "UPSTREAM_FAILED",
    )


def test_the_job_timeout_cancels_a_loop():
    run = run_loop({"l": {"duration": 10}}, job_timeout=15, timeout_seconds=100)
    assert (run.status, run.tasks["l"].status, run.tasks["l"].end_seconds) == ("TIMEDOUT", "CANCELED", 15)
    assert (
        run_loop({"a": {"duration": 15}, "l": {"duration": 1}}, job_timeout=15).tasks["l"].status == "UPSTREAM_CANCELED"
    )


def test_an_iteration_without_end_holds_its_slot():
    run = run_loop({"l[1]": "failure"}, nested={"max_retries": -1})
    assert (run.status, run.tasks["l"].status, parts(run, "status")) == (
        "RUNNING",
        "RUNNING",
        ["SUCCESS", "RUNNING", "BLOCKED"],
    )


def test_a_nested_task_can_lack_a_value():
    run = run_loop({"a": {"unset": ["n"]}}, nested=notebook(n="{{tasks.a.values.n}}"))
    assert (run.tasks["l"].status, parts(run, "rule")) == ("FAILED", ["COND-4"] * 3)


TIMED = {"timeout_seconds": 10, "max_retries": 1}


@pytest.mark.parametrize(
    ("inputs", "settings", "facts", "seconds"),
    [
        ("[1, 2, 3]", {"nested": TIMED}, None, 60),
        ("[1, 2, 3]", {"nested": TIMED, "concurrency": 2}, None, 40),
        ("[1, 2, 3]", {"nested": TIMED | {"pipeline_task": {}}, "concurrency": 3}, None, 60),
        ("[1, 2, 3]", {"nested": TIMED, "timeout_seconds": 45}, None, 45),
        ("[1, 2, 3]", {}, {"l": {"max_duration": 5}}, 15),
        ("[1, 2, 3]", {}, {"l": {"max_duration": 5}, "l_one": {"max_duration": 2}}, 6),
        ("[1, 2, 3]", {}, None, None),
        ("[]", {}, None, 0),
        ("nonsense", {}, None, 0),
        (ITEMS, {"nested": TIMED}, None, None),
        (ITEMS, {"timeout_seconds": 45}, None, 45),
        (ITEMS, {"nested": TIMED}, {"l": {"iteration_count": 4}}, 80),
    ],
)
def test_a_loops_worst_case(inputs, settings, facts, seconds):
    assert run_loop({}, inputs, facts, **settings).tasks["l"].worst_case_seconds == seconds


def test_a_pipeline_has_one_update_at_a_time():
    run = run_loop({}, facts={"l": {"duration": 10}}, concurrency=3, nested={"pipeline_task": {}})
    assert run.duration_seconds == 30
    assert run.tasks["l"].reason.endswith("1 at a time because a pipeline runs one update at a time")


def test_too_many_iterations_are_refused():
    with pytest.raises(wouldrun.Error, match="limit of 100,000 loop iterations"):
        run_loop({"l": {"iteration_count": 100_001}})


@pytest.mark.parametrize(
    ("seconds", "looped", "status"), [(1, "SUCCESS", "SUCCESS"), (20, "TIMEDOUT", "SUCCESS_WITH_FAILURES")]
)
def test_a_job_timeout_that_is_not_reached_leaves_a_loop_and_its_cleanup_alone(seconds, looped, status):
    loaded = job(loop("l", "[1]", timeout_seconds=10), task("tidy", "l", run_if="ALL_DONE"), timeout_seconds=100)
    run = wouldrun.simulate(loaded, {"l": {"duration": seconds}})
    assert (run.status, run.tasks["l"].status, run.tasks["tidy"].status) == (status, looped, "SUCCESS")


def test_an_iteration_can_hang_until_a_loop_timeout_of_any_length():
    run = wouldrun.simulate(job(loop("l", "[1]", timeout_seconds=1)), {"l": "timeout"})
    assert (run.tasks["l"].status, run.duration_seconds) == ("TIMEDOUT", 1)


def test_a_repair_keeps_an_iteration_whose_input_has_become_unknown():
    loaded = job(task("a"), loop("l", "{{tasks.a.values.list}}", "a"))
    again = {"rerun_tasks": ["a"], "rerun_dependent_tasks": True}
    outcomes = {"a": {"values": {"list": [1, 2]}}, "l[1]": "failure"}
    run = wouldrun.simulate(loaded, outcomes, facts={"l": {"iteration_count": 2}}, repairs=[again])
    assert [each.attempts for each in run.repairs[0].tasks["l"].iterations] == [0, 1]


def test_inputs_that_are_no_array_fail_the_loop_by_each_2():
    run = wouldrun.simulate(job(task("a"), loop("l", "{{tasks.a.values.list}}", "a")), {"a": {"values": {"list": 1}}})
    assert (run.tasks["l"].status, run.tasks["l"].rule) == ("FAILED", "EACH-2")
