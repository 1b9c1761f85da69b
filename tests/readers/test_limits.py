"""Input past a limit is refused, with the limit's name. docs/performance.md has the time and memory."""

import pytest

import wouldrun
from tests.support.jobs import calls, definition, family, loop, task
from wouldrun.model import limits

LAUGHS = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{f'*a{n - 1}, ' * 10}]\n" for n in range(1, 9)
)
DOUBLING = {"v0": {"default": "x" * 1000}} | {f"v{n}": {"default": f"${{var.v{n - 1}}}" * 2} for n in range(1, 40)}


@pytest.mark.parametrize(
    ("name", "content", "limit"),
    [
        ("deep.yml", "[" * 100_000, "200 levels"),
        ("deep.json", "[" * 100_000 + "]" * 100_000, "200 levels"),
        ("just.json", "[" * 201 + "]" * 201, "200 levels"),
        ("aliases.yml", "a0: &a0 []\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 300)), "200 levels"),
        ("laughs.yml", LAUGHS, "5,000,000 nodes"),
        ("variables.json", {"bundle": {}, "variables": DOUBLING}, "64 MiB"),
    ],
    ids=lambda value: str(value)[:14],
)
def test_a_file_past_a_limit(write, name, content, limit):
    with pytest.raises(wouldrun.Error, match=f"{name}.*{limit}"):
        wouldrun.load(write(name, content))


@pytest.mark.parametrize("name", ["wide.yml", "wide.json"])
def test_one_plain_value_too_many(write, name):
    with pytest.raises(wouldrun.Error, match=f"{name}.*5,000,000 nodes"):
        wouldrun.load(write(name, b"[" + b"1," * 4_999_999 + b"1]"))


def test_a_file_past_the_size_limit(tmp_path):
    with (tmp_path / "big.yml").open("wb") as file:
        file.truncate(64 * 1024**2 + 1)
    with pytest.raises(wouldrun.Error, match="64 MiB"):
        wouldrun.load(tmp_path / "big.yml")


def test_data_that_holds_itself():
    data = {"tasks": []}
    data["tasks"].append(data)
    with pytest.raises(wouldrun.Error, match="200 levels"):
        wouldrun.load(data)


def test_the_longest_chain_works_and_one_more_task_is_refused():
    tasks = [task("t0"), *(task(f"t{n}", f"t{n - 1}") for n in range(1, 20_000))]
    assert len(wouldrun.simulate(wouldrun.load(definition(*tasks)), {"t0": "failure"}).repair_set) == 20_000
    with pytest.raises(wouldrun.Error, match="limit of 20,000"):
        wouldrun.load(definition(*tasks, task("more")))


@pytest.mark.parametrize(
    ("name", "needed", "words"),
    [
        ("ITERATIONS", 3 + 3 * 2, "loop iterations"),
        ("CHILD_RUNS", 3, "child runs"),
        ("CHILD_TASK_RUNS", 3 * 2, "tasks"),
    ],
)
def test_a_runs_limits_count_its_child_runs_too(monkeypatch, name, needed, words):
    child = definition(task("work"), loop("inner", "[1, 2]"))
    loaded = family(top=definition(loop("l", "[1, 2, 3]", nested=calls("child"))), child=child)
    monkeypatch.setattr(limits, name, needed)
    assert wouldrun.simulate(loaded).status == "SUCCESS"
    monkeypatch.setattr(limits, name, needed - 1)
    with pytest.raises(wouldrun.Error, match=f"limit of {needed - 1} {words}"):
        wouldrun.simulate(loaded)
