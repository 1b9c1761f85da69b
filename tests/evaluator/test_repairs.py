"""Repairs and partial runs."""

import pytest

import wouldrun
from tests.support.jobs import (
    calls,
    declared,
    definition,
    family,
    gate,
    job,
    loop,
    note,
    notebook,
    noted,
    statuses,
    task,
)

CHAIN = task("a"), task("b", "a"), task("c", "b")


def repair(tasks, outcomes, *repairs, rules=None, **more):
    return wouldrun.simulate(job(*tasks), outcomes, repairs=repairs or [{}], rules=rules, **more).repairs[-1]


def test_excluded_tasks_below_a_failure_are_repaired_under_the_documented_rules():
    tasks = (
        task("a"),
        task("ok"),
        task("x", "a", "ok", run_if="ALL_FAILED"),
        task("y", "x"),
        task("apart", "ok", run_if="ALL_FAILED"),
    )
    documented, observed = (
        wouldrun.simulate(job(*tasks), {"a": "failure"}, rules=rules) for rules in ("documented", "observed")
    )
    assert (documented.repair_set, observed.repair_set) == (["a", "x", "y"], ["a"])
    assert note(documented, "REPAIR-2").endswith("the repair set lacks x and y.")
    assert note(observed, "REPAIR-2").endswith("the repair set adds x and y.")


def test_a_repair_has_fresh_retries_and_its_own_clock():
    tasks = (
        task("a", timeout_seconds=5),
        task(
            "b",
            "a",
            max_retries=1,
            timeout_seconds=7,
            **notebook(n="{{task.execution_count}}", r="{{job.repair_count}}"),
        ),
    )
    after = repair(
        tasks,
        {"a": {"duration": 3}, "b": "failure"},
        {"outcomes": {"b": "failure"}},
        {"outcomes": {"b": {"result": ["failure", "success"], "duration": 2}}},
    )
    assert (after.status, after.tasks["b"].attempts, after.duration_seconds, after.worst_case_seconds) == (
        "SUCCESS",
        2,
        4,
        14,
    )
    assert after.tasks["b"].parameters == {"n": "5", "r": "2"}


def test_kept_tasks_keep_their_values_and_branches():
    tasks = (
        task("a"),
        gate("g", "{{tasks.a.values.n}}", "EQUAL_TO", "1", "a"),
        task("no", "g:false", **notebook(n="{{tasks.a.values.n}}")),
    )
    after = repair(tasks, {"a": {"values": {"n": 2}}, "no": "failure"})
    assert (after.rerun, after.status, after.tasks["no"].parameters) == (["no"], "SUCCESS", {"n": "2"})


def test_the_job_timeout_applies_to_a_repair_afresh():
    loaded, slow = job(*CHAIN, timeout_seconds=10), {"outcomes": {"a": {"duration": 11}}}
    assert wouldrun.simulate(loaded, {"a": "failure"}, repairs=[slow]).repairs[0].status == "TIMEDOUT"
    assert wouldrun.simulate(loaded, {"a": "failure"}, repairs=[slow], job_timeout=False).repairs[0].status == "SUCCESS"


@pytest.mark.parametrize(
    ("outcomes", "request_", "rules", "message"),
    [
        ({}, {"rerun_tasks": ["a"]}, "documented", "the run succeeded"),
        ({}, {}, "observed", "selects no task"),
        ({"a": "failure"}, {"rerun_tasks": ["a", "a"]}, "documented", "twice"),
        ({"a": "failure"}, {"rerun_tasks": ["z"]}, "documented", "no task 'z'"),
        ({"a": "failure"}, {"rerun_tasks": ["a"], "rerun_all_failed_tasks": True}, "documented", "exactly one"),
        ({"a": "failure"}, {"parameters": {"zzz": 1}}, "documented", "no parameter 'zzz'"),
        ({"endless": "failure"}, {}, "documented", "never ends"),
    ],
)
def test_repairs_that_are_refused(outcomes, request_, rules, message):
    with pytest.raises(wouldrun.Error, match=message):
        repair([*CHAIN, task("endless", max_retries=-1)], outcomes, request_, rules=rules)


def test_repairing_a_successful_run_says_that_the_documentation_forbids_it():
    assert "Under --rules documented, the run succeeded" in note(
        repair(CHAIN, {}, {"rerun_tasks": ["a"]}, rules="observed"), "REPAIR-5"
    )


