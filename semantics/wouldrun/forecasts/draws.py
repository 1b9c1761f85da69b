"""Attempts drawn at random. A sample has one day, and a task does what it did that day as far as that is known."""

from collections.abc import Iterable
from math import exp, log
from statistics import fmean, median

import numpy as np
from numpy.random import Generator

from wouldrun.forecasts.columns import Times, Whole
from wouldrun.forecasts.past import Past, Tries
from wouldrun.forecasts.timing import CANCELED, FAILED, STATUSES, SUCCESS, TIMEDOUT
from wouldrun.model.job import Task
from wouldrun.model.status import FAILURES, TaskStatus

_CODES = {status: code for code, status in enumerate(STATUSES)}
# What an attempt that the job timeout stopped is taken to need at least, against what it had used.
_UNFINISHED = 1.1
_HUNG = 1.5  # times the longest success, at that day's pace
_PRIOR_RETRIES = 2  # how many retries of a task weigh as much as those of the whole job


def every_try(past: Past, key: str) -> Iterable[Tries]:
    return (tries for some in past.tries.get(key, {}).values() for tries in some)


def usual_length(past: Past, key: str) -> float | None:
    lengths = [each[-1].length for each in every_try(past, key) if each[-1].status is TaskStatus.SUCCESS]
    known = [each for each in lengths if each is not None]
    return median(known) if known else None


def _retry_counts(every: Iterable[Tries]) -> tuple[int, int]:
    retries = [each.status for tries in every for each in tries[1:] if each.status is not TaskStatus.CANCELED]
    return sum(status in FAILURES for status in retries), len(retries)


class Days:
    """What the tasks of one job have in common."""

    def __init__(self, past: Past) -> None:
        self.past = past
        failed, self.retries = _retry_counts(tries for key in past.tries for tries in every_try(past, key))
        self.retry_rate = (failed + 0.5) / (self.retries + 1)
        ratios: dict[int, list[float]] = {}
        for key, days in past.tries.items():
            for day, (tries, *_) in days.items() if (usual := usual_length(past, key)) else ():
                if tries[-1].status is TaskStatus.SUCCESS and tries[-1].length and usual:
                    ratios.setdefault(day, []).append(log(tries[-1].length / usual))
        paces = {day: exp(fmean(some)) for day, some in ratios.items()}
        others = list(paces.values()) or [1.0]
        # How slow each day was. One on which nothing succeeded borrows another's, so that it is not always average.
        self.pace = np.array([paces.get(day, others[day % len(others)]) for day in range(max(past.days, 1))])


class Draws:
    """Those of one task, or of a loop's iterations. The history beats the facts, which fill its gaps."""

    def __init__(self, task: Task, days: Days, random: Generator) -> None:
        self._days, self._random, past, facts = days, random, days.past, task.facts
        by_day = past.tries.get(task.key, {})
        every = [tries for day in sorted(by_day) for tries in by_day[day]]
        # The attempts lie in one row. A day has a stretch of `every`, and each of those a stretch of the attempts.
        self.counts = np.array([len(by_day.get(day, ())) for day in range(len(days.pace))])
        self._first = np.cumsum(self.counts) - self.counts
        self._sizes = np.array([*map(len, every), 0])
        self._offsets = np.cumsum(self._sizes) - self._sizes
        self._status = np.array([*(_CODES[each.status] for tries in every for each in tries), SUCCESS])
        self._length = np.array([*(each.length for tries in every for each in tries), None], np.float64)
        pace = np.repeat(np.repeat(days.pace, self.counts), self._sizes[:-1])
        status, plain = self._status[:-1], self._length[:-1] / pace
        is_timed = ~np.isnan(plain)
        self._successes = plain[is_timed & (status == SUCCESS)]
        is_failure = is_timed & ((status == FAILED) | (status == TIMEDOUT))
        self._failures, self._failed_as = plain[is_failure], status[is_failure]
        self.is_timed = bool(is_timed.any()) or facts.duration_ms is not None
        self._usual = facts.duration_ms if facts.duration_ms is not None else float(plain[is_timed].max(initial=0))
        self.unseen = past.unseen_failures / max(int(self.counts.max()), 1) if every else 0
        self.runs = len(by_day)
        self.failure_rate = (
            fmean(tries[0].status in FAILURES for tries in every) if every else facts.failure_rate or 0.0
        )
        failed, self.retries = _retry_counts(every)
        usual = facts.retry_failure_rate
        usual = (days.retry_rate if every else self.failure_rate) if usual is None else usual
        self.retry_failure_rate = (failed + _PRIOR_RETRIES * usual) / (self.retries + _PRIOR_RETRIES)

    def attempt(self, days: Whole, iteration: int, number: int) -> tuple[Whole, Times]:
        """How it ends, and how long it takes if no timeout stops it."""
        if not self.runs:
            return self._fresh(days, number)
        counts = self.counts[days]
        which = np.where(iteration < counts, self._first[days] + iteration, -1)
        index = np.where(number < self._sizes[which], self._offsets[which] + number, -1)
        status, length = self._status[index], self._length[index]
        if len(gaps := np.flatnonzero(np.isnan(length) | (status == CANCELED))):
            drawn, lengths = self._fresh(days[gaps], number)
            was_cut = status[gaps] == CANCELED
            least = np.nan_to_num(length[gaps]) * _UNFINISHED + 1000
            # Nothing says that an attempt which had far outlasted every success would ever have ended.
            hung = length[gaps] > self._successes.max(initial=0) * self._days.pace[days[gaps]] * _HUNG
            length[gaps] = np.where(was_cut, np.where(hung, np.inf, np.maximum(lengths, least)), lengths)
            status[gaps] = np.where(was_cut | (index[gaps] < 0), drawn, status[gaps])
        if not number:
            surprises = self._random.integers(len(days), size=self._random.binomial(len(days), self.unseen))
            status[surprises] = np.maximum(status[surprises], FAILED)
        return status, length

    def _fresh(self, days: Whole, number: int) -> tuple[Whole, Times]:
        size, pace = len(days), self._days.pace[days]
        rate = self.retry_failure_rate if number else self.failure_rate
        status = (self._random.random(size) < rate).astype(np.int64) if rate else np.zeros(size, np.int64)
        length = np.full(size, float(self._usual))
        if len(self._successes):
            length = self._random.choice(self._successes, size) * pace
        if len(self._failures) and len(failing := np.flatnonzero(status)):
            picks = self._random.integers(len(self._failures), size=len(failing))
            status[failing], length[failing] = self._failed_as[picks], self._failures[picks] * pace[failing]
        return status, length
