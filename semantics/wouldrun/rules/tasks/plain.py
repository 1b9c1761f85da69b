"""A task that does ordinary work: a notebook, a pipeline, a query (TYPE-1, RETRY-1, TIME-1, TIME-4)."""

from collections.abc import Iterable

from wouldrun.model.status import TaskStatus
from wouldrun.rules.ending import Ending
from wouldrun.rules.logic import Bit, Logic, cases
from wouldrun.rules.retries import Attempts


def end(logic: Logic[Bit], ways: Iterable[tuple[Attempts, Bit]]) -> Ending[Bit]:
    """`ways` says how its attempts can go, and when they do. Only the last attempt counts."""
    statuses, retried, cut = [], [], []
    for attempts, when in ways:
        # A stop that comes before the first attempt has begun finds the task not yet started.
        statuses.append((TaskStatus.UPSTREAM_CANCELED if attempts.count == 0 else attempts.status, when))
        if attempts.retried:
            retried.append(when)
        if attempts.cut:
            cut.append(when)
    ended, false = cases(logic, statuses), logic.false
    endless = ended.get(TaskStatus.RUNNING, logic.false)
    return Ending(
        ended,
        logic.true,
        logic.false,
        logic.any(retried) if retried else false,
        logic.any(cut) if cut else false,
        endless,
        {},
    )
