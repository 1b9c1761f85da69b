"""The quiz."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from wouldrun.api.arguments import argument
from wouldrun.api.jobs import load
from wouldrun.api.runs import scenario_of
from wouldrun.model.job import Job
from wouldrun.model.scenario import Scenario
from wouldrun.study.drafts import TOPICS
from wouldrun.study.quiz import Question, questions

COUNT = 10


def quiz(*, seed: int = 0, count: int = COUNT, topics: Sequence[str] | None = None) -> list[Question]:
    """Multiple-choice questions. The same arguments give the same questions."""
    return list(islice(endless_quiz(seed, topics), argument("count", count).count()))


def endless_quiz(seed: int, topics: Sequence[str] | None) -> Iterator[Question]:
    names = {name: name for name in TOPICS}
    singular = {"retry": "retries", "repair": "repairs", "timeout": "timeouts"}
    chosen = [item.word("a topic", names, singular) for item in argument("topics", topics or list(TOPICS)).items()]
    return questions(seed, list(dict.fromkeys(chosen)), _read)


def _read(definition: dict[str, Any], outcomes: dict[str, Any]) -> tuple[Job, Scenario]:
    job = load(definition)
    return job, scenario_of(job, {"outcomes": outcomes})
