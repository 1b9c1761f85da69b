"""Which setting gives this? An analysis shows that just one of the choices meets the need."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from msgspec import Struct

from wouldrun.model.instants import DAY_MS, Day, midnight, moment_of
from wouldrun.model.status import RunIf
from wouldrun.model.words import listing
from wouldrun.rules.cron import parse_cron
from wouldrun.rules.firings import cron_firings
from wouldrun.study.bench import Bench, command_for
from wouldrun.study.misconceptions import MEANS
from wouldrun.study.question import STEPS, Draft, Question, Settings, Wrong, task
from wouldrun.study.statuses import loads


class Option(Struct, frozen=True):
    """A choice, with the need that it alone meets. `does` says what it really does, and `meets` holds any choice to
    the need.
    """

    label: str
    need: str
    does: str
    setting: Any
    meets: Callable[[Any], bool]
    rules: Sequence[str]


def _asked(
    bench: Bench,
    name: object,
    options: Sequence[Option],
    story: str,
    definition: Settings,
    command: Callable[[Option], str | None],
    shows: str = "table",
) -> Question:
    some, key = bench.matching(options)
    met = [
        each
        for each in some
        if bench.once((name, options.index(key), options.index(each)), partial(key.meets, each.setting))
    ]
    assert met == [key], f"the need of '{key.label}' is met by {[each.label for each in met]}"
    return Question(
        prompt=f"{story} {key.need} Which setting gives this?",
        definition=definition,
        outcomes={},
        ask={"kind": "design"},
        choices=[each.label for each in some],
        answer=key.label,
        explanation=f"{key.does} ({', '.join(key.rules)})",
        misconceptions=[
            Wrong(each.label, f"{each.label} would do as well", each.does) for each in some if each is not key
        ],
        rules=list(key.rules),
        command=command(key) or f"wouldrun explain {key.rules[0]}",
        shows=shows,
    )


def _draft(tasks: Sequence[Settings], outcomes: Settings, read: Callable[..., object], **more: Any) -> Draft:
    return Draft(tasks=tasks, outcomes=outcomes, story="", asks="", kind="design", read=read, **more)


def _command(bench: Bench, draft: Draft) -> str | None:
    plan, scenario = bench.ready(draft)
    return command_for(plan.job, scenario)


def run_if(bench: Bench) -> Question:
    keys, last = loads(bench.random, bench.random.randint(2, 3)), bench.random.choice(STEPS)
    every, some = ({"tasks": dict.fromkeys(keys, "SUCCESS")}, {"tasks": {"load_*": "SUCCESS"}})
    all_fail, some_fail = ({"tasks": dict.fromkeys(keys, "FAILED")}, {"tasks": {"load_*": "FAILED"}})

    def tasks(choice: RunIf) -> list[Settings]:
        return [*map(task, keys), task(last, *keys, run_if=choice)]

    def option(choice: RunIf, need: str, starts: Any, stops: Any) -> Option:
        def meets(other: RunIf) -> bool:
            claims = [(starts, "started"), *[(stops, "not_started")] * bool(stops)]
            return all(
                bench.tools.proves({"tasks": tasks(other)}, when, {"tasks": {last: then}}) for when, then in claims
            )

        return Option(
            f"Run if: {choice.label}",
            need,
            f"{choice.label} needs {MEANS[choice]}.",
            choice,
            meets,
            ["RUNIF-4", "RUNIF-5"],
        )

    options = [
        option(
            RunIf.ALL_SUCCESS, "It must run when all the loads succeed, and never on partial data.", every, some_fail
        ),
        option(
            RunIf.AT_LEAST_ONE_SUCCESS,
            "It must run whenever any load has delivered, and not when all of them fail.",
            some,
            all_fail,
        ),
        option(RunIf.ALL_DONE, "It must run after the loads in every run, however they end.", None, None),
        option(
            RunIf.AT_LEAST_ONE_FAILED,
            "It must run when even one load fails, and not when all is well.",
            some_fail,
            every,
        ),
        option(RunIf.ALL_FAILED, "It must run when no load has delivered, and not if even one has.", all_fail, some),
    ]
    story = f"A team adds the task {last}, which depends on {listing(keys)}."
    return _asked(
        bench,
        ("run_if", len(keys)),
        options,
        story,
        {"name": "quiz", "tasks": tasks(RunIf.ALL_SUCCESS)},
        lambda key: _command(bench, _draft(tasks(key.setting), {keys[0]: "failure"}, str)),
        "none",
    )


def resilience(bench: Bench) -> Question:
    (key,), limit = loads(bench.random, 1), bench.random.choice([20, 30, 45])
    slow: Settings = {
        "health": {"rules": [{"metric": "RUN_DURATION_SECONDS", "op": "GREATER_THAN", "value": limit * 60}]}
    }
    slow |= {"email_notifications": {"on_duration_warning_threshold_exceeded": ["team@example.com"]}}
    timeout, long = {"timeout_seconds": limit * 60}, {"result": "success", "duration": f"{2 * limit}m"}

    def ends(setting: Settings, outcome: object) -> str:
        def read(runs: Sequence[Any]) -> str:
            return f"{runs[0].tasks[key].status} {runs[0].tasks[key].attempts} {len(runs[0].notifications)}"

        return bench.answer(_draft([task(key) | setting], {key: outcome}, read))

    flaky, hangs = ["failure", "failure", "success"], {"duration": [f"{2 * limit}m", "1m"]}
    options = [
        Option(
            "2 retries, and no timeout",
            "It sometimes fails twice in a row and then works, and the run has to get through that.",
            "Two retries make three attempts. With no timeout, a hung attempt is never stopped.",
            {"max_retries": 2},
            lambda each: ends(each, flaky) == "SUCCESS 3 0",
            ["RETRY-1", "DESIGN-4"],
        ),
        Option(
            f"A timeout of {limit}m, and 1 retry",
            f"An attempt that hangs has to be stopped after {limit}m, and a hang must never be retried.",
            "A timeout stops the attempt. Without retry on timeout it is not retried, though one failure would be.",
            timeout | {"max_retries": 1},
            lambda each: ends(each, hangs) == "TIMEDOUT 1 0",
            ["RETRY-1", "RETRY-3"],
        ),
        Option(
            f"A timeout of {limit}m, 1 retry, and retry on timeout",
            f"An attempt that hangs has to be stopped after {limit}m, and tried again.",
            "With retry on timeout, a hung attempt is stopped and then retried. One retry makes two attempts.",
            timeout | {"max_retries": 1, "retry_on_timeout": True},
            lambda each: ends(each, hangs) == "SUCCESS 2 0",
            ["RETRY-1", "RETRY-3"],
        ),
        Option(
            f"A duration warning at {limit}m",
            f"The team has to hear when it takes over {limit}m, but it must be left to finish.",
            "A duration warning only notifies. It stops nothing, and retries nothing.",
            slow,
            lambda each: ends(each, long) == "SUCCESS 1 1",
            ["TIME-2"],
        ),
    ]
    story = f"The task {key} reads from a partner's API."
    return _asked(
        bench,
        "resilience",
        options,
        story,
        {"name": "quiz", "tasks": [task(key)]},
        lambda each: _command(
            bench, _draft([task(key) | each.setting], {key: hangs if "timeout_seconds" in each.setting else flaky}, str)
        ),
        "none",
    )


def alerts(bench: Bench) -> Question:
    (key,), told = loads(bench.random, 1), ["oncall@example.com"]
    plain = [task(key, max_retries=2), task("cleanup", key, run_if=RunIf.ALL_DONE)]

    def mails(setting: tuple[Settings, Settings]) -> str:
        """With a load that fails for good, with one that fails once, with a cleanup that fails, and on a good day."""
        outcomes: list[Settings] = [{key: "failure"}, {key: ["failure", "success"]}, {"cleanup": "failure"}, {}]
        drafts = (
            _draft(
                [plain[0] | setting[0], plain[1]],
                each,
                lambda runs: min(len(runs[0].notifications), 1),
                settings=setting[1],
            )
            for each in outcomes
        )
        return "".join(map(bench.answer, drafts))

    failure, success = ({"email_notifications": {event: told}} for event in ("on_failure", "on_success"))
    last = {"notification_settings": {"alert_on_last_attempt": True}}
    options = [
        Option(
            f"on_failure on {key}",
            f"The team wants an email whenever an attempt of {key} fails, even one that a retry makes good, "
            "and at no other time.",
            "A task sends on_failure for each failed attempt.",
            (failure, {}),
            lambda each: mails(each) == "1100",
            ["NOTIFY-3"],
        ),
        Option(
            f"on_failure on {key}, muted until the last retry",
            f"The team wants an email when {key} fails for good, and at no other time.",
            "A task that is muted until its last retry sends on_failure only when no attempt is left.",
            (failure | last, {}),
            lambda each: mails(each) == "1000",
            ["NOTIFY-3", "STATUS-2"],
        ),
        Option(
            "on_failure on the job",
            f"The team wants an email when cleanup fails, and none for {key}.",
            f"The job sends on_failure only when a leaf fails. If {key} fails, the run still succeeds with failures.",
            ({}, failure),
            lambda each: mails(each) == "0010",
            ["NOTIFY-2", "STATUS-1"],
        ),
        Option(
            "on_success on the job",
            f"The team wants an email whenever cleanup succeeds, even if {key} has failed, and at no other time.",
            "The job sends on_success for a run that succeeds, with failures or without.",
            ({}, success),
            lambda each: mails(each) == "1101",
            ["NOTIFY-2"],
        ),
    ]
    return _asked(
        bench,
        "alerts",
        options,
        "A team is setting up notifications for the job above.",
        {"name": "quiz", "tasks": plain},
        lambda _: None,
    )


_DAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
_ZONE = moment_of(0).tzinfo
_YEAR = midnight(Day(2030, 1, 1))


def cron(bench: Bench) -> Question:
    hour, minute, day = bench.random.choice([2, 5, 6, 7]), bench.random.choice([10, 15, 20]), bench.random.randint(2, 5)
    at = f"{hour:02}:{minute:02}"

    def option(text: str, need: str, holds: Callable[[Any], bool]) -> Option:
        def meets(other: str) -> bool:
            """Against a scan of forty days, at the times that any choice names."""
            assert _ZONE
            times = cron_firings(parse_cron(other), _ZONE, _YEAR - 1)
            days, counts = range(_YEAR, _YEAR + 40 * DAY_MS, DAY_MS), (60 * hour + minute, 60 * minute + hour)
            wanted = (
                each + 60_000 * count for each in days for count in counts if holds(moment_of(each + 60_000 * count))
            )
            return all(time == next(times) for time in wanted)

        does = (
            f"{text} fires {need}. The fields are second, minute, hour, day of month, month and day of week, in "
            "which 1 is Sunday."
        )
        return Option(text, f"It has to start {need}.", does, text, meets, ["SCHED-1"])

    def daily(moment: Any) -> bool:
        return (moment.hour, moment.minute) == (hour, minute)

    options = [
        option(f"0 {minute} {hour} * * ?", f"at {at} every day", daily),
        option(
            f"0 {hour} {minute} * * ?",
            f"at {minute:02}:{hour:02} every day",
            lambda each: (each.hour, each.minute) == (minute, hour),
        ),
        option(
            f"0 {minute} {hour} ? * {day}",
            f"at {at} every {_DAYS[day - 1]}",
            lambda each: daily(each) and each.isoweekday() == day - 1,
        ),
        option(
            f"0 {minute} {hour} ? * {day + 1}",
            f"at {at} every {_DAYS[day]}",
            lambda each: daily(each) and each.isoweekday() == day,
        ),
        option(
            f"0 {minute} {hour} {day} * ?",
            f"at {at} on day {day} of each month",
            lambda each: daily(each) and each.day == day,
        ),
    ]
    story, definition = (
        "A team is writing a job's schedule as a Quartz cron expression.",
        {"name": "quiz", "tasks": [task("load")]},
    )
    return _asked(
        bench,
        ("cron", hour, minute, day),
        options,
        story,
        definition,
        lambda key: f"wouldrun schedule --cron '{key.label}'",
        "none",
    )
