"""Simulated time, for the parts of a run that compete: loop iterations, child runs and triggers."""

from collections import deque
from collections.abc import Callable, Coroutine, Generator
from enum import Enum, IntEnum, auto
from functools import partial
from heapq import heappop, heappush
from typing import Any, Generic, TypeVar

from wouldrun.model.job import Job
from wouldrun.rules import queueing

_T = TypeVar("_T")
Process = Coroutine[Any, None, _T]
Order = tuple[tuple[str, int], ...]  # task keys and iterations, from the top-level run down


class Phase(IntEnum):
    """The order within one instant. Calls made together are served together, so even instant ones overlap."""

    WORK = 0
    ADMIT = 1
    GIVE_UP = 2


class Signal(Generic[_T]):
    """Something that one process waits for."""

    def __init__(self, clock: "Clock") -> None:
        self._clock = clock
        self.values: list[_T] = []
        self.resume: Callable[[], None] | None = None

    def fire(self, value: _T) -> None:
        self.values.append(value)
        if self.resume:
            self._clock.call_at(self._clock.now, self.resume)

    def __await__(self) -> Generator["Signal[_T]", None, _T]:
        if not self.values:
            yield self
        return self.values[0]


class Clock:
    def __init__(self) -> None:
        self.now = 0
        self._events: list[tuple[int, Phase, int, Callable[[], None]]] = []
        self._serial = 0
        self._unfinished: set[Process[Any]] = set()

    def call_at(self, time: int, action: Callable[[], None], phase: Phase = Phase.WORK) -> None:
        self._serial += 1
        heappush(self._events, (time, phase, self._serial, action))

    def until(self, time: int) -> Signal[None]:
        signal: Signal[None] = Signal(self)
        self.call_at(time, partial(signal.fire, None))
        return signal

    def spawn(self, process: Process[_T]) -> Signal[_T]:
        done: Signal[_T] = Signal(self)
        self._unfinished.add(process)
        self.call_at(self.now, partial(self._step, process, done))
        return done

    def _step(self, process: Process[_T], done: Signal[_T]) -> None:
        try:
            process.send(None).resume = partial(self._step, process, done)
        except StopIteration as finished:
            self._unfinished.remove(process)
            done.fire(finished.value)

    def run(self, process: Process[_T]) -> _T:
        done = self.spawn(process)
        try:
            while not done.values:
                self.now, _, _, action = heappop(self._events)
                action()
        finally:
            for unfinished in self._unfinished:
                unfinished.close()
        return done.values[0]


class Admission(Enum):
    STARTED = auto()
    SKIPPED = auto()
    STOPPED = auto()  # its caller was stopped while it waited


class RunQueue:
    """One job's concurrency limit and queue (QUEUE-1, RUNJOB-4)."""

    def __init__(self, clock: Clock, job: Job) -> None:
        self._clock = clock
        self._job = job
        self._active = 0
        self._arrivals: list[tuple[Order, int | None, Signal[Admission]]] = []
        self._waiting: deque[Signal[Admission]] = deque()

    def enter(self, order: Order, deadline: int | None) -> Signal[Admission]:
        signal: Signal[Admission] = Signal(self._clock)
        self._arrivals.append((order, deadline, signal))
        self._clock.call_at(self._clock.now, self._admit, Phase.ADMIT)
        return signal

    def leave_at(self, time: int) -> None:
        self._clock.call_at(time, self._leave)

    def _leave(self) -> None:
        self._active -= 1
        self._clock.call_at(self._clock.now, self._admit, Phase.ADMIT)

    def _has_room(self) -> bool:
        # An unknown limit matters only once runs overlap.
        return self._active < queueing.run_limit(self._job) if self._active else self._job.max_concurrent_runs != 0

    def _admit(self) -> None:
        while self._waiting and self._has_room():
            self._start(self._waiting.popleft())
        arrivals, self._arrivals = sorted(self._arrivals, key=lambda arrival: arrival[0]), []
        for _, deadline, signal in arrivals:
            if self._has_room():
                self._start(signal)
            elif queueing.may_wait(self._job, self._active + len(self._waiting)):
                self._waiting.append(signal)
                time, answer = self._clock.now + queueing.LONGEST_WAIT_MS, Admission.SKIPPED
                if deadline is not None and deadline < time:
                    time, answer = deadline, Admission.STOPPED
                self._clock.call_at(time, partial(self._give_up, signal, answer), Phase.GIVE_UP)
            else:
                signal.fire(Admission.SKIPPED)

    def _start(self, signal: Signal[Admission]) -> None:
        self._active += 1
        signal.fire(Admission.STARTED)

    def _give_up(self, signal: Signal[Admission], answer: Admission) -> None:
        if not signal.values:
            self._waiting.remove(signal)
            signal.fire(answer)
