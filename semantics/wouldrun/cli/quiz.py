import random
import sys
from collections.abc import Iterable
from itertools import islice

import click

from wouldrun.api.jobs import load
from wouldrun.api.study import COUNT, endless_quiz
from wouldrun.cli.options import formats, listed
from wouldrun.cli.output import show, uses_colour, width, write
from wouldrun.reports.blocks import Section
from wouldrun.reports.quiz import LETTERS, anki_lines, feedback, question_sections, quiz_report, score_report
from wouldrun.reports.terminal import as_text
from wouldrun.study.drafts import TOPICS
from wouldrun.study.quiz import Question


@click.command("quiz", short_help="Practise with multiple-choice questions.")
@click.option("--seed", type=int, metavar="N", help="Picks the questions. At a terminal the default is new ones.")
@click.option("--count", type=click.IntRange(1), default=COUNT, metavar="N", help=f"How many to ask (default {COUNT}).")
@click.option("--topic", "topics", multiple=True, metavar="NAME", help=f"One of: {', '.join(TOPICS)}.")
@formats("markdown", "tsv")
def command(seed: int | None, count: int, topics: tuple[str, ...], form: str) -> None:
    """Asks what small jobs would do, and explains each answer.

    At a terminal it takes your answers and keeps score. Otherwise it prints the questions and then the
    answers. --format tsv is for Anki: import it with HTML allowed in fields.
    """
    interactive = form == "text" and sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
    if seed is None:
        seed = random.randrange(100_000) if interactive else 0
    chosen = islice(endless_quiz(seed, listed(topics)), count)
    if interactive:
        _take(chosen, count, seed)
        return
    asked = [(question, load(question.definition)) for question in chosen]
    if form == "tsv":
        write("".join(anki_lines(asked)))
    else:
        show(form, lambda: quiz_report(asked), lambda: {"seed": seed, "questions": [each for each, _ in asked]})


def _say(sections: list[Section], colour: str | None = None) -> None:
    """Statuses are not coloured here, since that would hint at an answer."""
    first, _, rest = as_text(sections, width()).partition("\n")
    click.echo(f"\n{click.style(first, fg=colour, bold=True) if uses_colour() else first}\n{rest}", nl=False)


def _take(chosen: Iterable[Question], count: int, seed: int) -> None:
    answers: list[tuple[str, bool]] = []
    for number, question in enumerate(chosen, 1):
        _say(question_sections(f"Question {number} of {count}", question, load(question.definition)))
        choice = _choice(question)
        if choice is None:
            break
        answers.append((question.topic, choice == question.answer))
        _say(feedback(question, choice), "green" if choice == question.answer else "red")
    if answers:
        _say(score_report(answers, seed))


def _choice(question: Question) -> str | None:
    """None if the user stops."""
    options = {choice.lower(): choice for choice in question.choices} | dict(
        zip(LETTERS, question.choices, strict=False)
    )
    while True:
        try:
            typed = input(f"\nYour answer (a-{LETTERS[len(question.choices) - 1]}, or q to stop): ")
        except (EOFError, KeyboardInterrupt):
            click.echo()
            return None
        typed = typed.strip().lower().removesuffix(")")
        if typed in options or typed in ("q", "quit"):
            return options.get(typed)
        click.echo("Type the letter of a choice.")
