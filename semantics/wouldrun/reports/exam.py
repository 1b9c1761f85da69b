"""The quiz as a timed exam in one HTML file."""

from wouldrun.model.graph import Graph
from wouldrun.reports.data import as_yaml
from wouldrun.reports.drawing import BOX_HEIGHT, draw
from wouldrun.reports.html import rendered
from wouldrun.reports.quiz import LETTERS, Asked
from wouldrun.reports.sketch import job_sketch


def as_exam(asked: Asked, seed: int, seconds: int) -> str:
    items = [
        {
            "question": question,
            "job": job,
            "drawing": draw(Graph(job), narrow=True) if job.tasks[1:] else None,
            "sketch": job_sketch(job),
            "yaml": as_yaml(question.definition),
            "traps": {each.choice: each for each in question.misconceptions},
        }
        for question, job in asked
    ]
    page = rendered("exam.html", items=items, seed=seed, seconds=seconds, letters=LETTERS, box_height=BOX_HEIGHT)
    # It goes to standard output, which need not be UTF-8.
    return page.encode("ascii", "xmlcharrefreplace").decode()
