"""Each way for a task to end names its rule, and says why in words."""

import pytest

import wouldrun
from tests.support.jobs import calls, definition, family, gate, job, loop, note, notebook, noted, task

FOR_EVER = {"result": "failure", "duration": 10}
TEN = {"duration": 10}


def told(run):
    return run.task_key, run.status, run.rule, run.reason


def reads(supplier, **settings):
    return gate("z", f"{{{{tasks.{supplier}.values.n}}}}", "GREATER_THAN", "1", supplier, **settings)


@pytest.mark.parametrize(
    ("tasks", "outcomes", "more", "expected"),
    [
        ([task("z")], {"z": "disabled"}, {}, ("DISABLED", "DIS-1", "is disabled")),
        (
            [task("a"), task("b"), task("z", "a", "b")],
            {"a": "disabled"},
            {},
            ("DISABLED", "DIS-2", "needs All succeeded, but a is disabled"),
        ),
        ([task("a"), task("z")], {}, {"only": ["a"]}, ("DISABLED", "PART-2", "is not selected in this partial run")),
        (
            [task("a", max_retries=-1), task("b"), task("z", "a", "b")],
            {"a": FOR_EVER},
            {},
            ("BLOCKED", "RUNIF-1", "waits for ever: a never ends"),
        ),
        (
            [task("a"), task("z", "a")],
            {"a": TEN},
            {"cancel_run_at": 5},
            ("UPSTREAM_CANCELED", "TIME-4", "had not started when the run was canceled at 5s"),
        ),
        (
            [task("a"), task("z", "a")],
            {"a": TEN, "z": TEN},
            {"cancel_run_at": 10},
            ("UPSTREAM_CANCELED", "TIME-4", "had not started when the run was canceled at 10s"),
        ),
        (
            [task("a"), loop("z", "[1]", "a")],
            {"a": TEN, "z": TEN},
            {"cancel_run_at": 10},
            ("UPSTREAM_CANCELED", "TIME-4", "had not started when the run was canceled at 10s"),
        ),
        (
            [task("z")],
            {"z": TEN},
            {"cancel_run_at": 5},
            ("CANCELED", "TIME-4", "was canceled when the run was canceled at 5s"),
        ),
        (
            [task("a"), reads("a")],
            {"z": "failure"},
            {},
            ("FAILED", "COND-8", "failed as scripted, so it has no outcome"),
        ),
        ([task("a"), reads("a")], {"z": "false"}, {}, ("SUCCESS", "COND-1", "is false, as scripted")),
        ([task("a"), reads("a")], {}, {}, ("SUCCESS", "COND-1", "taken as true: {{tasks.a.values.n}} is unknown")),
        (
            [task("a"), reads("a")],
            {"a": {"values": {"n": [1]}}},
            {},
            ("FAILED", "COND-1", "{{tasks.a.values.n}} is not a number, a string or a boolean"),
        ),
        (
            [task("a"), reads("a")],
            {"a": {"values": {"n": "x" * 60}}},
            {},
            ("FAILED", "COND-3", f'> compares numbers, and "{"x" * 60}" is not one'),
        ),
        (
            [task("a"), reads("a")],
            {"a": {"values": {"n": "x" * 61}}},
            {},
            ("FAILED", "COND-3", f'> compares numbers, and "{"x" * 57}..." is not one'),
        ),
        (
            [task("a"), reads("a")],
            {"a": "disabled"},
            {},
            ("FAILED", "DIS-3", "needs {{tasks.a.values.n}}, which was never set: a is disabled"),
        ),
        (
            [task("a-b"), task("z", "a-b", run_if="ALL_DONE", **notebook(x="{{tasks.`a-b`.values.n}}"))],
            {"a-b": "disabled"},
            {},
            ("FAILED", "COND-4", "needs {{tasks.`a-b`.values.n}}, which was never set: a-b is disabled"),
        ),
        (
            [task("z", timeout_seconds=5)],
            {"z": {"result": "timeout", "values": {"n": "x" * 50_000}}},
            {},
            ("TIMEDOUT", "RETRY-3", "timed out after 5s"),
        ),
        ([loop("z", "[]")], {}, {}, ("SUCCESS", "EACH-4", "has no inputs, which counts as a success")),
        ([loop("z", "[1]", concurrency=2)], {}, {}, ("SUCCESS", "EACH-3", "1 iteration succeeded")),
        ([loop("z", "[1, 2]")], {}, {}, ("SUCCESS", "EACH-3", "2 iterations succeeded, 1 at a time")),
        ([loop("z", "[1]")], {"z": "failure"}, {}, ("FAILED", "EACH-5", "iteration 0 of 1 did not succeed")),
        ([loop("z", "[1, 2]")], {"z": "failure"}, {}, ("FAILED", "EACH-5", "none of its 2 iterations succeeded")),
        (
            [loop("z", "[1, 2, 3]")],
            {"z[0]": "failure", "z[2]": "failure"},
            {},
            ("FAILED", "EACH-5", "iterations 0 and 2 of 3 did not succeed"),
        ),
        ([loop("z", "[1]")], {"z": "canceled"}, {}, ("CANCELED", "TIME-3", "was canceled")),
        ([loop("z", "[1]", timeout_seconds=5)], {"z": TEN}, {}, ("TIMEDOUT", "RETRY-3", "timed out after 5s")),
        (
            [loop("z", "[1]", nested={"max_retries": -1})],
            {"z": FOR_EVER},
            {},
            ("RUNNING", "RETRY-1", "an iteration never ends"),
        ),
        (
            [loop("z", "[1]")],
            {"z": TEN},
            {"cancel_run_at": 5},
            ("CANCELED", "TIME-4", "was canceled when the run was canceled at 5s"),
        ),
    ],
)
def test_a_tasks_reason(tasks, outcomes, more, expected):
    assert told(wouldrun.simulate(job(*tasks), outcomes, **more).tasks["z"]) == ("z", *expected)


