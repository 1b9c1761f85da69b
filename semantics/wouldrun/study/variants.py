"""Questions on how many, how long, which tasks and which value. Each function gives variants of one job."""

from collections.abc import Iterator, Sequence
from functools import partial
from random import Random

from wouldrun.model.durations import format_duration
from wouldrun.model.run import Run
from wouldrun.model.status import RunIf, RunStatus
from wouldrun.model.words import counted, listing
from wouldrun.study.question import STEPS, SUBJECTS, Draft, Settings, task
from wouldrun.study.statuses import loads, steps_below

_REGIONS = ("uk", "de", "fr", "us", "jp", "br", "mx", "au")
_CLUSTER = {"existing_cluster_id": "etl"}


def _minutes(count: int) -> str:
    return format_duration(count * 60_000)


def _took(runs: Sequence[Run]) -> str:
    return format_duration(runs[0].duration_ms)


def _shuffled(random: Random, *drafts: Draft) -> list[Draft]:
    return random.sample(drafts, len(drafts))


_lasting = partial(Draft, asks="How long does the run take?", kind="duration", read=_took)


def attempts(random: Random) -> list[Draft]:
    (first, key), count, limit = loads(random, 2), random.randint(3, 5), random.choice([10, 20, 30]) * 60

    def draft(
        outcome: object, does: str, gist: str, truth: str, *, on_timeout: bool = False, own: int = count
    ) -> Draft:
        tasks = [
            task(first, max_retries=count - own),
            task(key, first, max_retries=own, timeout_seconds=limit, retry_on_timeout=on_timeout),
        ]
        return Draft(
            tasks=[*tasks, task(random.choice(STEPS), key)],
            outcomes={key: outcome},
            story=f"A team's source system is unreliable. One night, {key} {does}.",
            asks=f"How many attempts does {key} make?",
            kind="attempts",
            key=key,
            read=lambda runs: runs[0].tasks[key].attempts,
            rules=["RETRY-1" if own else "RETRY-7"],
            gist=gist,
            truth=truth,
        )

    every, none = "every retry is used, however the attempts end", "a task that ends this way is never retried"
    switch, on_top = "A timeout is retried only with retry on timeout.", "Retries come on top of the first attempt."
    early = [*["failure"] * (count - 1), "success"]
    return _shuffled(
        random,
        draft("failure", "fails on every attempt", every, f"A failure is always retried. {on_top}"),
        draft(
            "timeout",
            "hangs on every attempt",
            every,
            f"Retry on timeout is set, so a timeout is retried. {on_top}",
            on_timeout=True,
        ),
        draft("timeout", "hangs on every attempt", none, f"{switch} It is off by default."),
        draft("failure", "fails on every attempt", none, "Retries belong to one task, and are not passed down.", own=0),
        draft(
            ["failure", "timeout"],
            "fails once, and would hang on any later attempt",
            "a task gets just one more try",
            f"The failure is retried. {switch}",
        ),
        draft(
            early,
            f"fails {count - 1} times, and would succeed on any later attempt",
            "the retries include the first attempt",
            "Retries stop at the first success.",
        ),
    )


def retry_wait(random: Random) -> Iterator[Draft]:
    (key,), count, length = loads(random, 1), random.randint(2, 3), random.choice([2, 3, 5])
    wait = length + random.choice([3, 5, 10])
    for retries, interval in ((count, wait), (count, wait + length), (count - 1, wait), (count, 1)):
        period = max(interval, length)
        traps = {
            _minutes(retries * (length + interval) + length): "the wait counts from the end of the failed attempt",
            _minutes((retries - 1) * period + length): "the retries include the first attempt",
            _minutes((retries + 1) * length): "a retry starts as soon as an attempt fails",
        }
        yield _lasting(
            tasks=[task(key, max_retries=retries, min_retry_interval_millis=interval * 60_000)],
            outcomes={key: {"result": "failure", "duration": _minutes(length)}},
            story=f"An API is down all night, so every attempt of {key} fails after {_minutes(length)}.",
            rules=["RETRY-2"],
            gist=f"there are {retries + 1} attempts, which start {_minutes(period)} apart",
            truth=(
                f"The interval runs from start to start, so the {retries + 1} attempts start {_minutes(period)} "
                f"apart, and the last takes {_minutes(length)}."
            ),
            traps=traps,
        )


