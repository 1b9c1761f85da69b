"""The truth table of run_if itself."""

import re

from wouldrun.analysis.run_if_table import RunIfRow
from wouldrun.model.status import RuleSet, RunIf
from wouldrun.reports.blocks import Block, Grid, Heading, Prose, Section, Verbatim, titled
from wouldrun.reports.terminal import aligned


def run_if_cells(rows: list[RunIfRow]) -> list[list[str]]:
    return [
        [_upstream(row), *(result + "*" * (run_if in row.other_rules) for run_if, result in row.results.items())]
        for row in rows
    ]


def run_if_csv(rows: list[RunIfRow]) -> str:
    return "".join(f"{','.join(line)}\n" for line in [["dependencies", *RunIf], *run_if_cells(rows)])


def _upstream(row: RunIfRow) -> str:
    return " + ".join(row.upstream) or "none"


def run_if_report(rows: list[RunIfRow], rules: RuleSet, *, narrow: bool) -> list[Section]:
    """`narrow` shortens the words, for a terminal."""
    cells = run_if_cells(rows)
    grid: Block = Grid(["Dependencies", *RunIf], cells)
    key = "An untaken dependency is one on an If/else outcome that was not given."
    if narrow:
        headers = [re.sub("^(AT_LEAST_|ALL_|NONE_)", "\\1\n", run_if) for run_if in RunIf]
        short = [[cell.replace("UPSTREAM_", "UP_") for cell in row] for row in cells]
        grid = Verbatim("\n".join(aligned(["\nDependencies", *headers], short)))
        key += " UP_ is short for UPSTREAM_."
    disputes = [
        Prose(f"{run_if} gives {result}", _upstream(row)) for row in rows for run_if, result in row.other_rules.items()
    ]
    return [
        [Heading(f"What each run_if does, by the {rules} rules")],
        [grid],
        [Prose(key)],
        titled(f"* Under --rules {rules.other}", disputes),
    ]
