"""The truth table of run_if itself."""

from wouldrun.analysis.run_if_table import RunIfRow
from wouldrun.model.status import RuleSet, RunIf
from wouldrun.reports.blocks import Grid, Heading, Prose, Section, titled

_NARROW_HEADERS = ("All succ.", "One succ.", "None failed", "All done", "One failed", "All failed")


def run_if_cells(rows: list[RunIfRow]) -> list[list[str]]:
    return [
        [
            _upstream(row),
            *(result + "*" * (run_if in row.other_rules) for run_if, result in row.results.items()),
        ]
        for row in rows
    ]


def run_if_csv(rows: list[RunIfRow]) -> str:
    return "".join(f"{','.join(line)}\n" for line in [["dependencies", *RunIf], *run_if_cells(rows)])


def _upstream(row: RunIfRow) -> str:
    return " + ".join(row.upstream) or "none"


def run_if_report(rows: list[RunIfRow], rules: RuleSet, *, narrow: bool) -> list[Section]:
    """`narrow` shortens the words, for a terminal."""
    cells = run_if_cells(rows)
    headers = [run_if.value for run_if in RunIf]
    key = "`other branch` is a dependency on an If/else outcome that was not given."
    if narrow:
        cells = [
            [cell.replace("UPSTREAM_", "UP_").replace("other branch", "untaken") for cell in row]
            for row in cells
        ]
        headers = list(_NARROW_HEADERS)
        key = "One = at least one. UP_ = UPSTREAM_. untaken = an If/else outcome that was not given."
    disputes = [
        Prose(f"{run_if} gives {result}", _upstream(row))
        for row in rows
        for run_if, result in row.other_rules.items()
    ]
    return [
        [Heading(f"What each run_if does, by the {rules} rules")],
        [Grid(["Dependencies", *headers], cells)],
        [Prose(key)],
        titled(f"* Under --rules {rules.other}", disputes),
    ]
