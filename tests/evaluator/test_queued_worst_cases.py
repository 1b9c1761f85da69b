"""The worst case of calls that compete for a child job, or for a job below it."""

import pytest

import wouldrun
from tests.support.jobs import calls, declared, definition, family, loop, task

WORK = definition(task("work", timeout_seconds=100))
TWO_DAYS = 48 * 3600


def bounds(top, **jobs):
    run = wouldrun.simulate(family(top=definition(*top), **jobs), {each["task_key"]: "success" for each in top})
    return {key: each.worst_case_seconds for key, each in run.tasks.items()}


def callers(keys, child="child", **settings):
    return [task(key, **calls(child), **settings) for key in keys]


def looped(key, child, count, concurrency, **nested):
    return loop(key, str(list(range(count))), concurrency=concurrency, nested=calls(child) | nested)


@pytest.mark.parametrize(("keys", "limit", "seconds"), [("abc", 1, 300), ("abc", 2, 200), ("abcde", 2, 300)])
def test_a_call_waits_for_each_turn_ahead_of_it(keys, limit, seconds):
    assert set(bounds(callers(keys), child=WORK | {"max_concurrent_runs": limit}).values()) == {seconds}


def test_a_callers_timeout_caps_the_wait_and_needs_no_known_limit():
    assert bounds(callers("ab", timeout_seconds=150), child=WORK)["a"] == 150
    assert bounds(callers("ab", timeout_seconds=150), child=WORK | {"max_concurrent_runs": "${var.n}"})["a"] == 150


def test_a_wait_lasts_two_days_at_most():
    slow = definition(task("work", timeout_seconds=TWO_DAYS - 1))
    assert bounds(callers("abc"), child=slow)["a"] == 2 * TWO_DAYS - 1


def test_the_run_ahead_may_have_any_parameters():
    child = definition(loop("l", "{{job.parameters.p}}", nested={"timeout_seconds": 10}), parameters=declared(p="[1]"))
    assert bounds([task("a", **calls("child", p="[1, 2]")), *callers("b")], child=child) == {
        "a": 20 + TWO_DAYS,
        "b": 10 + TWO_DAYS,
    }


def test_calls_to_different_jobs_do_not_compete():
    assert bounds([*callers("a"), *callers("b", "other")], child=WORK, other=WORK) == {"a": 100, "b": 100}


@pytest.mark.parametrize(
    ("top", "inside", "expected"),
    [
        # Three iterations are in flight, each with one call to the child.
        ([looped("a", "middle", 3, 3)], callers("x"), {"a": 300}),
        ([looped("a", "middle", 4, 2)], callers("x"), {"a": 400}),
        # Each has two, so a call has five ahead of it.
        ([looped("a", "middle", 3, 3)], callers("xy"), {"a": 600}),
        ([*callers("a", "middle"), *callers("b")], callers("xy"), {"a": 300, "b": 300}),
        ([*callers("ab", "middle"), *callers("c")], callers("x"), {"a": 300, "b": 300, "c": 300}),
        ([looped("a", "child", 2, 2), looped("b", "child", 3, 3)], callers("x"), {"a": 500, "b": 500}),
    ],
)
def test_calls_from_below_count_as_rivals(top, inside, expected):
    assert bounds(top, middle=definition(*inside, max_concurrent_runs=10), child=WORK) == expected


@pytest.mark.parametrize(
    ("count", "concurrency", "limit", "retries", "seconds"),
    [
        (3, 3, 2, 0, 200),
        (3, 3, 1, 1, 600),
        (3, 2, 2, 1, 400),
        # Both slots are busy with four iterations of 200 s, and then the last has its own 200 s.
        (5, 3, 2, 1, 600),
        (6, 3, 2, 1, 700),
        (0, 3, 2, 1, 0),
    ],
)
def test_a_loop_that_has_its_child_to_itself(count, concurrency, limit, retries, seconds):
    top = [looped("a", "child", count, concurrency, max_retries=retries)]
    assert bounds(top, child=WORK | {"max_concurrent_runs": limit}) == {"a": seconds}


def test_a_parents_parameter_sets_the_length_of_a_childs_loop():
    child = definition(loop("l", "{{job.parameters.p}}", nested={"timeout_seconds": 10}), parameters=declared(p="[1]"))
    top = definition(task("a", **calls("child", p="{{job.parameters.list}}")), parameters=declared(list="[1, 2, 3]"))
    loaded = family(top=top, child=child)
    assert wouldrun.simulate(loaded).worst_case_seconds == wouldrun.duration(loaded).worst_case_seconds == 30
