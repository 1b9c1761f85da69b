"""The HTML page, driven in a browser and compared with the evaluator."""

from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings

from tests.support.generators import jobs
from tests.support.jobs import calls, declared, definition, gate, loop, notebook, task
from tests.support.places import DEMO, SHARED, needs_shared
from tests.support.shell import cli, pasted

SHOWN = """() => ({
    status: document.getElementById("verdict").dataset.status,
    reason: document.getElementById("run-reason").textContent,
    repair_set: document.getElementById("repair-set").textContent,
    command: document.getElementById("command").textContent,
    tasks: [...document.querySelectorAll(".task")].map((box) => [box.dataset.status, box.title]),
})"""
CLICK = "(indices) => indices.forEach((index) => document.querySelectorAll('.task')[index].click())"


@pytest.fixture
def open_page(browser, write):
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("dialog", trouble.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))

    def open_page(source, *flags):
        assert cli("report", source, *flags, "-o", "page.html").exit_code == 0
        page.goto(Path("page.html").resolve().as_uri())
        return page

    yield open_page
    page.close()
    assert trouble == []


def agrees_with_its_command(page):
    shown = page.evaluate(SHOWN)
    run = pasted(shown["command"])
    assert (shown["status"], shown["reason"].lower()) == (run["status"], f"{run['reason']}.".lower()), shown["command"]
    assert shown["repair_set"] == (", ".join(run["repair_set"]) or "none")
    for (status, reason), ended in zip(shown["tasks"], run["tasks"], strict=True):
        assert status == ended["status"], shown["command"]
        assert reason == ended["reason"] or ended["attempts"]
    return shown["command"]


def click_around(page, random, times):
    count, commands = page.locator(".task").count(), set()
    for _ in range(times):
        page.evaluate("(rules) => { document.getElementById('rules').selectedIndex = rules }", random.randrange(2))
        page.evaluate("() => document.getElementById('reset').click()")
        page.evaluate(
            CLICK,
            [
                index
                for index in random.choices(range(count), k=random.randint(1, 4))
                for _ in range(random.randint(1, 3))
            ],
        )
        commands.add(agrees_with_its_command(page))
    return commands


AWKWARD = {
    "main": definition(
        task("a", timeout_seconds=5, max_retries=1),
        task("endless", max_retries=-1),
        task("slow", "a", timeout_seconds=5),
        gate("mode", "{{job.parameters.mode}}", "EQUAL_TO", "full"),
        gate("state", "{{tasks.a.result_state}}", "EQUAL_TO", "timedout", "a", run_if="ALL_DONE"),
        gate("count", "{{tasks.a.execution_count}}", "GREATER_THAN", "1", "a", run_if="ALL_DONE"),
        loop("each", "{{tasks.a.values.items}}", "a", "mode:false", nested=calls("child")),
        task("call", "state:true", **calls("child")),
        task("bad_call", "count:true", "endless", run_if="NONE_FAILED", **calls("broken")),
        task("last", "each", "call", "slow", run_if="AT_LEAST_ONE_SUCCESS", **notebook(n="{{tasks.slow.values.n}}")),
        parameters=declared(mode="daily"),
        timeout_seconds=3,
    ),
    "child": definition(task("work")),
    "broken": definition(gate("g", "x", "LESS_THAN", "1")),
}


def test_the_page_equals_the_evaluator_on_random_scenarios(open_page, write):
    random = Random(0)
    awkward = write(
        "a.scenarios.yml",
        {"definition": {"resources": {"jobs": AWKWARD}}, "job": "main", "facts": {"slow": {"duration": 9}}},
    )
    commands = click_around(open_page(awkward), random, 170) | click_around(open_page(DEMO), random, 100)
    assert len(commands) >= 200


def test_the_page_equals_the_evaluator_on_generated_jobs(open_page, write):
    @settings(max_examples=settings().max_examples // 8)
    @given(jobs())
    def agrees(job):
        click_around(open_page(write("job.json", job)), Random(1), 8)

    agrees()


@needs_shared
def test_the_page_holds_up_with_312_tasks(open_page):
    page = open_page(SHARED / "corpus/bundles/ourresearch__openalex-walden__1", "--job", "Create_Funder_Sourced_Awards")
    page.fill("#find", "rscf")
    page.keyboard.press("Enter")
    page.wait_for_function("document.activeElement.dataset.key === 'RSCF_Awards'")
    page.keyboard.press("Enter")
    assert agrees_with_its_command(page).endswith("--fail RSCF_Awards")


def test_it_works_by_keyboard_and_without_colour(open_page):
    page = open_page(DEMO)
    while not page.evaluate("document.activeElement.dataset.key"):
        page.keyboard.press("Tab")
    for key in ("ArrowRight", "Enter", "Space"):
        page.keyboard.press(key)
    assert agrees_with_its_command(page).endswith("--timeout transform")
    assert "TIMEDOUT" in page.inner_text("[data-key=transform]")
    page.get_by_label("is disabled").check()
    assert "By the observed rules" in page.inner_text("#dispute")


def test_the_analyses_are_on_the_page(open_page):
    page = open_page(DEMO)
    assert page.locator("#critical-path button").all_inner_texts() == ["extract", "transform", "is_clean", "publish"]
    page.click("#singles >> text=cleanup")
    assert agrees_with_its_command(page).endswith("--fail cleanup")


def test_markup_stays_text(open_page, write):
    text = "</script><img src=x onerror=alert(1)>\"'{{ 7 }}$&"
    key = text.replace("/", "")
    page = open_page(write("job.json", definition(task(key), task("b", key), name=text, description=text)))
    page.locator(".task").first.click()
    assert (page.inner_text("h1"), page.inner_text("header p"), page.inner_text("#task-name")) == (text, text, key)
    assert page.locator("img").count() == 0
    agrees_with_its_command(page)


def test_a_report_replaces_only_an_earlier_report(write):
    mine = write("mine.html", "precious")
    assert [cli("report", DEMO, "-o", name).exit_code for name in ("new.html", "new.html", mine)] == [0, 0, 2]
    assert Path(mine).read_text() == "precious"
