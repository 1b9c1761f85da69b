"""A question of the quiz, and the draft that it is made from."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from msgspec import Struct

from wouldrun.model.run import Run
from wouldrun.model.status import RunIf

Settings = dict[str, Any]
SUBJECTS = ("orders", "payments", "stock", "clicks", "claims", "trips", "invoices", "sensors", "refunds", "leads")
# None of them hints at a run_if.
STEPS = ("build_marts", "export_feed", "update_index", "write_summary", "score_model", "sync_crm", "log_metrics")


class Wrong(Struct, frozen=True):
    """A choice, the belief that leads to it, and what is true instead."""

    choice: str
    misconception: str
    correction: str


class Question(Struct, frozen=True, kw_only=True):
    """`misconceptions` has an entry for each wrong choice. `shows` says how the job is given: table, yaml or none.

    `scenario` has any other keywords for `simulate`, and `children` the jobs that Run Job tasks start.
    """

    topic: str = ""
    prompt: str
    definition: Settings
    outcomes: Settings
    ask: dict[str, str]
    choices: list[str]
    answer: str
    explanation: str
    misconceptions: list[Wrong]
    rules: list[str]
    command: str
    shows: str = "table"
    scenario: Settings = {}
    children: dict[str, Settings] = {}


class Draft(Struct, frozen=True, kw_only=True):
    """A job and what befalls it. It does not know its answer: `read` takes that from the evaluator's runs.

    `gist` says what sets it apart from its variants, and `truth` which rule then applies.
    """

    tasks: Sequence[Settings]
    story: str
    asks: str
    kind: str
    read: Callable[[Sequence[Run]], object]  # the run, and then its repairs
    key: str | None = None
    outcomes: Settings = {}
    settings: Settings = {}
    scenario: Settings = {}
    children: dict[str, Settings] = {}
    rules: Sequence[str] = ()
    gist: str = ""
    truth: str = ""
    traps: dict[str, str] = {}  # by wrong answer, the belief that gives it

    @property
    def definition(self) -> Settings:
        return {"name": "quiz", "tasks": list(self.tasks), **self.settings}


def task(key: str, *after: str, run_if: RunIf = RunIf.ALL_SUCCESS, **settings: Any) -> Settings:
    """A dependency `gate:true` names an outcome. Settings that are off are left out."""
    edges = [dict(zip(("task_key", "outcome"), each.split(":"), strict=False)) for each in after]
    own = {"depends_on": edges, "run_if": None if run_if is RunIf.ALL_SUCCESS else run_if.value} | settings
    return {"task_key": key} | {name: value for name, value in own.items() if value}


def shuffled(random: Random, *drafts: Draft) -> list[Draft]:
    return random.sample(drafts, len(drafts))


def calls(key: str, *after: str, **given: str) -> Settings:
    return task(key, *after, run_job_task={"job_id": "${resources.jobs.child.id}", "job_parameters": given})
