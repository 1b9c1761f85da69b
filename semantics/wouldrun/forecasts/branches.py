"""Which way an If/else task goes in each sample."""

from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np
from numpy.random import Generator

from wouldrun.evaluator.questions import Question, guess, parts_of, question_of
from wouldrun.forecasts.columns import Column, Columns, Whole
from wouldrun.model.job import Task
from wouldrun.model.status import TaskStatus
from wouldrun.rules.logic import cases, only_if
from wouldrun.rules.references import STATES, Lookup, Parts, Reference, Unknown, joined, resolve, state_of
from wouldrun.rules.run import JobRun
from wouldrun.rules.task_values import upstream_of
from wouldrun.rules.tasks.if_else import Result


def asked_by(task: Task, lookup: Lookup, path: str) -> Question | Result:
    assert task.condition
    left, right = (parts_of(resolve(text, lookup, path)) for text in (task.condition.left, task.condition.right))
    return question_of(left, task.condition.op, right)


def given_states(
    logic: Columns, run: JobRun[Column], task: Task, asked: Question | Result, attempts: Mapping[str, Whole]
) -> dict[Question | Result, Column]:
    """The question, for each mix of the upstream states that it reads."""

    def states(unknown: Unknown, key: str) -> Iterator[tuple[Parts, Column]]:
        if str(unknown.name).endswith("execution_count}}"):
            for count in np.unique(attempts[key]).tolist():
                yield joined([state_of(unknown, TaskStatus.SUCCESS, count)]), logic.of(attempts[key] == count)
        else:
            yield from ((joined([state_of(unknown, each, 0)]), when) for each, when in run.ended[key].statuses.items())

    if isinstance(asked, Result):
        return {asked: logic.true}
    watched = {
        each: cases(logic, states(each, key))
        for each in asked.unknowns
        if isinstance(each.name, Reference) and each.name.path[2:] in STATES
        if (key := upstream_of(run.graph, task.key, each.name)) and key == each.name.task_key
    }
    mixes = (dict(zip(watched, mix, strict=True)) for mix in product(*watched.values()))
    return cases(
        logic, ((asked.given(mix), logic.all(watched[each][text] for each, text in mix.items())) for mix in mixes)
    )


class Branches:
    """Two conditions that ask the same get the same answer."""

    def __init__(self, logic: Columns) -> None:
        self._logic = logic
        self._answers: dict[Question, Column] = {}
        self._settled: dict[object, dict[Question, Result]] = {}
        self.guessed: dict[str, Result] = {}

    def drawn(self, days: Whole, taken: Mapping[int, bool], rate: float | None, random: Generator) -> Column:
        """As on the sample's day, if the condition was reached then."""
        known = np.full(max([int(days.max()), *taken]) + 1, -1)
        known[list(taken)] = list(taken.values())
        chance = sum(taken.values()) / len(taken) if taken else rate or 0
        return self._logic.of(np.where(known[days] < 0, random.random(len(days)) < chance, known[days] > 0))

    def results(
        self, path: str, asked: Mapping[Question | Result, Column], true: Column | None
    ) -> dict[Result, Column]:
        """`true` is what history or facts say, if they say anything."""
        logic, found = self._logic, list[tuple[Result, Column]]()
        for each, when in asked.items():
            if isinstance(each, Result):
                found.append((each, when))
                continue
            if each not in self._answers and true is None:
                settled = self._settled.setdefault(each.subject, {})
                self.guessed[path] = settled[each] = guess(each, settled)
            usual = logic.true if self.guessed.get(path) is Result.TRUE else logic.false
            answer = self._answers.setdefault(each, true or usual)
            found += only_if(logic, when, {Result.TRUE: answer, Result.FALSE: logic.not_(answer)}).items()
        return cases(logic, found)
