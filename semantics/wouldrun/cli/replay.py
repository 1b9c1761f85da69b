import click

from wouldrun.api.arguments import rules_of
from wouldrun.api.records import open_record, scenario_file_of
from wouldrun.cli.options import formats, rules_option
from wouldrun.cli.output import Exit, exit_code, save, show, tell
from wouldrun.reports.data import replay_data
from wouldrun.reports.replay import as_yaml, replay_report
from wouldrun.verify.replay import compare_record


@click.command("replay", short_help="Does a recorded run match the rules?")
@click.argument("source", metavar="RUN.json")
@rules_option
@click.option("--save", "path", metavar="FILE", help="Write the run as a scenario file.")
@click.option("--force", is_flag=True, help="Let --save replace a file.")
@formats("markdown")
def command(source: str, rules: str | None, path: str | None, force: bool, form: str) -> Exit:
    """Derives the skipped tasks and the status of a real run, and compares them with its record.

    \b
    Example:
      databricks jobs get-run 1234 --include-history | wouldrun replay -
    """
    record = open_record(source)
    replay = compare_record(record, rules_of(rules))
    if path is not None:
        data = scenario_file_of(record, replay)
        text = as_yaml(data)
        save(path, text, replace=lambda old: force or old == text)
        tell(f"Saved {path} {data['scenarios'][0].get('description', '')}".rstrip())
    show(form, lambda: replay_report(replay), lambda: replay_data(replay))
    return exit_code(violated=not replay.matches)
