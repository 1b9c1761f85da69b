"""Why a task or a run ended as it did. `explanations.causes` has the words."""

from enum import Enum, auto
from typing import Any

from msgspec import Struct

from wouldrun.model.status import TaskStatus

Blamed = tuple[str, TaskStatus, str | None]  # a task's key, status and branch


class Why(Enum):
    # Of a task. The comments give the details that go with each.
    VERDICT = auto()  # the verdict, and the run_if
    SELECTED = auto()
    KEPT = auto()
    RECORDED = auto()  # the status
    NOT_YET_STARTED = auto()  # the stop's cause
    INTERRUPTED = auto()  # the stop's cause
    MISSING_VALUE = auto()  # the reference
    OVERSIZED_VALUE = auto()  # its key
    ATTEMPTS = auto()  # the retry policy, and the attempts
    SCRIPTED_RESULT = auto()  # the status
    SCRIPTED_BRANCH = auto()  # the branch
    COMPARED = auto()  # the left operand, the operator, the right operand, and the branch
    GUESSED = auto()  # the unknown operand, and the branch
    NOT_A_NUMBER = auto()  # the operator, and the operand
    NOT_A_SCALAR = auto()  # the reference
    UNUSABLE_INPUTS = auto()  # the flaw
    NO_INPUTS = auto()
    ITERATIONS_SUCCEEDED = auto()  # how many, how many were kept, the slots, and the concurrency
    ITERATIONS_FAILED = auto()  # their indices, and how many there are in all
    ITERATION_SUCCEEDED = auto()
    ITERATION_KEPT = auto()
    ITERATION_ENDLESS = auto()
    NO_FREE_SLOT = auto()
    LOOP_TIMED_OUT = auto()  # its timeout
    LOOP_CANCELED = auto()
    LOOP_WAS_CANCELED = auto()
    CHILD_RUN = auto()  # the job, its run's status, the wait, and the cause of the attempts if they matter
    CHILD_STOPPED = auto()  # likewise, with no status if it was still queued
    CHILD_SKIPPED = auto()  # likewise, with no status
    # Of a run, or of a stop.
    RUN_STATUS = auto()  # the status, and the leaves that decide
    JOB_TIMED_OUT = auto()  # its timeout
    TASK_TIMED_OUT = auto()  # its key and timeout
    RUN_CANCELED = auto()  # the time
    CALLER_STOPPED = auto()


class Cause(Struct, frozen=True, cache_hash=True):
    rule: str
    why: Why
    details: tuple[Any, ...] = ()
    blamed: tuple[Blamed, ...] = ()
