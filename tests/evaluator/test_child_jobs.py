"""Run Job tasks."""

import pytest

import wouldrun
from tests.support.jobs import calls, declared, definition, family, gate, job, loop, note, notebook, noted, task

WORK = task("work", timeout_seconds=100)
TEN = {"work": {"duration": 10}}


def run_parent(script, *tasks, child=(WORK,), facts=None, parent=None, **settings):
    loaded = family(
        parent=definition(*(tasks or [task("call", **calls("child"))]), **(parent or {})),
        child=definition(*child, **settings),
    )
    return wouldrun.simulate(loaded, script, facts=facts)


@pytest.mark.parametrize(
    ("script", "settings", "child", "caller", "assumed"),
    [
        ({}, {}, "SUCCESS", "SUCCESS", False),
        ({"call/work": "failure"}, {}, "SUCCESS_WITH_FAILURES", "SUCCESS", False),
        ({"call/tidy": "failure"}, {}, "FAILED", "FAILED", False),
        ({"call/tidy": "canceled"}, {}, "CANCELED", "FAILED", True),
        ({"call/tidy": "disabled", "call/work": "disabled"}, {}, "SKIPPED", "FAILED", True),
        ({"call/work": {"duration": 9}}, {"timeout_seconds": 5}, "TIMEDOUT", "FAILED", True),
    ],
)
def test_the_childs_status_decides_the_callers(script, settings, child, caller, assumed):
    run = run_parent(script, child=(WORK, task("tidy", "work", run_if="ALL_DONE")), **settings)
    ended = run.tasks["call"]
    assert (ended.child.status, ended.status, run.status, ended.rule) == (child, caller, caller, "RUNJOB-3")
    assert ended.reason == f"its run of child ended {child}" + ", which counts as a success" * ("WITH" in child)
    assert bool(note(run, "RUNJOB-3a")) == assumed


def test_a_child_is_on_the_parents_clock_and_has_its_own_timeout():
    run = run_parent(
        {"a": {"duration": 50}, "call": {"tasks": TEN}},
        task("a"),
        task("call", "a", **calls("child")),
        timeout_seconds=20,
    )
    child = run.tasks["call"].child
    assert (child.status, child.duration_seconds, child.tasks["work"].start_seconds, run.duration_seconds) == (
        "SUCCESS",
        10,
        50,
        60,
    )


def test_parameters_flow_down_and_task_values_do_not():
    child = [task("work", **notebook(v="{{tasks.a.values.n}}", how="{{job.trigger.type}}", name="{{job.name}}"))]
    call = task("call", "a", **calls("child", env="task", n="{{tasks.a.values.n}}"))
    settings = {"parameters": declared(env="child", n="0", own="kept"), "name": "the child"}
    run = run_parent(
        {"a": {"values": {"n": 4}}},
        task("a"),
        call,
        child=child,
        parent={"parameters": declared(env="parent")},
        **settings,
    )
    assert run.tasks["call"].child.tasks["work"].parameters == {
        "v": "{{tasks.a.values.n}}",
        "how": "run_job_task",
        "name": "the child",
        "env": "parent",
        "n": "4",
        "own": "kept",
    }


def test_a_loop_passes_its_input_to_each_child():
    child = [gate("g", "{{job.parameters.n}}", "GREATER_THAN", "1")]
    run = run_parent(
        {}, loop("l", "[1, 2]", nested=calls("child", n="{{input}}")), child=child, parameters=declared(n="0")
    )
    assert [each.child.tasks["g"].branch for each in run.tasks["l"].iterations] == ["false", "true"]


def test_a_note_in_a_child_names_its_path():
    run = run_parent({}, child=[gate("g", "{{job.run_id}}", "EQUAL_TO", "1")])
    assert "--branch call/g=false" in note(run, "SCRIPT-1")


def test_each_retry_starts_a_new_child_run():
    call = task("call", max_retries=2, min_retry_interval_millis=30_000, **calls("child"))
    run = run_parent({"call/work": {"result": "failure", "duration": 10}}, call)
    assert (run.tasks["call"].attempts, run.duration_seconds) == (3, 70)
    assert run.tasks["call"].reason == "failed on all 3 attempts: its run of child ended FAILED"