def hang(random: Random) -> Iterator[Draft]:
    (key,), count, limit, after = (
        loads(random, 1),
        random.randint(3, 4),
        random.choice([10, 20, 30]),
        random.choice(STEPS),
    )
    gists = {1: "one timeout covers all attempts", count + 1: "a timeout is retried like any failure"}
    for retries, on_timeout in ((count, False), (count, True), (count - 1, True), (1, True)):
        tries = retries + 1 if on_timeout else 1
        truth = (
            f"Each of the {tries} attempts gets the whole timeout."
            if on_timeout
            else "Retry on timeout is off, so there is one attempt."
        )
        yield _lasting(
            tasks=[
                task(key, max_retries=retries, timeout_seconds=limit * 60, retry_on_timeout=on_timeout),
                task(after, key),
            ],
            outcomes={key: "timeout"},
            story=f"A lock is never released, so {key} hangs on every attempt.",
            rules=["RETRY-3", "RETRY-1"],
            gist=f"there are {tries} attempts" if on_timeout else gists[1],
            truth=truth,
            traps={_minutes(retries * limit): "the retries include the first attempt"}
            | ({} if on_timeout else {_minutes((count + 1) * limit): gists[count + 1]}),
        )


def worst_case(random: Random) -> Iterator[Draft]:
    (first, second), last, count = loads(random, 2), random.choice(STEPS), random.randint(2, 3)
    slow, quick, final = random.sample([10, 15, 20, 25, 30], 3)
    for retries, is_serial in ((count, False), (count, True), (count - 1, False), (0, False), (count - 1, True)):
        tasks = [task(first, timeout_seconds=slow * 60, max_retries=retries, retry_on_timeout=bool(retries))]
        tasks.append(task(second, *[first] * is_serial, timeout_seconds=quick * 60))
        order = "one after the other" if is_serial else "side by side"
        yield Draft(
            tasks=[*tasks, task(last, first, second, run_if=RunIf.ALL_DONE, timeout_seconds=final * 60)],
            story="A team has to promise when this job will be over, whatever fails or hangs.",
            asks="How long can a run take at worst?",
            kind="worst_case",
            read=lambda runs: format_duration(runs[0].worst_case_ms),
            rules=["RETRY-3"],
            gist=f"{first} gets {counted(retries + 1, 'attempt')}, and the loads run {order}",
            truth=(
                f"{first} can take its timeout on {counted(retries + 1, 'attempt')}, the loads run {order}, and "
                f"{last} comes after both."
            ),
        )


def critical_path(random: Random) -> Iterator[Draft]:
    keys, last = loads(random, 3), random.choice(STEPS)
    lengths = dict(zip([*keys, last], random.sample([5, 10, 15, 20, 25, 40], 4), strict=True))
    (a, b, c), shapes = keys, list[tuple[list[str], list[str]]]()
    shapes += [([], []), ([a], []), ([], [b]), ([], [a]), ([a], [b]), ([], [a, b])]
    for second, third in random.sample(shapes, len(shapes)):
        waits = [f"{key} waits for {listing(some)}" for key, some in ((b, second), (c, third)) if some]
        gist = listing(waits) or "all the loads run side by side"
        yield _lasting(
            tasks=[task(a), task(b, *second), task(c, *third), task(last, *keys)],
            outcomes={key: {"duration": _minutes(length)} for key, length in lengths.items()},
            story=(
                "There is compute to spare, and nothing fails. "
                f"{listing((f'{key} takes {_minutes(length)}' for key, length in lengths.items()), 4)}."
            ),
            rules=["RUNIF-1", "DESIGN-2"],
            gist=gist,
            truth=f"Only dependencies give an order. Here {gist}, and the longest path decides.",
        )


