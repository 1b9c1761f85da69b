"""How tasks and runs end. Iterations and child runs hang below their task, so that each path has an ending."""

from collections.abc import Mapping, Sequence
from typing import Generic

from msgspec import Struct

from wouldrun.model.job import Job
from wouldrun.model.status import RunStatus, TaskStatus
from wouldrun.rules.logic import Bit, Cases, Logic
from wouldrun.rules.rule_sets import Doubt


class Ending(Struct, Generic[Bit], frozen=True):
    """A task, or one iteration of a loop."""

    statuses: Cases[TaskStatus, Bit]
    worked: Bit  # it started, and had all that it needs
    true: Bit  # an If/else that came out true
    retried: Bit  # an attempt failed that was not to be the last
    cut: Bit  # a cancel or a timeout from outside stopped it, or a task that it waits for
    endless: Bit  # it, or a task that it waits for, never ends
    rests_on: Cases[Doubt, Bit]
    iterations: "Sequence[Iteration[Bit]]" = ()
    child: "tuple[Bit, RunEnding[Bit]] | None" = None  # when there is a child run, and how that ends


class Iteration(Struct, Generic[Bit], frozen=True):
    """One iteration, or several that go alike."""

    indices: Sequence[int]
    exists: Bit
    ending: Ending[Bit]


class RunEnding(Struct, Generic[Bit], frozen=True):
    job: Job
    statuses: Cases[RunStatus, Bit]
    tasks: Mapping[str, Ending[Bit]]
    leaves: Mapping[str, Bit]
    stopped: Bit  # by a cancel, or by its caller, and not by its own timeout
    rests_on: Cases[Doubt, Bit]


def ended_as(logic: Logic[Bit], statuses: Cases[TaskStatus, Bit], worked: Bit) -> Ending[Bit]:
    return Ending(statuses, worked, logic.false, logic.false, logic.false, logic.false, {})
