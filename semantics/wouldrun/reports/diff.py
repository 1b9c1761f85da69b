"""What an edit changed, as a reviewer would want to read it."""

from wouldrun.analysis.changes import Change
from wouldrun.analysis.diff import Diff, Difference
from wouldrun.explanations.witnesses import failures_in, in_words
from wouldrun.model.status import RunStatus
from wouldrun.model.words import listing
from wouldrun.reports.answers import in_time, scope, why_partial
from wouldrun.reports.blocks import Heading, Prose, Section, command_block, keys_or_none, notes_section, titled

_MOST_LISTED = 12


def diff_report(diff: Diff) -> list[Section]:
    verdict = {
        True: "every scenario gives the same statuses",
        False: "behaviour changed" if diff.differences else "the tasks changed",
        None: "undecided",
    }[diff.equivalent]
    name = diff.new_job if diff.new_job == diff.old_job else f"{diff.old_job} -> {diff.new_job}"
    head: Section = [Heading(f"{name}: {verdict}")]
    head += [
        Prose(keys_or_none(keys), label) for label, keys in (("Added", diff.added), ("Removed", diff.removed)) if keys
    ]
    if diff.equivalent is False and not diff.differences and diff.complete:
        head.append(Prose("The run, and the tasks in both versions, end the same in every scenario."))
    if not diff.complete:
        head.append(why_partial(diff.notes, ", so this is partial"))
    if diff.truncated:
        head.append(Prose(f"These are the first {len(diff.differences):,} differences. --limit 0 finds them all."))
    groups: dict[object, list[Difference]] = {}
    for each in diff.differences:
        kind = each.old.status, each.new.status, len(_failures(each)) == 1
        groups.setdefault(None if each.old.status is each.new.status else kind, []).append(each)
    return [
        head,
        *(_group(groups[kind]) for kind in sorted(groups, key=lambda kind: kind is None)),
        titled("Attempts, times, alerts and defaults", _shortened([_change(change) for change in diff.changes])),
        scope(diff.rules, diff.including),
        notes_section(diff.notes),
    ]


def _shortened(lines: list[Prose]) -> Section:
    more = len(lines[_MOST_LISTED:])
    return [*lines[:_MOST_LISTED], *([Prose(f"--format json has the other {more:,}.")] if more else [])]


def _failures(difference: Difference) -> list[str]:
    return failures_in(difference.outcomes)


def _when(difference: Difference) -> str:
    values = "".join(f", with {reference} = {value}" for reference, value in difference.values.items())
    return in_words(difference.outcomes) + values


def _group(differences: list[Difference]) -> Section:
    first = differences[0]
    old, new = first.old.status, first.new.status
    effect = "no longer fail the run" if old is RunStatus.FAILED else "now fail the run"
    effect = effect if RunStatus.FAILED in (old, new) else "change the run's status"
    if old is new:
        title = "The run's status is the same here, but some tasks end differently"
        lines = [Prose(f"when {_when(each)}: {_task_changes(each)}", "-") for each in differences]
    elif len(_failures(first)) == 1:
        title = f"These single failures {effect} (was {old}, now {new})"
        lines = [Prose(keys_or_none([_failures(each)[0] for each in differences], 60))]
    else:
        title = f"These scenarios {effect} (was {old}, now {new})"
        lines = [Prose(f"when {_when(each)}", "-") for each in differences]
    replay = command_block(first.new.command)
    lead = [Prose(f"To see the new behaviour when {in_words(first.new.outcomes)}:")] if replay else []
    return titled(title, [*_shortened(lines), *lead, *replay])


def _task_changes(difference: Difference) -> str:
    groups: dict[str, list[str]] = {}
    for each in difference.tasks:
        groups.setdefault(f"{each.old or 'not started'} -> {each.new or 'not started'}", []).append(each.task_key)
    return "; ".join(f"{listing(keys)} {change}" for change, keys in groups.items())


def _change(change: Change) -> Prose:
    def shown(value: float | str | None) -> str:
        if change.what.endswith("_seconds") and not isinstance(value, str):
            return in_time(value)
        return "unlimited" if value is None else f'"{value}"' if "." in change.what else str(value)

    what = change.what if "." in change.what else change.what.removesuffix("_seconds").replace("_", " ")
    return Prose(f"{what}: {shown(change.old)} -> {shown(change.new)}", change.task_key or "the job")
