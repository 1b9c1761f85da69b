"""Includes, targets, merging and variables."""

import pytest

import wouldrun
from tests.support.jobs import note

ROOT = """
bundle: {name: shop}
include: [resources/*.yml, ../common/*.yml, nothing/*.yml]
variables:
  retries: {default: 1}
  table: {default: "${var.catalog}.${bundle.name}_${bundle.target}"}
  catalog: {default: main}
  owner: {lookup: {service_principal: x}}
targets:
  dev: {default: true, mode: development}
  prod:
    variables: {retries: 2}
    presets: {jobs_max_concurrent_runs: 2}
    resources:
      jobs:
        nightly:
          parameters: [{name: mode, default: full}]
          tasks:
            - {task_key: report, timeout_seconds: 5, run_if: null, depends_on: [{task_key: load}, {task_key: extra}]}
        only_here: {tasks: [{task_key: a}]}
"""
JOB = """
resources:
  jobs:
    nightly:
      parameters: [{name: mode, default: daily}]
      tasks:
        - task_key: load
          max_retries: ${var.retries}
          existing_cluster_id: c
          notebook_task: {base_parameters: {table: "${var.table}", owner: "${var.owner}", me: "${workspace.root_path}"}}
        - {task_key: report, depends_on: [{task_key: load}], timeout_seconds: 9, run_if: ALL_DONE}
"""


@pytest.fixture
def bundle(write):
    write("b/databricks.yml", ROOT)
    write("b/resources/job.yml", JOB)
    write("common/more.yml", "resources: {jobs: {nightly: {tasks: [{task_key: extra}]}}}")
    return "b"


def failing_load(bundle, **options):
    return wouldrun.simulate(
        wouldrun.load(bundle, job="nightly", **options), {"load": "failure", "extra": {"duration": 7}}
    )


def test_includes_merge_in_order_and_unknown_values_stay(bundle):
    run = failing_load(bundle)
    assert list(run.tasks) == ["load", "report", "extra"]
    assert run.tasks["load"].parameters == {
        "table": "main.shop_dev",
        "owner": "${var.owner}",
        "me": "${workspace.root_path}",
        "mode": "daily",
    }


def test_a_target_overrides_by_key(bundle):
    run = failing_load(bundle, target="prod")
    report = run.tasks["report"]
    assert (report.worst_case_seconds, report.start_seconds, report.status) == (5, 7, "SUCCESS")
    assert run.tasks["load"].parameters["mode"] == "full"
    assert wouldrun.load(bundle, job="only_here", target="prod").task_keys == ["a"]
    assert "duplicate-task-key" not in [each.check for each in wouldrun.check(bundle, target="prod").findings]


def test_the_order_of_a_variables_sources(bundle, write, monkeypatch):
    def attempts(**options):
        return failing_load(bundle, **options).tasks["load"].attempts

    assert (attempts(), attempts(target="prod")) == (2, 3)
    write("b/.databricks/bundle/prod/variable-overrides.json", {"retries": 3})
    assert attempts(target="prod") == 4
    monkeypatch.setenv("BUNDLE_VAR_retries", "4")
    assert attempts(target="prod") == 5
    assert attempts(target="prod", variables={"retries": 5}) == 6


@pytest.mark.parametrize(("target", "starts"), [("dev", [0, 0, 0, 0, 7]), ("prod", [0, 0, 7, 7, 14])])
def test_the_mode_and_presets_set_the_concurrency(bundle, target, starts):
    run = wouldrun.simulate(
        wouldrun.load(bundle, job="nightly", target=target), {"extra": {"duration": 7}}, trigger_at=[0] * 5
    )
    assert [each.start_seconds for each in run.triggered_runs] == starts


def test_complex_variables():
    variables = {
        "tasks": {"type": "complex", "default": [{"task_key": "a", "max_retries": "${var.policy.retries[1]}"}]},
        "policy": {"type": "complex", "default": {"retries": [0, 3]}},
    }
    job = wouldrun.load({"variables": variables, "resources": {"jobs": {"j": {"tasks": "${var.tasks}"}}}})
    assert wouldrun.simulate(job, {"a": "failure"}).tasks["a"].attempts == 4


def test_with_no_default_target_the_base_is_used_and_check_looks_at_each():
    override = {"resources": {"jobs": {"j": {"tasks": [{"task_key": "a", "depends_on": ["gone"]}]}}}}
    bundle = {"resources": {"jobs": {"j": {"tasks": [{"task_key": "a"}]}}}, "targets": {"x": {}, "y": override}}
    assert "-t: x, y" in note(wouldrun.simulate(wouldrun.load(bundle)), "BUNDLE-1")
    assert "unknown-dependency" in [each.check for each in wouldrun.check(bundle).findings]


@pytest.mark.parametrize(
    ("root", "options", "message"),
    [
        ("bundle: {}\ninclude: [gone.yml]", {}, "databricks.yml:2:11: the included file 'gone.yml' does not exist"),
        ("bundle: {}\nvariables: {a: {default: '${var.b}'}, b: {default: '${var.a}'}}", {}, "cycle: a -> b -> a"),
        ("bundle: {}\ntargets: {dev: {}}", {"target": "dve"}, "Did you mean 'dev'?"),
        ("bundle: {}\nvariables: {size: {}}", {"variables": {"sise": 1}}, "Did you mean 'size'?"),
        ("resources: {jobs: {j: {tasks: [{task_key: a, max_retries: '${var.n}'}]}}}", {}, "--var n=VALUE"),
    ],
)
def test_what_is_wrong_with_a_bundle_is_named(write, root, options, message):
    write("databricks.yml", root)
    with pytest.raises(wouldrun.Error) as error:
        wouldrun.load(".", **options)
    assert message in str(error.value)