def _loop(key: str, count: int, width: int, **nested: object) -> Settings:
    inputs = ", ".join(f'"{name}"' for name in _REGIONS[:count])
    own = {"inputs": f"[{inputs}]", "task": task("one_country") | nested} | (
        {"concurrency": width} if width > 1 else {}
    )
    return task(key, for_each_task=own)


def loop_time(random: Random) -> list[Draft]:
    (key,), count, length = loads(random, 1), random.randint(5, 8), random.choice([5, 10, 15])

    def draft(width: int, gist: str, truth: str, *, runs: int = 1, is_pipeline: bool = False) -> Draft:
        return _lasting(
            tasks=[_loop(key, count, width, **({"pipeline_task": {"pipeline_id": "1"}} if is_pipeline else {}))],
            settings={"max_concurrent_runs": runs},
            outcomes={key: {"duration": _minutes(length)}},
            story=(
                f"A team loads {count} countries with a For each task. Each iteration takes {_minutes(length)}, "
                "and none fails."
            ),
            rules=["QUEUE-3" if is_pipeline else "EACH-3"],
            gist=gist,
            truth=truth,
        )

    serial = "the iterations go one by one"
    widths = (
        draft(
            width, f"{width} iterations run at once", f"{width} run at once, so there are {-(-count // width)} rounds."
        )
        for width in (2, 3, 4)
    )
    return _shuffled(
        random,
        *widths,
        draft(count, "all iterations start at once", "The concurrency lets them all start at once."),
        draft(1, serial, "Concurrency is 1 unless it is set. Concurrent runs of the job play no part.", runs=4),
        draft(4, serial, "A pipeline has one update at a time, whatever the concurrency.", is_pipeline=True),
    )


def _repairing(random: Random) -> tuple[list[Settings], str]:
    roots = loads(random, 2)
    return [*map(task, roots), *steps_below(random, roots, 3, [RunIf.ALL_SUCCESS])], roots[1]


def repair_set(random: Random) -> Iterator[Draft]:
    tasks, failed = _repairing(random)
    for _ in range(10):
        run_ifs = random.choices(["ALL_SUCCESS", "ALL_DONE", "AT_LEAST_ONE_FAILED"], [3, 1, 1], k=3)
        yield Draft(
            tasks=[*tasks[:2], *(each | {"run_if": name} for each, name in zip(tasks[2:], run_ifs, strict=True))],
            outcomes={failed: "failure"},
            story=(
                f"{failed} fails, and any other task that starts succeeds. An engineer fixes the cause, and "
                "starts the default repair, of all unsuccessful tasks, without adding their dependents."
            ),
            asks="Which tasks does that repair select?",
            kind="repair_set",
            read=lambda runs: ", ".join(runs[0].repair_set),
            rules=["REPAIR-2"],
            gist="a repair goes by the graph, and not by how each task ended",
            truth=(
                "It takes the task that failed and those that were skipped below it. A task that ran and "
                "succeeded is left alone, even after the failure."
            ),
        )


