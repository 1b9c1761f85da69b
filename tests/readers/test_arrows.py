from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wouldrun
from tests.support.generators import scenarios
from tests.support.jobs import calls, definition, notebook, statuses, task
from tests.support.shell import answer, cli, pasted, statuses_in
from wouldrun.explanations.arrows import as_arrows

RICH = (
    "@job[timeout 2h, parameter env = dev]\nload[retries 2, timeout 30m, takes 10m] --> gate[if 12.0 == 12] # why\n"
    'gate -true-> each[for each 6, concurrency 2], "b c"[ALL_DONE]; gate -false-> quarantine → tidy[disabled]'
)


def test_each_joins_each_and_settings_stand_at_any_mention():
    run = answer("run", "A, B -> C, D; C[All Done]", "--fail", "A")
    assert statuses_in(run) == {"A": "FAILED", "B": "SUCCESS", "C": "SUCCESS", "D": "UPSTREAM_FAILED"}


@pytest.mark.parametrize("setting", ["retries 2", "RETRIES=2", " 2  retries ", "max_retries: 2", "retries2"])
def test_case_and_spacing_are_free(setting):
    assert wouldrun.simulate(wouldrun.load(f"a[{setting}]"), {"a": "failure"}).tasks["a"].attempts == 3


def test_loops_durations_and_conditions():
    assert (
        wouldrun.simulate(wouldrun.load("l[for each 6, concurrency 2, takes 10m]->next-step")).duration_seconds == 1800
    )
    assert statuses(wouldrun.simulate(wouldrun.load(RICH)))["quarantine"] == "SUCCESS"
    rows = wouldrun.table(wouldrun.load("a[if]-true->x; b[if] -- false --> y"), vary=["a", "b"]).rows
    assert len({(each.task_statuses["x"], each.task_statuses["y"]) for each in rows}) == 4


def test_every_kind_of_source_takes_arrows_and_commands_name_them(write):
    text = "a -> b[all done]"
    write("job.dag", f"\ufeff{text}\r\n".encode())
    write("job.scenarios.yml", {"definition": text})
    runs = [answer("run", each, "--fail", "a", stdin=text) for each in (text, "-", "job.dag", "job.scenarios.yml")]
    assert [each["status"] for each in runs] == ["SUCCESS_WITH_FAILURES"] * 4
    (finding,) = (each for each in answer("check", text)["findings"] if each["severity"] != "info")
    assert pasted(finding["command"])["status"] == "SUCCESS_WITH_FAILURES"
    assert answer("review", text, "--base", "a -> b")["worse"]


def test_what_exists_or_is_yaml_is_read_as_before(write):
    assert statuses_in(answer("run", write("a -> b", definition(task("c"))))) == {"c": "SUCCESS"}
    assert "cannot be read" in cli("run", "[{task_key: a}]").stderr
    assert "cannot be read" in cli("run", "jobs[old]/x.yml").stderr
    assert "no job found" in cli("run", "-", stdin="Unauthorized").stderr
    assert "YAML" in cli("run", "-", stdin="tasks: [a").stderr


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("a -> b[al done]", 8, "Did you mean 'all done'?"),
        ("a[retrys 2] -> b", 3, "Did you mean 'retries'?"),
        ("a[timeout soon] -> b", 11, "a duration"),
        ("a ->", 5, "expected a task"),
        ("a[all done -> b", 2, "never closed"),
        ("load orders -> b", 6, "no spaces"),
        ("g[if] -ture-> b", 7, "Did you mean -true->?"),
        ("a[retries 1] -> b; a[retries 2]", 22, "another value"),
        ("a[concurrency 2]", 3, "only a loop"),
    ],
)
def test_an_error_points_at_the_character(text, column, words):
    with pytest.raises(wouldrun.Error, match=rf"<arrows>:1:{column}: ") as error:
        wouldrun.load(text)
    assert (words in str(error.value), str(error.value).splitlines()[-1]) == (True, " " * (column + 1) + "^")


