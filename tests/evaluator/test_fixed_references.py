"""References that are known before the run serve in conditions, loops and calls, and in their worst cases."""

import pytest

import wouldrun
from tests.support.jobs import calls, declared, definition, family, gate, job, loop, task

TEN = {"timeout_seconds": 10}
CHILD = definition(loop("l", "{{job.parameters.p}}", nested=TEN), parameters=declared(p="[]"))
TWO = '["{{job.name}}", "{{task.name}}"]'


@pytest.mark.parametrize(("left", "right"), [("{{task.name}}", "g"), ("g", "{{task.name}}"), ("job", "{{job.name}}")])
def test_either_operand_of_a_condition(left, right):
    run = wouldrun.simulate(job(gate("g", left, "EQUAL_TO", right)))
    assert (run.tasks["g"].branch, run.notes) == ("true", [])


@pytest.mark.parametrize("operands", [("{{job.run_id}}", "1"), ("1", "{{job.run_id}}")])
def test_the_operand_that_is_unknown_is_named(operands):
    run = wouldrun.simulate(job(gate("g", operands[0], "EQUAL_TO", operands[1])))
    assert run.tasks["g"].reason == "taken as true: {{job.run_id}} is unknown"


def test_a_loops_inputs():
    run = wouldrun.simulate(job(loop("l", TWO, nested=TEN)))
    assert [each.input for each in run.tasks["l"].iterations] == ["job", "l"]
    assert run.worst_case_seconds == 20


@pytest.mark.parametrize(
    ("tasks", "seconds"),
    [
        ([task("a", **calls("child", p=TWO))], 20),
        ([loop("a", "[1, 2, 3]", nested=calls("child", p=TWO))], 60),
        ([loop("a", "[1, 2, 3]", nested=calls("middle"))], 60),
    ],
)
def test_the_parameters_of_a_call(tasks, seconds):
    loaded = family(top=definition(*tasks), middle=definition(task("m", **calls("child", p=TWO))), child=CHILD)
    assert wouldrun.simulate(loaded).worst_case_seconds == wouldrun.duration(loaded).worst_case_seconds == seconds


def test_a_child_receives_the_callers_names():
    run = wouldrun.simulate(family(top=definition(task("a", **calls("child", p=TWO))), child=CHILD))
    assert [each.input for each in run.tasks["a"].child.tasks["l"].iterations] == ["job", "a"]
