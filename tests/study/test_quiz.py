"""The quiz and the worked library."""

import os
import subprocess
import sys

import pytest

import wouldrun
from tests.support import oracle
from tests.support.shell import answer, cli
from wouldrun.model.durations import parse_duration
from wouldrun.study.drafts import TOPICS

QUESTIONS = wouldrun.quiz(seed=1, count=450)


def test_a_seed_gives_the_same_questions_on_every_topic():
    assert wouldrun.quiz(seed=1, count=20) == QUESTIONS[:20] != wouldrun.quiz(seed=2, count=20)
    assert len({each.topic for each in QUESTIONS[:9]}) == len(TOPICS) >= 8


@pytest.mark.parametrize("topic", TOPICS)
def test_a_topic_never_runs_out(topic):
    questions = wouldrun.quiz(count=120, topics=[topic])
    assert {each.topic for each in questions} == {topic}
    assert len({each.answer for each in questions}) > 1


def test_each_answer_is_what_the_job_does():
    for question in QUESTIONS:
        run = wouldrun.simulate(wouldrun.load(question.definition), question.outcomes)
        task = run.tasks.get(question.ask.get("task_key"))
        match question.ask["kind"]:
            case "task_status":
                assert question.answer == task.status
            case "run_status":
                assert question.answer == run.status
            case "attempts":
                assert int(question.answer) == task.attempts
            case "repair_set":
                assert question.answer.split(", ") == run.repair_set
            case kind:
                assert parse_duration(question.answer) == getattr(run, f"{kind}_ms")
        assert not [each for each in run.notes if wouldrun.explain(each.rule)[0].evidence == "assumed"]


def test_answers_on_run_if_equal_the_oracle_and_a_dispute_is_mentioned():
    asked = [each for each in QUESTIONS if each.topic in ("run-if", "exclusion")]
    for question in asked:
        documented, observed = (
            oracle.play(question.definition, question.outcomes, rules).statuses[question.ask["task_key"]]
            for rules in ("documented", "observed")
        )
        assert (question.answer, "real workspace" in question.explanation) == (documented, documented != observed)
    assert any("real workspace" in each.explanation for each in asked)


def test_each_wrong_choice_has_a_named_misconception():
    for question in QUESTIONS:
        assert 3 <= len(set(question.choices)) == len(question.choices) <= 4
        assert sorted([question.answer, *(each.choice for each in question.misconceptions)]) == sorted(question.choices)
    assert {each.choices.index(each.answer) for each in QUESTIONS} == {0, 1, 2, 3}


def test_the_exports():
    assert [len(line.split("\t")) for line in cli("quiz", "--count", 12, "--format", "tsv").stdout.splitlines()] == [
        3
    ] * 12
    assert cli("quiz", "--count", 2, "--format", "markdown").stdout.count("### Answer") == 2
    assert cli("quiz").stdout == cli("quiz").stdout
    assert "Did you mean 'retries'?" in cli("quiz", "--topic", "retrys").stderr


def test_at_a_terminal_it_takes_answers_and_keeps_score():
    pty = pytest.importorskip("pty")
    first, second = wouldrun.quiz(seed=5, count=2)
    wrong = second.misconceptions[0]
    leader, follower = pty.openpty()
    command = [sys.executable, "-m", "wouldrun", "quiz", "--seed", "5", "--count", "3"]
    with subprocess.Popen(command, stdin=follower, stdout=follower, stderr=follower) as process:
        os.write(
            leader,
            f"z\n{'ABCD'[first.choices.index(first.answer)]}\n{'abcd'[second.choices.index(wrong.choice)]}\nq\n".encode(),
        )
        screen = b""
        while b"--seed 5" not in screen:
            screen += os.read(leader, 4096)
    os.close(leader), os.close(follower)
    text = " ".join(screen.decode().split())
    assert (process.returncode, "Right." in text, wrong.misconception in text, "Score: 1 of 2" in text) == (
        0,
        True,
        True,
        True,
    )


def test_the_library_explains_each_scenario_and_fits_a_terminal():
    examples = wouldrun.demo()
    assert len(examples) >= 60
    assert all(each.description and each.about for each in examples)
    assert len(answer("demo", "--list")["examples"]) == len(examples)
    for topic in {each.topic.partition("/")[0] for each in examples}:
        assert max(map(len, cli("demo", topic).stdout.splitlines())) <= 100


def test_the_demo_can_be_saved_and_run(write):
    file = write("nightly.scenarios.yml", cli("demo", "--source").stdout.encode())
    assert answer("run", file, "--fail", "extract") == answer("demo")
