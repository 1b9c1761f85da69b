"""What people read."""

import csv
import io
import re

import pytest

from tests.support.jobs import declared, definition, gate, loop, notebook, task
from tests.support.places import DEMO
from tests.support.shell import cli, flat

HOSTILE = '=1+1|<script>"`*x*`\n# end\x1b[2J'


def widest(text):
    return max(len(line) for line in text.splitlines() if not line.startswith("  wouldrun run"))


def test_the_answer_comes_first_and_each_task_has_its_reason():
    text = cli("run", DEMO, "--fail", "extract").stdout
    assert text.startswith("nightly: FAILED\n")
    assert re.search(r"transform +UPSTREAM_FAILED .* needs All succeeded, but extract failed", text)
    assert "Duration 44m Worst case 2h45m Repair set extract, transform, is_clean, publish, quarantine" in flat(text)
    assert "\x1b" not in text


def test_a_timeline_appears_with_durations(write):
    file = write("job.json", definition(task("a", max_retries=1, min_retry_interval_millis=30_000)))
    assert "Timeline" not in cli("run", file).stdout
    text = cli("run", file, "--script", "a=failure,success", "--duration", "a=10,30").stdout
    assert f"a  |{'x' * 9}{'.' * 20}|{'=' * 29}\n" in text


@pytest.mark.parametrize("length", [3, 40, 100])
@pytest.mark.parametrize("count", [3, 12, 300])
def test_text_fits_100_columns(write, length, count):
    keys = [f"{number:k>{length}}" for number in range(count)]
    tasks = [task(keys[0], timeout_seconds=60), *(task(key, keys[0], timeout_seconds=60) for key in keys[1:-1])]
    file = write("job.json", definition(*tasks, task(keys[-1], *keys[:-1], run_if="ALL_DONE", timeout_seconds=9)))
    for words in (
        ["run", "--fail", keys[0], "--duration", f"{keys[0]}=5"],
        ["duration"],
        ["risks"],
        ["table", "--limit", 20],
        ["check"],
    ):
        assert widest(cli(words[0], file, *words[1:]).stdout) <= 100, words


def test_a_big_job_gives_rows_to_what_went_wrong_and_still_names_every_task(write):
    tasks = [task(f"load_{number}") for number in range(300)]
    file = write("job.json", definition(*tasks, task("report", "load_250")))
    text = cli("run", file, "--fail", "load_250").stdout
    assert len(text.splitlines()) < 70
    assert "but load_250 failed" in text
    assert len(set(re.findall(r"load_\d+", text))) == 300
    assert len(cli("run", file, "--all-tasks").stdout.splitlines()) > 300


def test_parameters_are_shown_when_they_are_the_question(write):
    file = write("job.json", definition(loop("l", "[7]", nested=notebook(x="{{input}}")), parameters=declared(day="1")))
    assert "Parameters" not in cli("run", file).stdout
    assert 'l[0] x="7", day="2"' in flat(cli("run", file, "--param", "day=2").stdout)


@pytest.fixture
def hostile(write):
    tasks = gate("end", "{{job.id}}", "EQUAL_TO", HOSTILE), task(HOSTILE, "end:true", run_if="ALL_DONE")
    return write("job.json", definition(*tasks, name=HOSTILE))


def test_a_users_text_stays_text_in_markdown(hostile):
    for command in ("run", "table", "risks"):
        text = re.sub(r"(?s)(```+)\n.*?\n\1\n", "", cli(command, hostile, "--format", "markdown").stdout)
        assert '=1+1\\|&lt;script&gt;"\\`\\*x\\*\\` \\# end' in text
        assert not re.search("<script|\x1b|\n# end", text)


def test_mermaid_has_a_node_for_each_task_and_no_markup(hostile):
    text = cli("run", hostile, "--branch", "end=false", "--format", "mermaid").stdout
    assert 't0{"end<br/>SUCCESS: false"}:::success' in text
    assert "t0 -->|true| t1" in text
    assert re.search(r't1\["[\w #;]+<br/>EXCLUDED<br/>run if: All done"\]:::excluded', text)


def test_no_csv_cell_is_a_formula(hostile):
    header, *rows = csv.reader(io.StringIO(cli("table", hostile, "--format", "csv").stdout))
    assert rows == [
        ["true", "success", "SUCCESS", "SUCCESS", "SUCCESS"],
        ["true", "failure", "SUCCESS", "FAILED", "FAILED"],
        ["false", "any", "SUCCESS", "EXCLUDED", "SUCCESS"],
    ]
    assert all(cell[0].isalpha() for cell in header)


def test_a_table_uses_words_then_symbols_then_sentences(write):
    def table(count):
        tasks = [task("t0"), *(task(f"t{number}", f"t{number - 1}") for number in range(1, count))]
        return flat(cli("table", write("job.json", definition(*tasks))).stdout)

    assert "failure any FAILED UPSTREAM_FAILED FAILED" in table(2)
    assert ". . . F u u u u u u FAILED" in table(10)
    assert "FAILED t3 fails (46 UPSTREAM_FAILED)" in table(50)


def test_the_run_if_table_marks_the_disputes():
    text = cli("table", "--run-if").stdout
    assert "succeeded + excluded RUNS* RUNS RUNS RUNS EXCLUDED EXCLUDED" in flat(text)
    assert widest(text) <= 100
    assert len(cli("table", "--run-if", "--format", "csv").stdout.splitlines()) == 1 + 1 + 6 + 15


def test_a_diff_reads_as_a_review(write):
    old = write("old.json", definition(task("a"), task("b", "a"), task("tidy", "b")))
    new = write("new.json", definition(task("a"), task("b", "a", max_retries=2), task("tidy", "b", run_if="ALL_DONE")))
    result = cli("diff", old, new)
    assert result.exit_code == 1
    assert "These single failures no longer fail the run (was FAILED, now SUCCESS_WITH_FAILURES) a, b" in flat(
        result.stdout
    )
    assert "b max attempts: 1 -> 3" in flat(result.stdout)
    assert cli("diff", old, old).exit_code == 0


def test_a_script_for_a_task_that_never_started_is_pointed_out():
    assert "No effect the script for quarantine" in flat(cli("run", DEMO, "--fail", "quarantine").stdout)
    assert "No effect" not in cli("run", DEMO, "--fail", "publish", "--disable", "cleanup").stdout


@pytest.mark.parametrize(
    ("words", "rule"), [("run if", "RUNIF-1"), ("leaf", "STATUS-2"), ("upstream failed", "RUNIF-2")]
)
def test_explain_looks_words_up(words, rule):
    assert f"{rule} (" in cli("explain", words).stdout
