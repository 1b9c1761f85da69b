"""Whether a change to some jobs made anything worse."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set

from msgspec.structs import replace

from wouldrun.api.arguments import BUDGET, Data, Path
from wouldrun.api.check_inputs import CheckInputs, Reading, WorkItem, shape_of
from wouldrun.api.checking import policy_of, reading_of, run_checks
from wouldrun.api.versions import Versions, versions
from wouldrun.checks.finding import Finding
from wouldrun.checks.policy import Policy
from wouldrun.effects.edit import Edit
from wouldrun.effects.effect import Chances, Direction, Effect, Kind, Odds, Outline, Review, ranked
from wouldrun.effects.findings import finding_effects
from wouldrun.effects.job import effects_of
from wouldrun.effects.pairing import paired, rename_in_words
from wouldrun.explanations.triggers import starts_in_words
from wouldrun.model.errors import LimitError, ReadError, suggestion
from wouldrun.model.job import Job
from wouldrun.model.words import listing
from wouldrun.readers.settings import job_ids_near, read_settings

_Items = Mapping[str, list[WorkItem]]


def review(
    source: object = ".",
    *,
    base: object = None,
    job: str | None = None,
    target: str | None = None,
    variables: Data | None = None,
    facts: Path | Data | None = None,
    parameters: Data | None = None,
    rules: str | None = None,
    job_ids: Data | None = None,
    ignore: Sequence[str] = (),
    profile: str | None = None,
    budget: float | None = BUDGET,
    history: object = None,
) -> Review:
    """What changed since `base`, which is a git revision or another source. A Terraform plan needs none.

    Every target is reviewed unless one is named, and both rule sets unless one is. `budget` is for each job.
    With a `history`, each edited job that has runs in it gets its `odds` before and after.
    """
    settings = read_settings(source)
    policy = policy_of(settings, ignore, profile=profile)
    # Whether a comment is unused turns on every job, and most are not checked here.
    policy = replace(policy, ignored=policy.ignored | {"unused-ignore"})
    reading = reading_of(
        settings, policy, budget, not target, job, target, variables, facts, parameters, rules, job_ids
    )
    with versions(source, base, reading) as both:
        reviewer = _Reviewer(both, policy, job)
        answer = reviewer.review()
    return answer if history is None else _with_odds(answer, reviewer.edits, history, reading)


def _with_odds(answer: Review, edits: Mapping[str, Edit], history: object, reading: Reading) -> Review:
    from wouldrun.api.forecasts import SAMPLES, forecast_from, history_of
    from wouldrun.odds.selection import ForeignHistory, own_runs

    past, odds, notes = history_of(history), [], list(answer.notes)
    for name, edit in edits.items() if past else ():
        assert past
        ids = {**job_ids_near(edit.new.job.position().file), **reading.selection.job_ids}
        try:
            runs = own_runs(edit.old.job, past, ids, edit.renames, by_tasks=answer.jobs == 1)
        except ForeignHistory:
            notes.append(f"The history has no run of {name}, so it has no odds.")
            continue
        before = forecast_from(edit.old.job, runs, None, SAMPLES, 0, edit.old.parameters, reading.rules)
        after = forecast_from(edit.new.job, runs, None, SAMPLES, 0, edit.new.parameters, before.rules)
        both = (
            Chances(each.probabilities, each.fails, each.fails_silently, each.duration_seconds)
            for each in (before, after)
        )
        odds.append(Odds(name, after.history_runs, next(both), next(both), after.untimed))
    return replace(answer, odds=odds, notes=notes)


def _by_name(both: Versions) -> list[dict[str, list[WorkItem]]]:
    """A job goes by its key or, where several sources use that, by its source's path too."""
    sides = (both.old.items, both.new.items)
    shared = {
        key
        for items in sides
        for key, count in Counter(key for _, key in {each.identity for each in items}).items()
        if count > 1
    }
    named: list[dict[str, list[WorkItem]]] = [{}, {}]
    for names, items, root in zip(named, sides, both.roots, strict=True):
        for item in items:
            path = os.path.relpath(str(item.found.origin), str(root)) if item.job.key in shared else None
            names.setdefault(f"{path}:{item.job.key}" if path else item.job.key, []).append(item)
    return named