@pytest.mark.parametrize(
    ("settings", "script", "first", "second"),
    [
        ({}, "success", ("SUCCESS", "EACH-3", "succeeded"), ("SUCCESS", "EACH-3", "succeeded")),
        (
            {},
            "canceled",
            ("CANCELED", "TIME-3", "was canceled, which is never retried"),
            ("UPSTREAM_CANCELED", "TIME-3", "the loop was canceled"),
        ),
        (
            {"timeout_seconds": 5},
            TEN,
            ("CANCELED", "RETRY-3", "was canceled when l timed out after 5s"),
            ("UPSTREAM_CANCELED", "RETRY-3", "had not started when l timed out after 5s"),
        ),
        (
            {"nested": {"max_retries": -1}},
            FOR_EVER,
            ("RUNNING", "RETRY-1", "never succeeds, and is retried without limit"),
            ("BLOCKED", "EACH-3", "no slot ever comes free"),
        ),
    ],
)
def test_an_iterations_reason(settings, script, first, second):
    run = wouldrun.simulate(job(loop("l", "[1, 2]", **settings)), {"l": script})
    assert list(map(told, run.tasks["l"].iterations)) == [("l_one", *first), ("l_one", *second)]


def test_what_a_repair_keeps_says_so():
    loaded = job(task("a"), loop("l", "[1, 2]", "a"))
    (repair,) = wouldrun.simulate(loaded, {"l[1]": "failure"}, repairs=[{}]).repairs
    assert told(repair.tasks["a"]) == ("a", "SUCCESS", "REPAIR-2", "is not part of this repair")
    assert told(repair.tasks["l"]) == ("l", "SUCCESS", "EACH-3", "2 iterations succeeded (1 kept from earlier)")
    assert told(repair.tasks["l"].iterations[0]) == ("l_one", "SUCCESS", "EACH-7", "succeeded earlier, and is kept")


@pytest.mark.parametrize(
    ("work", "caller", "script", "expected"),
    [
        ({}, {}, "success", ("SUCCESS", "RUNJOB-3", "its run of child ended SUCCESS")),
        (
            {},
            {"max_retries": 1},
            "failure",
            ("FAILED", "RUNJOB-3", "failed on both attempts: its run of child ended FAILED"),
        ),
        (
            {},
            {"timeout_seconds": 5},
            TEN,
            ("TIMEDOUT", "RUNJOB-3", "timed out after 5s: its run of child was canceled"),
        ),
        ({"max_retries": -1}, {}, FOR_EVER, ("RUNNING", "RUNJOB-3", "its run of child never ends")),
    ],
)
def test_a_callers_reason(work, caller, script, expected):
    loaded = family(top=definition(task("z", **caller, **calls("child"))), child=definition(task("work", **work)))
    assert told(wouldrun.simulate(loaded, {"z/work": script}).tasks["z"]) == ("z", *expected)