@pytest.mark.parametrize(
    ("settings", "parent", "status"),
    [({"timeout_seconds": 5}, {}, "TIMEDOUT"), ({}, {"timeout_seconds": 5}, "CANCELED")],
)
def test_stopping_the_caller_cancels_the_child(settings, parent, status):
    ended = run_parent({"call": {"tasks": TEN}}, task("call", **settings, **calls("child")), parent=parent).tasks[
        "call"
    ]
    assert (ended.status, ended.end_seconds, ended.child.status, ended.child.tasks["work"].status) == (
        status,
        5,
        "CANCELED",
        "CANCELED",
    )


def test_a_child_without_end_holds_its_caller():
    run = run_parent({"call/work": "failure"}, child=[task("work", max_retries=-1)])
    assert (run.status, run.tasks["call"].status, run.tasks["call"].reason) == (
        "RUNNING",
        "RUNNING",
        "its run of child never ends",
    )


@pytest.mark.parametrize(
    ("script", "facts", "seconds"),
    [({"call": "failure"}, None, 0), ({"call": {"duration": 7}}, None, 7), ({}, {"call": {"duration": 8}}, 8)],
)
def test_a_result_or_a_duration_replaces_the_child_run(script, facts, seconds):
    run = run_parent(script, facts=facts)
    assert (run.tasks["call"].child, run.duration_seconds, note(run, "SCRIPT-3")) == (None, seconds, "")
    with pytest.raises(wouldrun.Error, match="Keep one"):
        run_parent({"call": "failure", "call/work": "failure"})


def test_a_child_that_cannot_be_played_is_a_plain_task():
    absent = job(task("call", run_job_task={"job_id": 5}))
    assert "not in this source" in note(wouldrun.simulate(absent), "SCRIPT-3")
    assert wouldrun.simulate(absent, {"call": "success"}).notes == []
    assert "cannot be evaluated" in note(run_parent({}, child=[task("work", "work")]), "SCRIPT-3")


TWO = task("b", **calls("child")), task("a", **calls("child"))


def ends(run):
    return {key: (each.status, each.end_seconds) for key, each in run.tasks.items()}


@pytest.mark.parametrize(
    ("settings", "second"),
    [
        ({}, ("SUCCESS", 20)),
        ({"max_concurrent_runs": 2}, ("SUCCESS", 10)),
        ({"queue": {"enabled": False}}, ("FAILED", 0)),
    ],
)
def test_calls_that_tie_go_by_key(settings, second):
    run = run_parent({}, *TWO, facts=TEN, **settings)
    assert ends(run) == {"a": ("SUCCESS", 10), "b": second}
    assert ("after 10s in its queue" in run.tasks["b"].reason) == (not settings)
    assert (run.tasks["b"].rule == "RUNJOB-4") == ("queue" in settings) == bool(note(run, "RUNJOB-3a"))


def test_waiting_counts_against_the_callers_timeout():
    run = run_parent({}, TWO[0] | {"timeout_seconds": 4}, TWO[1], facts=TEN)
    assert ends(run)["b"] == ("TIMEDOUT", 4)
    assert run.tasks["b"].reason == "timed out after 4s: child was still queued"


def test_a_skipped_call_can_succeed_on_a_retry():
    retried = TWO[0] | {"max_retries": 5, "min_retry_interval_millis": 4000}
    run = run_parent({}, retried, TWO[1], facts=TEN, queue={"enabled": False})
    assert (ends(run)["b"], run.tasks["b"].attempts) == (("SUCCESS", 22), 4)


def test_contested_attempts_are_played_only_so_far():
    run = run_parent({}, TWO[0] | {"max_retries": 10**6}, TWO[1], facts=TEN, queue={"enabled": False})
    assert (run.tasks["b"].attempts, "first 100" in note(run, "RUNJOB-4")) == (10**6 + 1, True)


def test_a_duration_that_skips_the_queue_is_noted():
    assert noted(run_parent({"a": {"duration": 5}}, *TWO)) == ["RUNJOB-4"]
    assert noted(run_parent({"a": "success"}, *TWO)) == []


def each_call(concurrency, count=4, **nested):
    return loop("l", str(list(range(count))), concurrency=concurrency, nested=calls("child") | nested)


