"""Checking the design of every job in some sources."""

from collections.abc import Collection, Iterable, Sequence

from wouldrun.api.arguments import BUDGET, Data, Path, argument, parameters_of, rules_of
from wouldrun.api.check_inputs import CheckInputs, WorkItem
from wouldrun.api.jobs import selection_of
from wouldrun.checks.catalogue import SEVERITY, finding_at
from wouldrun.checks.checker import findings_of
from wouldrun.checks.finding import Finding, Findings, InputError
from wouldrun.checks.silencing import Comments
from wouldrun.model.errors import Error
from wouldrun.model.job import Job
from wouldrun.model.source import Position
from wouldrun.readers.settings import Settings, read_settings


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

    A source that cannot be read is listed in `errors` if there are other jobs to check, and raised if not.
    """
    sources = sources or (".",)
    settings, selection = read_settings(sources[0]), selection_of(job, target, variables)
    forced = rules_of(rules) if rules else None
    inputs = CheckInputs(sources, settings, selection, facts, parameters_of(parameters), forced, budget)
    if inputs.errors and not inputs.items:
        raise inputs.errors[0]
    return run_checks(inputs, inputs.items, ignored_checks(settings, ignore))


def ignored_checks(settings: Settings, ignore: Sequence[str]) -> set[str]:
    names = {name: name for name in SEVERITY}
    return {item.word("a check", names) for item in (*argument("ignore", ignore).items(), *settings.ignore)}


def run_checks(
    inputs: CheckInputs, items: Iterable[WorkItem], ignored: Collection[str], *, hints: bool = True
) -> Findings:
    """`items` are those of `inputs`, perhaps behind a progress bar. Without `hints`, info may be left out."""
    comments, errors = Comments(inputs.texts), list(inputs.errors)
    findings: dict[object, Finding] = {}
    undecided: dict[str, None] = {}
    silenced: set[object] = set()
    saw_everything = inputs.has_every_job

    def take(finding: Finding, job: Job | None) -> None:
        # Several targets can give one finding, each with its own command.
        identity = (finding.position, finding.check, finding.job, finding.task_key, finding.message)
        if comments.silence(finding, job) or finding.check in ignored:
            silenced.add(identity)
        else:
            findings.setdefault(identity, finding)

    for fault in inputs.faults:
        take(finding_at(fault.position, fault.check, fault.message, fault.fix), None)
    for item in items:
        try:
            subject = inputs.subject(item)
            found, complete = findings_of(subject, hints=hints or comments.has_unused())
        except Error as error:
            errors.append(error)
            continue
        saw_everything = saw_everything and complete and subject.can_be_evaluated
        if not complete:
            undecided[item.job.key] = None
        for finding in found:
            take(finding, item.job)
        for finding in subject.excused:
            comments.silence(finding, item.job)
    # What a child hides is said once, by the child, if that is checked too.
    own = {(each.position, each.check) for each in findings.values() if "/" not in (each.task_key or "")}
    findings = {
        name: each
        for name, each in findings.items()
        if "/" not in (each.task_key or "") or (each.position, each.check) not in own
    }
    judge_comments = saw_everything and not errors and "unused-ignore" not in ignored
    unused = _unused(comments, inputs) if judge_comments and comments.has_unused() else []
    return Findings(
        findings=sorted([*findings.values(), *unused], key=lambda finding: finding.position),
        jobs=len({(id(item.found), item.job.key) for item in inputs.items}),
        errors=[InputError(error.position or Position(""), error.message) for error in errors],
        undecided=list(undecided),
        unchecked_targets=inputs.unchecked_targets,
        ignored=len(silenced),
        skipped=[InputError(each.position, each.message) for each in inputs.skipped],
    )


def _unused(comments: Comments, inputs: CheckInputs) -> list[Finding]:
    """A comment may be there for a target that was not checked."""
    for item in inputs.work(chosen=False):
        for finding in findings_of(inputs.subject(item), hints=True)[0]:
            comments.silence(finding, item.job)
    return list(comments.unused())
