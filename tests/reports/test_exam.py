"""The exam's page, in a browser."""

from pathlib import Path

import pytest

import wouldrun
from tests.support.shell import cli


@pytest.fixture
def open_exam(browser, write):
    page, trouble = browser.new_page(viewport={"width": 360, "height": 640}), []
    page.on("pageerror", trouble.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))
    page.clock.install()

    def open_exam(*flags):
        page.goto(Path(write("exam.html", cli("quiz", "--format", "html", *flags).stdout_bytes)).resolve().as_uri())
        return page

    yield open_exam
    page.close()
    assert trouble == []


def test_it_is_taken_by_keyboard_at_phone_size_and_reviewed_at_the_end(open_exam):
    page, questions = open_exam("--count", 34), wouldrun.quiz(count=34)
    for number, question in enumerate(questions):
        assert page.locator("legend:visible").text_content() == question.prompt
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.keyboard.press(
            "abcd"[question.choices.index(question.answer if number else question.misconceptions[0].choice)]
        )
        assert page.locator(".review:visible").count() == 0
        page.keyboard.press("n")
    page.keyboard.press("f")
    assert page.text_content("#score") == "Score: 33 of 34"
    assert f"{questions[0].topic}1 of 2" in page.text_content("#topics")
    assert questions[0].misconceptions[0].correction in page.locator(".question").first.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_timer_ends_it(open_exam):
    page = open_exam("--count", 2, "--minutes", 1)
    page.keyboard.press("f")
    assert "2 not answered" in page.text_content("#answered")
    page.clock.fast_forward(61_000)
    assert page.text_content("#score") == "Time is up. Score: 0 of 2"


def test_a_reload_keeps_the_answers_and_the_clock_and_another_exam_starts_afresh(open_exam):
    page = open_exam("--count", 3, "--minutes", 10)
    for key in "anbn":
        page.keyboard.press(key)
    page.clock.fast_forward(120_000)
    page.reload()
    assert (page.text_content("#answered"), page.text_content("#timer")[:2]) in [
        ("2 of 3 answered", at) for at in ("7:", "8:")
    ]
    assert "Question 3 of 3" in page.locator("h2:visible").text_content()
    assert open_exam("--count", 3, "--minutes", 10, "--seed", 1).text_content("#answered") == "0 of 3 answered"


def test_it_warns_again_after_another_answer(open_exam):
    page = open_exam("--count", 3)
    for key in "faf":
        page.keyboard.press(key)
    assert "2 not answered" in page.text_content("#answered")
    assert page.locator("#result").is_hidden()