def test_a_stopped_child_run_blames_its_caller():
    loaded = family(top=definition(task("z", timeout_seconds=5, **calls("child"))), child=definition(task("work")))
    child = wouldrun.simulate(loaded, {"z/work": TEN}).tasks["z"].child
    assert (child.job, child.status, child.reason) == ("child", "CANCELED", "its calling task was stopped")


def test_a_run_without_end_names_the_task():
    run = wouldrun.simulate(job(task("a", max_retries=-1), task("b")), {"a": FOR_EVER})
    assert (run.status, run.rule, run.reason) == ("RUNNING", "RETRY-1", "a never ends, and the job has no timeout")


@pytest.mark.parametrize(
    ("tasks", "outcomes", "more", "rule", "words"),
    [
        (
            [task("a"), task("b"), task("z", "a")],
            {"a": "failure"},
            {"only": ["a+"]},
            "PART-3",
            "every selected task runs",
        ),
        ([task("a"), reads("a")], {"a": {"values": {"n": "x"}}}, {}, "COND-3", "may give false"),
        ([task("a"), reads("a")], {}, {}, "SCRIPT-1", "--branch z=false"),
        ([loop("z", "${var.x}")], {}, {}, "SCRIPT-2", "it has 1 iteration. Settle it with --iteration-count z=N"),
        ([task("z", run_job_task={"job_id": 1})], {}, {}, "SCRIPT-3", "is not in this source"),
        ([loop("z", "[]")], {"z": "failure"}, {}, "EACH-4", "has no effect"),
        ([loop("z", "[1, 2]")], {"z[0]": "failure"}, {}, "EACH-5a", "may be stopped"),
        ([task("z")], {"z": "timeout"}, {}, "RETRY-3", "would hang"),
        ([task("z")], {"z": "canceled"}, {}, "STATUS-3b", "may be FAILED"),
        (
            [task("z"), task("b", "z", disabled=True)],
            {"z": "failure"},
            {},
            "STATUS-4",
            "would be SUCCESS_WITH_FAILURES",
        ),
        ([task("f"), task("c"), task("z", "f", "c")], {"f": "failure", "c": "canceled"}, {}, "RUNIF-7", "first to end"),
        ([gate("g", "1", "EQUAL_TO", "1"), task("z", "g:true", "g:false")], {}, {}, "COND-6", "both outcomes"),
        (
            [gate("g", "1", "EQUAL_TO", "1"), task("a"), task("z", "a", "g:false", run_if="ALL_DONE")],
            {},
            {},
            "COND-5",
            "branch not taken",
        ),
        (
            [task("a"), task("d", disabled=True), task("z", "a", "d", run_if="AT_LEAST_ONE_FAILED")],
            {},
            {},
            "DIS-2a",
            "may be DISABLED",
        ),
    ],
)
def test_a_note_names_its_task_and_the_alternative(tasks, outcomes, more, rule, words):
    text = note(wouldrun.simulate(job(*tasks), outcomes, **more), rule)
    assert text.startswith("z: ")
    assert words in text


@pytest.mark.parametrize(
    ("tasks", "outcomes", "more"),
    [
        ([task("a"), task("z", "a")], {"a": TEN}, {"cancel_run_at": 5}),
        ([task("a"), task("z", "a")], {}, {"only": ["a+"]}),
        ([task("a"), task("b"), task("z", "a")], {}, {"only": ["a+"]}),
        ([loop("z", "[]")], {"z": "success"}, {}),
        ([loop("z", "[1, 2]"), task("a")], {"z[1]": "failure"}, {}),
    ],
)
def test_no_note_where_no_assumption_matters(tasks, outcomes, more):
    assert noted(wouldrun.simulate(job(*tasks), outcomes, **more)) == []