def named_repair(random: Random) -> list[Draft]:
    (root,), (first, second, third) = loads(random, 1), random.sample(STEPS, 3)
    tasks = [task(root), task(first, root), task(second, first), task(third, first, run_if=RunIf.ALL_DONE)]

    def draft(repair: Settings, how: str, rule: str, gist: str, truth: str) -> Draft:
        return Draft(
            tasks=tasks,
            outcomes={first: "failure"},
            scenario={"repairs": [repair]},
            story=(
                f"{first} fails, and any other task that starts succeeds. An engineer then sends a repair "
                f"request with {how}."
            ),
            asks="Which tasks does that repair select?",
            kind="rerun",
            read=lambda runs: ", ".join(runs[-1].rerun or ()),
            rules=[rule, "REPAIR-1"],
            gist=gist,
            truth=truth,
        )

    named, below = (
        "rerun_tasks takes just the tasks that it names.",
        "rerun_dependent_tasks adds every task below, even one that succeeded.",
    )
    return _shuffled(
        random,
        draft(
            {},
            "rerun_all_failed_tasks alone",
            "REPAIR-2",
            "a repair always takes the unsuccessful tasks",
            "It takes the unsuccessful tasks, and none that succeeded.",
        ),
        draft(
            {"rerun_tasks": [first]},
            f"rerun_tasks: [{first}] alone",
            "REPAIR-3",
            "only the failed task runs again",
            named,
        ),
        draft(
            {"rerun_tasks": [first], "rerun_dependent_tasks": True},
            f"rerun_tasks: [{first}] and rerun_dependent_tasks",
            "REPAIR-4",
            "all that is downstream runs again",
            below,
        ),
        draft(
            {"rerun_tasks": [root], "rerun_dependent_tasks": True},
            f"rerun_tasks: [{root}] and rerun_dependent_tasks",
            "REPAIR-4",
            "a repair starts over",
            below,
        ),
    )


def partial_run(random: Random) -> Iterator[Draft]:
    (root,), (first, second, third) = loads(random, 1), random.sample(STEPS, 3)
    tasks = [task(root), task(first, root), task(second, first), task(third, first, disabled=True)]
    for selector, gist in (
        (first, "a selected task runs alone"),
        (f"+{first}", "what a task depends on runs too"),
        (f"{first}+", "what depends on a task runs too"),
        (f"+{first}+", "the whole job runs"),
    ):
        yield Draft(
            tasks=tasks,
            scenario={"only": [selector]},
            story=f"To test a change, an engineer starts a partial run with only: [{selector}]. Nothing fails.",
            asks="Which tasks run?",
            kind="selected",
            read=lambda runs: ", ".join(key for key, each in runs[0].tasks.items() if each.attempts),
            rules=["PART-1"],
            gist=gist,
            truth=(
                "A plus in front adds what is upstream, and one behind what is downstream. Neither adds a "
                "disabled task."
            ),
        )


def _notebook(key: str, *after: str, **given: str) -> Settings:
    return task(key, *after, notebook_task={"notebook_path": f"/etl/{key}", "base_parameters": given}) | _CLUSTER


def _received(run: Run | None, name: str) -> str:
    """By the one task of a run."""
    (given,) = (each.parameters for each in (run.tasks.values() if run else ()))
    assert isinstance(given, dict)
    return given[name]


def precedence(random: Random) -> Iterator[Draft]:
    (key,), (default, own, override) = loads(random, 1), random.sample(["dev", "test", "staging", "prod"], 3)
    typo = "{{jobs.parameters.stage}}"
    for name, value, given, rule, gist, truth in (
        (
            "env",
            own,
            None,
            "PARAM-1",
            "the job's default always wins",
            "A job parameter beats a task parameter of the same name.",
        ),
        (
            "env",
            own,
            override,
            "PARAM-1",
            "a value given for the run reaches every parameter",
            "A value given for the run beats the job's default, which beats the task's.",
        ),
        (
            "stage",
            own,
            override,
            "PARAM-2",
            "the task's own parameter always wins",
            "The job has no parameter of that name, so the task's own value stands.",
        ),
        (
            "stage",
            typo,
            override,
            "REF-4",
            "references are never replaced",
            "The namespace is job and not jobs, and braces with no known namespace stay as text.",
        ),
    ):
        start = f"with Run now and {name} = {given}" if given else "by its schedule"
        yield Draft(
            tasks=[_notebook(key, env=value)],
            settings={"parameters": [{"name": name, "default": default}]},
            scenario={"parameters": {name: given}} if given else {},
            story=f'The job is started {start}. The notebook of {key} calls dbutils.widgets.get("env").',
            asks="What does it get?",
            kind="parameter",
            key=key,
            read=lambda runs: _received(runs[0], "env"),
            rules=[rule, "TYPE-6"],
            gist=gist,
            truth=truth,
        )


