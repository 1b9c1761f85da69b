"""Runs at the very edge of a rule: a limit that is just met, a stop that comes between two attempts."""

import json
import re
from contextlib import nullcontext

import pytest

import wouldrun
from tests.support.jobs import NOTEBOOK, calls, definition, family, gate, job, loop, note, notebook, task
from tests.support.shell import cli
from wouldrun.model import limits

TOLD = {"email_notifications": {"on_failure": ["x"]}}
LAST_ONLY = TOLD | {"notification_settings": {"alert_on_last_attempt": True}}


def calling_three_times():
    inner = definition(task("a"), task("b"))
    return family(
        parent=definition(loop("l", "[1, 2]", nested=calls("child")), loop("m", "[1]", nested=calls("child"))),
        child=inner,
    )


@pytest.mark.parametrize(
    ("limit", "needed", "words"),
    [("ITERATIONS", 3, "2 loop iterations"), ("CHILD_RUNS", 3, "2 child runs"), ("CHILD_TASK_RUNS", 6, "5 tasks")],
)
def test_a_limit_counts_the_whole_run_and_may_be_met(monkeypatch, limit, needed, words):
    monkeypatch.setattr(limits, limit, needed)
    assert wouldrun.simulate(calling_three_times()).status == "SUCCESS"
    monkeypatch.setattr(limits, limit, needed - 1)
    with pytest.raises(wouldrun.Error, match=f"limit of {words}"):
        wouldrun.simulate(calling_three_times())


@pytest.mark.parametrize(("size", "status"), [(5000, "SUCCESS"), (5001, "FAILED")])
def test_inputs_that_are_written_out_may_have_five_thousand_characters(size, status):
    inputs = "{{job.parameters.p}}".join(['["' + "x" * (size - 24), '"]'])
    assert len(inputs) == size
    assert wouldrun.simulate(job(loop("l", inputs), parameters=[{"name": "p", "default": ""}])).status == status


@pytest.mark.parametrize(
    ("settings", "cancel_at", "times"),
    [(LAST_ONLY, 30, [30]), (TOLD, 30, [10]), (LAST_ONLY, 65, [65]), (TOLD, 65, [10, 65]), (LAST_ONLY, None, [70])],
)
def test_a_task_that_is_stopped_between_attempts_alerts_once(settings, cancel_at, times):
    flaky = job(task("a", max_retries=1, min_retry_interval_millis=60_000, **settings))
    run = wouldrun.simulate(flaky, {"a": {"result": "failure", "duration": 10}}, cancel_run_at=cancel_at)
    assert [(each.event, each.at_seconds, each.count) for each in run.notifications] == [
        ("on_failure", at, 1) for at in times
    ]


@pytest.mark.parametrize("settings", [LAST_ONLY, TOLD])
def test_a_proof_counts_a_tasks_and_an_iterations_own_alert(settings):
    for each in (task("a", max_retries=1, **settings), loop("a", "[1, 2]", nested=settings)):
        assert wouldrun.prove(job(each), when={"tasks": {"a": "FAILED"}}, then={"alert": "sent"})


@pytest.mark.parametrize(("settings", "verdict"), [(LAST_ONLY, "proved"), (TOLD, "refuted")])
def test_a_retry_that_succeeds_has_alerted_unless_only_the_last_attempt_does(settings, verdict):
    proof = wouldrun.prove(
        job(task("a", max_retries=1, **settings)), when={"tasks": {"a": "SUCCESS"}}, then={"alert": "none"}
    )
    assert proof.verdict == verdict


def test_a_task_with_no_script_has_one_attempt_that_takes_no_time():
    run = wouldrun.simulate(job(task("a"), task("b", "a")), {"a": {"duration": 5}})
    assert [(each.status, each.start_ms, each.end_ms) for each in run.tasks["b"].history] == [("SUCCESS", 5000, 5000)]


def test_the_untimed_tasks_are_those_that_work_for_no_known_time():
    tasks = [
        task("plain"),
        task("scripted"),
        task("known"),
        task("hung", timeout_seconds=5),
        task("failing"),
        task("idle", "hung"),
    ]
    outcomes = {"scripted": {"duration": 1}, "hung": "timeout", "failing": "failure"}
    assert wouldrun.simulate(job(*tasks), outcomes, facts={"known": {"duration": 1}}).untimed == ["plain", "failing"]


def test_a_worst_case_rests_on_max_duration_unless_a_timeout_is_no_longer():
    tasks = [task(f"t{limit}", timeout_seconds=limit) for limit in (0, 9, 10, 11)]
    run = wouldrun.simulate(job(*tasks, task("free")), facts={each["task_key"]: {"max_duration": 10} for each in tasks})
    assert run.by_max_duration == ["t0", "t11"]


