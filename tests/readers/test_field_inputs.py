"""One test for each kind of input in the field reports. `field_inputs/` holds them, after public bug reports."""

from pathlib import Path

import pytest

from tests.support.shell import answer, cli, statuses_in

INPUTS = Path(__file__).with_name("field_inputs")


def run(name, *flags):
    return answer("run", INPUTS / name, *flags)


def task_in(run, key):
    return next(each for each in run["tasks"] if each["task_key"] == key)


def findings(name, *flags):
    return [each for each in answer("check", INPUTS / name, *flags)["findings"] if each["severity"] != "info"]


def test_the_later_anchor_of_a_merge_list_wins():
    assert run("merge-key-order", "--fail", "load")["status"] == "SUCCESS_WITH_FAILURES"


@pytest.mark.parametrize(
    ("name", "flags", "status"),
    [
        ("unquoted-number", [], "EXCLUDED"),
        ("nested-reference", [], "SUCCESS"),
        ("bundle-mode", [], "SUCCESS"),
        ("target-from-environment", [], "EXCLUDED"),
        ("target-from-environment", ["-t", "prod"], "SUCCESS"),
    ],
)
def test_a_condition_is_decided_as_the_cli_resolves_it(name, flags, status):
    played = run(name, *flags)
    assert (statuses_in(played)["when_true"], "SCRIPT-1" in [each["rule"] for each in played["notes"]]) == (
        status,
        False,
    )


def test_the_environment_chooses_the_target(monkeypatch):
    monkeypatch.setenv("DATABRICKS_BUNDLE_TARGET", "prod")
    assert statuses_in(run("target-from-environment"))["when_true"] == "SUCCESS"


def test_a_lookup_beats_the_overrides_file():
    codes = [
        cli("prove", INPUTS / "lookup-beats-overrides", "--then", f"gate={each}").exit_code
        for each in ("true", "false")
    ]
    assert codes == [1, 1]


def test_the_last_of_a_repeated_key_wins():
    assert task_in(run("repeated-key", "--fail", "a"), "a")["retries"] == 2


def test_one_flag_can_give_two_variables():
    played = run("two-variables", "--var", "env=prod,retries=2", "--fail", "a")
    assert (task_in(played, "c")["branch"], task_in(played, "a")["retries"]) == ("true", 2)
    assert task_in(run("two-variables", "--var", "env=prod,eu"), "c")["branch"] == "false"


def test_a_caret_negates_in_a_glob():
    assert run("caret-glob")["job"] == "live"


def test_bundle_yml_is_a_root():
    assert answer("check", INPUTS / "bundle-yml")["jobs"] == 1
    assert findings("bundle-yml") == []


def test_development_mode_replaces_a_concurrency_of_zero():
    assert run("zero-concurrency")["status"] == "SUCCESS"


def test_a_name_in_brackets_is_a_reference():
    assert statuses_in(run("bracket-reference", "--param", "tidy=true"))["tidy"] == "SUCCESS"


def test_a_continuous_job_makes_no_use_of_max_retries():
    assert task_in(run("continuous-with-retries", "--fail", "clicks"), "clicks")["retries"] == 0


def test_continuous_counts_in_the_list_of_triggers():
    assert "RETRY-6" in cli("run", INPUTS / "continuous-in-triggers.json", "--fail", "a", "--format", "json").stdout


def test_the_first_api_has_no_queue():
    played = run("old-api-overlap.json", "--duration", "main=30m", "--trigger-at", "0,5m")
    assert [each["status"] for each in played["triggered_runs"]] == ["SUCCESS", "SKIPPED"]