def _calls(key: str, *after: str, **given: str) -> Settings:
    return task(key, *after, run_job_task={"job_id": "${resources.jobs.child.id}", "job_parameters": given})


def child_parameter(random: Random) -> Iterator[Draft]:
    inner, passed, outer, override = random.sample(_REGIONS, 4)
    child = {"parameters": [{"name": "region", "default": inner}], "tasks": [_notebook("ingest")]}
    for name, own, given, gist, truth in (
        (
            "country",
            {},
            override,
            "a child always uses its own default",
            "Nothing passes it a region, so the child's default stands.",
        ),
        (
            "country",
            {"region": passed},
            None,
            "what the Run Job task passes always wins",
            "What the Run Job task passes beats the child's default.",
        ),
        (
            "region",
            {"region": passed},
            None,
            "the parent's default always wins",
            "The parent's job parameter is pushed down, and beats what the task passes.",
        ),
        (
            "region",
            {"region": passed},
            override,
            "a value given for the run reaches every parameter",
            "The value given for the run is pushed down, and beats what the task passes.",
        ),
    ):
        start = f"with Run now and {name} = {given}" if given else "by its schedule"
        yield Draft(
            tasks=[_calls("run_ingest", **own)],
            settings={"parameters": [{"name": name, "default": outer}]},
            children={"child": child},
            scenario={"parameters": {name: given}} if given else {},
            story=(
                f"The job above is started {start}. The job child, which it runs, has a job parameter region "
                f"with the default {inner}."
            ),
            asks="Which region does a notebook in the child get?",
            kind="child_parameter",
            read=lambda runs: _received(runs[0].tasks["run_ingest"].child, "region"),
            rules=["RUNJOB-2"],
            gist=gist,
            truth=truth,
        )


def child_failure(random: Random) -> Iterator[Draft]:
    (load,), step = loads(random, 1), random.choice(STEPS)

    def read(runs: Sequence[Run]) -> str:
        child = runs[0].tasks["run_ingest"].child
        return f"the child ends {child and child.status}, and the parent {runs[0].status}"

    for inner, outer, outcome, gist in (
        (RunIf.ALL_SUCCESS, RunIf.ALL_SUCCESS, "failure", "any failed task fails both runs"),
        (RunIf.ALL_DONE, RunIf.ALL_SUCCESS, "failure", "a child's failure never reaches its parent"),
        (RunIf.ALL_SUCCESS, RunIf.ALL_DONE, "failure", "the parent survives a failed child"),
        (RunIf.ALL_SUCCESS, RunIf.ALL_DONE, ["failure", "success"], "a failure in a child leaves no mark"),
    ):
        does = "fails on every attempt" if outcome == "failure" else "fails once, and succeeds on its retry"
        yield Draft(
            tasks=[_calls("run_ingest"), task(step, "run_ingest", run_if=outer)],
            children={"child": {"tasks": [task(load, max_retries=1), task("tidy", load, run_if=inner)]}},
            outcomes={"run_ingest": {"tasks": {load: outcome}}},
            story=(
                f"The job child has two tasks: {load}, with one retry, and then tidy, with Run if "
                f"{inner.label}. {load} {does}. Any other task that starts succeeds."
            ),
            asks="How do the two runs end?",
            kind="child_status",
            read=read,
            rules=["RUNJOB-3", "STATUS-1", "RUNJOB-5"],
            gist=gist,
            truth=(
                "Each run goes by its own leaves. Only a FAILED child fails the Run Job task: one that "
                "succeeded with failures counts as a success."
            ),
        )


