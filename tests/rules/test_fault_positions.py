"""A fault points at the field to change."""

import pytest

import wouldrun

TASK = "tasks:\n  - task_key: a\n    notebook_task: {notebook_path: /n}\n"
LOOP = "tasks:\n  - task_key: a\n%s    for_each_task:\n      task:\n        task_key: b\n%s      inputs: '%s'\n%s"
NESTED = "        notebook_task: {notebook_path: /n}\n"


def reader(reference):
    return f"  - task_key: b\n    notebook_task:\n      base_parameters:\n        x: '{reference}'  # here\n"


@pytest.mark.parametrize(
    ("text", "check", "rule"),
    [
        (TASK + "  - task_key: a  # here\n", "duplicate-task-key", None),
        (TASK + "  - task_key: b c  # here\n", "invalid-value", "VALID-6"),
        (TASK + "    depends_on:\n      - a  # here\n", "cycle", None),
        (TASK + "    depends_on:\n      - z  # here\n", "unknown-dependency", None),
        (TASK + "    max_retry: 1  # here\n", "misspelt-field", "VALID-13"),
        (TASK + "max_concurrent_runs: 1001  # here\n", "invalid-value", "QUEUE-1"),
        (TASK + "schedule: {a: 1}\ncontinuous: {}  # here\n", "invalid-value", "VALID-9"),
        (TASK + "parameters:\n  - {name: a b, default: ''}  # here\n", "invalid-value", "VALID-6"),
        (TASK + reader("{{job.nothing}}"), "unknown-reference", "REF-5"),
        (TASK + reader("{{tasks.a.values.n}}"), "reference-not-upstream", "REF-5"),
        (LOOP % ("    max_retries: 1  # here\n", NESTED, "[1]", ""), "retries-on-for-each", "RETRY-5"),
        (LOOP % ("", NESTED, "[1]", "      concurrency: 101  # here\n"), "invalid-value", "EACH-3"),
        (LOOP % ("", NESTED, "[[1]]", "") + "# above\n", "invalid-for-each", "EACH-2"),
        (LOOP % ("", NESTED + "        depends_on: [z]  # here\n", "[1]", ""), "invalid-for-each", None),
        (
            LOOP % ("", "        condition_task: {left: a, op: EQUAL_TO, right: b}  # here\n", "[1]", ""),
            "invalid-for-each",
            None,
        ),
        (
            "name: n\ntasks:  # here\n" + "".join(f"  - task_key: t{n}\n" for n in range(1001)),
            "too-many-tasks",
            "LIMIT-1",
        ),
    ],
    ids=lambda value: " ".join(str(value).split())[-30:],
)
def test_the_line_of_a_fault(write, text, check, rule):
    text = text.replace("\n# above", "  # here")
    line = text[: text.index("# here")].count("\n") + 1
    (finding,) = [each for each in wouldrun.check(write("job.yml", text)).findings if each.check == check]
    assert (finding.file, finding.line) == ("job.yml", line)
    assert finding.message.strip()
    assert finding.fix.endswith((".", "?"))
    if rule is None:
        with pytest.raises(wouldrun.Error, match=f"job 'job' cannot be evaluated:\n  job.yml:{line}:"):
            wouldrun.load("job.yml")
    else:
        notes = wouldrun.simulate(wouldrun.load("job.yml")).notes
        assert [each.rule for each in notes if each.message.startswith(f"job.yml:{line}:")] == [rule]


def test_a_duplicate_key_names_the_first_use(write):
    with pytest.raises(wouldrun.Error, match="already used on line 2"):
        wouldrun.load(write("job.yml", TASK + "  - task_key: a\n"))


@pytest.mark.parametrize(("last", "check"), [("j0", "run-job-cycle"), ("j4", "run-job-too-deep")])
def test_a_chain_of_jobs_is_blamed_on_the_line_of_its_first_call(write, last, check):
    call = "        - {task_key: %s, run_job_task: {job_id: '${resources.jobs.%s.id}'}}\n"
    text = "resources:\n  jobs:\n    j0:\n      tasks:\n" + call % ("short", "j4") + call % ("long", "j1")
    for key, child in (("j1", "j2"), ("j2", "j3"), ("j3", last)):
        text += f"    {key}:\n      tasks:\n" + call % ("call", child)
    text += "    j4: {tasks: [{task_key: work}]}\n"
    (finding,) = [each for each in wouldrun.check(write("jobs.yml", text), job="j0").findings if each.check == check]
    assert (finding.line, finding.task_key) == (6, "long")
    assert "j0 -> j1 -> j2 -> j3" in finding.message
    assert "wouldrun's limit" not in finding.message
    assert finding.fix.endswith(".")