@pytest.mark.parametrize(
    ("tasks", "settings", "seconds"),
    [
        ([task("a", **calls("child"))], {}, 100),
        ([task("a", **calls("child"))], {"timeout_seconds": 40}, 40),
        ([task("a", timeout_seconds=30, max_retries=1, **calls("child"))], {}, 60),
        ([TWO[0], task("a", "b", **calls("child"))], {}, 200),
        (TWO, {}, 200),
        (TWO, {"max_concurrent_runs": 2}, 100),
        (TWO, {"queue": {"enabled": False}}, 100),
        (TWO, {"max_concurrent_runs": "${var.n}"}, None),
        ([each_call(4)], {}, 400),
        ([each_call(4)], {"max_concurrent_runs": 2}, 200),
        ([each_call(2)], {"max_concurrent_runs": 4}, 200),
        ([each_call(4)], {"queue": {"enabled": False}}, 100),
        ([each_call(4, timeout_seconds=150)], {}, 150),
        ([each_call(4, max_retries=1)], {"max_concurrent_runs": 2}, 500),
        ([each_call(2, 2), task("a", **calls("child"))], {}, 300),
    ],
)
def test_a_callers_worst_case_takes_in_the_child_and_its_queue(tasks, settings, seconds):
    script = {each["task_key"]: "success" for each in tasks}
    assert run_parent(script, *tasks, **settings).worst_case_seconds == seconds


def test_calls_compete_for_a_grandchild():
    middle = definition(task("call", **calls("child")), max_concurrent_runs=2)
    loaded = family(
        top=definition(task("a", **calls("middle")), task("b", **calls("middle"))),
        middle=middle,
        child=definition(WORK),
    )
    run = wouldrun.simulate(loaded, facts={"work": {"duration": 100}})
    assert (ends(run), run.worst_case_seconds) == ({"a": ("SUCCESS", 100), "b": ("SUCCESS", 200)}, 200)


def test_a_childs_worst_case_goes_by_the_parameters_passed_and_its_disabled_tasks():
    child = [loop("l", "{{job.parameters.p}}", nested={"timeout_seconds": 10}), task("off", "l", disabled=True)]
    run = run_parent({}, task("a", **calls("child", p="[1, 2, 3]")), child=child, parameters=declared(p="[1]"))
    assert run.worst_case_seconds == 30


@pytest.mark.parametrize(("timeout", "status", "end"), [(50, "SUCCESS", 15), (3, "TIMEDOUT", 8)])
def test_a_callers_timeout_counts_from_its_own_start(timeout, status, end):
    tasks = task("first"), task("call", "first", timeout_seconds=timeout, **calls("child"))
    ended = run_parent({"first": {"duration": 5}, "call": {"tasks": TEN}}, *tasks).tasks["call"]
    assert (ended.status, ended.end_seconds) == (status, end)


NO_QUEUE = {"queue": {"enabled": False}}
RETRIED = {"max_retries": 1, "min_retry_interval_millis": 20_000}


def test_a_skipped_call_is_not_retried_after_the_job_timeout():
    tasks = task("a", **calls("child")), task("b", **calls("child"), **RETRIED)
    run = run_parent({"a": {"tasks": TEN}}, *tasks, parent={"timeout_seconds": 15}, **NO_QUEUE)
    assert (run.status, run.tasks["b"].status, run.tasks["b"].attempts) == ("TIMEDOUT", "CANCELED", 1)


def test_a_call_below_is_skipped_for_a_call_above_and_succeeds_on_its_retry():
    loaded = family(
        top=definition(task("a", **calls("child")), task("b", **calls("middle"))),
        middle=definition(task("inner", **calls("child"), **RETRIED)),
        child=definition(WORK, **NO_QUEUE),
    )
    inner = wouldrun.simulate(loaded, {"a": {"tasks": TEN}}).tasks["b"].child.tasks["inner"]
    assert (inner.status, inner.attempts, inner.end_seconds) == ("SUCCESS", 2, 20)


def test_a_tie_across_levels_goes_by_the_topmost_key_and_counts_in_each_worst_case():
    loaded = family(
        top=definition(task("b", **calls("child")), task("a", **calls("middle"))),
        middle=definition(task("z", **calls("child"))),
        child=definition(WORK),
    )
    run = wouldrun.simulate(loaded, {"b": {"tasks": TEN}, "a/z": {"tasks": TEN}})
    assert [run.tasks[key].end_seconds for key in "ab"] == [10, 20]
    assert run.tasks["a"].child.tasks["z"].worst_case_seconds == 200
