import os

import click
from msgspec.structs import replace

from wouldrun.api.checking import check
from wouldrun.api.page import page_of
from wouldrun.cli.options import SourceFlags, budget_option, formats, job_options, source_argument
from wouldrun.cli.output import Exit, exit_code, save, show, write
from wouldrun.deploy.plan import plan_of
from wouldrun.reports.blocks import Prose
from wouldrun.reports.page import MARK


@click.command("report", short_help="One page to explore a job by clicking.")
@source_argument
@job_options
@click.option(
    "-o", "--output", "path", required=True, metavar="FILE.html", help="Where to write it, or - for standard output."
)
@click.option("--force", is_flag=True, help="Replace a file that is not an earlier report.")
@budget_option
@formats()
def command(source: str, flags: SourceFlags, path: str, force: bool, budget: float, form: str) -> Exit:
    """Writes one HTML file that draws the job. Click a task to make it fail, and see what follows."""
    job, checked = plan_of(flags.load(source)).job, None
    if os.path.isfile(source) or os.path.isdir(source):  # a pipe cannot be read a second time
        result = check(source, **replace(flags, job=job.key).keywords(), budget=budget)
        checked = None if result.errors else (result.findings, result.complete)
    html, complete = page_of(job, flags.parameters, flags.rules, budget, checked)
    if path == "-":
        write(html)
    else:
        save(path, html, replace=lambda old: force or MARK in old)
        partial = "" if complete else " Parts of it are partial, because the budget ran out."
        show(form, lambda: [[Prose(f"Wrote {path}{partial}")]], lambda: {"file": path, "complete": complete})
    return exit_code(complete=complete)
