import click
from msgspec.structs import asdict

from wouldrun.api.reference import check_examples, explain
from wouldrun.checks.catalogue import Check
from wouldrun.cli.options import formats
from wouldrun.cli.output import show
from wouldrun.reports.reference import entries_report, index_report


@click.command("explain", short_help="Look up a rule or a check.")
@click.argument("name", metavar="[ID]", required=False)
@formats("markdown")
def command(name: str | None, form: str) -> None:
    """ID is a rule (RETRY-2), a family of rules (RETRY), a check (masked-failure) or a word to look for (leaf)."""
    entries, examples = explain(name), check_examples()
    data = {
        "rules": [entry for entry in entries if not isinstance(entry, Check)],
        "checks": [asdict(each) | {"example": examples[each.name]} for each in entries if isinstance(each, Check)],
    }
    show(form, lambda: entries_report(entries, examples) if name else index_report(), lambda: data)