def test_a_task_outlasts_its_worst_case_by_its_own_time_and_not_by_when_it_ends():
    chain, facts = job(task("a"), task("b", "a")), {"b": {"max_duration": 10}}
    notes = [
        note(wouldrun.simulate(chain, {"a": {"duration": 50}, "b": {"duration": each}}, facts=facts), "SCRIPT-4")
        for each in (10, 11)
    ]
    assert list(map(bool, notes)) == [False, True]


def test_a_call_can_fail_by_itself_before_the_attempt_that_runs_the_child():
    parent = definition(task("call", max_retries=2, timeout_seconds=20, **calls("child")))
    script = {"result": ["failure", "failure", "success"], "tasks": {"work": {"duration": 7}}}
    loaded = family(parent=parent, child=definition(task("work")))
    ended = wouldrun.simulate(loaded, {"call": script}).tasks["call"]
    assert [(each.status, each.end_ms) for each in ended.history] == [("FAILED", 0), ("FAILED", 0), ("SUCCESS", 7000)]
    ended = wouldrun.simulate(loaded, {"call": script | {"result": ["failure", "success"], "duration": 30}}).tasks[
        "call"
    ]
    assert (ended.status, ended.end_seconds, ended.child) == ("TIMEDOUT", 20, None)


@pytest.mark.parametrize(("cancel_at", "status", "attempts"), [(10, "SUCCESS", 2), (9, "CANCELED", 1)])
def test_a_retry_may_begin_on_the_stop_if_it_takes_no_time(cancel_at, status, attempts):
    flaky = job(task("a", max_retries=1, min_retry_interval_millis=10_000))
    ended = wouldrun.simulate(flaky, {"a": ["failure", "success"]}, cancel_run_at=cancel_at).tasks["a"]
    assert (ended.status, ended.attempts) == (status, attempts)


@pytest.mark.parametrize(("cancel_at", "attempts"), [("30s", 3), ("30001ms", 4), ("1ms", 1)])
def test_endless_retries_are_counted_up_to_the_stop(cancel_at, attempts):
    run = wouldrun.simulate(
        job(task("a", max_retries=-1)), {"a": {"result": "failure", "duration": 10}}, cancel_run_at=cancel_at
    )
    assert (run.tasks["a"].status, run.tasks["a"].attempts) == ("CANCELED", attempts)


@pytest.mark.parametrize(("outcome", "status", "took"), [("failure", "FAILED", 0), ("timeout", "TIMEDOUT", 9)])
def test_a_task_of_a_continuous_job_keeps_its_timeout_and_is_not_retried(outcome, status, took):
    settings = {"max_retries": 3, "retry_on_timeout": True, "timeout_seconds": 9}
    ended = wouldrun.simulate(
        job(task("a", **settings), continuous={"pause_status": "UNPAUSED"}), {"a": outcome}
    ).tasks["a"]
    assert (ended.status, ended.attempts, ended.end_seconds, ended.worst_case_seconds) == (status, 1, took, 9)


def test_the_worst_case_says_what_it_would_be_if_serverless_added_a_retry():
    serverless = job(
        task("a", max_retries=2, timeout_seconds=60, **NOTEBOOK), task("b", "a", max_retries=1, timeout_seconds=60)
    )
    answer = wouldrun.duration(serverless, rules="observed")
    assert answer.worst_case_seconds == (3 + 2) * 60
    assert "the worst case is 6m" in " ".join(each.message for each in answer.notes)


def test_nothing_starts_or_is_repaired_below_a_loop_that_never_ends():
    endless = job(loop("l", "[1, 2]", nested={"max_retries": -1}), task("b", "l"), task("c", "b"), task("bad"))
    run = wouldrun.simulate(endless, {"l": "failure", "bad": "failure"})
    assert (run.status, run.repair_set, run.tasks["l"].end_ms, run.tasks["c"].status) == (
        "RUNNING",
        [],
        None,
        "BLOCKED",
    )


def test_repairs_are_counted_from_one_and_keep_a_branch():
    tasks = [gate("g", "1", "EQUAL_TO", "1"), task("a", "g:true", **notebook(count="{{job.repair_count}}"))]
    run = wouldrun.simulate(job(*tasks), {"a": "failure"}, repairs=[{"outcomes": {"a": "failure"}}, {}])
    assert [(each.tasks["a"].parameters["count"], each.tasks["g"].branch) for each in run.repairs] == [
        ("1", "true"),
        ("2", "true"),
    ]


