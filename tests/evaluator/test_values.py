"""If/else tasks, parameters, references and task values."""

import pytest

import wouldrun
from tests.support.jobs import declared, gate, job, loop, note, notebook, noted, statuses, task

VALUE = "{{tasks.a.values.n}}"


@pytest.mark.parametrize(
    ("left", "op", "right", "branch"),
    [
        ("12.0", "EQUAL_TO", "12", "false"),
        ("12.0", "NOT_EQUAL", "12", "true"),
        ("12.0", "GREATER_THAN_OR_EQUAL", "12", "true"),
        ("12.0", "GREATER_THAN", "12", "false"),
        ("12.0", "LESS_THAN", "12", "false"),
        ("9", "LESS_THAN", "10", "true"),
        ("-1e3", "LESS_THAN_OR_EQUAL", ".5", "true"),
        ("9007199254740993", "GREATER_THAN", "9007199254740992", "true"),
        ("a", "EQUAL_TO", "A", "false"),
        ("a ", "EQUAL_TO", "a", "false"),
        ("", "EQUAL_TO", "", "true"),
        ("many", "GREATER_THAN", "1", None),
        ("1", "LESS_THAN", "", None),
        ("nan", "LESS_THAN", "1", None),
    ],
)
def test_comparisons(left, op, right, branch):
    run = wouldrun.simulate(job(gate("g", left, op, right)))
    ended = run.tasks["g"]
    assert (ended.branch, ended.status, ended.attempts) == (branch, "SUCCESS" if branch else "FAILED", 1)
    assert (ended.rule, bool(note(run, "COND-3"))) == (("COND-1", False) if branch else ("COND-3", True))


def on_value(script, op="EQUAL_TO", right="1", **more):
    tasks = (
        task("a"),
        gate("g", VALUE, op, right, "a", run_if="ALL_DONE"),
        task("yes", "g:true"),
        task("no", "g:false"),
    )
    return wouldrun.simulate(job(*tasks), {"a": script} | more)


@pytest.mark.parametrize(
    ("value", "right", "reason"),
    [(1, "1", '"1" == "1" is true, compared as text'), (True, "true", '"true" == "true" is true, compared as text')],
)
def test_a_reason_shows_the_operands(value, right, reason):
    assert on_value({"values": {"n": value}}, right=right).tasks["g"].reason == reason
    assert on_value({"values": {"n": 3}}, "GREATER_THAN").tasks["g"].reason == "3 > 1 is true"


@pytest.mark.parametrize("value", [[1], {"a": 1}, None])
def test_a_value_that_is_no_scalar_fails_the_condition(value):
    run = on_value({"values": {"n": value}})
    assert (run.tasks["g"].status, run.tasks["g"].rule, run.tasks["no"].status) == (
        "FAILED",
        "COND-1",
        "UPSTREAM_FAILED",
    )


def test_an_unknown_operand_is_taken_as_true_and_noted():
    run = on_value("success")
    assert (run.tasks["g"].branch, run.tasks["g"].reason) == ("true", f"taken as true: {VALUE} is unknown")
    assert "--branch g=false" in note(run, "SCRIPT-1")
    assert on_value("success", g="false").notes == []
    assert on_value("success", "LESS_THAN", "few").tasks["g"].status == "FAILED"


def test_a_branch_settles_only_the_comparison():
    assert on_value({"values": {"n": 1}}, g="false").tasks["no"].status == "SUCCESS"
    ended = on_value("failure", g="true").tasks["g"]
    assert (ended.status, ended.rule, ended.reason) == (
        "FAILED",
        "COND-4",
        f"needs {VALUE}, which was never set: a failed",
    )
    assert on_value("disabled", g="true").tasks["g"].rule == "DIS-3"


def test_a_condition_can_be_scripted_to_fail():
    assert statuses(on_value("success", g="failure")) == {
        "a": "SUCCESS",
        "g": "FAILED",
        "yes": "UPSTREAM_FAILED",
        "no": "UPSTREAM_FAILED",
    }
    assert on_value({"values": {"n": 2}}, g="success").tasks["g"].branch == "false"


