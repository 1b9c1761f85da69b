import click

from wouldrun.api.reference import schema
from wouldrun.cli.options import formats
from wouldrun.cli.output import write
from wouldrun.reports.data import pretty_json


@click.command("schema", short_help="The JSON Schema of a scenario file.")
@formats()
def command(form: str) -> None:
    """Prints the JSON Schema of *.scenarios.yml files, for an editor's completion. Both formats are JSON."""
    write(pretty_json({"version": 1} | schema()))
