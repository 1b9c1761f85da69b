"""Quiz questions for a terminal, for paper, and for Anki."""

from collections.abc import Iterator, Sequence
from html import escape

from wouldrun.model.job import Job
from wouldrun.reports.blocks import Grid, Heading, Prose, Section, Verbatim
from wouldrun.reports.data import as_yaml
from wouldrun.reports.job_table import job_table
from wouldrun.reports.terminal import as_text
from wouldrun.study.question import Question

LETTERS = "abcd"
Asked = Sequence[tuple[Question, Job]]


def question_sections(title: str, question: Question, job: Job) -> list[Section]:
    choices: Section = [Prose(choice, f"{letter})") for letter, choice in zip(LETTERS, question.choices, strict=False)]
    return [[Heading(f"{title} ({question.topic})")], _shown(question, job), [Prose(question.prompt)], choices]


def _shown(question: Question, job: Job) -> Section:
    if question.shows == "yaml":
        return [Verbatim(as_yaml(question.definition).rstrip())]
    return job_table(job) if question.shows == "table" else []


def _answer(question: Question) -> str:
    return f"{LETTERS[question.choices.index(question.answer)]}) {question.answer}"


def feedback(question: Question, choice: str, lead: str = "") -> list[Section]:
    why: Section = [Prose(question.explanation), Verbatim(question.command)]
    if choice == question.answer:
        return [[Heading(f"{lead}Right."), *why]]
    wrong = next(each for each in question.misconceptions if each.choice == choice)
    mistake = Prose(f'The trap: "{wrong.misconception}". {wrong.correction}')
    return [[Heading(f"{lead}No, it is {_answer(question)}."), mistake, *why]]


def score_report(answers: Sequence[tuple[str, bool]], seed: int | None, unanswered: int = 0) -> list[Section]:
    topics = sorted({topic for topic, _ in answers})
    marks = {topic: [right for each, right in answers if each == topic] for topic in topics}
    rows = [[topic, f"{sum(marks[topic])} of {len(marks[topic])}"] for topic in topics]
    weakest = min(topics, key=lambda topic: sum(marks[topic]) / len(marks[topic]))
    tips: Section = [] if all(marks[weakest]) else [Prose(f"wouldrun quiz --topic {weakest}", "Practise")]
    return [
        [
            Heading(
                f"Score: {sum(right for _, right in answers)} of {len(answers) + unanswered}"
                + f", with {unanswered} not answered" * bool(unanswered)
            )
        ],
        [Grid(["Topic", "Right"], rows)],
        [*tips, *[Prose(f"add --seed {seed}", "Same questions")] * (seed is not None)],
    ]


def quiz_report(asked: Asked) -> list[Section]:
    """The questions, and then the answers, so that it can be printed."""
    sections = [
        section
        for number, (question, job) in enumerate(asked, 1)
        for section in question_sections(f"Question {number}", question, job)
    ]
    for number, (question, _) in enumerate(asked, 1):
        traps = [
            Prose(f'{each.choice}: "{each.misconception}". {each.correction}', "-") for each in question.misconceptions
        ]
        sections.append(
            [
                Heading(f"Answer {number}: {_answer(question)}"),
                Prose(question.explanation),
                *traps,
                Verbatim(question.command),
            ]
        )
    return sections


def anki_lines(asked: Asked) -> Iterator[str]:
    """Front, back and tags. The fields are HTML, and hold no tab, quote or line break."""
    for question, job in asked:
        sketch = escape(as_text([_shown(question, job)], 80).rstrip()).replace("\n", "<br>")
        choices = (f"{letter}) {choice}" for letter, choice in zip(LETTERS, question.choices, strict=False))
        front = f"<pre>{sketch}</pre>{'<br>'.join(map(escape, (question.prompt, *choices)))}"
        back = "<br>".join(map(escape, (_answer(question), question.explanation, question.command)))
        yield f"{front}\t{back}\twouldrun::{question.topic}\n"