def test_a_missing_value_fails_its_reader_once_and_at_once():
    reader = task("b", "a", max_retries=3, **notebook(n=VALUE))
    ended = wouldrun.simulate(
        job(task("a"), reader), {"a": {"unset": ["n"], "duration": 5}, "b": {"duration": 9}}
    ).tasks["b"]
    assert (ended.status, ended.attempts, ended.start_seconds, ended.end_seconds) == ("FAILED", 1, 5, 5)
    assert "a succeeded without setting it" in ended.reason


@pytest.mark.parametrize(("size", "status"), [(48 * 1024 - 2, "SUCCESS"), (48 * 1024 - 1, "FAILED")])
def test_a_value_past_48_kib_fails_its_setter(size, status):
    run = on_value({"values": {"n": "x" * size}})
    assert (run.tasks["a"].status, run.tasks["g"].status) == (status, status)
    assert (run.tasks["a"].rule == "PARAM-3") == (status == "FAILED")


def received(settings, script=None, **more):
    upstream = task("a", max_retries=1), loop("l", "[1, 2, 3]")
    loaded = job(
        *upstream,
        task("b", "a", "l", run_if="ALL_DONE", **settings),
        parameters=declared(env="prod", who="{{job.name}}"),
    )
    return wouldrun.simulate(loaded, script, **more).tasks["b"].parameters


PUSHED = {"env": "prod", "who": "job"}


@pytest.mark.parametrize(
    ("settings", "parameters"),
    [
        (notebook(env="dev", own="1"), PUSHED | {"own": "1"}),
        ({"python_wheel_task": {"named_parameters": {"own": "1"}}}, PUSHED | {"own": "1"}),
        ({"python_wheel_task": {"parameters": ["{{job.parameters.env}}"]}}, ["prod"]),
        ({"python_wheel_task": {}}, {}),
        ({"sql_task": {"query": {}}}, PUSHED),
        ({"sql_task": {"file": {}}}, PUSHED),
        ({"sql_task": {"alert": {}}}, {}),
        ({"run_job_task": {"job_id": 1, "job_parameters": {"env": "dev"}}}, PUSHED),
        ({"spark_python_task": {"parameters": ["-v", 1.50]}}, ["-v", "1.5"]),
        ({"spark_jar_task": {}}, {}),
    ],
)
def test_job_parameters_reach_tasks_with_keys(settings, parameters):
    assert received(settings) == parameters


@pytest.mark.parametrize(
    ("reference", "script", "text"),
    [
        ("{{ job.parameters.env }}-{{job.name}}", None, "prod-job"),
        ("{{task.name}} {{task_key}} {{task.notebook_path}}", None, "b b /n"),
        ("{{task.execution_count}} {{task_retry_count}} {{job.repair_count}}", None, "1 0 0"),
        ("{{tasks.a.result_state}} [{{tasks.a.error_code}}]", None, "success []"),
        ("{{tasks.a.result_state}} {{tasks.a.execution_count}}", {"a": "failure"}, "failed 2"),
        ("{{tasks.`a`.values.n}}", {"a": {"values": {"n": {"k": [1, "x"]}}}}, '{"k":[1,"x"]}'),
        ("{{tasks.a.output.first_row.n}}", {"a": {"values": {"output.rows": [{"n": 1}, {"n": 2}]}}}, "1"),
        ("{{tasks.a.output.first_row}}", {"a": {"values": {"rows": [{"n": 1}]}}}, '{"n":1}'),
        ("{{tasks.l_one.values.n}}", {"l[0]": {"values": {"n": 1}}, "l[2]": {"values": {"n": 3}}}, "[1,null,3]"),
        ("{{tasks.l_one.values.n}}", {"l": {"values": {"n": 1}}, "l[1]": {"unset": ["n"]}}, "[1,null,1]"),
        ("{{tasks.a.error_code}}", {"a": "failure"}, None),
        ("{{tasks.a.values.n}} {{tasks.l_one.values.n}} {{tasks.a.output.first_row.n}}", None, None),
        ("{{tasks.l_one.result_state}} {{job.run_id}} {{job.trigger.type}} {{nonsense}} {{a b}} {x}", None, None),
    ],
)
def test_references_resolve_or_stay_as_text(reference, script, text):
    assert received(notebook(x=reference), script)["x"] == (text or reference)


