"""A forecast for people: the answer in a sentence, then what lies behind it."""

from collections.abc import Iterator

from wouldrun.forecasts.answer import Forecast
from wouldrun.model.durations import format_seconds, roughly
from wouldrun.model.words import counted, listing, percent
from wouldrun.reports.blocks import Grid, Heading, Prose, Section, Verbatim, notes_section, titled

_WIDEST_BAR = 40
_MOST_TASKS = 15


def forecast_report(answer: Forecast) -> list[Section]:
    fails, typical, slow = answer.fails, answer.duration_seconds["p50"], answer.duration_seconds["p95"]
    title = f"{answer.job}: fails in {percent(fails)} of runs"
    if answer.within:
        title += f", and is done within {roughly(answer.within.seconds)} in {percent(answer.within.probability)}"
    head: Section = [Heading(title)]
    if typical is not None:
        head.append(
            Prose(f"A run that does not fail takes about {roughly(typical)}, and 1 in 20 takes over {roughly(slow)}.")
        )
    if answer.untimed:
        head.append(Prose(f"That leaves out {listing(answer.untimed)}, for which no duration is known."))
    source = counted(answer.history_runs, "run") if answer.history_runs else "facts"
    headers = ["", "Forecast", "90% interval", "History"][: 4 if answer.observed else 3]
    return [
        head,
        [Grid(headers, [row[: len(headers)] for row in _rows(answer)])],
        titled("Runs that do not fail", _histogram(answer)),
        _tasks(answer),
        [
            Prose(
                f"From {source}, with {counted(answer.samples, 'sample')} (seed {answer.seed}), by the "
                f"{answer.rules} rules."
            )
        ],
        notes_section(answer.notes),
    ]


def _rows(answer: Forecast) -> Iterator[list[str]]:
    seen = answer.observed
    chances = [
        (name, name, each, seen.probabilities.get(name, 0) if seen else None)
        for name, each in answer.probabilities.items()
    ]
    chances.append(("a failure that nobody is told of", "fails_silently", answer.fails_silently, None))
    if answer.within:
        chances.append(
            (
                f"done within {roughly(answer.within.seconds)}",
                "within",
                answer.within.probability,
                seen.within if seen else None,
            )
        )
    for status, share in seen.probabilities.items() if seen else ():
        if status not in answer.probabilities:  # as when an edit has removed the job timeout
            yield [status, percent(0), "", percent(share)]
    for label, name, chance, past in chances:
        yield [
            label,
            percent(chance),
            " to ".join(map(percent, answer.intervals[name])),
            "" if past is None else percent(past),
        ]
    for name, length in answer.duration_seconds.items():
        if length is not None:
            past = seen.duration_seconds[name] if seen else None
            yield [
                name,
                roughly(length),
                " to ".join(map(roughly, answer.intervals[name])),
                "" if past is None else roughly(past),
            ]


def _histogram(answer: Forecast) -> Section:
    if len(answer.histogram) < 2:
        return []
    labels = [f"{format_seconds(each.from_seconds)} to {format_seconds(each.to_seconds)}" for each in answer.histogram]
    scale, width = _WIDEST_BAR / max(each.share for each in answer.histogram), max(map(len, labels))
    lines = (
        f"{label:{width}}  {'#' * max(round(each.share * scale), each.share > 0):{_WIDEST_BAR}}  {percent(each.share)}"
        for label, each in zip(labels, answer.histogram, strict=True)
    )
    return [Verbatim("\n".join(lines))]


def _tasks(answer: Forecast) -> Section:
    shown = [each for each in answer.tasks if each.true_rate is None]
    # The slowest belong in the list too, however seldom they fail.
    slowest = sorted(shown, key=lambda each: -each.critical_path_share)[: _MOST_TASKS // 3]
    kept = {each.task_key for each in (*shown[: _MOST_TASKS - len(slowest)], *slowest)}
    rows = [
        [
            each.task_key,
            percent(each.failure_share),
            percent(each.critical_path_share),
            "" if each.attempt_seconds is None else roughly(each.attempt_seconds),
            ""
            if each.failure_rate is None
            else f"{percent(each.failure_rate)}, {percent(each.retry_failure_rate or 0)}",
            format_seconds(each.suggested_timeout_seconds) if each.suggested_timeout_seconds else "",
        ]
        for each in shown
        if each.task_key in kept
    ]
    headers = ["Task", "Failed runs", "Critical path", "Takes", "First try, retry fails", "Add a timeout"]
    columns = 6 if any(row[-1] for row in rows) else 5
    more: Section = [Prose(f"--format json has the other {len(shown) - len(rows):,}.")] * (len(shown) > len(rows))
    return [Grid(headers[:columns], [row[:columns] for row in rows]), *more] if rows else []