class _Reviewer:
    def __init__(self, both: Versions, policy: Policy, asked: str | None) -> None:
        self.both, self.policy = both, policy
        self.old, self.new = _by_name(both)
        self.pairs = paired(*({name: items[0].job for name, items in side.items()} for side in (self.old, self.new)))
        self.job_keys = {self.old[old][0].job.key: self.new[new][0].job.key for old, new in self.pairs.items()}
        self.task_keys: dict[str, Mapping[str, str]] = {}
        self.outlines: dict[str, Outline] = {}
        self.edits: dict[str, Edit] = {}  # those that can be evaluated
        self.unreviewed: dict[str, None] = {}
        self.notes = [f"{each.position}: skipped: {each.message}" for each in both.new.skipped]
        self.to_check: tuple[list[WorkItem], list[WorkItem]] = ([], [])
        if asked or both.asked:
            self._narrow({asked} if asked else both.asked or set())

    def _narrow(self, asked: Set[str]) -> None:
        """To some jobs, and those that call them."""

        def named(side: _Items) -> set[str]:
            jobs = {name: items[0].job for name, items in side.items()}
            return {
                name for name, job in jobs.items() if not asked.isdisjoint((name, job.key, job.name, *job.children))
            }

        old, new, known = named(self.old), named(self.new), [*self.new, *self.old]
        if not old and not new:
            name = min(asked)
            raise ReadError(f"there is no job '{name}' in either version. {suggestion(name, dict.fromkeys(known))}")
        self.pairs = {before: after for before, after in self.pairs.items() if before in old or after in new}
        self.old = {name: items for name, items in self.old.items() if name in old or name in self.pairs}
        self.new = {name: items for name, items in self.new.items() if name in new or name in self.pairs.values()}

    def review(self) -> Review:
        added = [name for name in self.new if name not in self.pairs.values()]
        removed = [name for name in self.old if name not in self.pairs]
        unread = [
            each for each in self.both.old.errors if each.message not in {one.message for one in self.both.new.errors}
        ]
        self.notes += [f"Neither version can be read: {each}" for each in self.both.new.errors]
        for error in unread:
            rest = f" So {listing(added, 6)} cannot be compared." if added else ""
            problem = f"The base cannot be read: {str(error).removesuffix('.')}.{rest}"
            self.unreviewed[f"{problem} `wouldrun check` judges the new version alone."] = None
        added = [] if unread else added
        effects = [effect for old, new in self.pairs.items() for effect in self._of_job(old, new)]
        for names, side, word in ((added, self.new, "added"), (removed, self.old, "removed")):
            effects += (_about(name, side[name][0].job, f"the job is {word}{_starting(side[name])}") for name in names)
        self.to_check[1].extend(item for name in added for item in self.new[name])
        effects += self._of_findings(with_faults=not unread)
        return Review(
            base=self.both.base,
            jobs=len(self.new) + len(removed),
            effects=ranked(_merged(effects)),
            added=added,
            removed=removed,
            unreviewed=list(self.unreviewed),
            notes=self.notes,
            targets=list(dict.fromkeys(name for item in self.both.new.items for name in item.targets if name)),
            outlines=list(self.outlines.values()),
            odds=[],
        )

    def _of_job(self, old_name: str, name: str) -> Iterator[Effect]:
        before, after = self.old[old_name], self.new[name]
        if words := rename_in_words(before[0].job, after[0].job):
            yield _about(name, after[0].job, words)
        old_targets, new_targets = ({each for item in items for each in item.targets} for items in (before, after))
        lost, gained = old_targets - new_targets, new_targets - old_targets
        # Where some targets went and others came, a new one may be any of the old under another name.
        matches = [
            (
                old,
                new,
                [
                    each
                    for each in new.targets
                    if each in old.targets or (each in gained and not lost.isdisjoint(old.targets))
                ],
            )
            for new in after
            for old in before
        ]
        if lost and not gained:
            yield _about(name, after[0].job, f"the job is no longer deployed to {listing(sorted(map(str, lost)))}")
        elif len({id(old) for old in before if not lost.isdisjoint(old.targets)}) > 1:
            matches = [(old, new, [each for each in targets if each not in gained]) for old, new, targets in matches]
            self.unreviewed[f"{name}: several targets are new, so it is not known which to compare them with."] = None
        is_touched = len(before) != len(after) or old_targets != new_targets
        for old, new, targets in (each for each in matches if each[2]):
            if shape_of(old.job, old.source)[0] != shape_of(new.job, new.source)[0] or old.job.calls != new.job.calls:
                is_touched = True
                found = self._of_edit(name, old, _under(new, targets[0]))
                yield from (replace(each, job=name, targets=list(filter(None, targets))) for each in found)
            is_touched = is_touched or _has_other_surroundings(old, new)
        if is_touched:
            self.to_check[0].extend(before)
            self.to_check[1].extend(after)

    def _of_edit(self, name: str, old: WorkItem, new: WorkItem) -> list[Effect]:
        subject, asked = self.both.new.subject(new), self.both.new.reading.rules
        rule_sets = [asked] if asked else [subject.around.rules, subject.around.rules.other]
        edit = Edit(self.both.old.subject(old).job, subject.job, subject.around, rule_sets, self.job_keys)
        self.task_keys |= {**edit.child_renames, subject.job.key: edit.renames}
        try:
            effects = effects_of(edit)
        except LimitError as error:
            self.unreviewed[f"{name}: {error.message}."] = None
            return []
        if edit.undecided:
            self.unreviewed[f"{name}: some scenarios could not be settled. A larger --budget may help."] = None
        if not edit.new.can_be_evaluated:
            fault = next(each for each in edit.new.faults if each.blocking)
            self.unreviewed[f"{name} cannot be evaluated, so its runs were not compared: {fault.message}."] = None
        elif not edit.old.can_be_evaluated:
            self.notes.append(f"The base's {name} cannot be evaluated, so there are no runs to compare with.")
        else:
            self.edits.setdefault(name, edit)
        if outline := edit.outline():
            self.outlines.setdefault(name, outline)
        return effects

    def _findings(self, inputs: CheckInputs, items: list[WorkItem], *, with_faults: bool) -> list[Finding]:
        result = run_checks(inputs, items, self.policy, info=False)
        self.unreviewed |= {
            f"{key}: the budget ran out while checking it. Raise it with --budget.": None for key in result.undecided
        }
        self.unreviewed |= {f"{each.position}: {each.message}": None for each in result.errors[len(inputs.errors) :]}
        return [each for each in result.findings if each.job or with_faults]

    def _of_findings(self, *, with_faults: bool) -> Iterator[Effect]:
        def renamed(finding: Finding) -> tuple[str | None, str | None]:
            job = self.job_keys.get(finding.job or "", finding.job)
            owner, steps = jobs.get(job), []
            for key in finding.task_key.split("/") if finding.task_key else ():
                steps.append(self.task_keys.get(owner.key if owner else "", {}).get(key, key))
                owner = (
                    next((jobs.get(each.body.child) for each in owner.tasks if each.key == steps[-1]), None)
                    if owner
                    else None
                )
            return job, "/".join(steps) or None

        jobs: dict[str | None, Job] = {item.job.key: item.job for item in self.both.new.items}
        old = self._findings(self.both.old, self.to_check[0], with_faults=with_faults)
        return finding_effects(old, self._findings(self.both.new, self.to_check[1], with_faults=with_faults), renamed)