@given(
    st.lists(
        st.tuples(st.integers(0, len(RICH)), st.integers(0, 3), st.text('[]->,;@"\\#{}=\n 9é\0', max_size=2)),
        max_size=3,
    )
)
def test_damaged_arrows_give_a_job_or_an_error(edits):
    text = RICH
    for at, length, new in edits:
        text = text[:at] + new + text[at + length :]
    with suppress(wouldrun.Error):
        assert wouldrun.simulate(wouldrun.load(text)).tasks


@given(scenarios())
def test_a_job_that_is_printed_and_read_back_behaves_the_same(case):
    job, outcomes, rules = wouldrun.load(case[0]), *case[1:]
    again = wouldrun.load(as_arrows(job))
    before, after = (wouldrun.simulate(each, outcomes, rules=rules) for each in (job, again))
    for name in ("status", "attempts", "end_ms", "worst_case_ms", "branch"):
        ours, theirs = ({key: getattr(each, name) for key, each in run.tasks.items()} for run in (before, after))
        assert ours == theirs
    assert (before.status, as_arrows(job).count("->")) == (after.status, as_arrows(again).count("->"))


def test_what_arrows_cannot_say_is_named(write):
    write("job.json", definition(task("a"), email_notifications={"on_failure": ["x"]}))
    assert cli("run", "job.json", "--format", "arrows").stdout == "a[]\n# Not shown: notifications\n"


def test_a_sketch_takes_the_words_of_the_ui():
    text = "[{task_key: a, timeout_seconds: 30m}, {task_key: b, depends_on: [a], run_if: At least one failed}]"
    run = answer("run", "-", "--timeout", "a", stdin=text)
    assert (run["duration_seconds"], statuses_in(run)["b"], run["notes"][0]["rule"]) == (1800, "SUCCESS", "NOTIFY-2")


def test_a_snippet_runs_with_its_upstream_assumed(write):
    write("snippet.json", task("full", "check:true", **notebook(n="{{tasks.count.values.n}}")))
    assert "--assume-upstream" in cli("run", "snippet.json").stderr
    run = answer("run", "snippet.json", "--assume-upstream", "--fail", "count")
    assert statuses_in(run) == {"check": "SUCCESS", "count": "FAILED", "full": "UPSTREAM_FAILED"}


def test_run_draws_a_small_job():
    drawn = "  A: FAILED\n  |    B: SUCCESS\n  +----+--> C: SUCCESS\n"
    assert drawn in cli("run", "A, B -> C[all done]", "--fail", "A").stdout


@pytest.mark.parametrize(
    ("settings", "outcomes", "rule"),
    [
        ({"sql_task": {"warehouse_id": "w"}, "existing_cluster_id": "c"}, {}, "TYPE-2"),
        ({"sql_task": {"warehouse_id": "${resources.sql_warehouses.w.id}"}}, {}, "TYPE-2"),
        ({"pipeline_task": {"pipeline_id": "${resources.pipelines.p.id}"}}, {}, "TYPE-4"),
        (calls("child"), {}, "RUNJOB-2"),
        ({"sql_task": {"warehouse_id": "w"}}, {"a": {"values": {"n": 1}}}, "PARAM-6"),
    ],
)
def test_a_job_that_the_guides_say_cannot_work_gets_a_note(settings, outcomes, rule):
    jobs = {
        "top": definition(task("a", **settings)),
        "child": definition(task("b", **notebook(n="{{tasks.a.values.n}}"))),
    }
    others = {"sql_warehouses": {"w": {"warehouse_type": "CLASSIC"}}, "pipelines": {"p": {"continuous": True}}}
    run = wouldrun.simulate(wouldrun.load({"resources": {"jobs": jobs, **others}}, job="top"), outcomes)
    assert rule in [each.rule for each in run.notes]


def test_an_ending_in_capitals_is_the_same_ending(write):
    assert wouldrun.load(write("JOB.DAG", "a -> b")).task_keys == ["a", "b"]
    code = 'resource "databricks_job" "j" {\n  task { task_key = "a" }\n}\n'
    assert wouldrun.load(write("MAIN.TF", code)).task_keys == ["a"]
