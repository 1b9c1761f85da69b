"""The built playground, in a browser that can reach nothing but the site."""

import os
import runpy
from pathlib import Path
from threading import Thread

import pytest

from tests.support.places import PROJECT
from tests.support.shell import answer, statuses_in

SITE = os.environ.get("WOULDRUN_PLAYGROUND")
pytestmark = pytest.mark.skipif(not SITE, reason="WOULDRUN_PLAYGROUND does not name a site that is built")
BUNDLE = """resources:
  jobs:
    nightly:
      tasks:
        - task_key: load
          notebook_task: {notebook_path: load.py}
        - task_key: tidy
          depends_on: [{task_key: load}]
          run_if: ALL_DONE
          notebook_task: {notebook_path: tidy.py}
"""


@pytest.fixture(scope="module")
def page(browser):
    with runpy.run_path(str(PROJECT / "docs/playground/build.py"))["server_of"](Path(SITE)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        home, context, trouble = f"http://127.0.0.1:{server.server_port}/", browser.new_context(), []
        context.route(
            lambda url: not url.startswith((home, "blob:")),
            lambda route: (trouble.append(route.request.url), route.abort()),
        )
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.on("pageerror", trouble.append)
        page.goto(home)
        page.wait_for_selector("#page iframe")
        yield page
        context.close()
        server.shutdown()
    assert trouble == []


def type_in(page, text):
    page.click("[data-tab=page]")
    page.fill("#source", text)
    page.wait_for_function("(text) => new URLSearchParams(location.hash.slice(1)).get('job') === text", arg=text)
    page.wait_for_function("() => !document.getElementById('progress').textContent")
    return page.frame_locator("#page iframe")


def drawn(frame):
    frame.locator("#verdict[data-status]").wait_for()
    return {box.get_attribute("data-key"): box.get_attribute("data-status") for box in frame.locator(".task").all()}


def test_a_job_in_arrows_gets_the_command_lines_answers_and_the_address_holds_it(page):
    text = "A, B -> C[all done]; A -> D"
    frame = type_in(page, text)
    frame.locator("[data-key=A]").click()
    frame.get_by_label("fails").check()
    page.wait_for_url("**view=*fail*")
    page.reload()
    assert (drawn(frame), page.input_value("#source")) == (statuses_in(answer("run", text, "--fail", "A")), text)
    page.click("[data-tab=table]")
    assert page.locator("#table td:last-child").all_inner_texts() == [
        each["status"] for each in answer("table", text)["rows"]
    ]


def test_a_pasted_bundle_file_gets_its_findings_with_their_lines(page, write):
    assert drawn(type_in(page, BUNDLE)) == {"load": "SUCCESS", "tidy": "SUCCESS"}
    page.click("[data-tab=findings]")
    expected = answer("check", write("job.yml", BUNDLE))["findings"]
    shown = [each.splitlines()[0] for each in page.locator("article").all_inner_texts()]
    assert sorted(shown) == sorted(f"Line {each['line']} {each['severity']}: {each['check']}" for each in expected)
    assert shown[0] == "Line 9 warning: masked-failure"


@pytest.mark.parametrize(
    ("text", "line"),
    [("a -> b\nb -> c[al done]", 2), (BUNDLE.replace("load}]", "lod}]"), 8), ("tasks:\n  - [a\nb: c", 3)],
)
def test_a_mistake_shows_its_line(page, text, line):
    type_in(page, text)
    assert f"Line {line}, column" in page.inner_text("#error")
    page.click("#to-line")
    assert (
        page.evaluate(
            "({ value, selectionStart, selectionEnd } = document.activeElement, "
            "value.slice(selectionStart, selectionEnd))"
        )
        == text.split("\n")[line - 1]
    )


def test_the_examples_and_the_quiz_work(page):
    page.select_option("#examples", "start/nightly")
    page.frame_locator("#page iframe").locator("[data-key=quarantine]").wait_for()
    page.click("[data-tab=quiz]")
    assert (
        page.frame_locator("#exam iframe").locator(".question:visible h2").inner_text().startswith("Question 1 of 10")
    )