def test_dependents_leave_out_disabled_tasks_and_a_named_one_is_forced():
    tasks = task("a"), task("off", "a", disabled=True), task("below", "off"), task("z")
    dependents = repair(tasks, {"a": "failure"}, {"rerun_dependent_tasks": True})
    assert (dependents.rerun, dependents.tasks["below"].status) == (["a", "below"], "DISABLED")
    forced = repair(tasks, {"z": "failure"}, {"rerun_tasks": ["off"], "rerun_dependent_tasks": True})
    assert statuses(forced) == {"a": "SUCCESS", "off": "SUCCESS", "below": "SUCCESS", "z": "FAILED"}
    alone = repair(tasks, {"z": "failure"}, {"rerun_tasks": ["below"], "outcomes": {"below": "failure"}}, {})
    assert (alone.tasks["below"].status, alone.tasks["below"].rule, alone.tasks["off"].status) == (
        "SUCCESS",
        "REPAIR-6",
        "DISABLED",
    )


def test_a_changed_definition_gives_new_defaults_only_to_new_parameters():
    old = job(task("a"), task("b", "a"), parameters=declared(day="1"))
    new = definition(
        task("a"), task("b", "a", **notebook()), task("added", "a"), parameters=declared(day="2", mode="fast")
    )
    after = wouldrun.simulate(old, {"b": "failure"}, repairs=[{"definition": new}]).repairs[0]
    assert (after.tasks["b"].parameters, after.tasks["added"].status) == ({"day": "1", "mode": "fast"}, "DISABLED")
    assert note(after, "REPAIR-1").startswith("added: new since")
    named = wouldrun.simulate(
        old, {"b": "failure"}, repairs=[{"definition": new, "rerun_tasks": ["b", "added"]}]
    ).repairs[0]
    assert (named.tasks["added"].status, named.notes) == ("SUCCESS", [])


def test_iterations_are_kept_unless_their_input_changed():
    loaded = job(loop("l", "{{job.parameters.p}}"), task("z"), parameters=declared(p="[1, 2, 3]"))
    run = wouldrun.simulate(loaded, {"l[2]": "failure"}, repairs=[{"parameters": {"p": "[1, 9, 3, 4]"}}])
    ended = run.repairs[0].tasks["l"]
    assert [each.attempts for each in ended.iterations] == [0, 1, 1, 1]
    assert (ended.reason, ended.iterations[0].rule) == (
        "4 iterations succeeded (1 kept from earlier), 1 at a time",
        "EACH-7",
    )


def test_a_run_with_one_task_is_not_repaired_but_run_again():
    assert noted(wouldrun.simulate(job(task("a")), {"a": "failure"})) == ["REPAIR-1"]
    assert noted(wouldrun.simulate(job(task("a"), task("b")), {"a": "failure"})) == []


def unsafe(*keys):
    return {key: {"idempotent": False} for key in keys}


def test_repeated_writes_are_told():
    loaded = job(task("a"), task("b", "a", max_retries=1), task("c", "b"))
    run = wouldrun.simulate(loaded, {"b": "failure"}, facts=unsafe("a", "b", "c"), repairs=[{}])
    assert note(run, "DESIGN-1").endswith(
        "Retries ran b (2 attempts). A repair would run b again. Run now would repeat a and b."
    )
    assert note(run.repairs[0], "DESIGN-1").endswith("writes. This repair ran b again.")
    safe = wouldrun.simulate(loaded, {"c": "failure"}, facts=unsafe("a") | {"c": {"idempotent": True}})
    assert note(safe, "DESIGN-1").endswith("writes. A repair would repeat none of them. Run now would repeat a.")
    assert wouldrun.simulate(loaded, facts=unsafe("a")).notes == []


def test_repeated_writes_in_loops_and_child_runs():
    run = wouldrun.simulate(job(loop("l", "[1, 2]"), task("z")), {"l[1]": "failure"}, facts=unsafe("l_one"))
    assert note(run, "DESIGN-1").endswith("A repair would run l[1] again. Run now would repeat l[0] and l[1].")
    loaded = family(
        parent=definition(task("call", max_retries=1, **calls("child")), task("z")), child=definition(*CHAIN)
    )
    run = wouldrun.simulate(loaded, {"call/b": "failure"}, facts=unsafe("call/a"))
    assert "Retries ran call/a (2 attempts). A repair would run call/a again." in note(run, "DESIGN-1")