def failure_mails(random: Random) -> Iterator[Draft]:
    (key,), step, count = loads(random, 1), random.choice(STEPS), random.randint(2, 4)
    told = {"email_notifications": {"on_failure": ["oncall@example.com"]}}
    last = {"notification_settings": {"alert_on_last_attempt": True}}
    per_attempt, masked = (
        "A task sends one for each failed attempt",
        "The run succeeds with failures, so the job sends none.",
    )
    for own, of_job, run_if, gist, truth in (
        (
            {},
            told,
            RunIf.ALL_DONE,
            "a later task that succeeds silences every alert",
            f"Only the job has recipients. {masked}",
        ),
        (
            {},
            told,
            RunIf.ALL_SUCCESS,
            "one failure sends one email",
            "The job sends one when the run fails, however many attempts there were.",
        ),
        (told, told, RunIf.ALL_DONE, "each attempt sends an email, and nothing else does", f"{per_attempt}. {masked}"),
        (
            told,
            told,
            RunIf.ALL_SUCCESS,
            "each attempt sends an email, and so does the job",
            f"{per_attempt}, and the job one for the failed run.",
        ),
        (
            told | last,
            told,
            RunIf.ALL_SUCCESS,
            "the task and the job each send one",
            "The task sends one for its last attempt, and the job one for the failed run.",
        ),
    )[:: random.choice([1, -1])]:
        yield Draft(
            tasks=[task(key, max_retries=count) | own, task(step, key, run_if=run_if)],
            settings=of_job,
            outcomes={key: "failure"},
            story=(
                f"Every failure notification of this job goes to the on-call engineer. {key} fails on every "
                "attempt, and any other task that starts succeeds."
            ),
            asks="How many failure emails does the engineer get?",
            kind="notifications",
            read=lambda runs: sum(each.count or 0 for each in runs[0].notifications if each.event == "on_failure"),
            rules=["NOTIFY-2", *["NOTIFY-3"] * bool(own), "NOTIFY-1"],
            gist=gist,
            truth=truth,
        )


def overlap(random: Random) -> list[Draft]:
    key, length, gap = f"load_{random.choice(SUBJECTS)}", random.choice([30, 40, 50]), random.choice([5, 10])

    def read(runs: Sequence[Run]) -> str:
        third = runs[0].triggered_runs[-1]
        return (
            "it is skipped"
            if third.status is RunStatus.SKIPPED
            else f"it starts {format_duration(third.start_ms)} after the first"
        )

    def draft(runs: int, gist: str, truth: str, *, queue: bool = True, is_pipeline: bool = False) -> Draft:
        return Draft(
            tasks=[task(key, pipeline_task={"pipeline_id": "1"} if is_pipeline else None)],
            settings={"max_concurrent_runs": runs, "queue": {"enabled": queue}},
            outcomes={key: {"duration": _minutes(length)}},
            scenario={"trigger_at": [_minutes(gap * number) for number in range(3)]},
            story=(
                f"A run of this job takes {_minutes(length)}. It allows {counted(runs, 'concurrent run')}, and "
                f"its queue is {'on' if queue else 'off'}. For a backfill, an engineer triggers it three "
                f"times, {_minutes(gap)} apart."
            ),
            asks="What happens to the third run?",
            kind="queue",
            read=read,
            rules=["QUEUE-3" if is_pipeline else "QUEUE-1"],
            gist=gist,
            truth=truth,
        )

    serial = "the runs go one by one"
    return _shuffled(
        random,
        draft(1, serial, "One run at a time is allowed, and the others wait their turn."),
        draft(2, "two runs go side by side", "Two runs are active, so the third waits until the first ends."),
        draft(3, "a triggered run always starts at once", "The limit leaves room for all three."),
        draft(3, serial, "A pipeline has one update at a time, so the runs go one by one.", is_pipeline=True),
        draft(
            random.randint(1, 2),
            "a run past the limit is always skipped",
            "With the queue off, a run past the limit is skipped.",
            queue=False,
        ),
    )
