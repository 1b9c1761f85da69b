from collections.abc import Mapping, Sequence

import click

from wouldrun.api.check_inputs import CheckInputs
from wouldrun.api.checking import policy_of, reading_of, run_checks
from wouldrun.checks.finding import Finding, Findings, Severity
from wouldrun.cli.options import SourceFlags, budget_option, formats, listed, profile_option, source_options
from wouldrun.cli.output import (
    Exit,
    complain,
    exit_code,
    folder_in_repository,
    show,
    width,
    with_progress,
    write,
    write_text,
)
from wouldrun.readers.settings import read_settings
from wouldrun.reports.findings import findings_report, findings_text

_MANY_JOBS = 100
# Past these, info that is not to be shown is not looked for either, since counting it would slow the check.
_MOST_JOBS_COUNTED, _MOST_TASKS_COUNTED = 500, 400


@click.command("check", short_help="What is wrong with this design?")
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@source_options
@click.option(
    "--fail-on",
    type=click.Choice([each.value for each in Severity], case_sensitive=False),
    help="Exit 1 from here up (default warning).",
)
@click.option("--show-info", is_flag=True, help="Show info findings too. JSON always has them.")
@click.option("--ignore", multiple=True, metavar="CHECK", help="Leave this check out.")
@click.option("--select", multiple=True, metavar="CHECK", help="Run only this check, and show its info too.")
@profile_option
@click.option("--all-targets", is_flag=True, help="Check every target, and not only the default one.")
@budget_option
@formats("github", "sarif", "junit", "markdown")
def command(
    sources: tuple[str, ...],
    flags: SourceFlags,
    fail_on: str | None,
    show_info: bool,
    ignore: tuple[str, ...],
    select: tuple[str, ...],
    profile: str | None,
    all_targets: bool,
    budget: float,
    form: str,
) -> Exit:
    """Finds what a deploy would reject, and what would deploy and then misbehave.

    With no SOURCE it checks the current folder. A folder that is no bundle is searched for bundles and job
    files. The budget is for each job.
    """
    sources = sources or (".",)
    settings = read_settings(sources[0])
    policy = policy_of(settings, listed(ignore), listed(select), profile, fail_on)
    inputs = CheckInputs(sources, reading_of(settings, policy, budget, all_targets, **flags.keywords()))
    items, info = inputs.items, show_info or settings.show_info or bool(select) or policy.fail_on is Severity.INFO
    is_small = len(items) <= _MOST_JOBS_COUNTED and all(len(item.job.tasks) <= _MOST_TASKS_COUNTED for item in items)
    queue = with_progress(items, len(items), "Jobs") if len(items) >= _MANY_JOBS else items
    to_count = is_small and form in ("text", "markdown")
    result = run_checks(inputs, queue, policy, info=info or form == "json", to_count=to_count)
    shown = [finding for finding in result.findings if info or finding.severity is not Severity.INFO]
    if result.jobs or form != "text":
        _write(result, shown, form, inputs.texts, with_targets=all_targets, counts_info=to_count or policy.needs_info)
    for error in result.errors:
        complain(f"{error.position}: {error.message}" if error.position.file else error.message)
    return exit_code(violated=result.is_violated, complete=result.complete, bad_input=bool(result.errors))


def _write(
    result: Findings,
    shown: Sequence[Finding],
    form: str,
    texts: Mapping[str, str],
    *,
    with_targets: bool,
    counts_info: bool,
) -> None:
    if form == "text":
        lines = findings_text(result, shown, texts, width(), with_targets=with_targets, counts_info=counts_info)
        write_text("".join(lines))
    elif form == "github":
        from wouldrun.reports.github import findings_github

        write("".join(findings_github(result, shown, folder_in_repository())))
    elif form == "junit":
        from wouldrun.reports.junit import findings_junit

        write(findings_junit(result, shown, result.fail_on))
    elif form == "sarif":
        from importlib.metadata import version

        from wouldrun.reports.sarif import findings_sarif

        write(findings_sarif(result, shown, version("wouldrun")))
    else:
        from wouldrun.reports.data import findings_data

        show(form, lambda: findings_report(result, shown, counts_info=counts_info), lambda: findings_data(result))
