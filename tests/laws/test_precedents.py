"""What a job keeps from earlier runs never shows in a later one."""

from hypothesis import given
from hypothesis import strategies as st

import wouldrun
from tests.support import mixed
from tests.support.generators import rule_sets
from tests.support.jobs import definition, gate, task
from wouldrun.evaluator.worst_case import WorstCases
from wouldrun.rules.run import JobRun


@given(mixed.bundles(), st.data())
def test_a_job_that_has_been_run_answers_as_a_new_one_does(bundle, data):
    used = wouldrun.load(bundle, job="top")
    for _ in range(5):
        script, rules = data.draw(st.just({}) | mixed.scripts(bundle)), data.draw(rule_sets)
        # Most tasks are left unscripted, since only those have precedents.
        kept = {key: each for key, each in script.get("outcomes", {}).items() if data.draw(st.booleans())}
        script = script | {"outcomes": kept, "rules": rules}
        assert wouldrun.simulate(used, **script) == wouldrun.simulate(wouldrun.load(bundle, job="top"), **script)


def test_a_guess_follows_the_earlier_ones_of_its_own_run():
    def on_mode(key, word):
        return gate(key, "{{tasks.a.values.mode}}", "EQUAL_TO", word, "a")

    job = wouldrun.load(definition(task("a"), on_mode("b", "full"), on_mode("c", "delta")))
    # The mode cannot be both, so c is taken as true only once b is false.
    for outcomes, branch in [({}, "false"), ({"b": {"branch": False}}, "true"), ({}, "false")] * 2:
        assert wouldrun.simulate(job, outcomes).tasks["c"].branch == branch


def test_a_second_scenario_works_out_only_the_tasks_that_it_changes(monkeypatch):
    guessed = gate("guessed", "{{job.run_id}}", "EQUAL_TO", "1")
    job = wouldrun.load(definition(task("a"), task("b", "a"), task("apart"), task("below", "apart"), guessed))
    wouldrun.simulate(job)
    begun, begin = [], JobRun.begin
    monkeypatch.setattr(JobRun, "begin", lambda run, each: begun.append(each.key) or begin(run, each))
    monkeypatch.delattr(WorstCases, "of_tasks")
    assert wouldrun.simulate(job, {"a": "failure"}).status == "FAILED"
    assert begun == ["a", "b"]