def test_after_a_repair_a_task_that_stayed_skipped_is_named_for_the_runs_status():
    chain = job(task("a"), task("b", "a"), task("c", "b", run_if="ALL_DONE"))
    (repair,) = wouldrun.simulate(chain, {"a": "failure"}, repairs=[{"rerun_tasks": ["a"]}]).repairs
    assert (repair.status, re.findall(r"\b[bc]\b", repair.reason)) == ("SUCCESS_WITH_FAILURES", ["b"])


def on_mode(key, word, *after):
    return gate(key, "{{tasks.a.values.mode}}", "EQUAL_TO", word, "a", *after)


@pytest.mark.parametrize(("forced", "guessed"), [(True, "false"), (False, "true")])
def test_a_guess_goes_with_a_branch_that_was_forced(forced, guessed):
    run = wouldrun.simulate(job(task("a"), on_mode("b", "full"), on_mode("c", "delta")), {"b": {"branch": forced}})
    assert (run.tasks["c"].branch, "leaves only false" in note(run, "SCRIPT-1")) == (guessed, forced)
    assert str(forced).lower() in run.tasks["b"].reason


def test_an_unknown_of_one_child_run_says_nothing_of_anothers():
    child = definition(
        task("a"),
        on_mode("b", "full"),
        gate("c", "{{job.parameters.p}}", "EQUAL_TO", "1"),
        parameters=[{"name": "p", "default": "{{job.run_id}}"}],
    )
    loaded = family(parent=definition(task("one", **calls("child")), task("two", "one", **calls("child"))), child=child)
    second = wouldrun.simulate(loaded, {"one/b": "false", "one/c": "false"}).tasks["two"].child
    assert (second.tasks["b"].branch, second.tasks["c"].branch) == ("true", "true")


def test_iterations_that_set_no_value_are_noted_by_loop_and_key():
    reading = job(loop("l", "[1, 2]"), task("b", "l", **notebook(all="{{tasks.l_one.values.n}}")))
    run = wouldrun.simulate(reading, {"l[0]": {"values": {"n": 4}}})
    assert json.loads(run.tasks["b"].parameters["all"]) == [4, None]
    assert note(run, "PARAM-4").startswith("l: an iteration with no scripted 'n'")


def test_a_task_takes_the_jobs_parameters_only_if_its_type_does():
    script = {"spark_python_task": {"python_file": "/f.py", "parameters": ["x"]}}
    pipeline = {"pipeline_task": {"pipeline_id": "p"}}
    run = wouldrun.simulate(job(task("a", **script), task("b", **pipeline), parameters=[{"name": "p", "default": "1"}]))
    assert (run.tasks["a"].parameters, run.tasks["b"].parameters) == (["x"], {})


@pytest.mark.parametrize("order", [("one", "two"), ("two", "one")])
def test_the_iterations_of_one_loop_call_in_their_order(order):
    tasks = [loop(key, "[1, 2, 3]", concurrency=3, nested=calls("child")) for key in order]
    loaded = family(parent=definition(*tasks), child=definition(task("work")))
    run = wouldrun.simulate(loaded, facts={"one/work": {"duration": 10}})
    assert [each.end_seconds for key in ("one", "two") for each in run.tasks[key].iterations] == [
        10,
        20,
        30,
        40,
        50,
        60,
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("outcomes: {nobody: failure}", "no task 'nobody'"),
        ("parameters: {nobody: 1}", "no parameter 'nobody'"),
        ("only: [nobody]", "no task 'nobody'"),
        ("only: [l_one]", "nested in a For each"),
    ],
)
def test_a_misfit_in_a_file_has_its_line(write, line, message):
    source = json.dumps(definition(task("a"), loop("l", "[1]")))
    name = write(
        "j.scenarios.yml",
        f"version: 1\ndefinition: {source}\nscenarios:\n  - name: s\n    {line}\n    expect: {{run: SUCCESS}}\n",
    )
    result = cli("test", name)
    assert message in result.output
    assert re.search(r"j\.scenarios\.yml:[45]:", result.output)


@pytest.mark.parametrize(
    ("outcomes", "refused"),
    [
        ({"a": {"values": {"alert_stat": 1}}}, True),
        ({"a": {"values": {"batchid": 1}}}, True),
        ({"b": {"values": {"batchid": 1}}}, False),
        ({"a": {"values": {"batch": 1}}}, True),
        ({"a": {"values": {"bat": 1}}}, False),
    ],
)
def test_a_value_is_refused_only_as_a_near_miss_of_one_that_is_read_from_that_task(outcomes, refused):
    reads = notebook(x="{{tasks.a.output.alert_state}}", y="{{tasks.a.values.batch_id}}")
    loaded = job(task("a"), task("b", "a", **reads))
    with pytest.raises(wouldrun.Error, match="Did you mean") if refused else nullcontext():
        assert wouldrun.simulate(loaded, outcomes).status == "SUCCESS"
