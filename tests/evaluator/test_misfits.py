"""A script that does not fit its job is an error, with its line."""

import pytest

import wouldrun
from tests.support.jobs import calls, declared, definition, family, job, loop, notebook, task
from tests.support.shell import cli


@pytest.mark.parametrize(
    ("outcomes", "more", "message"),
    [
        ({"extrct": "failure"}, {}, "Did you mean 'extract'?"),
        ({"extract": "fial"}, {}, "not an outcome"),
        ({"extract": ["failure", "disabled"]}, {}, "cannot stand in a list"),
        ({"extract": {"reslt": "failure"}}, {}, "Did you mean 'result'?"),
        ({"extract": "true"}, {}, "not an If/else"),
        ({"extract[0]": "failure"}, {}, "not a For each"),
        ({"extract": {"iteration_count": 1}}, {}, "not a For each"),
        ({"l[0]": {"iteration_count": 1}}, {}, "not a For each"),
        ({"extract/x": "failure"}, {}, "not a Run Job"),
        ({"call/x": "failure"}, {}, "not in this source"),
        ({"extract": {"values": {"batchid": 1}}}, {}, "Did you mean 'batch_id'?"),
        ({"extract": {"unset": ["batchid"]}}, {}, "Did you mean 'batch_id'?"),
        ({"extract": {"values": {"a": 1}, "unset": ["a"]}}, {}, "both set and unset"),
        ({"l[2]": "failure"}, {}, "none is number 2"),
        ({"l[0]": "disabled"}, {}, "cannot be disabled"),
        ({"l": "failure", "l_one": "success"}, {}, "two results"),
        ({"l[0]": "failure", "l": {"iterations": {0: "success"}}}, {}, "two results"),
        ({}, {"parameters": {"dya": 1}}, "Did you mean 'day'?"),
        ({}, {"only": ["+l_one"]}, "Name 'l' instead"),
        ({}, {"rules": "observd"}, "Did you mean 'observed'?"),
        ({}, {"cancel_run_at": "soon"}, "must be a duration"),
        ({}, {"facts": {"extrct": {}}}, "Did you mean 'extract'?"),
    ],
)
def test_a_script_that_does_not_fit_is_an_error(outcomes, more, message):
    tasks = task("extract"), loop("l", "[1, 2]"), task("call", run_job_task={"job_id": 1})
    loaded = job(
        *tasks, task("b", "extract", **notebook(x="{{tasks.extract.values.batch_id}}")), parameters=declared(day="")
    )
    with pytest.raises(wouldrun.Error) as error:
        wouldrun.simulate(loaded, outcomes, **more)
    assert message in str(error.value)


FILE = """
version: 1
definition:
  max_concurrent_runs: ${var.n}
  tasks:
    - {task_key: load, max_retries: -1}
    - {task_key: l, for_each_task: {inputs: "[1]", task: {task_key: one}}}
    - {task_key: use, depends_on: [load], notebook_task: {base_parameters: {n: "{{tasks.load.values.rows}}"}}}
scenarios:
  - name: n
    expect: {run: SUCCESS}
    %s
"""


@pytest.mark.parametrize(
    ("lines", "line", "words"),
    [
        ("outcomes: {lod: failure}", 11, "has no task 'lod'"),
        ("outcomes: {load: 'true'}", 11, "not an If/else"),
        ("outcomes: {load: {values: {rowz: 1}}}", 11, "Did you mean 'rows'"),
        ("outcomes: {'l[1]': failure}", 11, "none is number 1"),
        ("parameters: {x: 1}", 9, "has no parameter 'x'"),
        ("only: [lod]", 9, "has no task 'lod'"),
        ("only: [one]", 9, "Name 'l' instead"),
        ("repairs: [{}]", 11, "the run succeeded"),
        ("repairs: [{}]; rules: observed", 11, "selects no task"),
        ("repairs: [{}]; outcomes: {load: failure}", 11, "never ends"),
        ("repairs: [{parameters: {x: 1}}]; outcomes: {use: failure}", 11, "has no parameter 'x'"),
        ("repairs: [{rerun_tasks: [lod]}]; outcomes: {use: failure}", 11, "has no task 'lod'"),
        ("repairs: [{rerun_tasks: [use, use]}]; outcomes: {use: failure}", 11, "'use' twice"),
        ("trigger_at: [0, 0]", 3, "max_concurrent_runs of job"),
    ],
)
def test_the_error_has_the_line(write, lines, line, words):
    result = cli("test", write("a.scenarios.yml", FILE % lines.replace("; ", "\n    ")))
    said = " ".join(result.output.split())
    assert f"a.scenarios.yml:{line}:" in said
    assert words in said


def in_a_loop():
    reader = task("use", "work", **notebook(x="{{tasks.work.values.rows}}", y="{{job.parameters.region}}", own=""))
    child = definition(task("work"), loop("inner", "[1]"), reader, parameters=declared(depth=""))
    return family(top=definition(loop("l", "[1, 2]", nested=calls("child"))), child=child)


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        ({"l/wrok": "failure"}, "job 'child' has no task 'wrok'. Did you mean 'work'?"),
        ({"l[1]/wrok": "failure"}, "job 'child' has no task 'wrok'"),
        ({"l[1]/work": {"values": {"rowz": 1}}}, "Did you mean 'rows'?"),
        ({"l/work[0]": "failure"}, "not a For each"),
        ({"l": {"duration": 5, "tasks": {"work": "failure"}}}, "Keep one"),
        ({"l": {"result": "failure", "tasks": {"work": "failure"}}}, "Keep one"),
    ],
)
def test_a_script_for_a_child_is_held_against_the_child(outcomes, message):
    with pytest.raises(wouldrun.Error) as error:
        wouldrun.simulate(in_a_loop(), outcomes)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("path", "ended"), [("l/inner_one", ["FAILED"] * 2), ("l[1]/inner_one", ["SUCCESS", "FAILED"])]
)
def test_a_childs_nested_task_can_be_named(path, ended):
    assert [each.status for each in wouldrun.simulate(in_a_loop(), {path: "failure"}).tasks["l"].iterations] == ended


@pytest.mark.parametrize("name", ["depth", "region", "own"])
def test_a_parameter_that_only_a_child_uses_may_be_given(name):
    run = wouldrun.simulate(in_a_loop(), parameters={name: "given"})
    assert run.tasks["l"].iterations[0].child.tasks["use"].parameters[name] == "given"


@pytest.mark.parametrize("order", [1, -1])
def test_a_loop_may_be_disabled_whatever_is_said_of_its_iterations(order):
    outcomes = dict([("l", "disabled"), ("l_one", "failure")][::order])
    assert wouldrun.simulate(job(loop("l", "[1]")), outcomes).tasks["l"].status == "DISABLED"
