"""The quiz as a timed exam in one HTML file."""

from wouldrun.model.job import Job
from wouldrun.model.status import RunIf
from wouldrun.reports.data import as_yaml
from wouldrun.reports.html import rendered
from wouldrun.reports.job_table import job_table
from wouldrun.reports.quiz import LETTERS, Asked


def _boxes(job: Job) -> list[dict[str, object]]:
    keys = job.task_keys
    return [
        {
            "key": task.key,
            "about": "disabled" if task.disabled else task.run_if.label * (task.run_if is not RunIf.ALL_SUCCESS),
            "edges": [[keys.index(edge.task_key), edge.outcome] for edge in task.depends_on],
        }
        for task in job.tasks
    ]


def as_exam(asked: Asked, seed: int, seconds: int) -> str:
    items = [
        {
            "question": question,
            "boxes": _boxes(job),
            "sketch": job_table(job),
            "yaml": as_yaml(question.definition),
            "traps": {each.choice: each for each in question.misconceptions},
        }
        for question, job in asked
    ]
    page = rendered("exam.html", items=items, seed=seed, seconds=seconds, letters=LETTERS)
    # It goes to standard output, which need not be UTF-8.
    return page.encode("ascii", "xmlcharrefreplace").decode()
