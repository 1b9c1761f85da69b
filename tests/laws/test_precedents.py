"""What a job keeps from earlier runs never shows in a later one."""

from hypothesis import given
from hypothesis import strategies as st

import wouldrun
from tests.support import mixed
from tests.support.generators import rule_sets
from tests.support.jobs import definition, task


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
    def gate(key, word):
        condition = {"left": "{{tasks.a.values.mode}}", "op": "EQUAL_TO", "right": word}
        return {"task_key": key, "depends_on": [{"task_key": "a"}], "condition_task": condition}

    job = wouldrun.load(definition(task("a"), gate("b", "full"), gate("c", "delta")))
    # The mode cannot be both, so c is taken as true only once b is false.
    for outcomes, branch in [({}, "false"), ({"b": {"branch": False}}, "true"), ({}, "false")] * 2:
        assert wouldrun.simulate(job, outcomes).tasks["c"].branch == branch
