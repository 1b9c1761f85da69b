"""Quiz questions for a terminal, for paper, and for Anki."""

from collections.abc import Iterator, Sequence
from html import escape

from wouldrun.model.job import Job
from wouldrun.reports.blocks import Grid, Heading, Prose, Section
from wouldrun.reports.sketch import job_sketch
from wouldrun.reports.terminal import as_text
from wouldrun.study.quiz import Question

LETTERS = "abcd"
Asked = Sequence[tuple[Question, Job]]


def question_sections(title: str, question: Question, job: Job) -> list[Section]:
    choices: Section = [Prose(choice, f"{letter})") for letter, choice in zip(LETTERS, question.choices, strict=False)]
    return [[Heading(f"{title} ({question.topic})")], job_sketch(job), [Prose(question.prompt)], choices]


def _answer(question: Question) -> str:
    return f"{LETTERS[question.choices.index(question.answer)]}) {question.answer}"


def feedback(question: Question, choice: str) -> list[Section]:
    if choice == question.answer:
        return [[Heading("Right."), Prose(question.explanation)]]
    wrong = next(each for each in question.misconceptions if each.choice == choice)
    mistake = Prose(f'The trap: "{wrong.misconception}". {wrong.correction}')
    return [[Heading(f"No, it is {_answer(question)}."), mistake, Prose(question.explanation)]]


def score_report(answers: Sequence[tuple[str, bool]], seed: int) -> list[Section]:
    topics = sorted({topic for topic, _ in answers})
    marks = {topic: [right for each, right in answers if each == topic] for topic in topics}
    rows = [[topic, f"{sum(marks[topic])} of {len(marks[topic])}"] for topic in topics]
    weakest = min(topics, key=lambda topic: sum(marks[topic]) / len(marks[topic]))
    tips: Section = [] if all(marks[weakest]) else [Prose(f"wouldrun quiz --topic {weakest}", "Practise")]
    return [
        [Heading(f"Score: {sum(right for _, right in answers)} of {len(answers)}")],
        [Grid(["Topic", "Right"], rows)],
        [*tips, Prose(f"add --seed {seed}", "Same questions")],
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
        sections.append([Heading(f"Answer {number}: {_answer(question)}"), Prose(question.explanation), *traps])
    return sections


def anki_lines(asked: Asked) -> Iterator[str]:
    """Front, back and tags. The fields are HTML, and hold no tab, quote or line break."""
    for question, job in asked:
        sketch = escape(as_text([job_sketch(job)], 80).rstrip()).replace("\n", "<br>")
        choices = (f"{letter}) {choice}" for letter, choice in zip(LETTERS, question.choices, strict=False))
        front = f"<pre>{sketch}</pre>{'<br>'.join(map(escape, (question.prompt, *choices)))}"
        back = "<br>".join(map(escape, (_answer(question), question.explanation)))
        yield f"{front}\t{back}\twouldrun::{question.topic}\n"
