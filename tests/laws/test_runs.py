"""Claims about every run, over generated jobs."""

import copy

from hypothesis import given
from hypothesis import strategies as st

import wouldrun
from tests.support import oracle
from tests.support.generators import families, one_of, rule_sets, scenarios
from tests.support.jobs import statuses
from wouldrun.reports.data import compact_json, run_data


def simulate(job, outcomes, rules, **more):
    return wouldrun.simulate(wouldrun.load(job), outcomes, rules=rules, **more)


def essence(run):
    tasks = {
        key: (each.status, each.attempts, each.start_ms, each.end_ms, each.branch) for key, each in run.tasks.items()
    }
    return tasks, run.status, run.duration_ms, run.worst_case_ms, set(run.repair_set)


@given(scenarios())
def test_the_evaluator_equals_the_oracle(scenario):
    run, expected = simulate(*scenario), oracle.play(*scenario)
    for key, each in run.tasks.items():
        wanted = expected.tasks[key]
        assert (each.status, each.attempts, each.start_seconds, each.branch) == (*wanted[:3], wanted.branch)
        assert each.end_seconds == (wanted.end if wanted.attempts else None)
    assert (run.status, run.repair_set) == (expected.status, expected.repair_set)
    assert run.duration_seconds == max(each.end for each in expected.tasks.values())


@given(scenarios())
def test_the_same_input_gives_the_same_bytes(scenario):
    assert compact_json(run_data(simulate(*scenario))) == compact_json(run_data(simulate(*scenario)))


@given(scenarios(), st.data())
def test_task_and_edge_order_change_nothing(scenario, data):
    job, outcomes, rules = scenario
    tasks = [each | {"depends_on": data.draw(st.permutations(each.get("depends_on", [])))} for each in job["tasks"]]
    shuffled = job | {"tasks": data.draw(st.permutations(tasks))}
    assert essence(simulate(shuffled, outcomes, rules)) == essence(simulate(*scenario))


@given(scenarios())
def test_inputs_are_not_mutated(scenario):
    job, outcomes, rules = scenario
    before, loaded = copy.deepcopy(scenario), wouldrun.load(job)
    wouldrun.simulate(loaded, outcomes, rules=rules)
    assert scenario == before
    assert loaded == wouldrun.load(job)


@given(scenarios())
def test_every_task_gets_one_status_and_a_reason(scenario):
    run = simulate(*scenario)
    assert list(run.tasks) == [each["task_key"] for each in scenario[0]["tasks"]]
    assert all(
        each.status in oracle.RAN + oracle.FAILED + oracle.CANCELED + ("EXCLUDED", "DISABLED")
        for each in run.tasks.values()
    )
    assert all(each.reason and wouldrun.explain(each.rule) for each in run.tasks.values())


@given(scenarios())
def test_no_task_starts_before_what_is_upstream_ends(scenario):
    run = simulate(*scenario)
    for key, each in run.tasks.items():
        starts = [run.tasks[below].start_ms for below in oracle.descendants(scenario[0], key)]
        assert all(start >= (each.end_ms or 0) for start in starts if start is not None)


@given(scenarios())
def test_exclusion_cascades_to_every_task_that_is_not_disabled(scenario):
    ended = statuses(simulate(*scenario))
    for each in scenario[0]["tasks"]:
        if {ended[key] for key in oracle.parents(each)} == {"EXCLUDED"}:
            turned_off = each["disabled"] or scenario[1].get(each["task_key"]) == "disabled"
            assert ended[each["task_key"]] == ("DISABLED" if turned_off else "EXCLUDED")


@given(scenarios())
def test_the_run_status_follows_the_leaves(scenario):
    run = simulate(*scenario)
    live = {key: status for key, status in statuses(run).items() if status != "DISABLED"}
    leaves = [status for key, status in live.items() if not oracle.descendants(scenario[0], key) & live.keys()]
    assert (run.status == "FAILED") == any(status in oracle.FAILED for status in leaves)
    assert (run.status == "SUCCESS") == (bool(live) and set(live.values()) <= {"SUCCESS", "EXCLUDED"})


@given(scenarios())
def test_attempts_never_exceed_retries_plus_one(scenario):
    job, _, rules = scenario
    run = simulate(*scenario)
    for each in job["tasks"]:
        ended, body = run.tasks[each["task_key"]], each.get("for_each_task", {}).get("task", each)
        assert all(part.attempts <= oracle.retries(body, rules) + 1 for part in (ended, *(ended.iterations or ())))


