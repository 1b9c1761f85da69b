"""`review` against itself, against `run`, and against brute force through the oracle."""

import copy
import json
import re

from hypothesis import given
from hypothesis import strategies as st

import wouldrun
from tests.support import brute_force, mixed, oracle
from tests.support.generators import RUN_IFS, jobs, one_of, rule_sets

GREEN = ("SUCCESS", "SUCCESS_WITH_FAILURES")
FAILED = ("FAILED", "TIMEDOUT")
STARTED = ("SUCCESS", *FAILED)
TOLD = {"on_failure": ["x"]}


@given(mixed.bundles(), st.data())
def test_a_reordered_and_renamed_copy_is_no_worse(bundle, data):
    twin = copy.deepcopy(bundle)
    for job in twin["resources"]["jobs"].values():
        job["tasks"] = data.draw(st.permutations(job["tasks"]))
    text = json.dumps(twin, sort_keys=True)
    assert wouldrun.review(json.loads(text), base=bundle).effects == []
    numbers = "".join(data.draw(st.sets(one_of(*"0123"), min_size=1)))
    review = wouldrun.review(json.loads(re.sub(rf"\bt([{numbers}])", r"z\1", text)), base=bundle)
    assert [each for each in review.effects if each.direction != "neutral"] == []


@st.composite
def edits(draw):
    old = draw(jobs(most=5)) | draw(one_of({}, {"email_notifications": TOLD}))
    new = copy.deepcopy(old)
    for _ in range(draw(st.integers(1, 2))):
        each = draw(st.sampled_from(new["tasks"]))
        match draw(one_of("run_if", "run_if", "disabled", "edge", "alert")):
            case "run_if":
                each["run_if"] = draw(one_of(*RUN_IFS))
            case "disabled":
                each["disabled"] = not each["disabled"]
            case "edge" if each.get("depends_on"):
                edge = each["depends_on"][-1]
                if "outcome" in edge:
                    edge["outcome"] = str(edge["outcome"] == "false").lower()
                elif "{{tasks" not in json.dumps(new):
                    each["depends_on"].pop()
            case "alert":
                new.pop("email_notifications", None)
    return old, new


def status_at(run, key):
    return mixed.by_path(run)[key].status


@given(edits(), rule_sets)
def test_every_effect_has_a_scenario_that_shows_it(edit, rules):
    old, new = edit
    for effect in wouldrun.review(new, base=old, rules=rules).effects:
        if effect.direction != "worse" or effect.kind == "finding":
            continue
        before, after = (wouldrun.simulate(wouldrun.load(each), **effect.scenario, rules=rules) for each in edit)
        key = next(iter(effect.task_keys), None)
        match effect.kind:
            case "masking":
                assert (before.status, after.status in GREEN) == ("FAILED", True)
            case "fragility":
                assert (before.status in GREEN, after.status) == (True, "FAILED")
            case "alerting":
                assert after.unreported_failures
            case "gate":
                assert (status_at(before, key) in STARTED, status_at(after, key) in STARTED) == (False, True)
            case kind:
                assert (kind, status_at(before, key) in STARTED, status_at(after, key) in STARTED) == (
                    "skipping",
                    True,
                    False,
                )


@given(edits(), rule_sets)
def test_brute_force_finds_nothing_worse_that_a_review_missed(edit, rules):
    old, new = edit
    review = wouldrun.review(new, base=old, rules=rules)
    said = {(each.kind, each.direction) for each in review.effects}
    listed = {(each.kind, key) for each in review.effects if each.direction == "worse" for key in each.task_keys}
    has_handler = any(each["run_if"] in ("ALL_FAILED", "AT_LEAST_ONE_FAILED") for each in new["tasks"])
    may_recover = has_handler and any(each["run_if"] == "AT_LEAST_ONE_SUCCESS" for each in new["tasks"])
    assert review.complete
    for failed in brute_force.failures(old):
        for branches in brute_force.branchings(old, new):
            before, after = (oracle.play(job, failed | taken, rules) for job, taken in zip(edit, branches, strict=True))
            failing = [{key for key, status in run.statuses.items() if status in FAILED} for run in (before, after)]
            if failing != [set(failed)] * 2:
                continue
            if before.status == "FAILED" and after.status in GREEN:
                assert ("masking", "worse") in said or (may_recover and ("fragility", "better") in said)
            if before.status in GREEN and after.status == "FAILED":
                assert said & {("fragility", "worse"), ("masking", "better")}
            if before.status == "FAILED" and "email_notifications" in old.keys() - new.keys() and not has_handler:
                assert ("alerting", "worse") in said
            for key, was in before.statuses.items():
                if not failed and was in STARTED and after.statuses[key] not in STARTED:
                    assert ("skipping", key) in listed
                if was == "UPSTREAM_FAILED" and after.statuses[key] in STARTED and not may_recover:
                    assert ("gate", key) in listed
