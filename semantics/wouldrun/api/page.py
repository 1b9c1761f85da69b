"""The interactive page."""

from collections.abc import Sequence

from msgspec.structs import replace

from wouldrun.analysis.duration import duration
from wouldrun.analysis.page import PageCircuit
from wouldrun.analysis.risks import risks
from wouldrun.api.arguments import BUDGET, Data, parameters_of, require_job, rules_of, scope_of
from wouldrun.api.check_inputs import read_code
from wouldrun.checks.checker import findings_of
from wouldrun.checks.finding import Finding
from wouldrun.checks.subject import Subject, Surroundings
from wouldrun.deploy.plan import plan_of
from wouldrun.model.job import Job
from wouldrun.model.status import RunStatus
from wouldrun.readers.budget import countdown
from wouldrun.reports.page import as_page


def report(job: Job, *, parameters: Data | None = None, rules: str | None = None, budget: float | None = BUDGET) -> str:
    """The HTML of a self-contained page. `budget` is for each of the three analyses on it."""
    return page_of(job, parameters, rules, budget, None)[0]


def page_of(
    job: Job,
    parameters: Data | None,
    rules: str | None,
    budget: float | None,
    checked: tuple[Sequence[Finding], bool] | None,
) -> tuple[str, bool]:
    """The page, and whether it is complete. `checked` is from `check`, which sees the job's whole bundle."""
    plan, pinned, chosen = plan_of(require_job(job)), parameters_of(parameters), rules_of(rules, job.rules)
    named = replace(plan, job=replace(job, arguments=job.arguments or ("JOB_FILE",)))
    board = PageCircuit(named, chosen, pinned).data()
    if checked is None:
        around = Surroundings(rules=chosen, parameters=pinned, should_stop=countdown(budget), values_set=read_code)
        checked = findings_of(Subject(job, around), hints=True)
    scope = scope_of(job, parameters, rules)
    worst = duration(plan, scope, countdown(budget))
    singles = risks(plan, RunStatus.FAILED, 1, scope, countdown(budget))
    return as_page(plan, board, *checked, worst, singles), checked[1] and worst.complete and singles.complete