@given(scenarios(bounded=True))
def test_no_scripted_run_outlasts_the_worst_case(scenario):
    run = simulate(*scenario)
    assert run.duration_ms <= run.worst_case_ms
    assert all(each.end_ms - each.start_ms <= each.worst_case_ms for each in run.tasks.values() if each.attempts)


@given(families(["upper", "lower"]), st.data())
def test_task_order_changes_nothing_for_calls_that_compete(family, data):
    def played(jobs):
        run = wouldrun.simulate(wouldrun.load({"resources": {"jobs": jobs}}, job="parent"), family[1])
        return list(essences(run))

    def essences(run):
        yield essence(run)
        for key in sorted(run.tasks):
            for part in run.tasks[key].iterations or [run.tasks[key]]:
                yield from essences(part.child) if part.child else [None]

    jobs = family[0]["resources"]["jobs"]
    shuffled = {key: job | {"tasks": data.draw(st.permutations(job["tasks"]))} for key, job in reversed(jobs.items())}
    assert played(shuffled) == played(jobs)


@given(families() | families(["upper", "lower"]), rule_sets)
def test_no_run_with_child_runs_outlasts_the_worst_case(family, rules):
    run = wouldrun.simulate(wouldrun.load(family[0], job="parent"), family[1], rules=rules)
    assert run.duration_ms <= run.worst_case_ms
    assert all(each.end_ms - each.start_ms <= each.worst_case_ms for each in run.tasks.values())


@given(scenarios())
def test_the_repair_set_holds_no_succeeded_task(scenario):
    run = simulate(*scenario)
    assert not {run.tasks[key].status for key in run.repair_set} & {"SUCCESS", "DISABLED"}


@given(scenarios(), one_of("success", "failure", "timeout", "canceled"))
def test_the_outcome_of_a_task_that_never_starts_changes_nothing(scenario, other):
    job, outcomes, rules = scenario
    run = simulate(*scenario)
    idle = {key: other for key, each in run.tasks.items() if not each.attempts and outcomes.get(key) != "disabled"}
    assert essence(simulate(job, outcomes | idle, rules)) == essence(run)


def most_at_once(spans):
    return max((sum(start <= moment < end for start, end in spans) for moment, _ in spans), default=0)


@given(scenarios())
def test_no_more_iterations_overlap_than_the_concurrency_allows(scenario):
    run = simulate(*scenario)
    for each in scenario[0]["tasks"]:
        spans = [(one.start_ms, one.end_ms) for one in run.tasks[each["task_key"]].iterations or () if one.attempts]
        assert most_at_once(spans) <= each.get("for_each_task", {}).get("concurrency", 0)


@given(families())
def test_no_more_child_runs_overlap_than_the_child_allows(family):
    run = wouldrun.simulate(wouldrun.load(family[0], job="parent"), family[1])
    callers = [part for each in run.tasks.values() for part in each.iterations or [each]]
    inner = [[one for one in part.child.tasks.values() if one.attempts] for part in callers if part.child]
    spans = [(min(one.start_ms for one in some), max(one.end_ms for one in some)) for some in inner if some]
    assert most_at_once(spans) <= family[0]["resources"]["jobs"]["child"]["max_concurrent_runs"]


@given(scenarios(), one_of(5, 10, 25, 60))
def test_a_run_never_outlasts_its_job_timeout(scenario, limit):
    job, outcomes, rules = scenario
    free, run = simulate(*scenario), simulate(job | {"timeout_seconds": limit}, outcomes, rules)
    assert run.duration_seconds == min(free.duration_seconds, limit)
    assert (run.status == "TIMEDOUT") == (free.duration_seconds > limit)
    early = [key for key, each in free.tasks.items() if each.attempts and each.end_seconds < limit]
    assert all(run.tasks[key].status == free.tasks[key].status for key in early)


@given(scenarios())
def test_an_answer_that_differs_between_the_rule_sets_says_so(scenario):
    job, outcomes, rules = scenario
    other = "observed" if rules == "documented" else "documented"
    ours, theirs = simulate(*scenario), simulate(job, outcomes, other)
    told = any(f"Under --rules {other}" in each.message for each in ours.notes)
    counts = [[one.attempts for each in run.tasks.values() for one in each.iterations or ()] for run in (ours, theirs)]
    assert told == (essence(ours) != essence(theirs) or counts[0] != counts[1])
