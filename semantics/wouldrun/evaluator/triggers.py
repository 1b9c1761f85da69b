"""Several triggers of one job, each of which would give the same run (QUEUE-1 to QUEUE-3)."""

from collections.abc import Sequence

from wouldrun.evaluator.clock import Clock
from wouldrun.evaluator.run_queue import Admission, RunQueue
from wouldrun.model.job import Job
from wouldrun.model.run import Run, TriggeredRun
from wouldrun.model.status import RunStatus


def triggered_runs(job: Job, run: Run, times: Sequence[int]) -> list[TriggeredRun]:
    clock = Clock()
    queue = RunQueue(clock, job)

    async def trigger(index: int, at: int) -> TriggeredRun:
        await clock.until(at)
        if await queue.enter((("", index),), None) is not Admission.STARTED:
            return TriggeredRun(at, None, None, RunStatus.SKIPPED)
        end = None if run.duration_ms is None else clock.now + run.duration_ms
        if end is not None:
            queue.leave_at(end)
        return TriggeredRun(at, clock.now, end, run.status)

    async def every_trigger() -> list[TriggeredRun]:
        return [await done for done in [clock.spawn(trigger(index, at)) for index, at in enumerate(times)]]

    return clock.run(every_trigger())