@pytest.mark.parametrize(
    ("only", "ran"),
    [(["c"], "c"), (["+c"], "ac"), (["a+"], "acd"), (["+c+"], "acd"), (["b+"], "bcd"), (["a", "d"], "ad")],
)
def test_a_partial_run_selects(only, ran):
    run = wouldrun.simulate(job(task("a"), task("b", "a", disabled=True), task("c", "b"), task("d", "c")), only=only)
    assert statuses(run) == {key: "SUCCESS" if key in ran else "DISABLED" for key in "abcd"}


def test_a_partial_run_keeps_the_order_through_unselected_tasks():
    run = wouldrun.simulate(job(*CHAIN), {"a": {"result": "failure", "duration": 10}}, only=["a", "c"])
    assert (run.tasks["c"].status, run.tasks["c"].start_seconds, run.tasks["c"].rule, run.tasks["b"].rule) == (
        "SUCCESS",
        10,
        "PART-3",
        "PART-2",
    )
    assert run.status == "SUCCESS_WITH_FAILURES"


def test_run_if_holds_between_selected_tasks_with_a_note():
    run = wouldrun.simulate(job(*CHAIN), {"a": "failure"}, only=["a", "b"], repairs=[{}])
    assert (run.tasks["b"].status, run.status, noted(run)) == ("UPSTREAM_FAILED", "FAILED", ["PART-3", "STATUS-4"])
    assert statuses(run.repairs[0]) == {"a": "SUCCESS", "b": "SUCCESS", "c": "DISABLED"}


def test_a_repair_of_a_partial_run_still_ignores_unselected_dependencies():
    assert repair(CHAIN, {"b": "failure"}, only=["b"]).tasks["b"].status == "SUCCESS"


def test_kept_iterations_keep_their_values():
    tasks = loop("l", "[1, 2]"), task("z", "l", **notebook(n="{{tasks.l_one.values.n}}"))
    after = repair(
        tasks, {"l[0]": {"values": {"n": 10}}, "l[1]": "failure"}, {"outcomes": {"l": {"values": {"n": 20}}}}
    )
    assert after.tasks["z"].parameters == {"n": "[10,20]"}


def test_a_repair_works_out_knock_on_disabling_again():
    loaded = job(task("off", disabled=True), task("a"), task("both", "off", "a"), task("last", "both"))
    (repair,) = wouldrun.simulate(loaded, {"a": "failure"}, repairs=[{"rerun_dependent_tasks": True}]).repairs
    assert repair.rerun == ["a", "both", "last"]
    assert statuses(repair) == {"off": "DISABLED", "a": "SUCCESS", "both": "DISABLED", "last": "DISABLED"}


@pytest.mark.parametrize(("first", "second"), [({"b": "disabled"}, {}), ({}, {"b": "disabled"})])
def test_a_dependent_that_either_script_disables_stays_out(first, second):
    request = {"rerun_tasks": ["a"], "rerun_dependent_tasks": True, "outcomes": second}
    run = wouldrun.simulate(job(task("a"), task("b", "a"), task("c", "a")), {"a": "failure"} | first, repairs=[request])
    assert run.repairs[0].rerun == ["a", "c"]


def test_a_loop_that_sat_out_one_repair_keeps_its_iterations_in_the_next():
    tasks = loop("l", "[1, 2, 3]"), task("z")
    after = repair(tasks, {"l[1]": "failure", "z": "failure"}, {"rerun_tasks": ["z"]}, {})
    assert [each.attempts for each in after.tasks["l"].iterations] == [0, 1, 0]


def test_execution_count_passes_over_repairs_that_left_the_task_out():
    tasks = task("a", max_retries=1, **notebook(n="{{task.execution_count}}")), task("z")
    after = repair(tasks, {"a": "failure", "z": "failure"}, {"rerun_tasks": ["z"]}, {})
    assert after.tasks["a"].parameters == {"n": "3"}


def test_a_task_whose_dependencies_are_all_left_out_says_why_it_starts():
    run = wouldrun.simulate(job(*CHAIN), only=["b"])
    assert (run.tasks["b"].rule, run.tasks["b"].reason) == ("PART-3", "is selected, and none of its dependencies is")


def test_repeated_writes_two_jobs_down():
    loaded = family(
        top=definition(task("a", **calls("middle")), task("z")),
        middle=definition(task("b", **calls("bottom"))),
        bottom=definition(task("write", max_retries=2)),
    )
    run = wouldrun.simulate(loaded, {"a/b/write": "failure"}, facts=unsafe("write"), repairs=[{}])
    assert "Retries ran a/b/write (3 attempts)." in note(run, "DESIGN-1")
    assert "This repair ran a/b/write again." in note(run.repairs[0], "DESIGN-1")