@pytest.mark.parametrize(
    ("reference", "script"),
    [
        ("{{tasks.a.output.first_row.n}}", {"a": {"values": {"output.rows": []}}}),
        ("{{tasks.a.output.first_row.n}}", {"a": {"values": {"output.rows": [{"m": 1}]}}}),
        ("{{tasks.a.output.first_row.n}}", {"a": {"values": {"output.rows": [1]}}}),
        ("{{tasks.l_one.values.n}}", {"l[1]": "failure"}),
        ("{{tasks.l_one.values.n}}", {"l": {"values": {"n": "x" * 20_000}}}),
    ],
)
def test_a_part_of_an_output_can_be_missing(reference, script):
    reader = task("b", "a", "l", run_if="ALL_DONE", **notebook(x=reference))
    assert wouldrun.simulate(job(task("a"), loop("l", "[1, 2, 3]"), reader), script).tasks["b"].rule == "COND-4"


def test_iterations_with_no_scripted_value_are_noted():
    loaded = job(loop("l", "[1, 2]"), task("b", "l", **notebook(x="{{tasks.l_one.values.n}}")))
    assert noted(wouldrun.simulate(loaded, {"l[0]": {"values": {"n": 1}}})) == ["PARAM-4"]
    assert noted(wouldrun.simulate(loaded, {"l": {"values": {"n": 1}}})) == []


def test_a_run_parameter_overrides_a_task_parameter_that_the_job_does_not_declare():
    assert received(notebook(own="1"), parameters={"own": 2, "env": "qa"}) == {"own": "2", "env": "qa", "who": "job"}


def test_a_value_that_only_code_reads_may_be_scripted():
    assert on_value({"values": {"n": 1, "other_thing": 2, "n1": 3}}).status == "SUCCESS"


def test_a_misspelt_value_is_caught_whatever_its_name():
    loaded = job(task("a"), task("b", "a", **notebook(x="{{tasks.a.values.row_count}}{{tasks.a.output.first_row.n}}")))
    with pytest.raises(wouldrun.Error, match="Did you mean 'row_count'"):
        wouldrun.simulate(loaded, {"a": {"values": {"row_cont": 1}}})
    assert wouldrun.simulate(loaded, {"a": {"values": {"output.first_row": {"n": 1}}}}).status == "SUCCESS"


@pytest.mark.parametrize(("size", "rule"), [(49_344, "RUNIF-4"), (49_345, "COND-4")])
def test_the_values_of_all_iterations_have_a_limit_together(size, rule):
    loaded = job(loop("l", "[1, 2]"), task("b", "l", **notebook(x="{{tasks.l_one.values.n}}")))
    brackets_and_quotes = len('["",""]')
    outcomes = {
        "l[0]": {"values": {"n": "x" * 25_000}},
        "l[1]": {"values": {"n": "x" * (size - 25_000 - brackets_and_quotes)}},
    }
    assert wouldrun.simulate(loaded, outcomes).tasks["b"].rule == rule


def test_a_relative_notebook_path_is_unknown_until_it_is_deployed():
    settings = {"notebook_task": {"notebook_path": "../n.py", "base_parameters": {"x": "{{task.notebook_path}}"}}}
    assert received(settings)["x"] == "{{task.notebook_path}}"


def test_a_parameter_that_holds_an_unknown_reference_leaves_a_condition_open():
    loaded = job(gate("g", "{{job.parameters.p}}", "EQUAL_TO", "1"), parameters=declared(p="{{job.run_id}}"))
    assert noted(wouldrun.simulate(loaded)) == ["SCRIPT-1"]
    assert noted(wouldrun.simulate(loaded, parameters={"p": "{{job.id}}"})) == ["SCRIPT-1"]
    assert noted(wouldrun.simulate(loaded, parameters={"p": "{{no such thing}}"})) == []
