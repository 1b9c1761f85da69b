"""Checking the design of every job in some sources."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from wouldrun.api.arguments import BUDGET, Data, Path, argument, parameters_of, rules_of
from wouldrun.api.jobs import command_words, selection_of
from wouldrun.checks.catalogue import SEVERITY
from wouldrun.checks.finding import Finding, Findings, InputError
from wouldrun.checks.review import review
from wouldrun.checks.silencing import Comments
from wouldrun.checks.subject import Subject, Surroundings
from wouldrun.evaluator.binding import parameter_names
from wouldrun.model.errors import Error, ScenarioError, suggestion
from wouldrun.model.job import Job, Source, Task
from wouldrun.model.source import Position
from wouldrun.model.status import RuleSet
from wouldrun.readers.budget import countdown
from wouldrun.readers.facts import owns, with_facts
from wouldrun.readers.gathering import Gathered, gather
from wouldrun.readers.loading import Selection, facts_in
from wouldrun.readers.settings import read_settings
from wouldrun.readers.sources import with_children
from wouldrun.readers.strict import Item


def check(
    *sources: object,
    job: str | None = None,
    target: str | None = None,
    variables: Data | None = None,
    facts: Path | Data | None = None,
    parameters: Data | None = None,
    rules: str | None = None,
    ignore: Sequence[str] = (),
    budget: float | None = BUDGET,
) -> Findings:
    """What is wrong with each job in the sources, by default the current folder. `budget` is for each job.

    A source that cannot be read is listed in `errors`, and the others are still checked.
    """
    checker = Checker(sources, selection_of(job, target, variables), facts, parameters, rules, ignore, budget)
    return checker.run(checker.items)


class WorkItem(Struct, frozen=True):
    """One job, under one target."""

    gathered: Gathered
    source: Source
    job: Job


class Checker:
    """Reads the sources at once, so that a caller knows how many `items` there are to run through."""

    def __init__(
        self,
        sources: Sequence[object],
        selection: Selection,
        facts: Path | Data | None,
        parameters: Data | None,
        rules: str | None,
        ignore: Sequence[str],
        budget: float | None,
    ) -> None:
        sources = sources or ["."]
        self.settings, folder = read_settings(str(sources[0]) if isinstance(sources[0], str | os.PathLike) else ".")
        self._selection, self._parameters, self._budget = selection, parameters_of(parameters), budget
        self._rules = rules_of(rules) if rules else None
        self._ignored = {
            item.word("a check", {name: name for name in SEVERITY})
            for item in (*argument("ignore", ignore).items(), *self._listed("ignore"))
        }
        files = [os.path.normpath(os.path.join(folder, item.text())) for item in self._listed("facts")]
        self._facts = [(each, *facts_in(each)) for each in (files if facts is None else [facts])]
        self._facts_used: set[int] = set()
        exclude = [os.path.abspath(os.path.join(folder, item.text())) for item in self._listed("exclude")]
        found = [each for source in sources for each in gather(source, selection, exclude)]
        self._errors = [each for each in found if isinstance(each, Error)]
        self._gathered = [each for each in found if isinstance(each, Gathered)]
        self.items = [item for each in self._gathered for item in _items(each, chosen=True)]
        self.texts = {
            file: text
            for each in self._gathered
            for file, text in (*each.document.texts.items(), *each.sources[0].texts.items())
        }
        self._comments = Comments()
        self._comments.read(self.texts)
        self._callers: dict[int, dict[str, list[str]]] = {}

    def _listed(self, key: str) -> list[Item]:
        return self.settings[key].items() if key in self.settings else []

    def run(self, items: Iterable[WorkItem], *, hints: bool = True) -> Findings:
        """Without `hints`, some info findings are left out, which saves time."""
        findings: dict[object, Finding] = {}
        undecided: dict[str, None] = {}
        silenced: set[object] = set()
        whole = all(each.keys is None for each in self._gathered)
        for item in items:
            try:
                subject = self._subject(item)
                found, complete = review(subject, hints=hints or bool(self._comments))
            except Error as error:
                self._errors.append(error)
                continue
            whole = whole and complete and subject.can_be_evaluated
            undecided |= {} if complete else {item.job.key: None}
            for finding in found:
                identity = (finding.position, finding.check, finding.job, finding.task_key, finding.message)
                if self._comments.silence(finding, item.job) or finding.check in self._ignored:
                    silenced.add(identity)
                else:
                    findings.setdefault(identity, finding)
        self._require_arguments_used()
        unused = self._unused_comments() if whole and not self._errors else []
        return Findings(
            findings=sorted([*findings.values(), *unused], key=lambda finding: finding.position),
            jobs=len({(id(item.gathered), item.job.key) for item in self.items}),
            errors=[InputError(error.position or Position(""), error.message) for error in self._errors],
            undecided=list(undecided),
            ignored=len(silenced),
        )

    def _unused_comments(self) -> list[Finding]:
        if "unused-ignore" in self._ignored or not self._comments.has_unused():
            return []
        # A comment may be there for another target.
        for item in (item for each in self._gathered for item in _items(each, chosen=False)):
            for finding in review(self._subject(item), hints=True)[0]:
                self._comments.silence(finding, item.job)
        return list(self._comments.unused())

    def _require_arguments_used(self) -> None:
        """Among many jobs an argument need not fit each, but it has to fit one."""
        if not self.items or self._errors:
            return
        if self._parameters:
            jobs = (with_children(item.job, item.source) for item in self.items)
            names = dict.fromkeys(name for job in jobs for name in parameter_names(job))
            for name in sorted(self._parameters.keys() - names.keys()):
                self._errors.append(ScenarioError(f"no job has a parameter '{name}'. {suggestion(name, names)}"))
        if self._selection.variables:
            names = dict.fromkeys(name for each in self._gathered for name in each.sources[0].variables)
            for name in sorted(self._selection.variables.keys() - names.keys()):
                self._errors.append(ScenarioError(f"there is no variable '{name}'. {suggestion(name, names)}"))
        for index, (_, facts, named) in enumerate(self._facts):
            if index not in self._facts_used and not (named and "facts" in self.settings):
                self._errors.append(facts.error("these facts fit none of the jobs that were checked"))

    def _subject(self, item: WorkItem) -> Subject:
        gathered, source = item.gathered, item.source
        job, fields = with_children(item.job, source), gathered.fields
        if "facts" in fields and _fits(job, fields["facts"], alone=len(gathered.jobs(source)) == 1):
            job = with_facts(job, fields["facts"])
        facts_file = None
        for index, (file, facts, named) in enumerate(self._facts):
            if named in (job.key, job.name) or (not named and _fits(job, facts, alone=len(self.items) == 1)):
                job, facts_file = with_facts(job, facts), file
                self._facts_used.add(index)
        selection = Selection(
            job.key if len(source.jobs) > 1 else None,
            source.target if self._selection.target or not source.is_default else None,
            {name: value for name, value in self._selection.variables.items() if name in source.variables},
        )
        default = fields["rules"].rules() if "rules" in fields else RuleSet.DOCUMENTED
        job = replace(job, rules=default, arguments=command_words(gathered.origin, selection, facts_file))
        around = Surroundings(
            rules=self._rules or default,
            parameters=self._parameters,
            should_stop=countdown(self._budget),
            resources=source.resources,
            callers=self._callers_in(source).get(job.key, []),
            other_targets=[
                each.jobs[job.key] for each in gathered.sources if each is not source and job.key in each.jobs
            ],
            values_set=code_reader(job),
        )
        return Subject(job, around)

    def _callers_in(self, source: Source) -> dict[str, list[str]]:
        if id(source) not in self._callers:
            callers = self._callers[id(source)] = dict[str, list[str]]()
            for job in source.jobs.values():
                for child in {task.child: None for task in job.all_tasks() if task.child}:
                    callers.setdefault(child, []).append(job.key)
        return self._callers[id(source)]


def _fits(job: Job, facts: Item, *, alone: bool) -> bool:
    """For a job that is `alone`, facts about tasks that it lacks are an error, which attaching them raises."""
    return alone or all(owns(job, path) for path in facts.entries())


def _items(gathered: Gathered, *, chosen: bool) -> Iterator[WorkItem]:
    """Each job, once for each target that changes it."""
    seen: dict[str, list[object]] = {}
    for source in (source for source in gathered.sources if source.chosen is chosen):
        for job in gathered.jobs(source):
            if gathered.sources[1:]:
                family = [each.settings for each in (job, *with_children(job, source).children.values())]
                shape = (family, {kind: each for kind, each in (source.resources or {}).items() if kind != "jobs"})
                if shape in seen.setdefault(job.key, []):
                    continue
                seen[job.key].append(shape)
            yield WorkItem(gathered, source, job)


def code_reader(job: Job) -> Callable[[Task], Mapping[str, bool] | None]:
    known: dict[str, Mapping[str, bool] | None] = {}

    def read(task: Task) -> Mapping[str, bool] | None:
        from wouldrun.readers.code import values_set

        if task.key not in known:
            # With a Git source, the code that runs is not the local file.
            known[task.key] = None if job.settings.get("git_source") else values_set(task)
        return known[task.key]

    return read
