"""What `check` works through: the jobs of its sources, each with its facts and its surroundings."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from wouldrun.api.arguments import Data, Path
from wouldrun.api.jobs import command_words
from wouldrun.checks.subject import Subject, Surroundings
from wouldrun.evaluator.binding import parameter_names
from wouldrun.model.errors import Error, ScenarioError, suggestion
from wouldrun.model.job import Job, Source
from wouldrun.model.source import Text
from wouldrun.model.status import RuleSet
from wouldrun.readers.budget import countdown
from wouldrun.readers.facts import annotated, owns, with_facts
from wouldrun.readers.loading import Selection, facts_in
from wouldrun.readers.search import Found, Skipped, find_jobs
from wouldrun.readers.settings import Settings
from wouldrun.readers.sources import with_children
from wouldrun.readers.strict import Item


class WorkItem(Struct, frozen=True):
    """One job, under one target. `callers` are the jobs that start it."""

    found: Found
    source: Source
    job: Job
    callers: Sequence[str]


class CheckInputs:
    """Reads the sources at once, so that a caller knows how many `items` there are."""

    def __init__(
        self,
        sources: Sequence[object],
        settings: Settings,
        selection: Selection,
        facts: Path | Data | None,
        parameters: Mapping[str, str],
        rules: RuleSet | None,
        budget: float | None,
    ) -> None:
        self._selection, self._parameters, self._rules, self._budget = selection, parameters, rules, budget
        self._facts = [(each, *facts_in(each)) for each in (settings.facts if facts is None else [facts])]
        found = [each for source in sources for each in find_jobs(source, selection, settings.exclude)]
        self._found = [each for each in found if isinstance(each, Found)]
        self.items = self.work(chosen=True)
        self.skipped = [each for each in found if isinstance(each, Skipped)]
        self.faults = [
            fault for each in self._found for source in each.sources if source.chosen for fault in source.faults
        ]
        self.errors = [each for each in found if isinstance(each, Error)]
        if self.items and not self.errors:
            # A project's settings may hold facts about jobs that are not checked this time.
            self.errors += self._misfits(facts_must_fit=facts is not None)
        self.has_every_job = all(each.keys is None for each in self._found)
        unchosen = (source.target for each in self._found for source in each.sources if not source.chosen)
        self.unchecked_targets = list(dict.fromkeys(filter(None, unchosen)))
        self.texts = {
            file: text
            for each in self._found
            for file, text in (*each.document.texts.items(), *each.sources[0].texts.items())
        }

    def work(self, *, chosen: bool) -> list[WorkItem]:
        return [item for each in self._found for item in _items(each, chosen=chosen)]

    def _misfits(self, *, facts_must_fit: bool) -> Iterator[Error]:
        """Among many jobs an argument need not fit each, but it has to fit one."""
        if self._parameters:
            names = dict.fromkeys(name for item in self.items for name in parameter_names(item.job))
            for name in sorted(self._parameters.keys() - names.keys()):
                yield ScenarioError(f"no job has a parameter '{name}'. {suggestion(name, names)}")
        names = dict.fromkeys(name for each in self._found for name in each.sources[0].variables)
        for name in sorted(self._selection.variables.keys() - names.keys()):
            yield ScenarioError(f"there is no variable '{name}'. {suggestion(name, names)}")
        for _, facts, named in self._facts:
            if (facts_must_fit or not named) and not any(self._apply(facts, named, item.job) for item in self.items):
                yield facts.error("these facts fit none of the jobs that were checked")

    def _apply(self, facts: Item, named: str | None, job: Job) -> bool:
        return named in (job.key, job.name) if named else _fits(job, facts, alone=len(self.items) == 1)

    def subject(self, item: WorkItem) -> Subject:
        found, source, job, fields = item.found, item.source, item.job, item.found.fields
        if "facts" in fields and _fits(job, fields["facts"], alone=len(found.jobs(source)) == 1):
            job = with_facts(job, fields["facts"])
        facts_file = None
        for file, facts, named in self._facts:
            if self._apply(facts, named, job):
                job, facts_file = with_facts(job, facts), file
            elif (
                named and named in job.children
            ):  # a parent's check sees into its children, so it has to know what they do
                job = replace(job, children={**job.children, named: annotated(job.children[named], facts.entries())})
        selection = Selection(
            job.key if len(source.jobs) > 1 else None,
            source.target if self._selection.target or not source.is_default else None,
            {name: value for name, value in self._selection.variables.items() if name in source.variables},
        )
        default = fields["rules"].rules() if "rules" in fields else RuleSet.DOCUMENTED
        others = (each for each in found.sources if each is not source and job.key in each.jobs)
        around = Surroundings(
            rules=self._rules or default,
            parameters=self._parameters,
            should_stop=countdown(self._budget),
            resources=source.resources,
            callers=item.callers,
            other_targets=[each.jobs[job.key] for each in others],
            values_set=read_code,
        )
        words = command_words(found.origin, selection, facts_file)
        return Subject(replace(job, rules=default, arguments=words), around)


def read_code(path: Text) -> Mapping[str, bool] | None:
    from wouldrun.readers.code import values_set  # most jobs pass no task values, and are spared the import

    return values_set(path)


def _fits(job: Job, facts: Item, *, alone: bool) -> bool:
    """For a job that is `alone`, facts about tasks that it lacks are an error, which attaching them raises."""
    return alone or all(owns(job, path) for path in facts.entries())


def _items(found: Found, *, chosen: bool) -> Iterator[WorkItem]:
    """Each job, once for each target that changes it."""
    seen: dict[str, list[object]] = {}
    for source in (source for source in found.sources if source.chosen is chosen):
        callers: dict[str, list[str]] = {}
        for job in source.jobs.values():
            for child in {task.child: None for task in job.all_tasks() if task.child}:
                callers.setdefault(child, []).append(job.key)
        others = {kind: each for kind, each in (source.resources or {}).items() if kind != "jobs"}
        for job in (with_children(job, source) for job in found.jobs(source)):
            shape = ([each.settings for each in (job, *job.children.values())], others)
            if shape not in seen.setdefault(job.key, []):
                seen[job.key].append(shape)
                yield WorkItem(found, source, job, callers.get(job.key, ()))