def _under(item: WorkItem, target: str | None) -> WorkItem:
    """So that a command names a target under which the effect holds."""
    return replace(item, source=next(each for each in item.found.sources if each.target == target))


def _has_other_surroundings(old: WorkItem, new: WorkItem) -> bool:
    """Whether a job that is the same may still have other findings: by its code, a comment or another resource."""

    def around(item: WorkItem) -> object:
        comments = [text for text in item.source.texts.values() if "wouldrun:" in text]
        users = [item.pipeline_users.get(task.body.pipeline or "") for task in item.job.tasks]
        faults = [(each.check, each.task_key) for each in item.job.faults]
        return shape_of(item.job, item.source)[1], comments, users, faults, item.found.fields.keys()

    reads_values = any(".values." in text for task in new.job.all_tasks() for text in task.templates)
    return reads_values or bool(new.found.fields) or around(old) != around(new)


def _starting(items: Sequence[WorkItem]) -> str:
    return next((f", which starts {starts_in_words(each.job)}" for each in items if each.job.triggers), "")


def _about(name: str, job: Job, message: str) -> Effect:
    return Effect(job=name, kind=Kind.JOBS, direction=Direction.NEUTRAL, message=message, position=job.position())


def _merged(effects: Sequence[Effect]) -> list[Effect]:
    """What holds under several targets is said once."""
    found: dict[object, Effect] = {}
    for each in effects:
        first = found.setdefault(name := (each.job, each.kind, each.direction, each.message), each)
        found[name] = replace(first, targets=list(dict.fromkeys([*first.targets, *each.targets])))
    return list(found.values())