def test_recipients_given_as_text_are_not_claimed_to_be_told():
    assert run("recipients-as-text", "--fail", "load")["notifications"] == []


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "unquoted-number": [("warning", "unquoted-number", 11)],
        "repeated-key": [("warning", "repeated-key", 9)],
        "continuous-with-retries": [("warning", "ignored-setting", 8), ("warning", "ignored-setting", 9)],
        "recipients-as-text": [("error", "invalid-value", 8)],
        "job-key-twice": [("error", "invalid-bundle", 1)],
        "undeclared-variable": [("error", "dangling-reference", 3), ("error", "dangling-reference", 7)],
        "child-key-misspelt": [("error", "dangling-reference", 6)],
        "job-id-is-a-name": [("error", "invalid-value", 6)],
        "variable-list-overridden": [("error", "invalid-bundle", 19)],
        "health-rule-twice": [("error", "invalid-value", 15)],
        "alerts-under-target": [("warning", "misspelt-field", 10)],
        "script-without-compute": [("error", "missing-compute", 6)],
        "libraries-on-loop.json": [("warning", "ignored-setting", 2)],
        "dependency-as-text.json": [("error", "invalid-value", 3)],
        "override-adds-typeless-task": [("error", "missing-task-type", 14)],
        "cron-both-days": [("error", "invalid-schedule", 6)],
        "invented-trigger": [("error", "invalid-value", 6), ("error", "invalid-value", 7)],
        "jobless-bundle": [("error", "unknown-dependency", 2)],
        "bracket-reference": [],
        "continuous-job-with-pipeline": [],
        "pipeline-in-development": [],
        "no-tasks": [],
        "variable-switch": [],
        "expected-failure": [],
    }.items(),
)
def test_check_points_at_the_line(name, expected):
    assert [(each["severity"], each["check"], each["line"]) for each in findings(name)] == expected


def test_run_still_takes_a_dependency_as_text():
    assert run("dependency-as-text.json", "--fail", "load")["status"] == "FAILED"


@pytest.mark.parametrize(
    ("name", "advice"), [("bare-parameter-name", "{{job.parameters.publish_it}}"), ("branch-join", "NONE_FAILED")]
)
def test_the_fix_is_the_right_one(name, advice):
    (found,) = findings(name)
    assert advice in found["fix"]
    assert "ALL_DONE" not in found["fix"]


def test_a_search_finds_job_json_beside_a_bundle_and_terraform():
    result = answer("check", INPUTS / "skipped-in-search")
    assert (result["jobs"], result["skipped"]) == (3, [])


def bundle_with(variable, left):
    gate = f'{{task_key: g, condition_task: {{left: "{left}", op: EQUAL_TO, right: "{{{{job.id}}}}"}}}}'
    return f"bundle: {{name: b}}\nvariables: {{x: {variable}}}\nresources: {{jobs: {{j: {{tasks: [{gate}]}}}}}}\n"


@pytest.mark.parametrize(
    ("variable", "left", "checks"),
    [
        ("{type: complex, default: {a: b}}", "${var.x.nope}", ["dangling-reference"]),
        ("{type: complex, default: {a: b}}", "${var.x.a}", []),
        ("{default: 1.10}", "v${var.x}", ["unquoted-number"]),
        ("{default: '1.10'}", "v${var.x}", []),
    ],
)
def test_what_a_variable_brings_into_a_text_is_checked(write, variable, left, checks):
    found = answer("check", write("databricks.yml", bundle_with(variable, left)))["findings"]
    assert [each["check"] for each in found if each["severity"] != "info"] == checks


JOB = '{"name": "café", "tasks": [{"task_key": "a", "notebook_task": {"notebook_path": "/a"}}]}'
UNSEARCHED = {
    "latin.json": JOB.encode("latin-1"),
    "J.JSON": JOB,
    "j.jsonc": JOB,
    "j.dag": "a -> b",
    "main.tofu": 'resource "databricks_job" "j" {}',
}


@pytest.mark.parametrize("name", UNSEARCHED)
def test_a_search_counts_a_job_that_it_does_not_read(write, name):
    write("good.json", JOB)
    write(name, UNSEARCHED[name])
    assert [each["file"] for each in answer("check", ".")["skipped"]] == [name]
