from typing import Any

import click

from wouldrun.api.schedules import schedule
from wouldrun.cli.options import SourceFlags, formats, history_option, listed, source_options
from wouldrun.cli.output import show
from wouldrun.reports.schedule import schedule_report


@click.command("schedule", short_help="When does it run, and what happens when runs collide?")
@click.argument("source", required=False)
@click.option("--cron", metavar="EXPR", help="A Quartz expression, in place of a job.")
@click.option("--timezone", metavar="ZONE", help="The time zone of --cron (default UTC).")
@click.option("--from", "start", metavar="TIME", help="List firings after this, in UTC unless it has an offset.")
@click.option("--count", type=click.IntRange(0), metavar="N", help="How many firings of each job (default 10).")
@click.option("--for", "period", metavar="DURATION", help="List those within this long, such as 7d.")
@click.option("--takes", metavar="DURATION", help="How long a run takes, to play the firings through the queue.")
@click.option("--event-at", multiple=True, metavar="TIMES", help="When files or tables change: 0,30s or TABLE@30s.")
@history_option
@source_options
@formats("markdown")
def command(
    source: str | None, flags: SourceFlags, event_at: tuple[str, ...], history: tuple[str, ...], form: str, **view: Any
) -> None:
    """What starts each job, in words, and its next firings."""
    if source is None and view["cron"] is None:
        source = "."
    answer = schedule(source, event_at=listed(event_at), history=history or None, **view, **flags.keywords())
    show(form, lambda: schedule_report(answer), lambda: answer)
