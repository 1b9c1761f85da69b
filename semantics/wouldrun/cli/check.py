from collections.abc import Mapping, Sequence

import click

from wouldrun.api.arguments import rules_of
from wouldrun.api.check_inputs import CheckInputs
from wouldrun.api.checking import ignored_checks, run_checks
from wouldrun.checks.finding import Finding, Findings, Severity
from wouldrun.cli.options import SourceFlags, budget_option, formats, listed, source_options
from wouldrun.cli.output import Exit, complain, exit_code, show, width, with_progress, write, write_text
from wouldrun.readers.settings import read_settings
from wouldrun.reports.findings import findings_report, findings_text

_SEVERITIES = {severity.value: severity for severity in Severity}
_MANY_JOBS = 100


@click.command("check", short_help="What is wrong with this design?")
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@source_options
@click.option(
    "--fail-on",
    type=click.Choice(list(_SEVERITIES), case_sensitive=False),
    help="Exit 1 from here up (default warning).",
)
@click.option("--show-info", is_flag=True, help="Show info findings too. JSON always has them.")
@click.option("--ignore", multiple=True, metavar="CHECK", help="Leave this check out.")
@budget_option
@formats("github", "sarif", "junit", "markdown")
def command(
    sources: tuple[str, ...],
    flags: SourceFlags,
    fail_on: str | None,
    show_info: bool,
    ignore: tuple[str, ...],
    budget: float,
    form: str,
) -> Exit:
    """Finds what a deploy would reject, and what would deploy and then misbehave.

    With no SOURCE it checks the current folder. A folder that is no bundle is searched for bundles and job
    files. The budget is for each job.
    """
    sources = sources or (".",)
    settings, rules = read_settings(sources[0]), rules_of(flags.rules) if flags.rules else None
    inputs = CheckInputs(sources, settings, flags.selection, flags.facts, flags.parameters, rules, budget)
    configured = settings.fail_on.word("a severity", _SEVERITIES) if settings.fail_on else Severity.WARNING
    threshold, items = _SEVERITIES.get(fail_on or "", configured), inputs.items
    hints = show_info or settings.show_info or threshold is Severity.INFO
    queue = with_progress(items, len(items), "Jobs") if len(items) >= _MANY_JOBS else items
    result = run_checks(inputs, queue, ignored_checks(settings, listed(ignore)), hints=hints or form == "json")
    shown = [finding for finding in result.findings if hints or finding.severity is not Severity.INFO]
    if result.jobs or form != "text":
        _write(result, shown, form, threshold, inputs.texts)
    for error in result.errors:
        complain(f"{error.position}: {error.message}" if error.position.file else error.message)
    violated = any(finding.severity.at_least(threshold) for finding in result.findings)
    return exit_code(violated=violated, complete=result.complete, bad_input=bool(result.errors))


def _write(
    result: Findings, shown: Sequence[Finding], form: str, threshold: Severity, texts: Mapping[str, str]
) -> None:
    if form == "text":
        write_text("".join(findings_text(result, shown, texts, width())))
    elif form == "github":
        from wouldrun.reports.github import findings_github

        write("".join(findings_github(result, shown)))
    elif form == "junit":
        from wouldrun.reports.junit import findings_junit

        write(findings_junit(result, shown, threshold))
    elif form == "sarif":
        from importlib.metadata import version

        from wouldrun.reports.sarif import findings_sarif

        write(findings_sarif(result, shown, version("wouldrun")))
    else:
        from wouldrun.reports.data import findings_data

        show(form, lambda: findings_report(result, shown), lambda: findings_data(result))
