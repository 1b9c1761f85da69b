import click

from wouldrun.api.analyses import DIFF_LIMIT, diff
from wouldrun.cli.options import SourceFlags, budget_option, formats, source_options
from wouldrun.cli.output import Exit, exit_code, show
from wouldrun.reports.diff import diff_report


@click.command("diff", short_help="Did this edit change behaviour, and in which scenarios?")
@click.argument("old")
@click.argument("new")
@source_options
@click.option(
    "--limit",
    type=click.IntRange(0),
    default=DIFF_LIMIT,
    metavar="N",
    help=f"At most N differences ({DIFF_LIMIT}), or 0 for all.",
)
@budget_option
@formats("markdown")
def command(old: str, new: str, flags: SourceFlags, limit: int, budget: float, form: str) -> Exit:
    """Compares two versions of a job over every scenario, smallest differences first.

    \b
    Example:
      git show main:job.yml | wouldrun diff - job.yml
    """
    jobs = flags.load(old), flags.load(new)
    answer = diff(*jobs, limit=limit, parameters=flags.parameters, rules=flags.rules, budget=budget)
    show(form, lambda: diff_report(answer), lambda: answer)
    return exit_code(violated=answer.equivalent is False, complete=answer.equivalent is not None)
