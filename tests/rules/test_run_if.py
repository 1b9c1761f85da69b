"""The run_if decision, over every mix of dependencies."""

from itertools import combinations

import pytest

import wouldrun
from tests.support import oracle
from tests.support.generators import RUN_IFS
from tests.support.jobs import gate, job, task

WORDS = {"run": "SUCCESS", "UF": "UPSTREAM_FAILED", "UC": "UPSTREAM_CANCELED", "EX": "EXCLUDED", "DI": "DISABLED"}
OBSERVED = {
    "S": "run run run run EX EX",
    "F": "UF UF UF run run run",
    "C": "UC UC UC run run run",
    "X": "EX EX EX EX EX EX",
    "D": "DI DI DI run DI DI",
    "SF": "UF run UF run run EX",
    "SC": "UC run UC run run EX",
    "FC": "UF UF UF run run run",
    "SX": "EX run run run EX EX",
    "FX": "UF UF UF run run run",
    "SD": "DI run run run EX DI",
    "FD": "DI UF UF run run DI",
    "XD": "DI EX run run EX DI",
}
OBSERVED |= {edges.replace("X", "N"): row for edges, row in OBSERVED.items() if "X" in edges}
DOCUMENTED = OBSERVED | {"SX": "run run run run EX EX", "FX": "UF run UF run run EX", "XD": "DI run run run EX DI"}
UPSTREAM = [
    task("S"),
    task("F"),
    task("C"),
    task("D", disabled=True),
    gate("N", "1", "EQUAL_TO", "2"),
    task("X", "N:true"),
]
OUTCOMES = {"F": "failure", "C": "canceled"}


def six_tasks(edges):
    after = [name.replace("N", "N:true") for name in edges]
    return [*UPSTREAM, *(task(run_if, *after, run_if=run_if) for run_if in RUN_IFS)]


def row(edges, rules):
    run = wouldrun.simulate(job(*six_tasks(edges)), OUTCOMES, rules=rules)
    return [run.tasks[run_if] for run_if in RUN_IFS]


@pytest.mark.parametrize("edges", OBSERVED)
@pytest.mark.parametrize(("rules", "table"), [("documented", DOCUMENTED), ("observed", OBSERVED)])
def test_the_published_vectors(edges, rules, table):
    assert [each.status for each in row(edges, rules)] == [WORDS[word] for word in table[edges].split()]


@pytest.mark.parametrize("rules", ["documented", "observed"])
def test_every_mix_equals_the_oracle(rules):
    for edges in (edges for size in range(7) for edges in combinations("SFCXND", size)):
        expected = oracle.play({"tasks": six_tasks(edges)}, OUTCOMES, rules).statuses
        assert [each.status for each in row(edges, rules)] == [expected[run_if] for run_if in RUN_IFS], edges


@pytest.mark.parametrize(("rules", "table"), [("documented", DOCUMENTED), ("observed", OBSERVED)])
def test_the_printed_table_has_the_vectors_and_marks_the_disputes(rules, table):
    letters = {"succeeded": "S", "failed": "F", "canceled": "C", "excluded": "X", "untaken": "N", "disabled": "D"}
    rows = {"".join(letters[word] for word in each.upstream): each for each in wouldrun.run_if_table(rules=rules)}
    for edges, words in table.items():
        assert list(rows[edges].results.values()) == [(WORDS | {"run": "RUNS"})[word] for word in words.split()]
        pairs = zip(RUN_IFS, OBSERVED[edges].split(), DOCUMENTED[edges].split(), strict=True)
        assert list(rows[edges].other_rules) == [run_if for run_if, one, other in pairs if one != other]


@pytest.mark.parametrize(
    ("edges", "run_if", "rules", "rule", "reason"),
    [
        ("SF", "ALL_SUCCESS", "documented", "RUNIF-4", "needs All succeeded, but F failed"),
        ("SC", "NONE_FAILED", "documented", "RUNIF-4", "needs None failed, but C was canceled"),
        ("SF", "ALL_FAILED", "documented", "RUNIF-4", "needs All failed, but S succeeded"),
        ("FX", "ALL_FAILED", "documented", "RUNIF-6", "needs All failed, but X was excluded"),
        ("SX", "ALL_SUCCESS", "observed", "RUNIF-6", "needs All succeeded, but X was excluded"),
        ("SN", "ALL_SUCCESS", "documented", "RUNIF-4", "needs All succeeded, but N was false"),
        (
            "SD",
            "AT_LEAST_ONE_FAILED",
            "documented",
            "RUNIF-4",
            "needs At least one failed, but S succeeded, D is disabled",
        ),
        ("SF", "AT_LEAST_ONE_FAILED", "documented", "RUNIF-4", "At least one failed is met: F failed"),
        ("SF", "ALL_DONE", "documented", "RUNIF-4", "All done is met: S succeeded, F failed"),
        ("SD", "ALL_SUCCESS", "documented", "DIS-2", "needs All succeeded, but D is disabled"),
        ("XN", "ALL_DONE", "documented", "RUNIF-3", "no path to it was taken: X was excluded, N was false"),
        ("", "ALL_DONE", "documented", "RUNIF-1", "has no dependencies"),
        ("", "ALL_FAILED", "documented", "RUNIF-8", "has no dependencies"),
        ("", "ALL_FAILED", "observed", "RUNIF-8", "needs All failed, but has no dependency that could fail"),
    ],
)
def test_a_reason_blames_the_dependencies_that_decide(edges, run_if, rules, rule, reason):
    ended = row(edges, rules)[RUN_IFS.index(run_if)]
    assert (ended.rule, ended.reason) == (rule, reason)


def test_like_dependencies_share_a_verb_and_many_are_counted():
    loads = [task(f"l{number}") for number in range(5)]
    run = wouldrun.simulate(
        job(*loads, task("few", "l0", "l1"), task("all", *(each["task_key"] for each in loads))),
        {each["task_key"]: "canceled" for each in loads},
    )
    assert run.tasks["few"].reason.endswith("but l0 and l1 were canceled")
    assert run.tasks["all"].reason.endswith("but l0, l1, l2 and 2 more were canceled")
